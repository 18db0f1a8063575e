"""What tells one mistake in `LayerNorm` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, close
from pa4.kit.signs import Blame, has_nan_gradients, result_of

from ..cases import layer_norm as cases
from ..cases.layer_norm import NORM, norm_case
from .signs import blame_calls, squeeze_symptoms

PLAIN = norm_case(np.random.default_rng(0))
LARGE_EPS = cases.with_large_eps(PLAIN)
# Here even a small eps of the student's own shows. So does the lack of one, in a vector of zeros.
TINY = PLAIN.but("", x=PLAIN["x"] / 300 * (np.arange(5) > 0)[:, None])
NEAR = cases.with_close_numbers(PLAIN)
EQUAL = NORM.with_signals(np.random.default_rng(0), cases.with_equal_numbers(PLAIN))
ONE_ROW, TWO_AXES, CUBE = (
    norm_case(np.random.default_rng(0), shape) for shape in ((1, 5, 8), (5, 8), (4, 4, 4))
)


def clues(code: Code) -> list[Any]:
    return [NORM.got(code, PLAIN), result_of(code, NORM, LARGE_EPS), result_of(code, NORM, TINY)]


def symptoms(code: Code) -> Iterator[str]:
    yield from squeeze_symptoms(code, NORM, PLAIN, ONE_ROW)
    if code.attempt(PLAIN).trouble:
        # A mean of shape (2, 5) meets x of shape (2, 5, 8). In a cube, the two would fit.
        error = code.attempt(PLAIN).error
        if "(8)" in error and "(5)" in error and result_of(code, NORM, CUBE) is not None:
            yield "no-keepdim"
    elif _is_right(code, PLAIN):
        if code.attempt(TWO_AXES).trouble:
            yield "assumes-three-axes"
        # A wrong eps also shows where numbers lie close together.
        is_eps_right = all(_is_right(code, case) for case in (LARGE_EPS, TINY))
        if is_eps_right and not _is_right(code, NEAR, cases.CLOSE_TOLERANCE):
            yield "one-pass-variance"
        if is_eps_right and has_nan_gradients(code, EQUAL, NORM.read):
            yield "root-of-zero"


def blame(code: Code, case: Case) -> Blame | None:
    """Where only a large eps goes wrong, a trace would blame the right line before it comes in."""
    if case["eps"] != LARGE_EPS["eps"] or not _is_right(code, PLAIN):
        return blame_calls(code, case, PLAIN)
    words = "With a tiny eps your values are right, and with a large one they are not."
    places = code.run(case.but("", "bert.follow_eps"))
    return Blame(f"{words} This line is where eps comes in.", places)


def _is_right(code: Code, case: Case, tolerance: float = NORM.tolerance) -> bool:
    return close(result_of(code, NORM, case), NORM.due(code, case), tolerance=tolerance)
