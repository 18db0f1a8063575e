"""Compares returned values, and says in a student's terms how they differ."""

from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np

from .checks import expect
from .code import Failure
from .runtime.values import Array, Opaque

TOLERANCE = 1e-4


def is_tensor(value: object) -> TypeGuard[Array]:
    return isinstance(value, np.ndarray)


def describe(value: Any) -> str:
    """Name a returned value: "a float32 tensor of shape (2, 3)"."""
    if is_tensor(value):
        dtype = "long" if value.dtype == np.int64 else value.dtype.name
        shape = f"of shape {value.shape}" if value.shape else "with no axes, of shape ()"
        return f"{'an' if dtype[0] == 'i' else 'a'} {dtype} tensor {shape}"
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, list):
        return f"a list or tuple of {len(value)}"
    return "None" if value is None else f"a Python {type(value).__name__}"


def expect_tensor(value: Any, name: str, shape: Sequence[int], dtype: str | None = None) -> Array:
    """Give back `value` if it is a tensor of this shape and, where one is named, this dtype."""
    if is_tensor(value) and value.shape == tuple(shape) and dtype in (None, value.dtype.name):
        return value
    wanted = describe(np.empty(shape, dtype)) if dtype else f"a tensor of shape {tuple(shape)}"
    raise Failure(f"Expected {name} to be {wanted}, but got {describe(value)}.")


def _wrong(got: Array, expected: Array, where: Array | bool, tolerance: float) -> Array:
    with np.errstate(all="ignore"):
        gap = np.abs(got.astype(np.float64) - expected)
        is_near = (gap <= tolerance * np.maximum(1, np.abs(expected))) & np.isfinite(gap)
        wrong: Array = ~(is_near | (got == expected)) & where
    return wrong


def close(
    got: Any, expected: Array, where: Array | bool = True, tolerance: float = TOLERANCE
) -> bool:
    """Whether `got` has the shape of `expected`, and its values wherever `where` is True."""
    same_shape = is_tensor(got) and got.shape == expected.shape
    return same_shape and not _wrong(got, expected, where, tolerance).any()


def expect_close(
    got: Any,
    expected: Array,
    name: str,
    axes: Sequence[str],
    where: Array | bool = True,
    tolerance: float = TOLERANCE,
    is_own: bool = False,
) -> None:
    """Fail with the first wrong place, and with the slices along each axis that are right.

    With `is_own`, `expected` is what the same code gave in another call. That may be wrong too, so
    nothing is called right.
    """
    got = expect_tensor(got, name, expected.shape)
    wrong = _wrong(got, expected, where, tolerance)
    if not wrong.any():
        return
    first = tuple(np.argwhere(wrong)[0])
    place = ", ".join(f"{axis} {index}" for axis, index in zip(axes, first, strict=True))
    named = f"{name}, at {place}" if place else name
    source = "but in the other call your code gave" if is_own else "expected"
    message = f"In {named}: got {got[first]:.6g}, {source} {expected[first]:.6g}."
    expect(np.isfinite(got[first]), message)

    # A zero that matches, such as the weight of a padded key, says nothing.
    compared = where & (expected != 0)
    for number, axis in enumerate(axes):
        others = tuple(other for other in range(wrong.ndim) if other != number)
        right = np.flatnonzero(compared.any(axis=others) & ~wrong.any(axis=others)).tolist()
        # One slice among many can be right by chance, unless it is the first.
        if right and (right[0] == 0 or 2 * len(right) >= wrong.shape[number]):
            listed = ", ".join(map(str, right[:8])) + (" and more" if len(right) > 8 else "")
            agreement = "The two calls agree" if is_own else "All is right"
            raise Failure(f"{message} {agreement} at {axis} {listed}.")
    raise Failure(message)
