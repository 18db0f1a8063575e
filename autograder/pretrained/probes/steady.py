"""Takes the chance out of dropout, so that values in training mode can be compared.

Each column has one fixed draw, whatever the order of the calls and however tokens are batched.
"""

from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

GOLDEN_RATIO = 0.618034  # Its multiples spread evenly between 0 and 1, at any width.


class SteadyDraws(TorchFunctionMode):
    """Dropout keeps the low draws. Code that does otherwise is judged by dropping.py."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name in ("dropout", "dropout_"):
            given = dict(zip(("input", "p", "training", "inplace"), args, strict=False)) | kwargs
            if given.get("training", given.get("train")):
                is_in_place = given.get("inplace") or name == "dropout_"
                return self._drop(given["input"], given["p"], is_in_place)
        result = function(*args, **kwargs)
        if name in ("rand", "rand_like", "uniform_"):
            result.data.copy_(self._draws(result))
        elif name in ("bernoulli", "bernoulli_"):
            default = 0.5 if name == "bernoulli_" else args[0]
            chance = args[1] if args[1:] else kwargs.get("p", default)
            result.data.copy_(self._draws(result) < chance)
        return result

    def _drop(self, x: Tensor, share: float, is_in_place: bool) -> Tensor:
        factors = (self._draws(x) < 1 - share) / (1 - share)
        return x.mul_(factors) if is_in_place else x * factors

    def _draws(self, like: Tensor) -> Tensor:
        draws = GOLDEN_RATIO * torch.arange(1, like.shape[-1] + 1 if like.ndim else 2) % 1
        return draws.reshape(like.shape[-1:])
