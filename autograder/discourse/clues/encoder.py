"""What tells one mistake in `MiniTransformerEncoder` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, close, is_tensor
from pa4.kit.signs import read, shape_of

from ..cases.encoder import (
    encoder_case,
    logits_of,
    logits_shape,
    weights_shape,
)
from .signs import first_of, pair_symptoms, second_of

TOLERANCE = 1e-3
FULL = encoder_case(np.random.default_rng(0), padded=False)
PADDED = encoder_case(np.random.default_rng(0))


def clues(code: Code) -> list[Any]:
    return [logits_of(code.run(FULL), FULL), read(code, PADDED, logits_of)]


def _trace(code: Code, case: Case) -> dict[str, Any]:
    """What the encoder handed to the two stand-ins."""
    return read(code, case.but("", "encoder.trace"), lambda seen, _: dict(seen)) or {}


def _with_embedding(table: Array) -> Case:
    return PADDED.but("", weights={**PADDED["weights"], "embedding": [table]})


def symptoms(code: Code) -> Iterator[str]:
    yield from pair_symptoms(code, FULL)
    yield from _masking(code)
    batch, length, classes = logits_shape(FULL)
    shape = shape_of(read(code, FULL, first_of))
    if shape in ((batch, classes), (batch, 1, classes)):
        yield "pooled-output"
    if shape == (batch, length, FULL["weights"]["embedding"][0].shape[1]):
        yield "skips-classifier"
    if shape != (batch, length, classes):
        return

    one_row = FULL.but("", ids=FULL["ids"][:1])
    for reader, wanted in ((first_of, logits_shape), (second_of, weights_shape)):
        is_right_for_two = shape_of(read(code, FULL, reader)) == wanted(FULL)
        if is_right_for_two and shape_of(read(code, one_row, reader)) == wanted(FULL)[1:]:
            yield "squeezes-batch"
    if len(shape_of(_trace(code, one_row).get("query")) or "BLH") < 3:
        yield "squeezes-batch"


def _masking(code: Code) -> Iterator[str]:
    mask = _trace(code, PADDED).get("mask")
    if not is_tensor(mask):
        return
    # One table makes every word's vector zero. The other does so for a word plus its position.
    zeros = np.zeros_like(PADDED["weights"]["embedding"][0])
    masks = [(seen := _trace(code, _with_embedding(zeros))).get("mask")]
    if shape_of(seen.get("query")) == (*PADDED["ids"].shape, zeros.shape[1]):
        masks.append(_trace(code, _with_embedding(zeros - seen["query"][0, -1])).get("mask"))
    if any(is_tensor(other) and not close(other, mask.astype(float)) for other in masks):
        yield "mask-from-embeddings"
    elif mask.ndim < 4:
        yield "mask-missing-axis"
    elif mask.shape[2:] == (PADDED["ids"].shape[1], 1):
        yield "mask-on-queries"
