"""What probes are written with. Probes run beside graded code, so they hold no answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .runtime.loader import Program
from .runtime.replies import Forbidden, Unusable
from .runtime.values import DTYPES, Opaque

__all__ = ["Forbidden", "Program", "Unusable", "inject", "snapshot"]

MOST_ELEMENTS = 200_000
MOST_ITEMS = 1000


def snapshot(value: Any, depth: int = 2) -> Any:
    """Copy what graded code returned, as plain data of bounded size."""
    if isinstance(value, Tensor):
        dtype = str(value.dtype).removeprefix("torch.")
        is_plain = value.layout is torch.strided and not value.is_meta and not value.is_nested
        if not is_plain or dtype not in DTYPES or value.numel() > MOST_ELEMENTS:
            return Opaque(f"a {dtype} tensor of shape {tuple(value.shape)}")
        return value.numpy(force=True).copy()
    if isinstance(value, list | tuple) and depth and len(value) <= MOST_ITEMS:
        return [snapshot(item, depth - 1) for item in value]
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    kind = type(value)
    return Opaque(f"a {'NumPy' if kind.__module__ == 'numpy' else 'Python'} {kind.__name__}")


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
