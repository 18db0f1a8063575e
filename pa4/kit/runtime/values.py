"""Plain data, the only kind that passes between graded code and the checks.

A value is None, a number, text, bytes, or a list, set or dict of values. A tuple arrives as a list,
unless it is a key or in a set. A NumPy array stands for a tensor, and `Opaque` stands for anything
else. It is all sent as JSON, and nothing is ever unpickled.
"""

import base64
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
DTYPE_NAMES = {np.dtype(name): name for name in DTYPES}  # `dtype.name` is slow.


class Rows(list[dict[str, Any]]):
    """Dicts whose keys, at any depth, are plain words. `dumps` is spared a slow look at each."""


# These need no change before JSON is written.
_READY = {str, int, float, bool, type(None), Rows}


@dataclass(frozen=True, eq=False)
class Opaque:
    """Something that has no plain form, such as "a generator". It is equal to nothing."""

    description: str

    def __eq__(self, other: object) -> bool:
        return False

    def __hash__(self) -> int:
        return id(self)


def dumps(value: Any) -> bytes:
    return _ENCODER.encode(_encode(value)).encode("ascii")


def opaque_in(value: Any) -> Opaque | None:
    """Give the first thing in a value that has no plain form."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return next(filter(None, map(opaque_in, value)), None)
    return value if isinstance(value, Opaque) else None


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


def _encode(value: Any) -> Any:
    """Give what JSON can hold. What it cannot becomes an object whose key begins with $."""
    if type(value) in _READY:
        return value
    if isinstance(value, list | tuple):
        return [item if type(item) in _READY else _encode(item) for item in value]
    if isinstance(value, dict):
        if set(map(type, value)) <= {str} and "$" not in "".join(value):
            return {k: item if type(item) in _READY else _encode(item) for k, item in value.items()}
        return {"$dict": _encode(list(value.items()))}
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.tobytes()).decode("ascii")
        return {"$tensor": data, "dtype": DTYPE_NAMES.get(value.dtype), "shape": value.shape}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, set | frozenset):
        return {"$set": sorted(map(_encode, value), key=json.dumps)}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if isinstance(value, Opaque):
        return {"$opaque": value.description}
    if isinstance(value, str | int | float):  # a member of an enum, say
        return value
    raise TypeError(f"a {type(value).__name__} is not plain data")


_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_encode)


def _decode(fields: dict[str, Any]) -> Any:
    if "$tensor" in fields:
        if fields["dtype"] not in DTYPES:
            raise ValueError("not a tensor's dtype")
        flat = np.frombuffer(base64.b64decode(fields["$tensor"]), dtype=fields["dtype"])
        return flat.reshape(fields["shape"])
    if "$dict" in fields:
        return {as_key(key): item for key, item in fields["$dict"]}
    if "$set" in fields:
        return set(map(as_key, fields["$set"]))
    if "$bytes" in fields:
        return bytes.fromhex(fields["$bytes"])
    if "$opaque" in fields:
        return Opaque(printable(fields["$opaque"], 80))
    return fields


def as_key(value: Any) -> Any:
    """Give a value in the form that a dict's key or a set's member has."""
    if isinstance(value, list):
        return tuple(map(as_key, value))
    if isinstance(value, np.ndarray | dict):
        return Opaque("a tensor or a dict that is used as a key")
    return frozenset(value) if isinstance(value, set) else value
