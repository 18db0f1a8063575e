"""Checks of `BiGRU` and `SpanOutput`. The second gets a stand-in for the first."""

import numpy as np

from pa4.kit import Code, Task, check, expect, expect_close

from .cases.layer import with_more_padding, with_other_padding, with_zeros, without_padding
from .cases.modeling import GRU, OUTPUT, gru_case, output_case, with_distant_logits, with_low_logits

TASK = Task("modeling", "The biGRU and the output layer", "squad/model.py")


@check(weight=0.5, public=True)
def test_gru_shape(code: Code) -> None:
    """BiGRU returns (B, M, D) in float32, even when the longest row is padded."""
    case = gru_case(code.rng)
    GRU.expect_shapes(code, case)
    GRU.expect_shapes(code, with_more_padding(code.rng, case))


@check(weight=1, public=True)
def test_gru_without_padding(code: Code) -> None:
    """BiGRU's states are right when nothing is padded."""
    GRU.expect_values(code, without_padding(gru_case(code.rng)))


@check(weight=1, public=True)
def test_gru_ignores_padding(code: Code) -> None:
    """What the padding holds does not reach a real token's state."""
    case = gru_case(code.rng)
    GRU.expect_real_work(code, case)
    GRU.expect_same(code, case, with_other_padding(code.rng, case))


@check(weight=1, public=True)
def test_gru_values(code: Code) -> None:
    """BiGRU's states are right on a padded batch."""
    GRU.expect_values(code, gru_case(code.rng, batch=5))


@check(weight=0.5, public=True)
def test_output_shapes(code: Code) -> None:
    """SpanOutput returns two tensors (B, M), in float32."""
    for shared in (True, False):
        OUTPUT.expect_shapes(code, output_case(code.rng, shared))


@check(weight=1, public=True)
def test_sharing(code: Code) -> None:
    """SpanOutput has one GRU's weights when it is shared, and two when it is not."""
    for shared, expected in ((True, 1), (None, 1), (False, 2)):
        case = output_case(code.rng, shared)
        OUTPUT.expect_real_work(code, case)
        count = code.run(case)["grus"]
        message = f"start_gru and end_gru hold {count} sets of weights, not {expected}."
        expect(count == expected, message)


@check(weight=1.5, public=True)
def test_output_values(code: Code) -> None:
    """The log-probabilities are right when nothing is padded."""
    for shared in (True, False):
        OUTPUT.expect_values(code, without_padding(output_case(code.rng, shared)), 0, 1)


@check(weight=1, public=True)
def test_padding_gets_no_probability(code: Code) -> None:
    """The real tokens' probabilities sum to 1, and padding gets none."""
    for shared in (True, False):
        usual = output_case(code.rng, shared)
        OUTPUT.expect_real_work(code, usual)
        for case in (usual, with_low_logits(usual)):
            reply, mask = code.run(case), case["given"]["mask"]
            OUTPUT.read_all(reply, case)
            for name, odds in zip(("start", "end"), np.exp(reply["returned"][:2]), strict=True):
                what = f"the {name}'s probabilities"
                expect_close(odds, np.zeros(mask.shape), what, ("row", "token"), ~mask, 1e-7)
                if case is usual:
                    expect_close(
                        odds.sum(axis=1), np.ones(len(mask)), f"the sums of {what}", ["row"]
                    )


@check(weight=0.5, public=True)
def test_repeatable_with_gradients(code: Code) -> None:
    """Both change no argument, repeat their result, and pass on finite gradients."""
    for layer, case in ((GRU, gru_case(code.rng)), (OUTPUT, output_case(code.rng, shared=False))):
        layer.expect_real_work(code, case)
        layer.expect_repeatable(code, case)
        layer.expect_gradients(code, case)
    # The stand-in takes more than a right BiGRU has to, such as a mask of floats.
    if GRU.is_right(code, gru_case(code.rng)):
        code.run(case.but("with your own BiGRU", own=True))


@check(weight=1)
def test_gru_at_many_sizes(code: Code) -> None:
    """BiGRU is right at many sizes, with any amount of padding, and keeps no state."""
    for sizes in ((1, 6, 3, 2), (4, 4, 4, 4), (7, 9, 1, 1), (3, 1, 2, 3), (2, 70, 2, 2)):
        GRU.expect_values(code, gru_case(code.rng, *sizes))
    case, earlier = gru_case(code.rng), without_padding(gru_case(code.rng))["given"]
    GRU.expect_values(code, case.but("after a call on other inputs", earlier=[earlier]))
    GRU.expect_values(code, with_more_padding(code.rng, case))
    GRU.expect_values(code, with_zeros(case))


@check(weight=0.5)
def test_output_at_many_sizes(code: Code) -> None:
    """SpanOutput is right at many sizes, also around your own BiGRU."""
    for shared in (True, False):
        for sizes in ((1, 6, 3, 2), (4, 4, 4, 4), (3, 1, 2, 1)):
            OUTPUT.expect_values(code, output_case(code.rng, shared, *sizes), 0, 1)
        case = output_case(code.rng, shared)
        OUTPUT.expect_values(code, with_more_padding(code.rng, case), 0, 1)
        OUTPUT.expect_values(code, with_zeros(case), 0, 1)
        OUTPUT.expect_gradients(code, case)
    trial = gru_case(code.rng, batch=5)
    if not code.attempt(trial).trouble and GRU.is_right(code, trial):
        OUTPUT.expect_values(code, case.but("with your own BiGRU", own=True), 0, 1)


@check(weight=0.5)
def test_distant_logits(code: Code) -> None:
    """Log-probabilities stay right when the logits are hundreds apart."""
    case = without_padding(output_case(code.rng, shared=True, batch=6))
    OUTPUT.expect_real_work(code, case)
    if OUTPUT.is_right(code, case):
        OUTPUT.expect_values(code, with_distant_logits(case), 0, 1, tolerance=2e-3)
