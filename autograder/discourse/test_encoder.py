"""Checks of `MiniTransformerEncoder`.

Stand-ins replace `pos_emb` and the attention block, so that a slip in those is not charged again.
"""

import numpy as np

from pa4.kit import Code, Task, check, close, expect, expect_close
from pa4.kit.tensors import with_more_padding

from .cases.encoder import (
    ENCODER,
    LOGIT_AXES,
    LOGITS,
    TOLERANCE,
    WEIGHTS,
    encoder_case,
    expect_real_work,
    with_own_blocks,
)
from .cases.positions import halves_order

TASK = Task("encoder", "The encoder", "model.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns the logits (B, L, C) and the weights (B, heads, L, L), in float32."""
    for batch in (2, 1):
        ENCODER.expect_shapes(code, encoder_case(code.rng, batch))


@check(weight=1.5, public=True)
def test_logits(code: Code) -> None:
    """Without padding, the logits are right."""
    ENCODER.expect_values(code, encoder_case(code.rng, padded=False), LOGITS)


@check(weight=1, public=True)
def test_attention_inputs(code: Code) -> None:
    """The attention block gets words plus positions, and a mask that hides id 0."""
    ENCODER.expect_values(code, encoder_case(code.rng), WEIGHTS)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_positions_can_be_replaced(code: Code) -> None:
    """Replacing pos_emb changes the result, as the first experiment needs."""
    case = encoder_case(code.rng, padded=False)
    replaced = case.but("then pos_emb replaced", replace_positions=True)
    before, after = (ENCODER.pick(code.run(each), case) for each in (case, replaced))
    expect(not close(after, before), "The logits are the same as with the first pos_emb.")


@check(weight=0.5, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call leaves the ids alone, and gives the same result twice in eval mode."""
    case = encoder_case(code.rng).but("called twice", twice=True)
    result = code.run(case)
    expect(not result["changed"], "The call changed its argument input_seq.")
    first, second = ENCODER.pick(result, case), ENCODER.pick({"returned": result["again"]}, case)
    is_same = np.allclose(first, second, atol=TOLERANCE, equal_nan=True)
    expect(is_same, "The second call's logits differ from the first's.")


@check(weight=1, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """Finite gradients reach every layer, and the model runs on your own blocks."""
    ENCODER.expect_training(code, encoder_case(code.rng))
    # The stand-ins take more than a right block has to, such as a mask of floats.
    if code.passes("positions") and code.passes("attention"):
        code.run(with_own_blocks(code.rng, encoder_case(code.rng)))


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """The logits are right at many sizes, and whatever the encoder was given before."""
    small = ((1, 5, 2, 8, 3), (4, 6, 4, 8, 3), (5, 5, 2, 10, 4), (3, 1, 1, 6, 2), (2, 3, 2, 8, 1))
    for sizes in (*small, (1, 70, 2, 16, 19)):
        case = encoder_case(code.rng, *sizes)
        ENCODER.expect_values(code, case, LOGITS)
    case = encoder_case(code.rng)
    earlier = [{"input_seq": ids} for ids in (case["ids"][:1, :3], case["ids"][::-1])]
    ENCODER.expect_values(code, case.but("after two calls on other ids", earlier=earlier), LOGITS)


@check(weight=1.5, needs=expect_real_work)
def test_padding_changes_nothing(code: Code) -> None:
    """Real tokens are not affected by the amount of padding, or by its embedding."""
    case = encoder_case(code.rng, batch=4, length=6, heads=2, width=8)
    ids = case["ids"].copy()
    ids[0, 2] = 0
    case = case.but("then with id 0 inside the first row", ids=ids)
    table = case["weights"]["embedding"][0].copy()
    table[0] += 2
    weights = {**case["weights"], "embedding": [table]}
    other = with_more_padding(case, {"ids": 1}, 2).but("another embedding of id 0", weights=weights)
    ENCODER.expect_same(code, case, other, LOGITS)


@check(weight=0.5)
def test_returned_weights(code: Code) -> None:
    """The weights come back whole at any size, and padding does not shift the positions."""
    for sizes in ((1, 4, 2, 8), (3, 5, 1, 6), (4, 4, 4, 8), (2, 1, 2, 6)):
        ENCODER.expect_values(code, encoder_case(code.rng, *sizes), WEIGHTS)
    case = encoder_case(code.rng)
    ENCODER.expect_values(
        code, case.but("then each row reversed", ids=case["ids"][:, ::-1]), WEIGHTS
    )


@check(weight=1)
def test_assembled(code: Code) -> None:
    """The whole model is right, with your own blocks if they pass their tasks."""
    case = encoder_case(code.rng, batch=4, length=6, heads=2, width=10)
    if not (code.passes("positions") and code.passes("attention")):
        ENCODER.expect_values(code, case, LOGITS)
        return
    own = with_own_blocks(code.rng, case)
    got = code.run(own)
    layouts = [code.reference(own), code.reference(own.but("", columns=halves_order(10)))]
    logits = ENCODER.read(got, case)
    expected = min(layouts, key=lambda result: np.abs(ENCODER.read(result, case) - logits).max())
    expect_close(logits, ENCODER.read(expected, case), "the logits", LOGIT_AXES, True, TOLERANCE)
    weights, right = (ENCODER.read(reply, case, WEIGHTS) for reply in (got, expected))
    is_same = close(weights, right, tolerance=TOLERANCE)
    expect(is_same, "The logits are right, but the returned weights are not the block's own.")
