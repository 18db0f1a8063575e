"""Plain data, the only kind that passes between graded code and the checks.

A value is JSON, with two additions: a NumPy array stands for a tensor, and `Opaque` stands for
anything else. Nothing is ever unpickled.
"""

import base64
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
_NAMES = {np.dtype(name): name for name in DTYPES}  # `dtype.name` is slow.


@dataclass(frozen=True)
class Opaque:
    """Something that has no plain form, such as "a generator"."""

    description: str


def dumps(value: Any) -> bytes:
    return json.dumps(value, default=_encode, separators=(",", ":")).encode("ascii")


def loads(data: bytes) -> Any:
    """Read what `dumps` wrote. Anything else raises ValueError."""
    try:
        return json.loads(data, object_hook=_decode)
    except (TypeError, KeyError, RecursionError, OverflowError) as error:
        raise ValueError(f"not plain data: {error}") from None


def printable(text: object, limit: int) -> str:
    """Cut text from a submission, and escape what a terminal would obey."""
    whole = str(text)
    if len(whole) <= limit and whole.isprintable():
        return whole
    kept = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in whole[:limit])
    return kept if max(len(whole), len(kept)) <= limit else kept[:limit] + " [...]"


def _encode(value: object) -> Any:
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.tobytes()).decode("ascii")
        return {"$tensor": data, "dtype": _NAMES.get(value.dtype), "shape": value.shape}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Opaque):
        return {"$opaque": value.description}
    raise TypeError(f"a {type(value).__name__} is not plain data")


def _decode(fields: dict[str, Any]) -> Any:
    if "$tensor" in fields:
        if fields["dtype"] not in DTYPES:
            raise ValueError("not a tensor's dtype")
        flat = np.frombuffer(base64.b64decode(fields["$tensor"]), dtype=fields["dtype"])
        return flat.reshape(fields["shape"])
    if "$opaque" in fields:
        return Opaque(printable(fields["$opaque"], 80))
    return fields
