"""Checks of `Block`.

Stand-ins replace the attention and the norms, so that a slip in those is not charged again.
"""

import numpy as np

from pa4.kit import Code, Task, check
from pa4.kit.tensors import with_more_padding, with_other_padding

from .cases.block import (
    BLOCK,
    OUTPUT,
    WEIGHTS,
    block_case,
    expect_real_work,
    with_large_activations,
    with_revealing_activation,
)
from .cases.model import (
    expect_draws,
    expect_dropout,
    expect_no_traces,
    expect_values_in_any_setting,
    in_training,
)

TASK = Task("block", "The block", "pretrained/bert.py")


@check(weight=1.5, public=True)
def test_shapes(code: Code) -> None:
    """Returns the output (B, L, H) and the weights (B, heads, L, L), in float32."""
    BLOCK.expect_shapes(code, case := block_case(code.rng))
    BLOCK.expect_shapes(code, case.but("mask=None", mask=None))
    BLOCK.expect_shapes(code, block_case(code.rng, batch=1))


@check(weight=1.5, public=True)
def test_attention(code: Code) -> None:
    """The attention gets x and the mask, and its weights come back."""
    BLOCK.expect_values(code, block_case(code.rng), WEIGHTS)


@check(weight=2.5, public=True)
def test_output(code: Code) -> None:
    """Without padding, the output is right."""
    BLOCK.expect_values(code, block_case(code.rng, padded=False), OUTPUT)


@check(weight=1, public=True)
def test_exact_gelu(code: Code) -> None:
    """The output is right to four digits, which takes the exact GELU."""
    case = block_case(code.rng, padded=False)
    BLOCK.expect_values(code, with_revealing_activation(case), OUTPUT)
    BLOCK.expect_values(code, case, OUTPUT, tolerance=1e-4)


@check(weight=1.5, public=True, needs=expect_real_work)
def test_dropout(code: Code) -> None:
    """In training mode, dropout acts in its two places only, with a draw for each number."""
    expect_dropout(code, BLOCK, case := block_case(code.rng, padded=False))
    expect_draws(code, case, 2 * case["x"].size)


@check(weight=1, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, weight or earlier result, and repeats itself in eval mode."""
    BLOCK.expect_repeatable(code, case := block_case(code.rng))
    expect_no_traces(code, case)


@check(weight=1.5, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """The right gradients reach x, the two layers and the two norms."""
    needed = ["x", "expand.weight", "contract.weight", "attention_norm.gain", "output_norm.gain"]
    BLOCK.expect_training(code, case := block_case(code.rng), needed)
    BLOCK.expect_gradient_values(code, with_revealing_activation(case), needed)


@check(weight=2)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, with no mask, and after other calls."""
    shapes = ((1, 5, 2, 10, 7), (4, 4, 4, 16, 16), (3, 1, 1, 10, 40), (2, 70, 3, 18, 24))
    for batch, length, heads, width, inner in (*shapes, (1, 270, 1, 6, 4), (35, 2, 2, 8, 9)):
        sizes = {"heads": heads, "hidden_size": width, "inner_size": inner}
        BLOCK.expect_values(code, block_case(code.rng, batch, length, False, **sizes))
    case = block_case(code.rng, padded=False)
    BLOCK.expect_values(code, case.but("mask=None", mask=None))
    BLOCK.expect_values(code, case.but("then x 8 times as large", x=8 * case["x"]))
    BLOCK.expect_values(code, with_large_activations(case))
    earlier = [{"x": case["x"][::-1], "mask": block_case(code.rng)["mask"]}]
    BLOCK.expect_values(code, case := case.but("after a call on other inputs", earlier=earlier))
    BLOCK.expect_values(code, case.but("mask=None", mask=None))


@check(weight=2, needs=expect_real_work)
def test_padding_changes_nothing(code: Code) -> None:
    """Real tokens are not affected by the content, place or amount of padding."""
    real = np.array([[1, 1, 1, 1, 1], [1, 0, 1, 1, 0], [0, 0, 1, 1, 1], [1, 0, 0, 0, 0]], bool)
    case = block_case(code.rng, 4, 5).but("then padding in other places", mask=real[:, None, None])
    BLOCK.expect_same(code, case, with_other_padding(code.rng, case, ["x"], real), OUTPUT)
    BLOCK.expect_same(code, case, with_more_padding(case, {"x": 1, "mask": 3}), OUTPUT)
    if BLOCK.is_right(code, block_case(code.rng, padded=False)):
        BLOCK.expect_values(code, case)


@check(weight=0.5, needs=expect_real_work)
def test_other_dropout(code: Code) -> None:
    """The share that is dropped is the architecture's."""
    expect_dropout(code, BLOCK, block_case(code.rng, 3, 4, dropout=0.6))
    if BLOCK.is_right(code, case := block_case(code.rng, dropout=0)):
        BLOCK.expect_values(code, in_training(case))


@check(weight=0.5, needs=expect_real_work)
def test_any_setting(code: Code) -> None:
    """All stays right under no_grad, in both modes, and after the weights have changed."""
    case = with_revealing_activation(block_case(code.rng))
    expect_values_in_any_setting(code, BLOCK, case)
    if BLOCK.is_right(code, case):
        expect_dropout(code, BLOCK, case)
    if not code.attempt(unmasked := case.but("mask=None", mask=None)).trouble:
        expect_dropout(code, BLOCK, unmasked)
