"""The cases of `rope`, and the property that it exists for."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Code, check, close, expect
from pa4.kit.standard import FunctionTask

from .cases.common import LAYERS, READY_MADE, Cases


def examples(rng: Generator) -> Cases:
    yield {"x": rng.normal(size=(2, 3, 5, 8)), "positions": np.arange(5), "base": 100.0}
    yield {"x": rng.normal(size=(2, 3, 5, 8)), "positions": np.arange(7, 12), "base": 30.0}


TASK = FunctionTask(
    "rope",
    "Rotary positions",
    LAYERS,
    examples=examples,
    banned=READY_MADE,
    tolerance=1e-3,
    axes=("row", "head", "token", "column"),
)


@check(weight=1, public=True)
def test_distance(code: Code) -> None:
    """A dot product depends on how far apart two tokens are, and not on where they stand."""
    case = TASK.worked_on(code)[0]
    moved = TASK.case({**case["given"], "positions": case["given"]["positions"] + 9})
    here, there = (TASK.got(code, each) for each in (case, moved))
    message = "With all tokens 9 places later, their vectors have other dot products."
    before, after = (each @ each.swapaxes(-1, -2) for each in (here, there))
    expect(close(after, before, tolerance=0.01), message)


@TASK.cases(weight=3)
def test_other_sizes(rng: Generator) -> Cases:
    """The values are right at other sizes and bases."""
    for shape, base in (((1, 1, 3, 2), 10.0), ((4, 4, 4, 4), 1e4), ((1, 9, 20, 64), 1e5)):
        yield {"x": rng.normal(size=shape), "positions": np.arange(shape[2]), "base": base}


@TASK.cases(weight=3)
def test_any_positions(rng: Generator) -> Cases:
    """The values are right for one late token, and for positions in any order."""
    for positions in ([41], [300], [5, 0, 17, 17, 2, 120]):
        x = rng.normal(size=(2, 3, len(positions), 12))
        yield {"x": x, "positions": np.array(positions), "base": 1e4}
