"""What tells one mistake in `MiniTransformerEncoder` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, close, is_tensor
from pa4.kit.signs import read, result_of, shape_of, unchecked

from ...shared.signs import pair_symptoms
from ..cases.encoder import ENCODER, encoder_case

FULL = encoder_case(np.random.default_rng(0), padded=False)
PADDED = encoder_case(np.random.default_rng(0))


def clues(code: Code) -> list[Any]:
    return [ENCODER.got(code, FULL), result_of(code, ENCODER, PADDED)]


def _trace(code: Code, case: Case) -> dict[str, Any]:
    """What the encoder handed to the two stand-ins."""
    return read(code, case.but("", "encoder.trace"), lambda seen, _: dict(seen)) or {}


def _with_embedding(table: Array) -> Case:
    return PADDED.but("", weights={**PADDED["weights"], "embedding": [table]})


def symptoms(code: Code) -> Iterator[str]:
    yield from pair_symptoms(code, ENCODER, FULL)
    yield from _masking(code)
    batch, length, classes = ENCODER.results(FULL)[0].shape
    shape = shape_of(unchecked(code, ENCODER, FULL))
    if shape in ((batch, classes), (batch, 1, classes)):
        yield "pooled-output"
    if shape == (batch, length, FULL["weights"]["embedding"][0].shape[1]):
        yield "skips-classifier"
    if shape != (batch, length, classes):
        return

    one_row = FULL.but("", ids=FULL["ids"][:1])
    for number, result in enumerate(ENCODER.results(FULL)):
        two, one = (shape_of(unchecked(code, ENCODER, case, number)) for case in (FULL, one_row))
        if (two, one) == (result.shape, result.shape[1:]):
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
