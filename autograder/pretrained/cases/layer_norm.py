"""Inputs for `LayerNorm`, and what it returns for them."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, once
from pa4.kit.layers import Layer, Result
from pa4.kit.tensors import normal

from .model import norm_weights

AXES = ("group", "row", "token", "column")
NORM = Layer(lambda case: [Result("the output", case["x"].shape, AXES[-case["x"].ndim :])])
# Around a mean of 100, float32 itself keeps only a few digits of each difference.
CLOSE_TOLERANCE = 1e-2


def norm_case(rng: Generator, shape: tuple[int, ...] = (2, 5, 8)) -> Case:
    """Each vector has a mean and a spread of its own, and no spread is near 0."""
    spreads = rng.uniform(0.5, 2, (*shape[:-1], 1)).astype(np.float32)
    zigzag = np.resize(np.array([1, -1], np.float32), shape[-1])
    x = spreads * (zigzag + normal(rng, *shape).clip(-2, 2) / 3) + normal(rng, *shape[:-1], 1)
    gain, bias = norm_weights(rng, shape[-1])
    tried = f"LayerNorm({shape[-1]}) on x of shape {shape}"
    return Case("bert.normalise", tried, weights={"gain": [gain], "bias": [bias]}, x=x, eps=None)


def with_large_eps(case: Case) -> Case:
    return case.but("then eps=0.5", eps=0.5)


def with_equal_numbers(case: Case) -> Case:
    x = case["x"].copy()
    x[0, 1], x[1, 2] = 0, 2
    return case.but("then eps=1e-5, and two vectors whose numbers are all equal", x=x, eps=1e-5)


def with_close_numbers(case: Case) -> Case:
    return case.but("then numbers within about 0.1 of 100", x=100 + case["x"] / 40)


@once
def expect_real_work(code: Code) -> None:
    case, other = (norm_case(np.random.default_rng(seed)) for seed in range(2))
    x = other["x"].copy()
    x[0, 0, 0] = case["x"][0, 0, 0]
    changes = {"the numbers around the first one": case.but("", x=x)}
    NORM.expect_dependence(code, case, changes, at=np.s_[0, 0, :1])
