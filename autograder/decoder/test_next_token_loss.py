"""The cases of `next_token_loss`."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit.standard import FunctionTask

from .cases.common import PREDICTING, READY_MADE, Cases


def batch(rng: Generator, lengths: list[int], vocab_size: int, spread: float = 2) -> dict[str, Any]:
    shape = len(lengths), max(lengths)
    logits = spread * rng.normal(size=(*shape, vocab_size))
    ids = rng.integers(vocab_size, size=shape)
    ids[0, 1] = 0  # Id 0 is a token like any other.
    return {"logits": logits, "ids": ids, "real": np.arange(shape[1]) < np.array(lengths)[:, None]}


def examples(rng: Generator) -> Cases:
    yield batch(rng, [6, 3, 4], 7)
    yield batch(rng, [4, 4], 5)


TASK = FunctionTask(
    "next-token-loss",
    "The loss of each next token",
    PREDICTING,
    examples=examples,
    banned=READY_MADE,
    rows=False,
    padded={"logits": "real", "ids": "real"},
)


@TASK.cases(weight=3)
def test_other_sizes(rng: Generator) -> Cases:
    """The loss is right at other sizes, and where a row has only one token."""
    yield batch(rng, [2], 3)
    yield batch(rng, [4, 1, 2, 3], 4)
    yield batch(rng, [30, 5, 2, 17, 1], 50)
    sure = batch(rng, [5, 3], 6)
    sure["logits"][0, 1, sure["ids"][0, 2]] = 60  # Its loss rounds to 0, and it still counts.
    yield sure


@TASK.cases(weight=1, public=True)
def test_large_logits(rng: Generator) -> Cases:
    """The loss is right for large logits."""
    yield batch(rng, [9, 9], 20, spread=200)
