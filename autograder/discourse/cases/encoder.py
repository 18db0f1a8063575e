"""Inputs for the encoder, and ways to read its results."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, close, expect, expect_close, expect_tensor, is_tensor, once
from pa4.kit.tensors import linear, normal, real_tokens

from .attention import layer_weights
from .pairs import pair

NUM_VOCAB = 23
LOGIT_AXES = ("row", "token", "class")
WEIGHT_AXES = ("row", "head", "query", "key")
TOLERANCE = 5e-4


def encoder_case(
    rng: Generator,
    batch: int = 2,
    length: int = 7,
    heads: int = 3,
    width: int = 12,
    classes: int = 5,
    padded: bool = True,
) -> Case:
    """By default every axis has a size of its own, so that no mix-up can hide."""
    ids = rng.integers(2, NUM_VOCAB, (batch, length), dtype=np.int64)
    ids[:, 1:2] = 1  # <UNK> is a real token.
    if padded:
        ids *= real_tokens(batch, length)
    norm = [1 + normal(rng, width, scale=0.2), normal(rng, width, scale=0.2)]
    weights = {
        "embedding": [normal(rng, NUM_VOCAB, width)],
        "feedforward_block": [*linear(rng, width, width), *norm, *linear(rng, width, width)],
        "fc_out": linear(rng, width, classes),
    }
    shown = ids.tolist() if ids.size <= 16 else f"of shape {ids.shape}"
    tried = f"MiniTransformerEncoder({NUM_VOCAB}, {classes}, {width}, {heads}) on the ids {shown}"
    return Case("encoder.classify", tried, heads=heads, weights=weights, ids=ids)


def with_signal(rng: Generator, case: Case) -> Case:
    signal = normal(rng, *logits_shape(case)) * (case["ids"] != 0)[:, :, None]
    return case.but("then backward from the real tokens", signal=signal)


def with_own_blocks(rng: Generator, case: Case) -> Case:
    weights = layer_weights(rng, case["weights"]["embedding"][0].shape[1])
    return case.but("your own blocks", "encoder.assemble", attention_weights=weights)


def logits_shape(case: Case) -> tuple[int, ...]:
    return (*case["ids"].shape, len(case["weights"]["fc_out"][1]))


def weights_shape(case: Case) -> tuple[int, ...]:
    batch, length = case["ids"].shape
    return batch, case["heads"], length, length


def logits_of(result: Any, case: Case) -> Array:
    """The logits, with zeros at padded tokens."""
    logits = expect_tensor(pair(result["returned"])[0], "the logits", logits_shape(case))
    return np.where(case["ids"][:, :, None] != 0, logits, 0)


def weights_of(result: Any, case: Case) -> Array:
    """The attention weights, with zeros at padded queries."""
    weights = expect_tensor(pair(result["returned"])[1], "the weights", weights_shape(case))
    return np.where(case["ids"][:, None, :, None] != 0, weights, 0)


def expect_logits(code: Code, case: Case) -> None:
    got, expected = logits_of(code.run(case), case), logits_of(code.reference(case), case)
    expect_close(got, expected, "the logits", LOGIT_AXES, case["ids"][:, :, None] != 0, TOLERANCE)


def expect_weights(code: Code, case: Case) -> None:
    got, expected = weights_of(code.run(case), case), weights_of(code.reference(case), case)
    real = case["ids"][:, None, :, None] != 0
    expect_close(got, expected, "the attention weights", WEIGHT_AXES, real, TOLERANCE)


@once
def expect_real_work(code: Code) -> None:
    """Zeros and noise have most good properties, so a check of a property starts here."""
    rng = np.random.default_rng(0)
    case = encoder_case(rng, length=4, padded=False)
    before = pair(code.run(case)["returned"])[0]
    expect(is_tensor(before) and np.isfinite(before).all(), "The logits are not a finite tensor.")
    for name in ("embedding", "fc_out"):
        weights = {**case["weights"], name: [-each for each in case["weights"][name]]}
        after = pair(code.run(case.but("", weights=weights))["returned"])[0]
        expect(not close(after, before), f"The logits do not depend on self.{name}.")
