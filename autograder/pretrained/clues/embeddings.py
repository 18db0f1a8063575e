"""What tells one mistake in `Embeddings` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code
from pa4.kit.signs import result_of

from ..cases.embeddings import EMBEDDINGS, embeddings_case, with_padding_inside, without_segments
from ..cases.model import in_training
from .signs import squeeze_symptoms

# With a position for every id, code that mixes the two up gives values, and does not raise.
PADDED = with_padding_inside(embeddings_case(np.random.default_rng(0), max_positions=23))
BARE, TRAINING = without_segments(PADDED), in_training(PADDED)
ONE_ROW = embeddings_case(np.random.default_rng(0), batch=1)


def clues(code: Code) -> list[Any]:
    bare = result_of(code, EMBEDDINGS, BARE)
    return [EMBEDDINGS.got(code, PADDED), result_of(code, EMBEDDINGS, TRAINING), bare]


def symptoms(code: Code) -> Iterator[str]:
    yield from squeeze_symptoms(code, EMBEDDINGS, PADDED, ONE_ROW)
    if not code.attempt(PADDED).trouble and "NoneType" in code.attempt(BARE).error:
        yield "needs-segments"
