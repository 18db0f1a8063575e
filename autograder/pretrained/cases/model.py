"""What the embeddings, the block and the stack share: sizes, ids and checks of training mode."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, close, expect
from pa4.kit.layers import Layer
from pa4.kit.tensors import normal, real_tokens

VOCAB_SIZE = 19
TOKEN_AXES = ("row", "token", "column")
WEIGHT_AXES = ("row", "head", "query", "key")


def architecture(**changes: float) -> dict[str, Any]:
    """By default every size is different, so that no mix-up can hide."""
    sizes = {"vocab_size": VOCAB_SIZE, "hidden_size": 12, "layers": 3, "heads": 4, "inner_size": 20}
    return {**sizes, "max_positions": 11, "segments": 2, "dropout": 0.3, **changes}


def norm_weights(rng: Generator, width: int) -> list[Array]:
    return [1 + normal(rng, width, scale=0.3), normal(rng, width, scale=0.3)]


def tokens(rng: Generator, batch: int, length: int, padded: bool) -> dict[str, Array]:
    """Ids, and segment ids that change at another place in each row."""
    ids = rng.integers(2, VOCAB_SIZE, (batch, length), dtype=np.int64)
    ids[:, 1:2] = 1  # Id 1 is a real token.
    real = real_tokens(batch, length) if padded else np.ones((batch, length), bool)
    is_second = np.arange(length) > (1 + np.arange(batch)[:, None]) % max(length - 1, 1)
    return {"ids": ids * real, "segment_ids": (is_second & real).astype(np.int64)}


def shown(ids: Array) -> str:
    return f"the ids {ids.tolist() if ids.size <= 16 else f'of shape {ids.shape}'}"


def in_training(case: Case) -> Case:
    words = f"in training mode, with a dropout of {case['sizes']['dropout']} on fixed columns"
    return case.but(words, training=True)


def expect_dropout(code: Code, layer: Layer, case: Case) -> None:
    """Training mode changes the result. If that is right in eval mode, it is right here too."""
    training, is_right = in_training(case), layer.is_right(code, case, 0)
    if is_right:
        mirrored = layer.got(code, training.but("", mirrored=True))
        if not close(mirrored, layer.due(code, training), tolerance=layer.tolerance):
            layer.expect_values(code, training, 0)
        if len(layer.results(case)) > 1 and layer.is_right(code, case, 1):
            layer.expect_values(code, training, 1)
    resting = layer.got(code, case)
    expect(not close(layer.got(code, training), resting), "The result is that of eval mode.")
