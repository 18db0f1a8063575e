"""Inputs for attention, and ways to read its results."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, close, expect, expect_close, expect_tensor, once
from pa4.kit.tensors import linear, normal, real_tokens

from .pairs import pair

LAYERS = ("values", "keys", "queries", "fc_out")
INPUTS = ("values", "keys", "query")
OUTPUT_AXES = ("row", "query", "column")
WEIGHT_AXES = ("row", "head", "query", "key")


def layer_weights(rng: Generator, width: int) -> dict[str, list[Array]]:
    return {name: linear(rng, width, width) for name in LAYERS}


def attention_case(
    rng: Generator,
    batch: int = 2,
    length: int = 7,
    heads: int = 3,
    head_dim: int = 5,
    padded: bool = True,
    distinct: bool = False,
) -> Case:
    """By default every axis has a size of its own, so that no mix-up can hide."""
    width = heads * head_dim
    tokens = normal(rng, batch, length, width)
    inputs = {name: normal(rng, *tokens.shape) if distinct else tokens for name in INPUTS}
    real = real_tokens(batch, length) if padded else np.ones((batch, length), bool)
    kind = "three different inputs" if distinct else "one tensor as values, keys and query,"
    tried = (
        f"MultiHeadSelfAttention({width}, {heads}) on "
        f"{kind} of shape {tokens.shape}, with {real.sum(axis=1).tolist()} real tokens in the rows"
    )
    mask = real[:, None, None, :]
    weights = layer_weights(rng, width)
    return Case("attention.attend", tried, heads=heads, weights=weights, **inputs, mask=mask)


def without_mask(case: Case) -> Case:
    return case.but("mask=None", mask=None)


def with_query_length(rng: Generator, case: Case, length: int) -> Case:
    batch, _, width = case["query"].shape
    query = normal(rng, batch, length, width)
    return case.but(f"then a query of length {length} and mask=None", query=query, mask=None)


def with_large_scores(case: Case) -> Case:
    """Scores of a few hundred: too large for a bare exp, and far from a fill of -1e4."""
    scaled = {name: 10 * case[name] for name in ("keys", "query")}
    return case.but("keys and queries 10 times as large", **scaled)


def with_low_scores(case: Case) -> Case:
    """Biases that point opposite ways push every score to about -1500."""
    weights = case["weights"]
    head_dim = len(weights["keys"][1]) // case["heads"]
    push = np.full_like(weights["keys"][1], (1500 / math.sqrt(head_dim)) ** 0.5)
    pushed = {
        "queries": [0.02 * weights["queries"][0], push],
        "keys": [0.02 * weights["keys"][0], -push],
    }
    return case.but("weights that make every score about -1500", weights={**weights, **pushed})


def with_loud_padding(case: Case) -> Case:
    """Padded keys outscore the real ones by hundreds, for some queries."""
    keys = np.where(case["mask"][:, 0, 0, :, None], case["keys"], 400 * case["keys"])
    return case.but("padded keys 400 times as large", keys=keys)


def with_signal(rng: Generator, case: Case) -> Case:
    signal = normal(rng, *case["query"].shape) * real_queries(case)[:, :, None]
    return case.but("then backward from the real tokens", signal=signal)


def real_queries(case: Case) -> Array:
    """(B, Lq), True at the queries that are scored."""
    if case["mask"] is None:
        return np.ones(case["query"].shape[:2], bool)
    real: Array = case["mask"][:, 0, 0]
    return real


def weights_shape(case: Case) -> tuple[int, ...]:
    batch, query_len, _ = case["query"].shape
    return batch, case["heads"], query_len, case["keys"].shape[1]


def output_of(result: Any, case: Case) -> Array:
    """The output, with zeros at padded queries."""
    output = expect_tensor(pair(result["returned"])[0], "the output", case["query"].shape)
    return np.where(real_queries(case)[:, :, None], output, 0)


def weights_of(result: Any, case: Case) -> Array:
    """The attention weights, with zeros at padded queries."""
    weights = expect_tensor(pair(result["returned"])[1], "the weights", weights_shape(case))
    return np.where(real_queries(case)[:, None, :, None], weights, 0)


def expect_output(code: Code, case: Case, tolerance: float = 1e-4) -> None:
    got, expected = output_of(code.run(case), case), output_of(code.reference(case), case)
    real = real_queries(case)[:, :, None]
    expect_close(got, expected, "the output", OUTPUT_AXES, real, tolerance)


def expect_reference(code: Code, case: Case, tolerance: float = 1e-4) -> None:
    got, expected = code.run(case), code.reference(case)
    real = real_queries(case)
    expect_close(
        weights_of(got, case),
        weights_of(expected, case),
        name="the weights",
        axes=WEIGHT_AXES,
        where=real[:, None, :, None],
        tolerance=tolerance,
    )
    expect_close(
        output_of(got, case),
        output_of(expected, case),
        name="the output (the weights are right)",
        axes=OUTPUT_AXES,
        where=real[:, :, None],
        tolerance=tolerance,
    )


def is_right(code: Code, case: Case) -> bool:
    return close(output_of(code.run(case), case), output_of(code.reference(case), case))


@once
def expect_real_work(code: Code) -> None:
    """Zeros and noise have most good properties, so a check of a property starts here."""
    rng = np.random.default_rng(0)
    case = attention_case(rng, length=5)
    other_tokens = case["query"].copy()
    other_tokens[:, [0, -1]] += 1
    changes = {
        "the tokens around it": case.but("", **dict.fromkeys(INPUTS, other_tokens)),
        "the four layers' weights": case.but("", weights=layer_weights(rng, 15)),
    }
    before = output_of(code.run(case), case)[:, 1]
    expect(np.isfinite(before).all(), "The output holds NaN or infinity at a real token.")
    for what, changed in changes.items():
        after = output_of(code.run(changed), case)[:, 1]
        expect(not close(after, before), f"A token's output does not depend on {what}.")
