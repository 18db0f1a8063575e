"""Inputs for `best_span`, and the verdict on a span."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, describe, expect

DEFAULT_CAP = 15
Peaks = Mapping[int, float]  # weights by position, before they are made to sum to 1
Rows = list[tuple[Peaks, Peaks]]


def span_case(weights: Array, max_span: int | None, about: str) -> Case:
    """Make a case of weights (2, B, M). A `max_span` of None leaves the argument out."""
    p_start, p_end = (weights / weights.sum(axis=2, keepdims=True)).astype(np.float32)
    cap = "the default max_span" if max_span is None else f"max_span={max_span}"
    tried = f"best_span on probabilities of shape {p_start.shape}, with {cap}, {about}"
    return Case("span.pick", tried, p_start=p_start, p_end=p_end, max_span=max_span)


def peaked(length: int, max_span: int | None, about: str, rows: Rows, floor: float = 0.001) -> Case:
    """Each row has the peaks of its start, then those of its end, over a low floor."""
    weights = np.full((2, len(rows), length), floor, dtype=float)
    for row, both in enumerate(rows):
        for side, peaks in enumerate(both):
            weights[side, row, list(peaks)] = list(peaks.values())
    return span_case(weights, max_span, about)


def random_case(rng: Generator, batch: int, length: int, max_span: int | None) -> Case:
    return span_case(rng.random((2, batch, length)) ** 4 + 0.001, max_span, "drawn at random")


def spans_of(reply: Any, case: Case) -> list[tuple[int, int]]:
    got, batch = reply["returned"], len(case["p_start"])
    is_pair = isinstance(got, list) and len(got) == 2
    expect(is_pair, f"Expected best_span to return (start, end), but got {describe(got)}.")
    for name, places in zip(("start", "end"), got, strict=True):
        is_whole = isinstance(places, list) and len(places) == batch
        expect(is_whole, f"Expected {name} to hold {batch} integers, but got {describe(places)}.")
        for place in places:
            expect(
                type(place) is int, f"Expected {name} to hold integers, but it has {place!r:.40}."
            )
    return list(zip(*got, strict=True))


def expect_best(code: Code, case: Case) -> None:
    cap = DEFAULT_CAP if case["max_span"] is None else case["max_span"]
    got, best = spans_of(code.run(case), case), spans_of(code.reference(case), case)
    for row, (p_start, p_end) in enumerate(zip(case["p_start"], case["p_end"], strict=True)):
        (start, end), (best_start, best_end) = got[row], best[row]
        said = f"In row {row} you pick {got[row]}, and a best span is {best[row]}."
        is_inside = 0 <= min(start, end) <= max(start, end) < len(p_start)
        expect(is_inside, f"{said} The positions run from 0 to {len(p_start) - 1}.")
        expect(start <= end, f"{said} Yours ends before it starts.")
        expect(end - start <= cap, f"{said} Yours ends more than {cap} after its start.")
        score, top = p_start[start] * p_end[end], p_start[best_start] * p_end[best_end]
        expect(score >= top * (1 - 1e-4), f"{said} The products are {score:.4g} and {top:.4g}.")
