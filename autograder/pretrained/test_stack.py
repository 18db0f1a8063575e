"""Checks of `Bert`.

Stand-ins replace the embeddings and the blocks, so that a slip in those is not charged again.
"""

from pa4.kit import Code, Failure, Task, check
from pa4.kit.tensors import with_more_padding

from .cases import stack as cases
from .cases.embeddings import with_padding_inside
from .cases.model import expect_draws, expect_no_traces, expect_values_in_any_setting, in_training
from .cases.stack import OUTPUT, STACK, WEIGHTS, expect_real_work, stack_case

TASK = Task("stack", "The stack", "pretrained/bert.py")


@check(weight=1.5, public=True)
def test_blocks(code: Code) -> None:
    """self.blocks is an nn.ModuleList with a block of its own for each layer."""
    for case in map(cases.init_case, (3, 1, 13)):
        for _, message in cases.init_faults(code.run(case), case):
            raise Failure(message)


@check(weight=0.5, public=True)
def test_shapes(code: Code) -> None:
    """Returns the output (B, L, H) and, for each block, its weights (B, heads, L, L)."""
    for batch in (2, 1):
        STACK.expect_shapes(code, stack_case(code.rng, batch))


@check(weight=1, public=True)
def test_output(code: Code) -> None:
    """Without padding, the output is right."""
    STACK.expect_values(code, stack_case(code.rng, padded=False), OUTPUT)


@check(weight=0.5, public=True)
def test_weights(code: Code) -> None:
    """Without padding, every block's weights come back, in order."""
    STACK.expect_values(code, stack_case(code.rng, padded=False), WEIGHTS)


@check(weight=1, public=True, needs=expect_real_work)
def test_mask(code: Code) -> None:
    """Every block gets a mask that hides id 0, wherever it is."""
    case = stack_case(code.rng)
    if STACK.is_right(code, stack_case(code.rng, padded=False), OUTPUT):
        STACK.expect_values(code, case, OUTPUT)
        STACK.expect_values(code, with_padding_inside(case), OUTPUT)
    STACK.expect_same(code, case, with_more_padding(case, {"ids": 1, "segment_ids": 1}), OUTPUT)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call changes no argument or earlier result, and a second gives the same, in either mode."""
    STACK.expect_repeatable(code, case := stack_case(code.rng))
    if STACK.is_right(code, case):
        STACK.expect_values(code, case.but("called a second time", earlier=[cases.inputs(case)]))
        STACK.expect_values(code, in_training(case), WEIGHTS)
    STACK.expect_same(code, case, in_training(case), OUTPUT)
    expect_no_traces(code, case)
    expect_draws(code, case, 0)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """The right gradients reach the embeddings and each block, and your own pieces fit."""
    STACK.expect_training(code, case := stack_case(code.rng))
    STACK.expect_gradient_values(code, case, [])
    if cases.has_sound_pieces(code):
        code.run(cases.with_own_pieces(code.rng, case))


@check(weight=1)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, and whatever the model was given before."""
    shapes = ((1, 5, 2, 2), (4, 4, 4, 4), (3, 1, 1, 1), (2, 6, 3, 7), (1, 40, 2, 1))
    for batch, length, heads, layers in (*shapes, (35, 3, 1, 2), (1, 3, 1, 13)):
        sizes = {"heads": heads, "layers": layers, "max_positions": 40}
        STACK.expect_values(code, stack_case(code.rng, batch, length, True, **sizes))
    STACK.expect_values(code, stack_case(code.rng, vocab_size=2000))
    long = stack_case(code.rng, 1, 270, heads=1, layers=1, max_positions=270)
    STACK.expect_values(code, long)
    full = stack_case(code.rng, 3, padded=False)
    for row, token in ((0, 3), (2, 0)):
        ids = full["ids"].copy()
        ids[row, token] = 0
        STACK.expect_values(code, full.but(f"then id 0 at row {row}, token {token}", ids=ids))
    case = stack_case(code.rng)
    earlier = [{name: each[::-1] for name, each in cases.inputs(case).items()}]
    STACK.expect_values(code, case.but("after a call on other ids", earlier=earlier))


@check(weight=0.5)
def test_assembled(code: Code) -> None:
    """The whole model is right, with your own pieces if they pass their tasks."""
    case = with_padding_inside(stack_case(code.rng, 3, 6, layers=2, segments=0))
    if cases.has_sound_pieces(code):
        case = cases.with_own_pieces(code.rng, case)
    STACK.expect_values(code, case)


@check(weight=0.25, needs=expect_real_work)
def test_any_setting(code: Code) -> None:
    """All stays right under no_grad, in both modes, and after the weights have changed."""
    expect_values_in_any_setting(code, STACK, stack_case(code.rng))
