"""Checks of `BiDAFAttention`, which gets a stand-in for `masked_softmax`.

The checks of values that hide nothing and the checks of padding stand apart, so that a slip in
the arithmetic and a slip in the masking each cost their own share.
"""

import numpy as np

from pa4.kit import Code, Task, check, expect, expect_close

from .cases.bidaf import BIDAF, C2Q, Q2C, bidaf_case, expect_real_work, shifted
from .cases.layer import (
    weighted_sum,
    with_more_padding,
    with_other_padding,
    with_zeros,
    without_padding,
)

TASK = Task("bidaf", "Attention in both directions", "squad/model.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns blended (B, M, 4D), c2q (B, M, N) and q2c (B, M), in float32."""
    BIDAF.expect_shapes(code, bidaf_case(code.rng))


@check(weight=1.5, public=True)
def test_c2q(code: Code) -> None:
    """c2q is right when nothing is padded."""
    BIDAF.expect_values(code, without_padding(bidaf_case(code.rng)), C2Q)


@check(weight=1.5, public=True)
def test_q2c(code: Code) -> None:
    """q2c is right when nothing is padded."""
    BIDAF.expect_values(code, without_padding(bidaf_case(code.rng)), Q2C)


@check(weight=2, public=True)
def test_blend(code: Code) -> None:
    """The four blocks of blended follow from the c2q and the q2c that are returned."""
    expect_real_work(code)
    case = without_padding(bidaf_case(code.rng))
    blended, c2q, q2c = BIDAF.read_all(code.run(case), case)
    c, q, *_ = case["given"].values()
    blocks = np.split(blended, 4, axis=2)
    expected = np.zeros((4, *c.shape))
    for row, token in np.ndindex(c.shape[:2]):
        own, a = c[row, token], weighted_sum(c2q[row, token], q[row])
        expected[:, row, token] = own, a, own * a, own * weighted_sum(q2c[row], c[row])
    for name, block, values in zip(("c", "a", "c∘a", "c∘c'"), blocks, expected, strict=True):
        expect_close(block, values, f"the block {name} of blended", ("row", "token", "column"))


@check(weight=1, public=True)
def test_question_padding(code: Code) -> None:
    """What the question's padding holds changes nothing."""
    expect_real_work(code)
    case = bidaf_case(code.rng)
    BIDAF.expect_same(code, case, with_other_padding(code.rng, case, "question"))


@check(weight=1, public=True)
def test_paragraph_padding(code: Code) -> None:
    """What the paragraph's padding holds changes nothing."""
    expect_real_work(code)
    case = bidaf_case(code.rng)
    BIDAF.expect_same(code, case, with_other_padding(code.rng, case, "context"))


@check(weight=1, public=True)
def test_values(code: Code) -> None:
    """All three results are right on a padded batch."""
    BIDAF.expect_values(code, bidaf_case(code.rng, batch=5))


@check(weight=0.5, public=True)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, and gives the same result twice in eval mode."""
    expect_real_work(code)
    BIDAF.expect_repeatable(code, bidaf_case(code.rng))


@check(weight=1, public=True)
def test_gradients(code: Code) -> None:
    """The right gradients reach the context, the question and w_sim."""
    expect_real_work(code)
    case = bidaf_case(code.rng)
    BIDAF.expect_gradients(code, case)
    # The stand-in takes more than a right masked_softmax has to, such as a mask of floats.
    if code.passes("basic-attention"):
        code.run(case.but("with your own masked_softmax", own=True))


@check(weight=1)
def test_shapes_when_a_size_is_one(code: Code) -> None:
    """Shapes hold for one row, one token and one column."""
    for sizes in ((1, 5, 4, 2), (3, 1, 4, 2), (3, 5, 1, 2), (2, 5, 4, 1), (1, 1, 1, 1)):
        BIDAF.expect_shapes(code, bidaf_case(code.rng, *sizes))


@check(weight=1)
def test_amount_of_padding(code: Code) -> None:
    """More padding changes nothing."""
    expect_real_work(code)
    case = without_padding(bidaf_case(code.rng, batch=6, length=5, asked=2))
    BIDAF.expect_same(code, case, with_more_padding(code.rng, case))


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, whatever the module was given before."""
    small = ((1, 7, 5, 2), (5, 5, 5, 5), (4, 4, 6, 3), (4, 7, 4, 6), (2, 1, 1, 2), (3, 6, 1, 1))
    for sizes in (*small, (2, 420, 34, 2)):
        BIDAF.expect_values(code, bidaf_case(code.rng, *sizes))
    earlier = [
        bidaf_case(code.rng, 2, 3, 4)["given"],
        without_padding(bidaf_case(code.rng))["given"],
    ]
    BIDAF.expect_values(code, bidaf_case(code.rng).but("after two other calls", earlier=earlier))
    BIDAF.expect_values(code, with_zeros(bidaf_case(code.rng)))


@check(weight=0.5)
def test_extreme_similarities(code: Code) -> None:
    """Similarities in the hundreds neither overflow nor let padding in."""
    expect_real_work(code)
    case = bidaf_case(code.rng, batch=5)
    if not BIDAF.is_right(code, shifted(case, 0)):
        return
    BIDAF.expect_values(code, without_padding(shifted(case, 300, alternate=True)), tolerance=2e-3)
    for shift in (300, -300):
        BIDAF.expect_values(code, without_padding(shifted(case, shift)), tolerance=2e-3)
        BIDAF.expect_values(code, shifted(case, shift), tolerance=2e-3)
    for name in ("question", "context"):
        BIDAF.expect_same(code, case, with_other_padding(code.rng, case, name, scale=100))


@check(weight=0.5)
def test_with_own_softmax(code: Code) -> None:
    """It trains around your own masked_softmax, once that passes."""
    expect_real_work(code)
    case = bidaf_case(code.rng, batch=4)
    if BIDAF.is_right(code, case) and code.passes("basic-attention"):
        case = case.but("with your own masked_softmax", own=True)
        BIDAF.expect_values(code, case)
        gradients = code.run(BIDAF.with_signals(code.rng, case))["gradients"].values()
        is_finite = all(each is None or np.isfinite(each).all() for each in gradients)
        expect(is_finite, "A gradient holds NaN or infinity, so training would fail.")
