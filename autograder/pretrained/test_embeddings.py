"""Checks of `Embeddings`. The norm has a stand-in, so that a slip there is not charged again."""

from pa4.kit import Code, Task, check

from .cases.embeddings import (
    EMBEDDINGS,
    embeddings_case,
    expect_real_work,
    with_padding_inside,
    without_segments,
)
from .cases.model import (
    expect_draws,
    expect_dropout,
    expect_no_traces,
    expect_values_in_any_setting,
    in_training,
)

TASK = Task("embeddings", "The embeddings", "pretrained/bert.py")


@check(weight=1, public=True)
def test_shapes(code: Code) -> None:
    """Returns (B, L, H), in float32."""
    for batch, length in ((2, 7), (1, 5), (3, 1)):
        EMBEDDINGS.expect_shapes(code, embeddings_case(code.rng, batch, length))


@check(weight=1.5, public=True)
def test_values(code: Code) -> None:
    """The values are right, at padded tokens too."""
    EMBEDDINGS.expect_values(code, case := embeddings_case(code.rng))
    EMBEDDINGS.expect_values(code, with_padding_inside(case))


@check(weight=1, public=True, needs=expect_real_work)
def test_no_segments(code: Code) -> None:
    """Where self.segments is None, the segment ids are ignored."""
    bare = without_segments(case := embeddings_case(code.rng))
    if EMBEDDINGS.is_right(code, case):
        EMBEDDINGS.expect_values(code, bare)
    other = bare.but("then other segment ids", segment_ids=1 - bare["segment_ids"])
    EMBEDDINGS.expect_same(code, bare, other)


@check(weight=1, public=True, needs=expect_real_work)
def test_dropout(code: Code) -> None:
    """In training mode, dropout is the last step, and each number has a draw of its own."""
    expect_dropout(code, EMBEDDINGS, case := embeddings_case(code.rng))
    if not code.attempt(bare := without_segments(case)).trouble:
        expect_dropout(code, EMBEDDINGS, bare)
    expect_draws(code, case, EMBEDDINGS.got(code, case).size)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, weight or earlier result, and repeats itself in eval mode."""
    EMBEDDINGS.expect_repeatable(code, case := embeddings_case(code.rng))
    expect_no_traces(code, case)


@check(weight=1, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """The right gradients reach the three tables and the norm."""
    needed = ["words.weight", "positions.weight", "segments.weight", "norm.gain"]
    EMBEDDINGS.expect_training(code, case := embeddings_case(code.rng, padded=False), needed)
    EMBEDDINGS.expect_gradient_values(code, case, needed)
    EMBEDDINGS.expect_gradient_values(code, with_padding_inside(case), needed)


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, up to the last position, and after other calls."""
    for batch, length, width in ((1, 5, 8), (6, 6, 6), (3, 1, 10), (2, 11, 16), (70, 2, 4)):
        EMBEDDINGS.expect_values(code, embeddings_case(code.rng, batch, length, hidden_size=width))
    EMBEDDINGS.expect_values(code, embeddings_case(code.rng, 1, 520, max_positions=520))
    EMBEDDINGS.expect_values(code, embeddings_case(code.rng, hidden_size=4, vocab_size=2000))
    case = embeddings_case(code.rng)
    for name, rows in (("all 0", 0), ("all 1", 1), ("reversed", case["segment_ids"][:, ::-1])):
        segment_ids = 0 * case["segment_ids"] + rows
        EMBEDDINGS.expect_values(code, case.but(f"segment ids {name}", segment_ids=segment_ids))
    earlier = [{name: case[name][:1, :3] for name in ("ids", "segment_ids")}]
    EMBEDDINGS.expect_values(code, case.but("after a call on shorter ids", earlier=earlier))
    earlier = [{name: case[name][::-1, ::-1] for name in ("ids", "segment_ids")}]
    EMBEDDINGS.expect_values(code, case.but("after a call on other ids", earlier=earlier))


@check(weight=0.5, needs=expect_real_work)
def test_other_dropout(code: Code) -> None:
    """The share that is dropped is the architecture's."""
    expect_dropout(code, EMBEDDINGS, embeddings_case(code.rng, 3, 4, dropout=0.6))
    if EMBEDDINGS.is_right(code, case := embeddings_case(code.rng, dropout=0)):
        EMBEDDINGS.expect_values(code, in_training(case))


@check(weight=0.5, needs=expect_real_work)
def test_any_setting(code: Code) -> None:
    """All stays right under no_grad, in both modes, and after the weights have changed."""
    expect_values_in_any_setting(code, EMBEDDINGS, case := embeddings_case(code.rng))
    if not code.attempt(bare := without_segments(case)).trouble:
        expect_values_in_any_setting(code, EMBEDDINGS, bare)
