"""A case's arguments: on their way to the probe, and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..code import Failure
from ..compare import is_tensor
from ..runtime.values import printable

TUPLE = "()"  # A tuple would arrive as a list, so it travels as a dict with this one key.
MOST_CHARS = 160  # that are shown of one argument
MOST_NUMBERS = 12  # that are shown of a tensor of whole numbers, such as ids or lengths


def to_send(value: Any) -> Any:
    """NumPy draws in float64, and models work in float32."""
    if is_tensor(value):
        return value.astype(np.float32) if value.dtype == np.float64 else value
    if isinstance(value, tuple):
        return {TUPLE: [to_send(item) for item in value]}
    if isinstance(value, list):
        return [to_send(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_send(item) for key, item in value.items()}
    if isinstance(value, str | bytes | int | float | set | frozenset | np.generic | None):
        return value
    raise Failure(
        f"A case holds a {type(value).__name__}. Use numbers, text, lists, tuples, sets, dicts "
        "and NumPy arrays, which arrive as tensors."
    )


def as_sent(value: Any) -> Any:
    if isinstance(value, list):
        return [as_sent(item) for item in value]
    if not isinstance(value, dict):
        return value
    if list(value) == [TUPLE]:
        return tuple(map(as_sent, value[TUPLE]))
    return {key: as_sent(item) for key, item in value.items()}


def call_in_words(name: str, init: Mapping[str, Any] | None, given: Mapping[str, Any]) -> str:
    built = "" if init is None else f"({_listed(init)})"
    return f"{name}{built}({_listed(given)})"


def _listed(arguments: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={printable(shown(v), MOST_CHARS)}" for name, v in arguments.items())


def shown(value: Any) -> str:
    """Write a value as Python would, in the same way on every machine."""
    if is_tensor(value):
        is_short = value.dtype.kind in "iu" and value.size <= MOST_NUMBERS
        return f"tensor({value.tolist()})" if is_short else f"<tensor {value.shape}>"
    if isinstance(value, np.generic):
        return shown(value.item())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{shown(key)}: {shown(value[key])}" for key in value) + "}"
    if isinstance(value, set | frozenset) and value:
        return "{" + ", ".join(sorted(map(shown, value))) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(shown, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, float):
        return repr(float(f"{value:.8g}"))
    return getattr(value, "description", None) or repr(value)
