"""Checks of `LayerNorm`. The harder values are compared only if the plain ones are right."""

import numpy as np

from pa4.kit import Code, Task, check, expect_close

from .cases import layer_norm as cases
from .cases.layer_norm import NORM, expect_real_work, norm_case
from .cases.model import expect_no_traces, expect_values_in_any_setting

TASK = Task("layer-norm", "Layer normalisation", "pretrained/bert.py")


@check(weight=0.5, public=True)
def test_shapes(code: Code) -> None:
    """Returns a float32 tensor in the shape of x."""
    for shape in ((2, 5, 8), (1, 1, 6), (3, 4)):
        NORM.expect_shapes(code, norm_case(code.rng, shape))


@check(weight=1, public=True)
def test_values(code: Code) -> None:
    """The values are right."""
    NORM.expect_values(code, norm_case(code.rng))


@check(weight=0.75, public=True, needs=expect_real_work)
def test_eps(code: Code) -> None:
    """self.eps is used as the formula says, and keeps equal numbers finite."""
    case = norm_case(code.rng)
    large, equal = cases.with_large_eps(case), cases.with_equal_numbers(case)
    if NORM.is_right(code, case):
        NORM.expect_values(code, large)
        NORM.expect_values(code, equal, tolerance=1e-3)
    NORM.expect_dependence(code, case, {"eps": large})
    NORM.expect_finite(code, equal)


@check(weight=0.25, public=True, needs=expect_real_work)
def test_close_numbers(code: Code) -> None:
    """Numbers that lie close together around a large mean keep their differences."""
    near = cases.with_close_numbers(case := norm_case(code.rng))
    if NORM.is_right(code, case):
        NORM.expect_values(code, near, tolerance=cases.CLOSE_TOLERANCE)
    NORM.expect_finite(code, near)


@check(weight=0.25, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call leaves x, the module and earlier results alone, and gives the same result twice."""
    NORM.expect_repeatable(code, case := norm_case(code.rng))
    expect_no_traces(code, case)


@check(weight=0.75, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """The right gradients reach x, the gain and the bias."""
    NORM.expect_gradient_values(code, norm_case(code.rng), ["x", "gain", "bias"])


@check(weight=0.25, public=True, needs=expect_real_work)
def test_gradients_of_equal_numbers(code: Code) -> None:
    """The gradients are finite and right for a vector whose numbers are all equal."""
    equal = cases.with_equal_numbers(case := norm_case(code.rng))
    if NORM.is_right(code, equal):
        NORM.expect_gradient_values(code, equal, [])
    NORM.expect_training(code, case, ["x"])


@check(weight=1)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right with one axis to four, at any scale, and in training mode."""
    for shape in ((7,), (3, 6), (4, 4, 4), (1, 3, 2), (2, 3, 4, 5), (2, 3, 130), (70, 3), (2, 800)):
        NORM.expect_values(code, norm_case(code.rng, shape))
    NORM.expect_values(code, norm_case(code.rng, (3, 2, 1)).but("eps=0.01", eps=0.01))
    wide = norm_case(code.rng, (2, 400))
    spiked = wide["x"] + np.eye(2, 400, dtype=np.float32) * np.array([[500], [-500]], np.float32)
    NORM.expect_values(code, wide.but("then one number far from the others", x=spiked))
    case = norm_case(code.rng)
    NORM.expect_values(code, case.but("then x a thousandth as large", x=case["x"] / 1000))
    centred = case["x"] - case["x"].mean(axis=-1, keepdims=True)
    NORM.expect_values(code, case.but("then x centred, and 10,000 times as large", x=1e4 * centred))
    NORM.expect_values(code, case.but("then x with a mean of 0", x=centred))
    NORM.expect_values(code, case.but("in training mode", training=True))
    earlier = [{"x": case["x"][::-1] + 1}]
    NORM.expect_values(code, case.but("after a call on another x", earlier=earlier))


@check(weight=0.5, needs=expect_real_work)
def test_vectors_are_apart(code: Code) -> None:
    """A vector's result does not depend on the other vectors."""
    case = norm_case(code.rng, (3, 4, 6))
    x = 3 * norm_case(code.rng, (3, 4, 6))["x"]
    x[1, 2] = case["x"][1, 2]
    before = NORM.got(code, case)[1, 2]
    after = NORM.got(code, case.but("then other vectors around row 1, token 2", x=x))[1, 2]
    expect_close(after, before, "that token's output", ["column"], is_own=True)


@check(weight=0.25, needs=expect_real_work)
def test_any_setting(code: Code) -> None:
    """All stays right under no_grad, in both modes, and after the weights have changed."""
    expect_values_in_any_setting(code, NORM, norm_case(code.rng))
