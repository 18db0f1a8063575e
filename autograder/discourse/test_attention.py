"""Checks of `MultiHeadSelfAttention`.

Only the checks of values depend on the scale, so that one wrong divisor is charged once.
"""

import itertools

import numpy as np

from pa4.kit import Code, Task, check, close, expect, expect_close, expect_tensor
from pa4.kit.tensors import expect_gradients, normal

from .cases.attention import (
    INPUTS,
    LAYERS,
    OUTPUT_AXES,
    WEIGHT_AXES,
    attention_case,
    expect_output,
    expect_real_work,
    expect_reference,
    is_right,
    output_of,
    real_queries,
    weights_of,
    weights_shape,
    with_large_scores,
    with_loud_padding,
    with_low_scores,
    with_query_length,
    with_signal,
    without_mask,
)
from .cases.pairs import expect_pair

TASK = Task("attention", "Multi-head attention", "model.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns the output (B, Lq, H) and the weights (B, heads, Lq, Lk), in float32."""
    case = attention_case(code.rng)
    output, weights = expect_pair(code.run(case)["returned"], "out, attention")
    expect_tensor(output, "the output", case["query"].shape, "float32")
    expect_tensor(weights, "the weights", weights_shape(case), "float32")


@check(weight=1, public=True)
def test_weights_sum_to_one(code: Code) -> None:
    """Each query's weights are positive and sum to 1."""
    expect_real_work(code)
    case = attention_case(code.rng)
    weights = weights_of(code.run(case), case)
    sums, real = weights.sum(axis=-1), real_queries(case)[:, None, :]
    expect_close(sums, np.ones_like(sums), "the sums of the weights", WEIGHT_AXES[:3], real)
    expect(weights.min() >= 0, f"One weight is {weights.min():.3g}, which is below 0.")


@check(weight=1, public=True)
def test_padded_keys_are_hidden(code: Code) -> None:
    """Padded keys get no weight, however they and the real keys score."""
    expect_real_work(code)
    usual = attention_case(code.rng)
    sums = weights_of(code.run(usual), usual).sum(axis=-1)
    for case in (usual, with_low_scores(usual), with_loud_padding(usual)):
        weights = weights_of(code.run(case), case)
        nothing = np.zeros_like(weights)
        expect_close(weights, nothing, "the weights", WEIGHT_AXES, ~case["mask"], tolerance=1e-7)
        if close(sums, real_queries(usual)[:, None].repeat(usual["heads"], axis=1)):
            expect_close(weights.sum(axis=-1), sums, "the sums of the weights", WEIGHT_AXES[:3])


@check(weight=1, public=True)
def test_different_inputs(code: Code) -> None:
    """Values, keys and queries may differ, in length too."""
    case = attention_case(code.rng, distinct=True)
    expect_reference(code, case)
    expect_reference(code, with_query_length(code.rng, case, 4))


@check(weight=1, public=True)
def test_self_attention(code: Code) -> None:
    """Self-attention gives the right values, with a mask and without."""
    case = attention_case(code.rng)
    expect_reference(code, case)
    expect_reference(code, without_mask(case))


@check(weight=1, public=True)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, and gives the same result twice in eval mode."""
    expect_real_work(code)
    case = attention_case(code.rng, distinct=True).but("called twice", twice=True)
    result = code.run(case)
    expect(not result["changed"], f"The call changed its argument {', '.join(result['changed'])}.")
    again = output_of({"returned": result["again"]}, case)
    expect_close(again, output_of(result, case), "the second call's output", OUTPUT_AXES)


@check(weight=1, public=True)
def test_gradients(code: Code) -> None:
    """Finite gradients reach the three inputs and the four layers."""
    expect_real_work(code)
    case = with_signal(code.rng, attention_case(code.rng, distinct=True))
    gradients = code.run(case.but("in train mode", training=True))["gradients"]
    expect_gradients(gradients, [*INPUTS, *(f"{layer}.weight" for layer in LAYERS)])


@check(weight=0.5, public=True)
def test_large_scores(code: Code) -> None:
    """Large scores do not overflow."""
    expect_real_work(code)
    usual = attention_case(code.rng, padded=False, distinct=True)
    case = with_large_scores(usual)
    if is_right(code, usual):
        expect_output(code, case, tolerance=5e-3)
    expect(np.isfinite(output_of(code.run(case), case)).all(), "The output holds NaN or infinity.")


@check(weight=0.5)
def test_shapes_when_sizes_coincide(code: Code) -> None:
    """Shapes hold for one row, one token, one head and heads of width 1."""
    for sizes in ((1, 4, 2, 3), (2, 1, 3, 2), (3, 4, 1, 6), (2, 3, 4, 1), (1, 1, 1, 1)):
        case = attention_case(code.rng, *sizes)
        output, weights = expect_pair(code.run(case)["returned"], "out, attention")
        expect_tensor(output, "the output", case["query"].shape, "float32")
        expect_tensor(weights, "the weights", weights_shape(case), "float32")


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, and whatever the module was given before."""
    small = ((1, 6, 2, 4), (4, 5, 4, 3), (5, 5, 2, 6), (3, 4, 1, 6), (2, 4, 4, 4), (2, 1, 3, 1))
    for sizes in (*small, (1, 70, 2, 17), (9, 3, 8, 2)):
        expect_reference(code, attention_case(code.rng, *sizes, distinct=True))

    case = attention_case(code.rng)
    shorter, same_shape = normal(code.rng, 3, 4, 15), normal(code.rng, 2, 7, 15)
    earlier = [
        [shorter] * 3 + [np.ones((3, 1, 1, 4), bool)],
        [same_shape] * 3 + [case["mask"][::-1]],
    ]
    expect_reference(code, case.but("after two calls on other inputs", earlier=earlier))

    distinct = attention_case(code.rng, distinct=True)
    for one, other in itertools.combinations(INPUTS, 2):
        shared = distinct.but(f"then one tensor as {one} and {other}", **{one: distinct[other]})
        expect_reference(code, shared)


@check(weight=0.5)
def test_unequal_lengths(code: Code) -> None:
    """Values are right with fewer queries than keys, and with more."""
    case = attention_case(code.rng, batch=3, length=5, heads=2, head_dim=4, distinct=True)
    for query_length in (1, 9):
        expect_reference(code, with_query_length(code.rng, case, query_length))


@check(weight=2)
def test_padding_changes_nothing(code: Code) -> None:
    """Real tokens are not affected by the content, place or amount of padding."""
    expect_real_work(code)
    case = attention_case(code.rng, batch=4, length=6, heads=2, head_dim=4, distinct=True)
    real = np.array(
        [[1, 1, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1], [0, 0, 1, 1, 1, 0], [1, 0, 0, 0, 0, 0]]
    )
    real = real.astype(bool)[:, :, None]
    case = case.but("then padding in other places", mask=real[:, None, None, :, 0])
    result = code.run(case)
    before = output_of(result, case)

    noisy = {
        name: np.where(real, case[name], normal(code.rng, 4, 6, 8, scale=3)) for name in INPUTS
    }
    after = output_of(code.run(case.but("again with other values in the padding", **noisy)), case)
    expect_close(after, before, "the output", OUTPUT_AXES, real)

    # A scale that depends on the length is the fault of the scale, which is charged elsewhere.
    if close(before[0], output_of(code.reference(case), case)[0]):
        longer = {name: np.pad(case[name], [(0, 0), (0, 3), (0, 0)]) for name in INPUTS}
        mask = np.pad(case["mask"], [(0, 0)] * 3 + [(0, 3)])
        padded = case.but("again with three more padded tokens", **longer, mask=mask)
        after = output_of(code.run(padded), padded)[:, :6]
        expect_close(after, before, "the output", OUTPUT_AXES, real)


@check(weight=1.5)
def test_scores(code: Code) -> None:
    """Each head scores its own queries against its own keys, whatever the scale."""
    case = attention_case(
        code.rng, batch=3, length=6, heads=4, head_dim=5, padded=False, distinct=True
    )
    case = case.but("queries half as large", query=case["query"] / 2)
    with np.errstate(all="ignore"):
        got, expected = (
            np.log(weights_of(result, case).astype(np.float64))
            for result in (code.run(case), code.reference(case))
        )
        got, expected = (scores - scores.mean(axis=-1, keepdims=True) for scores in (got, expected))
        name = "the scores that the weights imply, brought to unit size"
        expect_close(got / got.std(), expected / expected.std(), name, WEIGHT_AXES, tolerance=1e-3)


@check(weight=1)
def test_gathering(code: Code) -> None:
    """With equal scores, the values are averaged, merged and projected rightly."""
    case = attention_case(
        code.rng, batch=3, length=6, heads=2, head_dim=4, padded=False, distinct=True
    )
    silent = [np.zeros_like(parameter) for parameter in case["weights"]["queries"]]
    weights = {**case["weights"], "queries": silent}
    expect_output(code, case.but("a query layer of zeros", weights=weights))


@check(weight=0.5)
def test_gradient_values(code: Code) -> None:
    """Gradients have the right values."""
    expect_real_work(code)
    case = attention_case(code.rng, batch=3, length=5, heads=2, head_dim=4, distinct=True)
    case = with_signal(code.rng, case)
    got, expected = code.run(case), code.reference(case)
    expect_gradients(got["gradients"], INPUTS)
    if close(output_of(got, case), output_of(expected, case)):
        for name, gradient in expected["gradients"].items():
            is_close = close(got["gradients"][name], gradient, tolerance=1e-3)
            expect(is_close or name == "keys.bias", f"The gradient of {name} is wrong.")
