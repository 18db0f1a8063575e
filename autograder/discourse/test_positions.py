"""Checks of `PositionalEmbedding`. Each accepts both layouts of the sines and cosines."""

import numpy as np

from pa4.kit import Code, Task, check, expect, expect_close, expect_tensor

from .cases.positions import (
    AXES,
    TOLERANCE,
    counting,
    expect_formula,
    expect_real_work,
    positions_case,
    vectors_of,
)

TASK = Task("positions", "Sinusoidal positions", "model.py")


@check(weight=1, public=True)
def test_shape(code: Code) -> None:
    """Returns float32 of shape (B, L, H)."""
    for hidden_size in (8, 256):
        case = positions_case(hidden_size, counting(2, 3))
        expect_tensor(code.run(case)["vectors"], "the result", (2, 3, hidden_size), "float32")


@check(weight=2, public=True)
def test_formula(code: Code) -> None:
    """The first positions follow the formula."""
    expect_formula(code, positions_case(8, counting(2, 5)))
    expect_formula(code, positions_case(20, counting(1, 60)))


@check(weight=1, public=True)
def test_any_order(code: Code) -> None:
    """A vector depends on its position alone, wherever that stands in the input."""
    expect_real_work(code)
    in_order = positions_case(6, counting(2, 5))
    table = vectors_of(code.run(in_order), in_order)[0]
    case = positions_case(6, [[3, 0, 4, 1, 2], [4, 4, 2, 1, 0]])
    name = "the result, against your own vectors for 0 to 4"
    got, own = code.run(case)["vectors"], table[case["positions"]]
    expect_close(got, own, name, AXES, tolerance=TOLERANCE, is_own=True)


@check(weight=1, public=True)
def test_earlier_calls(code: Code) -> None:
    """A call does not depend on the calls before it."""
    expect_real_work(code)
    case = positions_case(6, counting(2, 7))
    fresh = vectors_of(code.run(case), case)
    for earlier in (counting(2, 3), counting(3, 9), counting(2, 7)[:, ::-1]):
        later = case.but(
            f"after a call on other positions, of shape {earlier.shape}", earlier=[earlier]
        )
        name = "the result, against a new module's"
        got = code.run(later)["vectors"]
        expect_close(got, fresh, name, AXES, tolerance=TOLERANCE, is_own=True)


@check(weight=0.5, public=True)
def test_nothing_changes(code: Code) -> None:
    """Nothing is learned, and the input is left as it was."""
    expect_real_work(code)
    result = code.run(positions_case(6, counting(2, 5)).but("in train mode", training=True))
    expect(not result["learned"], "The result has a gradient, so training would change it.")
    expect(not result["changed"], "The call changed its argument x.")


@check(weight=0.5)
def test_shape_when_sizes_coincide(code: Code) -> None:
    """The shape holds for one row, one position and the smallest width."""
    for batch, length, hidden_size in ((1, 5, 4), (3, 1, 6), (4, 4, 4), (1, 1, 4), (2, 3, 2)):
        case = positions_case(hidden_size, counting(batch, length))
        case = case.but("no device given", device=None)
        shape = (batch, length, hidden_size)
        expect_tensor(code.run(case)["vectors"], "the result", shape, "float32")


@check(weight=2)
def test_formula_at_many_widths(code: Code) -> None:
    """The formula holds at many widths."""
    for hidden_size in (2, 2 * int(code.rng.integers(5, 30)), 256, 514):
        length = int(code.rng.integers(6, 12))
        expect_formula(code, positions_case(hidden_size, counting(1, length)))


@check(weight=2)
def test_formula_at_far_positions(code: Code) -> None:
    """The formula holds for every position below 512, in any order."""
    shuffled = positions_case(12, code.rng.permutation(512).reshape(4, 128))
    expect_formula(code, shuffled.but("after a short call", earlier=[counting(1, 2)]))
    expect_formula(code, positions_case(4, counting(1, 512)))
    few = np.append(code.rng.integers(100, 511, 8), 511).reshape(3, 3)
    expect_formula(code, positions_case(64, few))
