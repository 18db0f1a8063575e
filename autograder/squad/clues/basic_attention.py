"""What tells one mistake in `masked_softmax` or `BasicAttention` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code
from pa4.kit.signs import read

from ..cases.basic_attention import BASIC, SOFTMAX, basic_case, softmax_case
from ..cases.layer import changed, without_padding
from .layers import first_to_fail, joined, layer_symptoms

TOLERANCE = 1e-3
LAST_AXIS = softmax_case(np.random.default_rng(0), (3, 4, 6), (3, 4, 6))
MIDDLE_AXIS = softmax_case(np.random.default_rng(0), (3, 4, 6), (3, 4, 6), dim=1)
PADDED = basic_case(np.random.default_rng(0))


def clues(code: Code) -> list[Any]:
    return [joined(code, (SOFTMAX, LAST_AXIS), (SOFTMAX, MIDDLE_AXIS), (BASIC, PADDED))]


def symptoms(code: Code) -> Iterator[str]:
    rng = np.random.default_rng(0)
    yield from layer_symptoms(code, SOFTMAX, LAST_AXIS, softmax_case(rng, (1, 6), (1, 6)))
    yield from layer_symptoms(code, BASIC, PADDED, basic_case(rng, batch=1))
    logits, mask = LAST_AXIS["given"].values()
    usual = read(code, LAST_AXIS, SOFTMAX.read)
    if usual is None or not np.isfinite(usual).all():
        return
    large = read(code, changed(without_padding(LAST_AXIS), "", logits=logits + 800), SOFTMAX.read)
    apart = logits + np.array([800, 0, -800], np.float32)[:, None, None]
    mixed = read(code, changed(without_padding(LAST_AXIS), "", logits=apart), SOFTMAX.read)
    if large is not None and not np.isfinite(large).all():
        yield "unstable-softmax"
    elif mixed is not None and not np.isfinite(mixed).all():
        yield "one-maximum-for-all-rows"
    zeroed = read(code, changed(LAST_AXIS, "", logits=logits * (np.arange(6) != 2)), SOFTMAX.read)
    if zeroed is not None and usual[..., 2].any() and not zeroed[..., 2].any():
        yield "zero-taken-for-hidden"
    for extreme in (logits - 1500, logits + 1500 * ~mask):
        got = read(code, changed(LAST_AXIS, "", logits=extreme.astype(np.float32)), SOFTMAX.read)
        if got is not None and np.abs(usual[~mask]).max() < 1e-3 < np.nan_to_num(got)[~mask].max():
            yield "weak-fill"


def advice(code: Code) -> str:
    rng = np.random.default_rng(0)
    row = softmax_case(rng, (1, 4), (1, 4))
    steps = {
        "a softmax that hides nothing": (SOFTMAX, without_padding(row)),
        "a hidden entry": (SOFTMAX, row),
        "a mask that broadcasts": (SOFTMAX, softmax_case(rng, (2, 3, 4), (2, 1, 4))),
        "another dim": (SOFTMAX, MIDDLE_AXIS),
        "attention without padding": (BASIC, without_padding(basic_case(rng, 1, 2, 3))),
        "a padded question": (BASIC, basic_case(rng, 1, 2, 5)),
        "several rows": (BASIC, PADDED),
    }
    return first_to_fail(code, steps)
