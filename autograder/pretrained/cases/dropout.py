"""Judges dropout by what it does, for code that draws its random numbers in a way of its own.

No fixed draws can be laid under every such way. So the masks are read from two real calls, and are
held against what chance allows.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, close
from pa4.kit.checks import UNREADABLE

ARGUMENTS = ("x", "mask", "ids", "segment_ids")
LEAST_NUMBERS = 6000  # that are dropped or kept in each place
# Right code is this many standard deviations out about once in a million million tries.
MOST_DEVIATIONS = 7
FAINTEST = 0.02  # A smaller number does not show whether it was dropped.


def drops_rightly(code: Code, case: Case) -> bool:
    """Whether each number is dropped by a draw of its own, and the others are scaled up."""
    share, large = case["sizes"]["dropout"], _with_more_rows(case)
    reply = code.attempt(large.but("in training mode, with real draws", real_draws=True))
    if reply.trouble:
        return False
    try:
        masks = [mask for call in reply.value["calls"] for mask in _masks(call, large, share)]
    except UNREADABLE:
        return False
    return all(_is_by_chance(*sample) for sample in _samples(masks, 1 - share))


def _with_more_rows(case: Case) -> Case:
    given = {name: case[name] for name in ARGUMENTS if case.inputs.get(name) is not None}
    rows, length = next(iter(given.values())).shape[:2]
    times = math.ceil(LEAST_NUMBERS / (rows * length * case["sizes"]["hidden_size"]))
    return case.but("", **{name: np.concatenate([each] * times) for name, each in given.items()})


def _masks(call: Any, case: Case, share: float) -> Iterator[Array]:
    """Yield 1 where a number was kept, 0 where it was dropped, and NaN where that does not show.

    Raises:
        ValueError: The two modes differ in some other way than by dropout in its places.
    """
    training, resting = call["training"], call["eval"]
    shape, mask = resting["output"].shape, case.inputs.get("mask")
    is_real = np.broadcast_to(True if mask is None else mask[:, 0, 0, :, None], shape)
    if "x" in case.inputs:  # Of what a norm of the block gets, one term is never dropped.
        if not close(training["output"], resting["output"], is_real):
            raise ValueError("dropout follows the last norm")
        untouched = (case["x"], call["normalised"][0].reshape(shape))
        places = zip(training["inputs"], resting["inputs"], untouched, strict=True)
    else:
        places = zip([training["output"]], [resting["output"]], [np.zeros(shape)], strict=True)

    for with_dropout, without, term in places:
        got, whole = with_dropout.reshape(shape) - term, without.reshape(shape) - term
        is_kept = np.abs(got) > np.abs(whole) / 2
        is_clear = is_real & (np.abs(whole) > FAINTEST)
        if not close(got, is_kept * whole / (1 - share), is_clear, tolerance=1e-3):
            raise ValueError("a number is neither dropped nor scaled up")
        yield np.where(is_clear, is_kept, np.nan)


def _samples(masks: list[Array], chance: float) -> Iterator[tuple[Array, float]]:
    """Yield scores that average 0 if the draws are independent, each with their variance."""
    spread = chance * (1 - chance)
    centred = [mask - chance for mask in masks]
    for each in centred:
        yield each, spread
        for axis in range(each.ndim):
            ahead = np.moveaxis(each, axis, 0)
            yield ahead[1:] * ahead[:-1], spread**2
    for one, other in combinations(centred, 2):
        yield one * other, spread**2


def _is_by_chance(scores: Array, variance: float) -> bool:
    count = np.isfinite(scores).sum()
    return bool(abs(np.nansum(scores)) <= MOST_DEVIATIONS * math.sqrt(count * variance))
