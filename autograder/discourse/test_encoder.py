"""Checks of `MiniTransformerEncoder`.

Stand-ins replace `pos_emb` and the attention block, so that a slip in those is not charged again.
"""

import numpy as np

from pa4.kit import Code, Task, check, close, expect, expect_close, expect_tensor
from pa4.kit.tensors import expect_gradients

from .cases.encoder import (
    LOGIT_AXES,
    TOLERANCE,
    encoder_case,
    expect_logits,
    expect_real_work,
    expect_weights,
    logits_of,
    logits_shape,
    weights_of,
    weights_shape,
    with_own_blocks,
    with_signal,
)
from .cases.pairs import expect_pair, pair
from .cases.positions import halves_order

TASK = Task("encoder", "The encoder", "model.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns the logits (B, L, C) and the weights (B, heads, L, L), in float32."""
    for batch in (2, 1):
        case = encoder_case(code.rng, batch)
        logits, weights = expect_pair(code.run(case)["returned"], "logits, attention")
        expect_tensor(logits, "the logits", logits_shape(case), "float32")
        expect_tensor(weights, "the weights", weights_shape(case), "float32")


@check(weight=1.5, public=True)
def test_logits(code: Code) -> None:
    """Without padding, the logits are right."""
    expect_logits(code, encoder_case(code.rng, padded=False))


@check(weight=1, public=True)
def test_attention_inputs(code: Code) -> None:
    """The attention block gets words plus positions, and a mask that hides id 0."""
    expect_weights(code, encoder_case(code.rng))


@check(weight=0.5, public=True)
def test_positions_can_be_replaced(code: Code) -> None:
    """Replacing pos_emb changes the result, as the first experiment needs."""
    expect_real_work(code)
    case = encoder_case(code.rng, padded=False)
    replaced = case.but("then pos_emb replaced", earlier=[case["ids"]], replace_positions=True)
    before, after = (pair(code.run(each)["returned"])[0] for each in (case, replaced))
    expect(not close(after, before), "The logits are the same as with the first pos_emb.")


@check(weight=0.5, public=True)
def test_repeatable(code: Code) -> None:
    """A call leaves the ids alone, and gives the same result twice in eval mode."""
    expect_real_work(code)
    result = code.run(encoder_case(code.rng).but("called twice", twice=True))
    expect(not result["changed"], "The call changed its argument input_seq.")
    first, second = pair(result["returned"])[0], pair(result["again"])[0]
    is_same = np.allclose(first, second, atol=TOLERANCE, equal_nan=True)
    expect(is_same, "The second call's logits differ from the first's.")


@check(weight=1, public=True)
def test_gradients(code: Code) -> None:
    """Finite gradients reach every layer, and the model runs on your own blocks."""
    expect_real_work(code)
    case = with_signal(code.rng, encoder_case(code.rng))
    gradients = code.run(case.but("in train mode", training=True))["gradients"]
    expect_gradients(gradients, gradients)
    # The stand-ins take more than a right block has to, such as a mask of floats.
    if code.passes("positions") and code.passes("attention"):
        code.run(with_own_blocks(code.rng, encoder_case(code.rng)))


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """The logits are right at many sizes, and whatever the encoder was given before."""
    small = ((1, 5, 2, 8, 3), (4, 6, 4, 8, 3), (5, 5, 2, 10, 4), (3, 1, 1, 6, 2), (2, 3, 2, 8, 1))
    for sizes in (*small, (1, 70, 2, 16, 19)):
        case = encoder_case(code.rng, *sizes)
        expect_logits(code, case)
    case = encoder_case(code.rng)
    earlier = [case["ids"][:1, :3], case["ids"][::-1]]
    expect_logits(code, case.but("after two calls on other ids", earlier=earlier))


@check(weight=1.5)
def test_padding_changes_nothing(code: Code) -> None:
    """Real tokens are not affected by the amount of padding, or by its embedding."""
    expect_real_work(code)
    case = encoder_case(code.rng, batch=4, length=6, heads=2, width=8)
    ids = case["ids"].copy()
    ids[0, 2] = 0
    case = case.but("then with id 0 inside the first row", ids=ids)
    before = logits_of(code.run(case), case)

    table = case["weights"]["embedding"][0].copy()
    table[0] += 2
    longer = case.but(
        "again with two more padded tokens, and another embedding of id 0",
        ids=np.pad(ids, [(0, 0), (0, 2)]),
        weights={**case["weights"], "embedding": [table]},
    )
    after = logits_of(code.run(longer), longer)[:, :6]
    expect_close(after, before, "the logits", LOGIT_AXES, ids[:, :, None] != 0, TOLERANCE)


@check(weight=0.5)
def test_returned_weights(code: Code) -> None:
    """The weights come back whole at any size, and padding does not shift the positions."""
    for sizes in ((1, 4, 2, 8), (3, 5, 1, 6), (4, 4, 4, 8), (2, 1, 2, 6)):
        expect_weights(code, encoder_case(code.rng, *sizes))
    case = encoder_case(code.rng)
    expect_weights(code, case.but("then each row reversed", ids=case["ids"][:, ::-1]))


@check(weight=1)
def test_assembled(code: Code) -> None:
    """The whole model is right, with your own blocks if they pass their tasks."""
    case = encoder_case(code.rng, batch=4, length=6, heads=2, width=10)
    if not (code.passes("positions") and code.passes("attention")):
        expect_logits(code, case)
        return
    own = with_own_blocks(code.rng, case)
    got = code.run(own)
    layouts = [code.reference(own), code.reference(own.but("", columns=halves_order(10)))]
    logits = logits_of(got, case)
    expected = min(layouts, key=lambda result: np.abs(logits_of(result, case) - logits).max())
    expect_close(logits, logits_of(expected, case), "the logits", LOGIT_AXES, True, TOLERANCE)
    is_same = close(weights_of(got, case), weights_of(expected, case), tolerance=TOLERANCE)
    expect(is_same, "The logits are right, but the returned weights are not the block's own.")
