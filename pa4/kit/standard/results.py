"""Compares results of any form: tensors, plain data, and lists and dicts of both."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..checks import expect
from ..code import Failure
from ..compare import TOLERANCE, describe, expect_close, expect_tensor, is_tensor
from ..runtime.values import Array, dumps, printable
from .arguments import shown

MOST_CHARS = 300  # that are shown of a result
SMALLEST_SCALE = 0.01  # Below this, a tensor may hold nothing but rounding.
NEAR_ZERO = 1e-7


@dataclass(frozen=True)
class Contrast:
    tolerance: float = TOLERANCE
    axes: Sequence[str] = ()
    real: Array | None = None  # Tensors that begin with its axes are compared where it is True.
    is_own: bool = False  # whether what is expected is the same code's result in another call

    def with_itself(self) -> "Contrast":
        return replace(self, is_own=True)

    def expect_form(
        self, got: Any, expected: Any, name: str = "the result", dtypes: bool = False
    ) -> None:
        """Tensors have their shapes. Of plain data, only the kind is asked for."""
        if is_tensor(expected):
            expect_tensor(got, name, expected.shape, expected.dtype.name if dtypes else None)
        elif tensors_of(expected):
            for part in _parts(got, expected, name):
                self.expect_form(*part, dtypes=dtypes)
        elif expected is not None and _kind(got) is not _kind(expected):
            wanted = "a list or tuple" if isinstance(expected, list) else describe(expected)
            raise Failure(f"Expected {name} to be {wanted}, but got {describe(got)}.")

    def expect_equal(self, got: Any, expected: Any, name: str = "the result") -> None:
        if is_tensor(expected):
            self._expect_close(expect_tensor(got, name, expected.shape), expected, name)
        elif tensors_of(expected):
            for part in _parts(got, expected, name):
                self.expect_equal(*part)
        elif (path := self._first_difference(got, expected)) is not None:
            self.expect_form(got, expected, name)
            mine, right = (printable(shown(each), MOST_CHARS) for each in (got, expected))
            where = f"\nThey first differ at {printable(path, MOST_CHARS)}." if path else ""
            if isinstance(expected, dict) and isinstance(got, dict):
                where += _keys_in_words(got, expected)
            if "[[" in right or "], [" in right:
                where += "\nTuples are shown as lists, and either will do."
            label = "Before:  " if self.is_own else "Expected:"
            raise Failure(f"In {name}:\n  {label} {right}\n  Got:      {mine}{where}")

    def is_equal(self, got: Any, expected: Any) -> bool:
        try:
            self.expect_equal(got, expected)
        except Failure:
            return False
        return True

    def _expect_close(self, got: Array, expected: Array, name: str) -> None:
        where: Array | bool = True
        if self.real is not None and expected.shape[:2] == self.real.shape:
            where = np.expand_dims(self.real, tuple(range(2, expected.ndim)))
        axes = self.axes
        if len(axes) != expected.ndim:
            axes = [f"axis {axis} =" for axis in range(expected.ndim)]
        if expected.dtype.kind != "f":
            expect_close(got, expected, name, axes, where, tolerance=0, is_own=self.is_own)
            return
        # A fixed tolerance would pass anything where all of the right numbers are small.
        largest = np.abs(expected).max(initial=0, where=np.isfinite(expected) & where)
        scale = float(np.clip(largest, SMALLEST_SCALE, 1))
        expect_close(got, expected, name, axes, where, self.tolerance * scale, self.is_own)

    def _first_difference(self, got: Any, expected: Any) -> str | None:
        """Give the way to it, such as "[2]['the']", or None if there is none."""
        if _kind(got) is not _kind(expected):
            return ""
        if isinstance(expected, float):
            is_close = math.isclose(got, expected, rel_tol=self.tolerance, abs_tol=NEAR_ZERO)
            return None if is_close else ""
        if isinstance(expected, list):
            got, expected = dict(enumerate(got)), dict(enumerate(expected))
        if not isinstance(expected, dict):
            return None if got == expected else ""
        for key in (*expected, *got):
            if key not in got or key not in expected:
                return f"[{shown(key)}]"
            if (path := self._first_difference(got[key], expected[key])) is not None:
                return f"[{shown(key)}]{path}"
        return None


def _keys_in_words(got: dict[Any, Any], expected: dict[Any, Any]) -> str:
    words = ""
    for what, these, others in (("Missing", expected, got), ("Extra", got, expected)):
        if keys := [key for key in these if key not in others]:
            words += f" {what} keys: {printable(', '.join(map(shown, keys)), MOST_CHARS // 3)}."
    return words


def _kind(value: Any) -> type:
    return float if isinstance(value, int | float) else type(value)


def _parts(got: Any, expected: Any, name: str) -> Iterator[tuple[Any, Any, str]]:
    """Pair the items of a list or a dict that holds tensors."""
    is_dict = isinstance(expected, dict)
    wanted = f"a dict with the keys {shown([*expected])}" if is_dict else describe(expected)
    is_whole = type(got) is type(expected) and len(got) == len(expected)
    is_whole = is_whole and (not is_dict or got.keys() == expected.keys())
    expect(is_whole, f"Expected {name} to be {wanted}, but got {describe(got)}.")
    for key in expected if is_dict else range(len(expected)):
        yield got[key], expected[key], f"item {shown(key)} of {name}"


def tensors_of(result: Any) -> list[Array]:
    if isinstance(result, dict):
        result = [result[key] for key in sorted(result, key=shown)]
    if isinstance(result, list):
        return [tensor for item in result for tensor in tensors_of(item)]
    return [result] if is_tensor(result) else []


def each_tensor(result: Any, change: Callable[[Array], Array]) -> Any:
    if isinstance(result, dict):
        return {key: each_tensor(item, change) for key, item in result.items()}
    if isinstance(result, list):
        return [each_tensor(item, change) for item in result]
    return change(result) if is_tensor(result) else result


def is_constant(results: Sequence[Any]) -> bool:
    """Whether all the results are one value, or their tensors all hold one number."""
    if tensors := tensors_of(list(results)):
        return len(np.unique(np.concatenate([each.ravel() for each in tensors]))) <= 1
    return len(set(map(dumps, results))) == 1


def as_clue(result: Any) -> Any:
    """Give all of a result's tensors as one, or else the plain data as it is."""
    tensors = [each.astype(float).ravel() for each in tensors_of(result)]
    return np.concatenate(tensors) if tensors else result
