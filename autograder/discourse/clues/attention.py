"""What tells one mistake in `MultiHeadSelfAttention` from another."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pa4.kit import Code, close
from pa4.kit.signs import has_nan_gradients, hiding_symptoms, result_of, unchecked

from ...shared.signs import pair_symptoms
from ..cases import attention as cases
from ..cases.attention import ATTENTION, WEIGHTS

# At these sizes no two wrong scales coincide.
MASKED = cases.attention_case(np.random.default_rng(0), (2, 7, 3, 10))
UNMASKED = MASKED.but("mask=None", mask=None)
ALL_REAL = MASKED.but("a mask that hides nothing", mask=np.ones_like(MASKED["mask"]))
UNEQUAL = cases.with_query_length(np.random.default_rng(0), MASKED, 4)
BACKWARD = ATTENTION.with_signals(np.random.default_rng(0), MASKED)
HARDER = (cases.with_low_scores(MASKED), cases.with_loud_padding(MASKED))


def clues(code: Code) -> list[Any]:
    """A plain case hides nothing, so that the arithmetic is seen apart from the masking."""
    plain = ALL_REAL if code.attempt(UNMASKED).trouble else UNMASKED
    values = [ATTENTION.got(code, plain), result_of(code, ATTENTION, plain, WEIGHTS)]
    values.append(result_of(code, ATTENTION, MASKED))
    if (weights := result_of(code, ATTENTION, MASKED, WEIGHTS)) is None:
        return [*values, None]
    # Hiding queries and hiding nothing differ only in the rows of padded queries.
    is_uneven = np.ptp(unchecked(code, ATTENTION, MASKED, WEIGHTS)[:, :, -1], axis=-1) > 1e-6
    return [*values, bool(weights[..., -1].any() and not is_uneven.any())]


def symptoms(code: Code) -> Iterator[str]:
    plain = ALL_REAL if code.attempt(UNMASKED).trouble else UNMASKED
    yield from pair_symptoms(code, ATTENTION, plain)
    if result_of(code, ATTENTION, plain) is None:
        return
    if plain is ALL_REAL or result_of(code, ATTENTION, UNEQUAL) is None:
        yield "crashes-without-mask" if plain is ALL_REAL else "assumes-equal-lengths"
    averaged = ATTENTION.due(code, plain, WEIGHTS).mean(axis=1)
    if close(unchecked(code, ATTENTION, plain, WEIGHTS), averaged):
        yield "weights-averaged"
    if has_nan_gradients(code, BACKWARD, ATTENTION.read):
        yield "nan-gradients"
    free, masked = (result_of(code, ATTENTION, case, WEIGHTS) for case in (plain, MASKED))
    if free is not None and masked is not None and np.allclose(free.sum(axis=-1), 1):
        rows, keys = MASKED["mask"].swapaxes(2, 3), MASKED["mask"]
        if close(masked, free, rows & keys) and not close(masked, free, rows & ~keys):
            yield "mask-after-softmax"
        reader, low = partial(ATTENTION.read, number=WEIGHTS), cases.with_low_scores(plain)
        yield from hiding_symptoms(code, reader, keys, MASKED, HARDER, low)
