"""What tells one mistake in `MultiHeadSelfAttention` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, close
from pa4.kit.signs import has_nan_gradients, hiding_symptoms, read

from ..cases.attention import (
    attention_case,
    output_of,
    real_queries,
    weights_of,
    with_loud_padding,
    with_low_scores,
    with_query_length,
    with_signal,
    without_mask,
)
from .signs import pair_symptoms, second_of

TOLERANCE = 1e-3
# At these sizes no two wrong scales coincide.
MASKED = attention_case(np.random.default_rng(0), heads=3, head_dim=10, distinct=True)
UNMASKED = without_mask(MASKED)
ALL_REAL = MASKED.but("a mask that hides nothing", mask=np.ones_like(MASKED["mask"]))
UNEQUAL = with_query_length(np.random.default_rng(0), MASKED, 4)
BACKWARD = with_signal(np.random.default_rng(0), MASKED)
HARDER = (with_low_scores(MASKED), with_loud_padding(MASKED))


def _plain(code: Code) -> Case:
    """A case that hides nothing, so that the arithmetic is seen apart from the masking."""
    return ALL_REAL if code.attempt(UNMASKED).trouble else UNMASKED


def clues(code: Code) -> list[Any]:
    plain = _plain(code)
    return [
        output_of(code.run(plain), plain),
        read(code, plain, weights_of),
        read(code, MASKED, output_of),
        read(code, MASKED, _hides_queries_only),
    ]


def _hides_queries_only(result: Any, case: Case) -> bool:
    """Hiding queries and hiding nothing differ only in the rows of padded queries."""
    if not weights_of(result, case)[..., -1].any():
        return False
    padded_rows = second_of(result, case)[:, :, -1]
    return not (np.ptp(padded_rows, axis=-1) > 1e-6).any()


def symptoms(code: Code) -> Iterator[str]:
    plain = _plain(code)
    yield from pair_symptoms(code, plain)
    if read(code, plain, output_of) is None:
        return
    if plain is ALL_REAL:
        yield "crashes-without-mask"
    elif read(code, UNEQUAL, output_of) is None:
        yield "assumes-equal-lengths"
    if close(read(code, plain, second_of), weights_of(code.reference(plain), plain).mean(axis=1)):
        yield "weights-averaged"
    yield from _masking(code, plain)
    if has_nan_gradients(code, BACKWARD, output_of):
        yield "nan-gradients"


def _masking(code: Code, plain: Case) -> Iterator[str]:
    free, masked = read(code, plain, weights_of), read(code, MASKED, weights_of)
    if free is None or masked is None or not np.allclose(free.sum(axis=-1), 1):
        return
    rows, keys = real_queries(MASKED)[:, None, :, None], MASKED["mask"]
    if close(masked, free, rows & keys) and not close(masked, free, rows & ~keys):
        yield "mask-after-softmax"
    yield from hiding_symptoms(code, weights_of, keys, MASKED, HARDER, with_low_scores(plain))
