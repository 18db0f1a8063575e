"""Inputs for `Bert`, and what it returns for them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import linear, normal

from .block import block_weights
from .embeddings import embeddings_case
from .model import TOKEN_AXES, WEIGHT_AXES, architecture, shown, tokens

OUTPUT, WEIGHTS = range(2)


def _results(case: Case) -> list[Result]:
    (batch, length), real, sizes = case["ids"].shape, case["ids"][:, :, None] != 0, case["sizes"]
    stacked = (sizes["layers"], batch, sizes["heads"], length, length)
    return [
        Result("the output", (batch, length, sizes["hidden_size"]), TOKEN_AXES, real),
        Result("the stacked list of weights", stacked, ("layer", *WEIGHT_AXES), real[:, None]),
    ]


STACK = Layer(_results, tolerance=5e-4)


def stack_case(
    rng: Generator, batch: int = 2, length: int = 7, padded: bool = True, **changes: float
) -> Case:
    sizes = architecture(**changes)
    width, given = sizes["hidden_size"], tokens(rng, batch, length, padded, sizes["vocab_size"])
    weights = {"words": [normal(rng, sizes["vocab_size"], width)]}
    blocks = [{"mix": linear(rng, width, width)} for _ in range(sizes["layers"])]
    tried = f"Bert with layers={len(blocks)} and heads={sizes['heads']} on {shown(given['ids'])}"
    return Case("bert.encode", tried, sizes=sizes, weights=weights, blocks=blocks, **given)


def inputs(case: Case) -> dict[str, Array]:
    return {name: case[name] for name in ("ids", "segment_ids")}


def with_own_pieces(rng: Generator, case: Case) -> Case:
    weights = embeddings_case(rng, **case["sizes"])["weights"]
    blocks = [block_weights(rng, case["sizes"]) for _ in case["blocks"]]
    return case.but("your own embeddings and blocks", own=True, weights=weights, blocks=blocks)


def has_sound_pieces(code: Code) -> bool:
    return all(map(code.passes, ("layer-norm", "embeddings", "block")))


def init_case(layers: int) -> Case:
    return Case("bert.survey", f"Bert with layers={layers}", sizes=architecture(layers=layers))


def init_faults(found: Any, case: Case) -> Iterator[tuple[str, str]]:
    """Yield each thing that is wrong with `self.blocks`, as a mistake's id and a message."""
    count, expected = found["blocks"], case["sizes"]["layers"]
    if count is None:
        yield "no-blocks", "After __init__, self.blocks is not a list of blocks."
    elif not found["is_registered"]:
        yield "plain-list", "self.blocks is a plain list or tuple, and not an nn.ModuleList."
    if count not in (None, expected):
        words = f"The length of self.blocks is {count:d}, and should be {expected}."
        yield "wrong-block-count", words
    if found["is_shared"]:
        yield "block-reused", "Two entries of self.blocks have the very same weights."
    if found["is_frozen"]:
        yield "frozen-in-init", "After __init__, some of the weights take no gradient."
    if found["is_altered"]:
        yield "other-architecture", "A block is built from another architecture than the model's."


@once
def expect_real_work(code: Code) -> None:
    case = stack_case(np.random.default_rng(0), padded=False)
    ids = case["ids"].copy()
    ids[:, 0] = 1
    STACK.expect_dependence(code, case, {"another token": case.but("", ids=ids)}, at=np.s_[:, 1])
