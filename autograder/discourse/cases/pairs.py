"""Reads the pair that attention and the encoder return."""

from typing import Any

from pa4.kit import describe, expect


def pair(returned: Any) -> tuple[Any, Any]:
    """Split a result leniently, so that a missing second part is charged where it is checked."""
    if isinstance(returned, list) and returned:
        return returned[0], returned[1] if len(returned) > 1 else None
    return returned, None


def expect_pair(returned: Any, names: str) -> tuple[Any, Any]:
    is_pair = isinstance(returned, list) and len(returned) == 2
    expect(is_pair, f"Expected forward to return ({names}), but got {describe(returned)}.")
    return pair(returned)
