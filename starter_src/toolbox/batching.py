"""Groups texts of like length, so that little of a batch is padding."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

POOL_BATCHES = 50  # Sorting within pools, and not all at once, keeps batches varied.
Item = TypeVar("Item")


def shuffled_groups(
    items: Sequence[Item], length_of: Callable[[Item], int], size: int, seed: str
) -> list[list[Item]]:
    """Give every item once, in batches of `size`, in an order that follows from the seed."""
    shuffler = random.Random(seed)
    shuffled = shuffler.sample(items, len(items))
    groups = []
    for start in range(0, len(shuffled), size * POOL_BATCHES):
        pool = sorted(shuffled[start : start + size * POOL_BATCHES], key=length_of)
        groups += [pool[first : first + size] for first in range(0, len(pool), size)]
    return shuffler.sample(groups, len(groups))


def sorted_groups(
    items: Sequence[Item], length_of: Callable[[Item], int], tokens: int
) -> Iterator[list[Item]]:
    """Give every item once, longest first, in batches of about that many tokens."""
    left = sorted(items, key=length_of)
    while left:
        size = max(1, tokens // length_of(left[-1]))
        yield left[-size:]
        del left[-size:]
