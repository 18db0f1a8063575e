"""Describes one value for a trace, as plain data of bounded size."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from torch import Tensor

from .trace import MOST_VALUES
from .values import DTYPE_NAMES, Array


def contents(value: Any) -> dict[str, Any]:
    if isinstance(value, Tensor):
        fields = {
            "kind": str(value.dtype).removeprefix("torch."),
            "is_tensor": True,
            "shape": tuple(value.shape),
            "has_gradient": value.requires_grad,
        }
        with suppress(RuntimeError, TypeError):  # NumPy has no form of some tensors.
            fields["values"] = _first_rows(value.numpy(force=True))
        return fields
    kind = type(value)
    # A part's package is named after the course's path, which must not reach the students' zip.
    name = re.sub(r"^(builtins|_part_\w+)\.", "", f"{kind.__module__}.{kind.__name__}")
    array = _as_array(value)
    if array is None:
        return {"kind": name}
    return {"kind": name, "shape": array.shape, "values": _first_rows(array)}


def tensors_in(value: Any, depth: int = 2) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif depth and isinstance(value, list | tuple):
        for item in value[:64]:
            yield from tensors_in(item, depth - 1)


def _as_array(value: Any) -> Array | None:
    """Give a value as numbers. Words become checksums, so that sets of them can be compared."""
    if isinstance(value, list | tuple | set | frozenset) and 0 < len(value) <= MOST_VALUES:
        if all(isinstance(item, str) for item in value):
            return np.unique([zlib.crc32(item.encode(errors="replace")) for item in value])
        if next(tensors_in(value), None) is not None:
            return None
    elif not isinstance(value, bool | int | float | np.ndarray | np.generic):
        return None
    with suppress(ValueError, TypeError, OverflowError):
        return np.asarray(value)
    return None


def _first_rows(array: Array) -> Array | None:
    if array.dtype not in DTYPE_NAMES:
        return None
    while array.size > MOST_VALUES:
        longest = int(np.argmax(array.shape))
        array = array[(slice(None),) * longest + (slice(array.shape[longest] // 2),)]
    return array.copy()
