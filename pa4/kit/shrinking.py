"""For cases: cuts a failing input down to a small one that still fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from .code import Code, Failure

Input = TypeVar("Input")
MOST_TRIES = 80


def shrink(
    code: Code,
    failing: Input,
    simpler: Callable[[Input], Iterable[Input]],
    fails: Callable[[Input], object],
) -> Input:
    """Take simpler inputs for as long as one fails.

    Only a hidden check can, since at home there is no reference to ask about a new input. Public
    cases are small to begin with.
    """
    tries_left = 0 if code.is_public else MOST_TRIES
    try:
        while tries_left:
            for candidate in islice(simpler(failing), tries_left):
                tries_left -= 1
                if fails(candidate):
                    failing = candidate
                    break
            else:
                break
    except Failure:
        pass  # The code raises on that one, which is another fault.
    return failing


def one_less(items: Sequence[Input]) -> Iterator[Sequence[Input]]:
    """Yield each half of a long sequence, and then the sequence without each of its items."""
    if len(items) > 3:
        yield from (items[: len(items) // 2], items[len(items) // 2 :])
    yield from ([*items[:place], *items[place + 1 :]] for place in range(len(items)))
