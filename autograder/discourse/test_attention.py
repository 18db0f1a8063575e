"""Checks of `MultiHeadSelfAttention`. Only those of values need the scale, to charge it once."""

import numpy as np

from pa4.kit import Code, Task, check, close, expect_close
from pa4.kit.tensors import normal, with_more_padding, with_other_padding

from .cases import attention as cases
from .cases.attention import ATTENTION, INPUTS, OUTPUT, WEIGHTS, attention_case, expect_real_work

TASK = Task("attention", "Multi-head attention", "model.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns the output (B, Lq, H) and the weights (B, heads, Lq, Lk), in float32."""
    ATTENTION.expect_shapes(code, attention_case(code.rng, same=True))


@check(weight=1, public=True, needs=expect_real_work)
def test_weights_sum_to_one(code: Code) -> None:
    """Each query's weights are positive and sum to 1."""
    ATTENTION.expect_probabilities(code, attention_case(code.rng, same=True), WEIGHTS)


@check(weight=1, public=True, needs=expect_real_work)
def test_padded_keys_are_hidden(code: Code) -> None:
    """Padded keys get no weight, however they and the real keys score."""
    usual, axes = attention_case(code.rng, same=True), cases.WEIGHT_AXES
    sums = ATTENTION.got(code, usual, WEIGHTS).sum(axis=-1)
    for case in (usual, cases.with_low_scores(usual), cases.with_loud_padding(usual)):
        weights = ATTENTION.got(code, case, WEIGHTS)
        expect_close(weights, np.zeros_like(weights), "the weights", axes, ~case["mask"], 1e-7)
        if close(sums, np.ones_like(sums), usual["mask"][:, 0]):
            expect_close(weights.sum(axis=-1), sums, "the sums of the weights", axes[:3])


@check(weight=1, public=True)
def test_different_inputs(code: Code) -> None:
    """Values, keys and queries may differ, in length too."""
    ATTENTION.expect_values(code, case := attention_case(code.rng))
    ATTENTION.expect_values(code, cases.with_query_length(code.rng, case, 4))


@check(weight=1, public=True)
def test_self_attention(code: Code) -> None:
    """Self-attention gives the right values, with a mask and without."""
    ATTENTION.expect_values(code, case := attention_case(code.rng, same=True))
    ATTENTION.expect_values(code, case.but("mask=None", mask=None))


@check(weight=1, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, and gives the same result twice in eval mode."""
    ATTENTION.expect_repeatable(code, attention_case(code.rng))


@check(weight=1, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """Finite gradients reach the three inputs and the four layers."""
    needed = [*INPUTS, *(f"{layer}.weight" for layer in cases.LAYERS)]
    ATTENTION.expect_training(code, attention_case(code.rng), needed)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_large_scores(code: Code) -> None:
    """Large scores do not overflow."""
    case = attention_case(code.rng, padded=False)
    # Scores of a few hundred are too large for a bare exp, and far from a fill of -1e4.
    large = case.but("keys and queries 10 times as large", **{n: 10 * case[n] for n in INPUTS[1:]})
    if ATTENTION.is_right(code, case, OUTPUT):
        ATTENTION.expect_values(code, large, OUTPUT, tolerance=5e-3)
    ATTENTION.expect_finite(code, large)


@check(weight=0.5)
def test_shapes_when_sizes_coincide(code: Code) -> None:
    """Shapes hold for one row, one token, one head and heads of width 1."""
    for sizes in ((1, 4, 2, 3), (2, 1, 3, 2), (3, 4, 1, 6), (2, 3, 4, 1), (1, 1, 1, 1)):
        ATTENTION.expect_shapes(code, attention_case(code.rng, sizes, same=True))


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, and whatever the module was given before."""
    small = ((1, 6, 2, 4), (4, 5, 4, 3), (5, 5, 2, 6), (3, 4, 1, 6), (2, 4, 4, 4), (2, 1, 3, 1))
    for sizes in (*small, (1, 70, 2, 17), (9, 3, 8, 2)):
        ATTENTION.expect_values(code, attention_case(code.rng, sizes))
    case = attention_case(code.rng, same=True)
    earlier = [
        {**dict.fromkeys(INPUTS, normal(code.rng, len(mask), mask.shape[3], 15)), "mask": mask}
        for mask in (np.ones((3, 1, 1, 4), bool), case["mask"][::-1])
    ]
    ATTENTION.expect_values(code, case.but("after two calls on other inputs", earlier=earlier))
    ATTENTION.expect_values_when_shared(code, attention_case(code.rng), INPUTS)


@check(weight=0.5)
def test_unequal_lengths(code: Code) -> None:
    """Values are right with fewer queries than keys, and with more."""
    case = attention_case(code.rng, (3, 5, 2, 4))
    for length in (1, 9):
        ATTENTION.expect_values(code, cases.with_query_length(code.rng, case, length))


@check(weight=2, needs=expect_real_work)
def test_padding_changes_nothing(code: Code) -> None:
    """Real tokens are not affected by the content, place or amount of padding."""
    rows = [[1, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1], [0, 0, 1, 1, 1, 0], [1, 0, 0, 0, 0, 0]]
    real, case = np.array(rows, bool), attention_case(code.rng, (4, 6, 2, 4))
    case = case.but("then padding in other places", mask=real[:, None, None])
    ATTENTION.expect_same(code, case, with_other_padding(code.rng, case, INPUTS, real), OUTPUT)
    # A scale that depends on the length is the fault of the scale, which is charged elsewhere.
    if close(ATTENTION.got(code, case)[0], ATTENTION.due(code, case)[0]):
        longer = with_more_padding(case, {"values": 1, "keys": 1, "query": 1, "mask": 3})
        ATTENTION.expect_same(code, case, longer, OUTPUT)


@check(weight=1.5)
def test_scores(code: Code) -> None:
    """Each head scores its own queries against its own keys, whatever the scale."""
    case = attention_case(code.rng, (3, 6, 4, 5), padded=False)
    case = case.but("queries half as large", query=case["query"] / 2)
    logs = (np.log(of(code, case, WEIGHTS).astype(float)) for of in (ATTENTION.got, ATTENTION.due))
    got, expected = (scores - scores.mean(axis=-1, keepdims=True) for scores in logs)
    name = "the scores that the weights imply, brought to unit size"
    got, expected = got / got.std(), expected / expected.std()
    expect_close(got, expected, name, cases.WEIGHT_AXES, tolerance=1e-3)


@check(weight=1)
def test_gathering(code: Code) -> None:
    """With equal scores, the values are averaged, merged and projected rightly."""
    case = attention_case(code.rng, (3, 6, 2, 4), padded=False)
    weights = {**case["weights"], "queries": list(map(np.zeros_like, case["weights"]["queries"]))}
    ATTENTION.expect_values(code, case.but("a query layer of zeros", weights=weights), OUTPUT)


@check(weight=0.5, needs=expect_real_work)
def test_gradient_values(code: Code) -> None:
    """Gradients have the right values."""
    case = attention_case(code.rng, (3, 5, 2, 4))
    ATTENTION.expect_gradient_values(code, case, INPUTS, ignored=["keys.bias"])
