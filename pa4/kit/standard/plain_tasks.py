"""A task that is a function of strings, numbers, lists, sets and dicts."""

from dataclasses import dataclass

from .task import StandardTask


@dataclass(frozen=True, eq=False)
class TextTask(StandardTask):
    """Right solutions share few intermediate values, so its lines are found by edits alone."""

    traced: bool = False
