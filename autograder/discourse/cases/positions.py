"""Inputs for the positional embedding, and ways to read its results."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pa4.kit import Array, Case, Code, close, expect, expect_close, expect_tensor, once

AXES = ("row", "token", "column")
TOLERANCE = 2e-4


def positions_case(hidden_size: int, rows: ArrayLike) -> Case:
    positions = np.asarray(rows, dtype=np.int64)
    shown = f"of shape {positions.shape}, from {positions.min()} to {positions.max()}"
    if positions.size <= 16:
        shown = str(positions.tolist())
    tried = f"PositionalEmbedding({hidden_size}) on the positions {shown}"
    return Case("positions.embed", tried, hidden_size=hidden_size, positions=positions)


def counting(batch: int, length: int) -> Array:
    return np.tile(np.arange(length), (batch, 1))


def vectors_of(result: Any, case: Case) -> Array:
    shape = (*case["positions"].shape, case["hidden_size"])
    return expect_tensor(result["vectors"], "the result", shape)


def halves_order(hidden_size: int) -> Array:
    """The columns of the interleaved layout, in the order of the other one: sines, then cosines."""
    return np.concatenate([np.arange(0, hidden_size, 2), np.arange(1, hidden_size, 2)])


def nearest_layout(got: Array, interleaved: Array) -> Array:
    """The right answer, in whichever of the two layouts has more of these values."""
    layouts = (interleaved, interleaved[..., halves_order(interleaved.shape[-1])])
    return max(layouts, key=lambda layout: np.isclose(got, layout, atol=TOLERANCE).sum())


def expect_formula(code: Code, case: Case) -> None:
    got = vectors_of(code.run(case), case)
    expected = nearest_layout(got, code.reference(case)["vectors"])
    expect_close(got, expected, "the result", AXES, tolerance=TOLERANCE)


@once
def expect_real_work(code: Code) -> None:
    """Zeros and noise have most good properties, so a check of a property starts here."""
    case = positions_case(6, counting(2, 4))
    first, second = vectors_of(code.run(case), case)
    expect(close(first, second), "Two rows with the same positions get different vectors.")
    expect(not close(first[0], first[1]), "Positions 0 and 1 get the same vector.")
