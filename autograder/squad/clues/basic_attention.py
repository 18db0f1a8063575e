"""What tells one mistake in `masked_softmax` or `BasicAttention` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code
from pa4.kit.signs import hiding_symptoms, read

from ..cases.basic_attention import BASIC, SOFTMAX, basic_case, softmax_case
from ..cases.layer import changed, without_padding
from .layers import joined, layer_symptoms, values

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
    large = changed(without_padding(LAST_AXIS), "", logits=logits + 800)
    apart = changed(large, "", logits=logits + np.array([800, 0, -800], np.float32)[:, None, None])
    if values(code, SOFTMAX, large) is not None and values(code, SOFTMAX, apart) is None:
        yield "one-maximum-for-all-rows"
    zeroed = read(code, changed(LAST_AXIS, "", logits=logits * (np.arange(6) != 2)), SOFTMAX.read)
    if zeroed is not None and usual[..., 2].any() and not zeroed[..., 2].any():
        yield "zero-taken-for-hidden"
    extremes = (logits - 1500, logits + np.float32(1500) * ~mask)
    harder = [changed(LAST_AXIS, "", logits=each) for each in extremes]
    yield from hiding_symptoms(code, SOFTMAX.read, mask, LAST_AXIS, harder, apart)
