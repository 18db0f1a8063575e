"""Inputs for attention, and what it returns for them."""

import math

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import linears, normal, real_tokens

LAYERS, INPUTS = ("values", "keys", "queries", "fc_out"), ("values", "keys", "query")
OUTPUT, WEIGHTS = range(2)
WEIGHT_AXES = ("row", "head", "query", "key")


def _results(case: Case) -> list[Result]:
    (batch, length, width), key_len = case["query"].shape, case["keys"].shape[1]
    real = np.ones((1, 1, 1), bool) if case["mask"] is None else case["mask"][:, 0, 0, :, None]
    return [
        Result("the output", (batch, length, width), ("row", "query", "column"), real),
        Result("the weights", (batch, case["heads"], length, key_len), WEIGHT_AXES, real[:, None]),
    ]


ATTENTION = Layer(_results)


def attention_case(
    rng: Generator, sizes: tuple[int, ...] = (2, 7, 3, 5), padded: bool = True, same: bool = False
) -> Case:
    """By default every axis has a size of its own, so that no mix-up can hide."""
    batch, length, heads, head_dim = sizes
    tokens = normal(rng, batch, length, width := heads * head_dim)
    inputs = {name: tokens if same else normal(rng, *tokens.shape) for name in INPUTS}
    real = real_tokens(batch, length) if padded else np.ones((batch, length), bool)
    kind = "one tensor as values, keys and query," if same else "three different inputs"
    tried = f"MultiHeadSelfAttention({width}, {heads}) on {kind} of shape {tokens.shape}, "
    tried += f"with {real.sum(axis=1).tolist()} real tokens in the rows"
    weights, mask = linears(rng, LAYERS, width), real[:, None, None, :]
    return Case("attention.attend", tried, heads=heads, weights=weights, **inputs, mask=mask)


def with_query_length(rng: Generator, case: Case, length: int) -> Case:
    query = normal(rng, len(case["query"]), length, case["query"].shape[2])
    return case.but(f"then a query of length {length} and mask=None", query=query, mask=None)


def with_low_scores(case: Case) -> Case:
    """Biases that point opposite ways push every score to about -1500."""
    weights, head_dim = dict(case["weights"]), case["query"].shape[2] // case["heads"]
    push = np.full_like(weights["keys"][1], (1500 * math.sqrt(head_dim) / head_dim) ** 0.5)
    for name, bias in (("queries", push), ("keys", -push)):
        weights[name] = [0.02 * weights[name][0], bias]
    return case.but("weights that make every score about -1500", weights=weights)


def with_loud_padding(case: Case) -> Case:
    """Padded keys outscore the real ones by hundreds, for some queries."""
    keys = np.where(case["mask"][:, 0, 0, :, None], case["keys"], 400 * case["keys"])
    return case.but("padded keys 400 times as large", keys=keys)


@once
def expect_real_work(code: Code) -> None:
    case = attention_case(rng := np.random.default_rng(0), (2, 5, 3, 5), same=True)
    tokens = case["query"] + np.array([1, 0, 0, 0, 1], np.float32)[:, None]
    changes = {
        "the tokens around a query": case.but("", **dict.fromkeys(INPUTS, tokens)),
        "the four layers": case.but("", weights=linears(rng, LAYERS, 15)),
    }
    ATTENTION.expect_dependence(code, case, changes, at=np.s_[:, 1])
