"""For cases: random inputs and weights, and what to expect of gradients."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from .checks import expect
from .compare import is_tensor
from .runtime.replies import Case
from .runtime.values import Array


def normal(rng: Generator, *shape: int, scale: float = 1) -> Array:
    return scale * rng.standard_normal(shape, dtype=np.float32)


def linear(rng: Generator, inputs: int, outputs: int) -> list[Array]:
    """A weight and a bias that keep inputs of unit size at unit size."""
    return [normal(rng, outputs, inputs, scale=inputs**-0.5), normal(rng, outputs, scale=0.3)]


def linears(rng: Generator, names: Iterable[str], width: int) -> dict[str, list[Array]]:
    """Weights for `inject`: a layer from `width` to `width` under each name."""
    return {name: linear(rng, width, width) for name in names}


def real_tokens(batch: int, length: int) -> Array:
    """A mask (B, L). Rows are padded by different amounts, and keep two tokens if they have two."""
    padding = 1 + np.arange(batch) % max(length - 2, 1)
    lengths = np.maximum(length - padding, min(length, 2))
    mask: Array = np.arange(length) < lengths[:, None]
    return mask


def with_other_padding(rng: Generator, case: Case, names: Iterable[str], real: Array) -> Case:
    """Put noise in these inputs (B, L, H), wherever the mask `real` (B, L) is False."""
    noise = {name: normal(rng, *case[name].shape, scale=3) for name in names}
    noisy = {name: np.where(real[..., None], case[name], noise[name]) for name in noise}
    return case.but("again with other values in the padding", **noisy)


def with_more_padding(case: Case, axes: Mapping[str, int], count: int = 3) -> Case:
    """Lengthen each named input along its axis, with zeros or False."""
    longer = {
        name: np.pad(case[name], [(0, count if n == axis else 0) for n in range(case[name].ndim)])
        for name, axis in axes.items()
    }
    return case.but(f"again with {count} more padded tokens", **longer)


def lacks_gradient(gradient: Any) -> bool:
    return not is_tensor(gradient) or not gradient.any()


def expect_gradients(gradients: dict[str, Any], needed: Iterable[str]) -> None:
    for name, gradient in gradients.items():
        is_finite = not is_tensor(gradient) or np.isfinite(gradient).all()
        expect(is_finite, f"The gradient of {name} holds NaN or infinity, so training would fail.")
    for name in needed:
        expect(not lacks_gradient(gradients[name]), f"No gradient reaches {name}.")
