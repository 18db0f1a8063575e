"""What tells one mistake in `Embeddings` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code
from pa4.kit.signs import Blame, result_of

from ..cases.embeddings import EMBEDDINGS, embeddings_case, with_padding_inside, without_segments
from ..cases.model import in_training
from .signs import blame_calls, draw_symptoms, followed, squeeze_symptoms

# With a position for every id, code that mixes the two up gives values, and does not raise.
PADDED = with_padding_inside(embeddings_case(np.random.default_rng(0), max_positions=23))
BARE, TRAINING = without_segments(PADDED), in_training(PADDED)
ONE_ROW = embeddings_case(np.random.default_rng(0), batch=1)


def clues(code: Code) -> list[Any]:
    bare = result_of(code, EMBEDDINGS, BARE)
    return [EMBEDDINGS.got(code, PADDED), result_of(code, EMBEDDINGS, TRAINING), bare]


def symptoms(code: Code) -> Iterator[str]:
    yield from squeeze_symptoms(code, EMBEDDINGS, PADDED, ONE_ROW)
    yield from draw_symptoms(code, EMBEDDINGS, PADDED, places=1)
    if not code.attempt(PADDED).trouble and "NoneType" in code.attempt(BARE).error:
        yield "needs-segments"


def blame(code: Code, case: Case) -> Blame | None:
    return blame_calls(code, case, PADDED) or _blame_branch(code, case)


def _blame_branch(code: Code, case: Case) -> Blame | None:
    """A trace has no line that did not run, such as a step that is indented too far."""
    training = case.inputs.get("training", False)
    whole = TRAINING if training else PADDED
    if case["sizes"]["segments"] or not EMBEDDINGS.is_right(code, whole):
        return None
    with_them, without = (
        [line["place"] for line in followed(code, each, training)["lines"]]
        for each in (PADDED, BARE)
    )
    if EMBEDDINGS.is_right(code, case) or any(place not in with_them for place in without):
        return None
    words = "With segments your values are right. Without them, this line does not run."
    return Blame(words, [place for place in with_them[::-1] if place not in without])
