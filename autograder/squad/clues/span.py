"""What tells one mistake in `best_span` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, Failure
from pa4.kit.signs import read

from ..cases.span import DEFAULT_CAP, expect_best, peaked, random_case, spans_of

TOLERANCE = 0


def _with_room(case: Case) -> Case:
    """Add unlikely positions at the end, so that no best span is near it."""
    longer = {
        name: np.pad(case[name], [(0, 0), (0, DEFAULT_CAP + 3)], constant_values=1e-6)
        for name in ("p_start", "p_end")
    }
    return case.but(f"then {DEFAULT_CAP + 3} unlikely positions", **longer)


SMALL_CAP = _with_room(random_case(np.random.default_rng(0), 40, 8, 3))
AROUND_THE_CAP = peaked(
    DEFAULT_CAP + 29,
    None,
    "",
    [({1: 1}, {1 + DEFAULT_CAP + beyond: 1, 3: 0.3}) for beyond in (-2, -1, 0, 1, 2, 10)],
)
LATE_SPANS = [(DEFAULT_CAP + start, DEFAULT_CAP + end) for start, end in ((0, 2), (2, 4), (4, 4))]
LATE = peaked(DEFAULT_CAP + 5, None, "", [({start: 1}, {end: 1}) for start, end in LATE_SPANS])


def clues(code: Code) -> list[Any]:
    return [[spans_of(code.run(case), case) for case in (SMALL_CAP, AROUND_THE_CAP)]]


def symptoms(code: Code) -> Iterator[str]:
    roomy = read(code, _with_room(LATE), spans_of)
    if roomy is None:
        return
    # With room after them, late answers are found, whatever else may be wrong.
    if roomy[0][0] == DEFAULT_CAP and read(code, LATE, spans_of) not in (None, roomy):
        picked = spans_of(code.run(LATE), LATE)
        pairs = zip(picked[:2], roomy, strict=False)
        if any(np.less(got, expected).any() for got, expected in pairs):
            yield "stops-short"
    one_row = peaked(20, None, "", [({1: 1}, {2: 1})])
    if read(code, one_row, spans_of) is None and not code.attempt(one_row).trouble:
        yield "bare-squeeze"


def advice(code: Code) -> str:
    """Find a row that is small enough to work out by hand."""
    rng = np.random.default_rng(0)
    for length, cap in ((2, 1), (3, 1), (4, 2), (6, 2)):
        many = random_case(rng, 60, length, cap)
        got, best = read(code, many, spans_of), spans_of(code.reference(many), many)
        wrong = [row for row in range(60) if got is not None and got[row] != best[row]]
        if wrong:
            p_start, p_end = (np.round(many[name][wrong[0]], 3) for name in ("p_start", "p_end"))
            return (
                f"Try this row by hand, with max_span={cap}: p_start {p_start}, p_end {p_end}. "
                f"In a batch you pick {got and got[wrong[0]]}, and the best is {best[wrong[0]]}."
            )
    try:
        expect_best(code, SMALL_CAP)
    except Failure:
        return ""
    return "Small random rows are right, so start from what is special in the case above."
