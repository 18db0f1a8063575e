"""A task that is a function of strings, numbers, lists, sets and dicts."""

from dataclasses import dataclass
from typing import Any

from ..checks import expect
from ..code import Code
from .task import StandardTask


@dataclass(frozen=True, eq=False)
class TextTask(StandardTask):
    """Right solutions share few intermediate values, so its lines are found by edits alone."""

    traced: bool = False

    def test_values(self, code: Code) -> None:
        """The results are right."""
        super().test_values(code)
        # 2.0 equals 2, but is no use as an id or an index.
        cases = self.drawn(code, self.examples)
        if not any(_has_float(self.expected(code, case)) for case in cases):
            for case in cases:
                message = "The result holds a float, where it should hold only whole numbers."
                expect(not _has_float(self.got(code, case)), message)


def _has_float(value: Any) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_has_float, value))
    return isinstance(value, float)
