"""Checks of `masked_softmax` and `BasicAttention`. The second gets a stand-in for the first."""

import numpy as np

from pa4.kit import Code, Task, check, expect, expect_close

from .cases.basic_attention import BASIC, SOFTMAX, basic_case, softmax_case
from .cases.layer import (
    changed,
    weighted_sum,
    with_more_padding,
    with_other_padding,
    with_zeros,
    without_padding,
)

TASK = Task("basic-attention", "Masked softmax and dot-product attention", "squad/model.py")


@check(weight=1, public=True)
def test_softmax(code: Code) -> None:
    """masked_softmax gives the right probabilities along the last axis."""
    for mask_shape in ((3, 4, 6), (3, 1, 6)):
        case = softmax_case(code.rng, (3, 4, 6), mask_shape)
        SOFTMAX.expect_shapes(code, case)
        SOFTMAX.expect_values(code, case)


@check(weight=0.5, public=True)
def test_softmax_along_other_axes(code: Code) -> None:
    """masked_softmax works along any axis."""
    SOFTMAX.expect_values(code, softmax_case(code.rng, (3, 4, 6), (3, 4, 1), dim=1))
    SOFTMAX.expect_values(code, softmax_case(code.rng, (5, 2), (5, 2), dim=0))


@check(weight=0.5, public=True)
def test_softmax_on_extremes(code: Code) -> None:
    """masked_softmax hides entries however high or low the logits, and does not overflow."""
    case = softmax_case(code.rng, (3, 6), (3, 6))
    SOFTMAX.expect_real_work(code, case)
    logits, mask = case["given"].values()
    is_right = SOFTMAX.is_right(code, case)
    extremes = {"logits near -1500": logits - 1500, "hidden logits of 1500": logits + 1500 * ~mask}
    for change, extreme in extremes.items():
        harder = changed(case, change, logits=extreme.astype(np.float32))
        got = SOFTMAX.read(code.run(harder), harder)
        expect_close(got, np.zeros_like(got), "the probabilities", ("row", "entry"), ~mask, 1e-7)
        if is_right:
            SOFTMAX.expect_values(code, harder, tolerance=1e-3)
    for shifts in ([800] * 3, [-800] * 3, [800, 0, -800]):
        moved = logits + np.array(shifts, np.float32)[:, None]
        large = changed(without_padding(case), f"rows of logits near {shifts}", logits=moved)
        SOFTMAX.expect_values(code, large, tolerance=1e-3)


@check(weight=0.5, public=True)
def test_shapes(code: Code) -> None:
    """BasicAttention returns blended (B, M, 2D) and the weights (B, M, N), in float32."""
    BASIC.expect_shapes(code, basic_case(code.rng))


@check(weight=0.75, public=True)
def test_weights(code: Code) -> None:
    """BasicAttention's weights are right."""
    BASIC.expect_values(code, basic_case(code.rng), 1)


@check(weight=0.75, public=True)
def test_blend(code: Code) -> None:
    """Each token is followed by the sum of the question under the weights that are returned."""
    case = basic_case(code.rng)
    BASIC.expect_real_work(code, case)
    blended, weights = BASIC.read_all(code.run(case), case)
    context, question, _ = case["given"].values()
    expected = np.zeros(blended.shape)
    for row, token in np.ndindex(context.shape[:2]):
        attended = weighted_sum(weights[row, token], question[row])
        expected[row, token] = [*context[row, token], *attended]
    expect_close(blended, expected, "blended", ("row", "token", "column"))


@check(weight=0.5, public=True)
def test_repeatable_with_gradients(code: Code) -> None:
    """Both change no argument, repeat their result, and pass on finite gradients."""
    cases = {SOFTMAX: softmax_case(code.rng, (3, 4, 6), (3, 1, 6)), BASIC: basic_case(code.rng)}
    for layer, case in cases.items():
        layer.expect_real_work(code, case)
        layer.expect_repeatable(code, case)
        layer.expect_gradients(code, case)
    # The stand-in takes more than a right masked_softmax has to, such as a mask of floats.
    if SOFTMAX.is_right(code, softmax_case(code.rng, (3, 4, 6), (3, 1, 6), dim=2)):
        code.run(cases[BASIC].but("with your own masked_softmax", own=True))


@check(weight=0.5)
def test_softmax_at_many_shapes(code: Code) -> None:
    """masked_softmax is right for any number of axes, and any mask that broadcasts."""
    for shape, mask_shape, dim in (
        ((7,), (7,), None),
        ((4, 4), (4,), None),
        ((4, 4, 4), (4, 4), -1),
        ((2, 3, 4, 5), (2, 1, 1, 5), 3),
        ((2, 5, 3), (1, 5, 1), -2),
        ((1, 1), (1, 1), None),
        ((1, 90), (1, 90), 1),
    ):
        SOFTMAX.expect_values(code, softmax_case(code.rng, shape, mask_shape, dim))
    SOFTMAX.expect_values(code, with_zeros(softmax_case(code.rng, (4, 6), (4, 6))))


@check(weight=0.5)
def test_padding_changes_nothing(code: Code) -> None:
    """BasicAttention is not affected by the content or the amount of padding."""
    case = basic_case(code.rng, batch=4)
    BASIC.expect_real_work(code, case)
    BASIC.expect_same(code, case, with_other_padding(code.rng, case))
    BASIC.expect_same(code, case, with_more_padding(code.rng, case))
    given = case["given"]
    low = {"context": given["context"] / 9 + 9, "question": given["question"] / 9 - 9}
    weights = BASIC.read(code.run(changed(case, "dot products near -300", **low)), case, 1)
    leaked = weights * ~given["question_mask"][:, None, :]
    expect(np.abs(leaked).max() < 1e-6, "Padded question tokens get weight.")
    if BASIC.is_right(code, case):
        signs = np.resize(np.array([1, -1], np.float32), (1, given["context"].shape[1], 1))
        apart = {**low, "context": low["context"] * signs}
        far = changed(without_padding(case), "dot products near 300 and -300", **apart)
        BASIC.expect_values(code, far, tolerance=2e-3)
        BASIC.expect_same(code, case, with_other_padding(code.rng, case, scale=100))


@check(weight=0.5)
def test_values_at_many_sizes(code: Code) -> None:
    """BasicAttention is right at many sizes, also around your own masked_softmax."""
    for sizes in (
        (1, 6, 4, 2),
        (4, 4, 4, 4),
        (5, 5, 3, 6),
        (2, 1, 1, 2),
        (2, 3, 5, 1),
        (2, 70, 33, 4),
    ):
        BASIC.expect_values(code, basic_case(code.rng, *sizes))
    case, earlier = basic_case(code.rng), without_padding(basic_case(code.rng))["given"]
    BASIC.expect_values(code, case.but("after a call on other inputs", earlier=[earlier]))
    BASIC.expect_values(code, without_padding(case))
    BASIC.expect_values(code, with_zeros(case))
    if SOFTMAX.is_right(code, softmax_case(code.rng, (3, 4, 6), (3, 1, 6), dim=2)):
        BASIC.expect_values(code, case.but("with your own masked_softmax", own=True))
