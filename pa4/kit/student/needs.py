"""Finds the statements of a notebook that a task needs, as they stood at its check cell.

Students redefine names further down, in scratch cells. Grading what stood at the check cell gives
the same code that the student saw pass.
"""

import builtins
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..source.syntax import PastLimit
from .cells import UNKNOWN_NAMES, Statement, statements_in_cells

MOST_STEPS = 50_000
TASK_OF_GAP = re.compile(r"TODO \(task (\S+)\)")


def names_of_task(starter: str, task: str) -> set[str]:
    return {name for name, its_task in tasks_by_name(starter).items() if its_task == task}


class TaskNeeds:
    """A notebook's statements, known by their index. `names` are what the tasks ask for."""

    def __init__(self, statements: Sequence[Statement], names: Collection[str], starter: str):
        given = statements_in_cells((starter,))
        self._names = set(names)
        self._given = {*vars(builtins), *(name for each in given for name in each.binds)}
        self._tasks = tasks_by_name(starter)
        self.statements = self._in_working_order(self._without_leftovers(statements))
        self._writers = _writers(self.statements)

    def _graded(self, name: str) -> int | None:
        """Give the statement that finishes a task's class or function."""
        return self._writer(name, self.check_of(name))

    def check_of(self, name: str) -> int:
        """Give the last check of a name's task, or the notebook's end if it has none."""
        checks = [(i, task) for i, each in enumerate(self.statements) for task in each.checked]
        first = min(self._writers[name], default=0)
        task = self._tasks.get(name) or next((task for i, task in checks if i > first), None)
        return max((i for i, each in checks if each == task), default=len(self.statements))

    def needed_by(self, name: str) -> list[int]:
        """Give all that a task's class or function needs, less the other tasks' own."""
        last = self._graded(name)
        if last is None:
            return []
        others = self._names - {name}
        seen: set[tuple[int, int]] = set()
        # Each statement comes with the moment at which its functions are called.
        waiting = [(last, max(last + 1, self.check_of(name)))]
        while waiting:
            if len(seen) > MOST_STEPS:
                raise PastLimit(f"takes more than {MOST_STEPS:,} steps to find what {name} uses")
            if (step := waiting.pop()) in seen:
                continue
            seen.add(step)
            index, moment = step
            statement = self.statements[index]
            found = [self._writer(used, moment) for used in statement.reads_late - self._names]
            waiting += [(each, moment) for each in found if each is not None]
            if any(map(self._is_undefined, statement.reads | statement.reads_late)):
                waiting += [(each, moment) for each in self._writers[UNKNOWN_NAMES]]
            for used in (statement.reads | statement.changes) - others:
                if (earlier := self._before(used, index)) is not None:
                    waiting.append((earlier, moment))
                    if statement.calls and not statement.is_definition:
                        waiting.append((earlier, index))
        return sorted({*(index for index, _ in seen), *self._writers["*"]})

    def _is_undefined(self, name: str) -> bool:
        return not self._writers[name] and name not in self._given

    def _before(self, name: str, moment: int) -> int | None:
        count = bisect_left(self._writers[name], moment)
        return self._writers[name][count - 1] if count else None

    def _writer(self, name: str, moment: int) -> int | None:
        """Give the last statement to write a name before a moment, or else one from below.

        Cells can be run in any order, so a helper may well stand below the code that uses it.
        """
        found = self._before(name, moment)
        if found is None and name in self._given and name not in self._names:
            return None
        if found is not None and moment == len(self.statements):
            return self._before_scratch(name, found)
        if found is None or (name in self._names and self.statements[found].is_blank):
            for index in self._writers[name][bisect_left(self._writers[name], moment) :]:
                if found is not None and name in self.statements[index].binds:
                    break
                found = index
        return found

    def _before_scratch(self, name: str, last: int) -> int:
        """Choose a name's writer where the notebook has no check cell to go by.

        The last one counts, unless it lies below all the tasks and overwrites an import, as `F =
        0.83` does. That is scratch work, and the tasks still mean the import.
        """
        end = max(
            (self._writers[each][-1] for each in self._names if self._writers[each]), default=0
        )
        earlier = self._before(name, end)
        is_import = earlier is not None and self.statements[earlier].imported
        return earlier if earlier is not None and is_import and last > end else last

    def _without_leftovers(self, statements: Sequence[Statement]) -> list[Statement]:
        """Drop a blank answer where there is a real one too, unless the next one builds on it."""
        leftovers = set()
        for name, indexes in _writers(statements).items():
            if name in self._names and not all(statements[i].is_blank for i in indexes):
                for index, following in zip(indexes, [*indexes[1:], indexes[-1]], strict=True):
                    replaced = statements[following].binds - statements[following].reads
                    if statements[index].is_blank and name in replaced:
                        leftovers.add(index)
        return [each for index, each in enumerate(statements) if index not in leftovers]

    def _in_working_order(self, statements: Sequence[Statement]) -> list[Statement]:
        """Cells are run in any order, so move a statement above the first one that needs it."""
        first = {name: indexes[0] for name, indexes in _writers(statements).items()}
        placed: dict[int, Statement] = {}
        met: set[int] = set()
        waiting = list(reversed(range(len(statements))))
        while waiting:
            index = waiting[-1]
            met.add(index)
            needs = {first.get(name, index) for name in statements[index].reads - self._given}
            if missing := needs - met:
                waiting += sorted(missing, reverse=True)
            else:
                placed.setdefault(waiting.pop(), statements[index])
        return list(placed.values())


def tasks_by_name(starter: str) -> dict[str, str]:
    """Give the task of each class and function that has a gap."""
    gaps = ((each.binds, TASK_OF_GAP.search(each.text)) for each in statements_in_cells((starter,)))
    return {name: gap[1] for names, gap in gaps if gap for name in names}


def _writers(statements: Sequence[Statement]) -> defaultdict[str, list[int]]:
    writers = defaultdict(list)
    for index, statement in enumerate(statements):
        for name in statement.writes:
            writers[name].append(index)
    return writers
