"""What probes are written with. Probes run beside graded code, so they hold no answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .runtime.loader import Program
from .runtime.replies import Forbidden, Unusable
from .runtime.values import DTYPES, Array, Opaque, as_key

__all__ = ["Forbidden", "Program", "Unusable", "inject", "snapshot"]

MOST_ELEMENTS = 200_000
MOST_ITEMS = 20_000  # in all the lists, sets and dicts of one value
MOST_CHARS = 500_000  # in all its texts
MOST_DEPTH = 20
MOST_BITS = 10_000


def snapshot(value: Any, depth: int = MOST_DEPTH) -> Any:
    """Copy what graded code returned, as plain data of bounded size.

    What has no plain form, or is past a limit, becomes an `Opaque`, which is equal to nothing.
    """
    return _Copier().copy(value, depth)


class _Copier:
    def __init__(self) -> None:
        self._items_left = MOST_ITEMS
        self._chars_left = MOST_CHARS

    def copy(self, value: Any, depth: int) -> Any:
        if isinstance(value, Tensor):
            return _copy_tensor(value)
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | float):
            return value
        if isinstance(value, int) and value.bit_length() <= MOST_BITS:
            return value
        kind = type(value)
        name = f"a {'NumPy' if kind.__module__ == 'numpy' else 'Python'} {kind.__name__}"
        if isinstance(value, str | bytes):
            self._chars_left -= len(value)
            return value if self._chars_left >= 0 else Opaque(f"{name} that is too long")
        if isinstance(value, list | tuple | set | frozenset | Mapping):
            self._items_left -= len(value)
            if self._items_left < 0 or not depth:
                return Opaque(f"{name} that is too large or too deep")
            return self._copy_items(value, depth - 1)
        return Opaque(name)

    def _copy_items(self, items: Any, depth: int) -> Any:
        if isinstance(items, Mapping):
            return {as_key(self.copy(key, depth)): self.copy(items[key], depth) for key in items}
        copies = [self.copy(item, depth) for item in items]
        return copies if isinstance(items, list | tuple) else set(map(as_key, copies))


def _copy_tensor(tensor: Tensor) -> Array | Opaque:
    dtype = str(tensor.dtype).removeprefix("torch.")
    is_plain = tensor.layout is torch.strided and not tensor.is_meta and not tensor.is_nested
    if not is_plain or dtype not in DTYPES or tensor.numel() > MOST_ELEMENTS:
        return Opaque(f"a {dtype} tensor of shape {tuple(tensor.shape)}")
    return tensor.numpy(force=True).copy()


def inject(model: nn.Module, weights: Mapping[str, Sequence[Tensor]]) -> dict[str, Tensor]:
    """Copy weights into the named layers, in the order of each layer's parameters.

    A name may also be that of one parameter.

    Returns:
        Those parameters, under names such as "fc_out.bias".
    """
    injected: dict[str, Tensor] = {}
    for name, values in weights.items():
        layer = getattr(model, name, None)
        parameters = {name: layer} if isinstance(layer, nn.Parameter) else {}
        if isinstance(layer, nn.Module):
            parameters = dict(layer.named_parameters(name))
        found = [tuple(parameter.shape) for parameter in parameters.values()]
        given = [tuple(value.shape) for value in values]
        if found != given:
            raise Unusable(
                f"Keep `self.{name}` as the starter gives it, since the checks set its weights. "
                f"Its parameters should have shapes {given}, but have {found}."
            )
        for (key, parameter), value in zip(parameters.items(), values, strict=True):
            parameter.data.copy_(value)
            injected[key] = parameter
    return injected
