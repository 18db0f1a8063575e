"""What tells one mistake in `MiniTransformerEncoder` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, close, describe, is_tensor
from pa4.kit.signs import read, shape_of
from pa4.kit.tensors import lacks_gradient

from ..cases.encoder import (
    encoder_case,
    logits_of,
    logits_shape,
    weights_of,
    weights_shape,
    with_signal,
)
from .signs import first_of, module_symptoms, second_of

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
    yield from module_symptoms(code, FULL)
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
    yield from _gradients(code)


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


def _gradients(code: Code) -> Iterator[str]:
    reply = code.attempt(with_signal(np.random.default_rng(0), FULL))
    if reply.trouble:
        return
    logits = logits_of(code.run(FULL), FULL)
    for layer, parameters in FULL["weights"].items():
        own = [each for name, each in reply.value["gradients"].items() if name.startswith(layer)]
        # An unused layer has no gradient either, so see whether the logits depend on it.
        flipped = FULL.but("", weights={**FULL["weights"], layer: [-each for each in parameters]})
        if all(map(lacks_gradient, own)) and not close(read(code, flipped, logits_of), logits):
            yield "detached"


def advice(code: Code) -> str:
    """Follow the data through the encoder, and stop at the first stage that differs."""
    case = encoder_case(np.random.default_rng(0), batch=2, length=4, heads=3)
    seen, expected = _trace(code, case), code.reference(case.but("", "encoder.trace"))
    problem = _inputs_problem(seen, expected) or _results_problem(code, case)
    return f"On the ids {case['ids'].tolist()}: {problem}"


def _inputs_problem(seen: dict[str, Any], expected: dict[str, Any]) -> str:
    if "positions" not in seen:
        return "self.pos_emb is never called, or an error comes first (steps 1 and 2)."
    positions, length = seen["positions"], expected["positions"].shape[-1]
    if shape_of(positions) not in ((length,), (1, length), (2, length)):
        return f"pos_emb gets {describe(positions)}, not positions of shape (B, L) (step 2)."
    if (positions != expected["positions"]).any():
        return f"pos_emb gets {positions.tolist()}, not the positions 0 to L-1 (step 2)."
    if "query" not in seen:
        return "the positions are right, but the attention block is never reached (steps 2 to 4)."
    for name in ("values", "keys", "query"):
        if not close(seen[name], expected[name]):
            return (
                f"the positions are right, but the attention block's argument `{name}` is not the "
                "embedded words plus the position vectors (steps 1, 2 and 4)."
            )
    mask, right = seen["mask"], expected["mask"]
    if shape_of(mask) != right.shape:
        return (
            f"the tokens are right, but the mask is {describe(mask)}, not {right.shape} (step 3)."
        )
    if (mask != right).any():
        return f"the tokens are right, but the mask's rows are {mask[:, 0, 0].tolist()} (step 3)."
    return ""


def _results_problem(code: Code, case: Case) -> str:
    expected = code.reference(case)
    if not close(read(code, case, logits_of), logits_of(expected, case), tolerance=TOLERANCE):
        return "the attention block gets the right arguments. The fault comes after it (step 5)."
    if not close(read(code, case, weights_of), weights_of(expected, case), tolerance=TOLERANCE):
        return "the logits are right, but the second result is not the attention block's weights."
    return (
        "all is right. Look at other sizes, at padding inside a row, at gradients, and at what a "
        "call changes or keeps."
    )
