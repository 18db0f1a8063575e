"""Remembers the replies that have failed a check, since most edits give one of a few.

A check draws the same cases whenever it runs, so the same replies always fail it again.
"""

from collections.abc import Callable, Hashable, Iterable

from ..runtime.replies import Case, Reply
from ..runtime.values import dumps


class DeadEnds:
    """A tree with the check's next case at each fork, and a branch for each reply to that."""

    def __init__(self) -> None:
        self._case: Case | None = None
        self._branches: dict[Hashable, DeadEnds] = {}
        self._is_end = False

    def add(self, calls: Iterable[tuple[Case, Reply]]) -> None:
        fork = self
        for case, reply in calls:
            fork._case = case
            fork = fork._branches.setdefault(_gist(reply), DeadEnds())
        fork._is_end = True

    def are_reached(self, reply_to: Callable[[Case], Reply]) -> bool:
        fork: DeadEnds | None = self
        while fork and fork._case and not fork._is_end:
            fork = fork._branches.get(_gist(reply_to(fork._case)))
        return fork is not None and fork._is_end


def _gist(reply: Reply) -> Hashable:
    """A check may ask for an error of some kind, but its words have the edit's own names."""
    return reply.trouble, reply.error.partition(":")[0], hash(dumps(reply.value))
