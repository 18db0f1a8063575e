"""Checks of `Embeddings`. The norm has a stand-in, so that a slip there is not charged again."""

from pa4.kit import Code, Task, check

from .cases.embeddings import (
    EMBEDDINGS,
    embeddings_case,
    expect_real_work,
    with_padding_inside,
    without_segments,
)
from .cases.model import expect_dropout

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
    """In training mode, dropout is the last step."""
    expect_dropout(code, EMBEDDINGS, case := embeddings_case(code.rng))
    if not code.attempt(bare := without_segments(case)).trouble:
        expect_dropout(code, EMBEDDINGS, bare)


@check(weight=0.5, public=True, needs=expect_real_work)
def test_repeatable(code: Code) -> None:
    """A call changes no argument, and gives the same result twice in eval mode."""
    EMBEDDINGS.expect_repeatable(code, embeddings_case(code.rng))


@check(weight=1, public=True, needs=expect_real_work)
def test_gradients(code: Code) -> None:
    """The right gradients reach the three tables and the norm."""
    needed = ["words.weight", "positions.weight", "segments.weight", "norm.gain"]
    EMBEDDINGS.expect_training(code, case := embeddings_case(code.rng, padded=False), needed)
    EMBEDDINGS.expect_gradient_values(code, case, needed)


@check(weight=1.5)
def test_values_at_many_sizes(code: Code) -> None:
    """Values are right at many sizes, up to the last position, and after other calls."""
    for batch, length, width in ((1, 5, 8), (6, 6, 6), (3, 1, 10), (2, 11, 16)):
        EMBEDDINGS.expect_values(code, embeddings_case(code.rng, batch, length, hidden_size=width))
    EMBEDDINGS.expect_values(code, embeddings_case(code.rng, 1, 520, max_positions=520))
    case = embeddings_case(code.rng)
    for name, rows in (("all 0", 0), ("all 1", 1), ("reversed", case["segment_ids"][:, ::-1])):
        segment_ids = 0 * case["segment_ids"] + rows
        EMBEDDINGS.expect_values(code, case.but(f"segment ids {name}", segment_ids=segment_ids))
    earlier = [{name: case[name][:1, :3] for name in ("ids", "segment_ids")}]
    EMBEDDINGS.expect_values(code, case.but("after a call on shorter ids", earlier=earlier))


@check(weight=0.5, needs=expect_real_work)
def test_other_dropout(code: Code) -> None:
    """The share that is dropped is the architecture's."""
    expect_dropout(code, EMBEDDINGS, embeddings_case(code.rng, 3, 4, dropout=0.6))
