"""Counts and long lists, as staff and students read them."""

from collections.abc import Sequence


def counted(number: float, unit: str) -> str:
    return f"1 {unit}" if number == 1 else f"{number:g} {unit}s"


def shortened(items: Sequence[str], most: int) -> list[str]:
    """Keep the first items, and say how many more there are."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"and {len(items) - most} more"]
