"""Inputs for `Embeddings`, and what it returns for them."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import normal

from .model import TOKEN_AXES, architecture, norm_weights, shown, tokens

TABLES = {"words": "vocab_size", "positions": "max_positions", "segments": "segments"}


def _results(case: Case) -> list[Result]:
    return [Result("the output", (*case["ids"].shape, case["sizes"]["hidden_size"]), TOKEN_AXES)]


EMBEDDINGS = Layer(_results)


def embeddings_case(
    rng: Generator, batch: int = 2, length: int = 7, padded: bool = True, **changes: float
) -> Case:
    sizes = architecture(**changes)
    width, given = sizes["hidden_size"], tokens(rng, batch, length, padded, sizes["vocab_size"])
    weights = {name: [normal(rng, sizes[n], width)] for name, n in TABLES.items() if sizes[n]}
    weights["norm"] = norm_weights(rng, width)
    tried = f"Embeddings of width {width}, with {sizes['max_positions']} positions and "
    tried += f"{sizes['segments']} segments, on {shown(given['ids'])}"
    return Case("bert.embed", tried, sizes=sizes, weights=weights, **given)


def without_segments(case: Case) -> Case:
    weights = {name: each for name, each in case["weights"].items() if name != "segments"}
    sizes = {**case["sizes"], "segments": 0}
    return case.but("then with no segments, as in DistilBERT", sizes=sizes, weights=weights)


def with_padding_inside(case: Case) -> Case:
    ids = case["ids"].copy()
    ids[0, 2] = ids[-1, 0] = 0
    return case.but("then with id 0 before real tokens too", ids=ids)


@once
def expect_real_work(code: Code) -> None:
    case = embeddings_case(np.random.default_rng(0), padded=False)
    weights = {**case["weights"], "words": [-case["weights"]["words"][0]]}
    EMBEDDINGS.expect_dependence(code, case, {"self.words": case.but("", weights=weights)})
