"""For cases: random inputs and weights, and what to expect of gradients."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from .checks import expect
from .compare import is_tensor
from .runtime.values import Array


def normal(rng: Generator, *shape: int, scale: float = 1) -> Array:
    return scale * rng.standard_normal(shape, dtype=np.float32)


def linear(rng: Generator, inputs: int, outputs: int) -> list[Array]:
    """A weight and a bias that keep inputs of unit size at unit size."""
    return [normal(rng, outputs, inputs, scale=inputs**-0.5), normal(rng, outputs, scale=0.3)]


def real_tokens(batch: int, length: int) -> Array:
    """A mask (B, L). Rows are padded by different amounts, and keep two tokens if they have two."""
    padding = 1 + np.arange(batch) % max(length - 2, 1)
    lengths = np.maximum(length - padding, min(length, 2))
    mask: Array = np.arange(length) < lengths[:, None]
    return mask


def lacks_gradient(gradient: Any) -> bool:
    return not is_tensor(gradient) or not gradient.any()


def expect_gradients(gradients: dict[str, Any], needed: Iterable[str]) -> None:
    for name, gradient in gradients.items():
        is_finite = not is_tensor(gradient) or np.isfinite(gradient).all()
        expect(is_finite, f"The gradient of {name} holds NaN or infinity, so training would fail.")
    for name in needed:
        expect(not lacks_gradient(gradients[name]), f"No gradient reaches {name}.")
