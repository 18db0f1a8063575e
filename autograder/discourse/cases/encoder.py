"""Inputs for the encoder, and what it returns for them."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, close, expect, is_tensor, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import linear, linears, normal, real_tokens

from .attention import LAYERS, WEIGHT_AXES

NUM_VOCAB = 23
LOGITS, WEIGHTS = range(2)
LOGIT_AXES = ("row", "token", "class")
TOLERANCE = 5e-4


def _results(case: Case) -> list[Result]:
    (batch, length), real = case["ids"].shape, case["ids"][:, :, None] != 0
    classes = len(case["weights"]["fc_out"][1])
    return [
        Result("the logits", (batch, length, classes), LOGIT_AXES, real),
        Result("the weights", (batch, case["heads"], length, length), WEIGHT_AXES, real[:, None]),
    ]


ENCODER = Layer(_results, tolerance=TOLERANCE)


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


def with_own_blocks(rng: Generator, case: Case) -> Case:
    weights = linears(rng, LAYERS, case["weights"]["embedding"][0].shape[1])
    return case.but("your own blocks", "encoder.assemble", attention_weights=weights)


@once
def expect_real_work(code: Code) -> None:
    """Zeros and noise have most good properties, so a check of a property starts here."""
    rng = np.random.default_rng(0)
    case = encoder_case(rng, length=4, padded=False)
    before = ENCODER.pick(code.run(case), case)
    expect(is_tensor(before) and np.isfinite(before).all(), "The logits are not a finite tensor.")
    for name in ("embedding", "fc_out"):
        weights = {**case["weights"], name: [-each for each in case["weights"][name]]}
        after = ENCODER.pick(code.run(case.but("", weights=weights)), case)
        expect(not close(after, before), f"The logits do not depend on self.{name}.")
