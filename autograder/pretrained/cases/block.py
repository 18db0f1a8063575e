"""Inputs for `Block`, and what it returns for them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import linear, normal, real_tokens

from .model import TOKEN_AXES, WEIGHT_AXES, architecture, norm_weights

OUTPUT, WEIGHTS = range(2)
# The approximation of GELU with tanh stays within this, so that it is charged in one check only.
TOLERANCE = 5e-3


def _results(case: Case) -> list[Result]:
    (batch, length, width), heads = case["x"].shape, case["sizes"]["heads"]
    real = np.ones((1, 1, 1), bool) if case["mask"] is None else case["mask"][:, 0, 0, :, None]
    return [
        Result("the output", (batch, length, width), TOKEN_AXES, real),
        Result("the weights", (batch, heads, length, length), WEIGHT_AXES, real[:, None]),
    ]


BLOCK = Layer(_results, tolerance=TOLERANCE)


def block_weights(rng: Generator, sizes: Mapping[str, Any]) -> dict[str, list[Array]]:
    width, inner = sizes["hidden_size"], sizes["inner_size"]
    return {
        "attention_norm": norm_weights(rng, width),
        "expand": linear(rng, width, inner),
        "contract": linear(rng, inner, width),
        "output_norm": norm_weights(rng, width),
    }


def block_case(
    rng: Generator, batch: int = 2, length: int = 7, padded: bool = True, **changes: float
) -> Case:
    sizes = architecture(**changes)
    x = normal(rng, batch, length, sizes["hidden_size"])
    real = real_tokens(batch, length) if padded else np.ones((batch, length), bool)
    tried = f"a Block with {sizes['heads']} heads on x of shape {x.shape}, "
    tried += f"with {real.sum(axis=1).tolist()} real tokens in the rows"
    weights, mask = block_weights(rng, sizes), real[:, None, None, :]
    return Case("bert.transform", tried, sizes=sizes, weights=weights, x=x, mask=mask)


def with_revealing_activation(case: Case) -> Case:
    """Near -2.7, GELU is small and its approximations are 5% off. A large layer shows that."""
    (expand, bias), (contract, last_bias) = (case["weights"][n] for n in ("expand", "contract"))
    layers = {"expand": [expand / 10, bias / 10 - 2.7], "contract": [100 * contract, last_bias]}
    words = "weights that give the activation numbers near -2.7"
    return case.but(words, weights={**case["weights"], **layers})


def with_large_activations(case: Case) -> Case:
    layers = {"expand": [100 * each for each in case["weights"]["expand"]]}
    words = "weights that give the activation numbers in the hundreds"
    return case.but(words, weights={**case["weights"], **layers})


@once
def expect_real_work(code: Code) -> None:
    case = block_case(np.random.default_rng(0), padded=False)
    x = case["x"].copy()
    x[:, 0] = x[:, 0, ::-1]
    weights = {**case["weights"], "contract": [-each for each in case["weights"]["contract"]]}
    changes = {"another token": case.but("", x=x), "self.contract": case.but("", weights=weights)}
    BLOCK.expect_dependence(code, case, changes, at=np.s_[:, 1])
