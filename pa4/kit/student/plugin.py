"""The pytest plugin: it collects each check as a test, orders the tests, and reports on them.

Staff and students share all of that. They differ only in where a verdict comes from, which each
says in a subclass of `Plugin`: staff ask the grader, and students ask the checks at home.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from ..checks import Check
from ..judge.verdicts import Teller, Verdict
from ..runtime.replies import Trouble
from ..suite import Suite

PLUGIN = pytest.StashKey["Plugin"]()
VERDICTS = pytest.StashKey[dict[str, list[Verdict]]]()  # those so far, by the task's id


@dataclass(frozen=True)
class Section:
    """A titled block of the summary that ends a run."""

    title: str
    lines: Sequence[str]
    warning: str = ""


class Plugin(ABC):
    """One run of pytest. It is registered when the first suite is collected."""

    # Whether a task's later checks leave out what an earlier one has already said.
    is_brief = False

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.tellers: defaultdict[str, Teller] = defaultdict(Teller)  # by the task's id
        config.stash[PLUGIN], config.stash[VERDICTS] = self, {}

    @abstractmethod
    def suites(self, folder: Path) -> Sequence[Suite] | None:
        """Give the suites of the part in a folder, in order, or None if it is not in this run."""

    @abstractmethod
    def place(self, folder: Path) -> int:
        """Say where the part in a folder comes among the course's parts."""

    @abstractmethod
    def verdict(self, item: "CheckItem") -> Verdict:
        """Judge the work on one check."""

    @abstractmethod
    def summary(self) -> Iterator[Section]:
        """Sum up the checks that have run."""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Follow the handout, but run a part's public checks first, so they see nothing hidden."""

        def order(item: pytest.Item) -> tuple[int, ...]:
            if not isinstance(item, CheckItem):
                return ()
            task = (self.suites(item.folder) or ()).index(item.suite)
            return self.place(item.folder), not item.check.public, task

        items.sort(key=order)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for section in self.summary():
            terminalreporter.section(section.title)
            for line in section.lines:
                terminalreporter.write_line(line)
            if section.warning:
                terminalreporter.write_line(section.warning, yellow=True)


class SuiteFile(pytest.File):
    """A task's test file. `-m` selects its checks by the task's id, or by the part's."""

    def collect(self) -> Iterator[pytest.Item]:
        suites = self.config.stash[PLUGIN].suites(self.path.parent)
        if suites is None:
            return
        suite = next((each for each in suites if each.path.samefile(self.path)), None)
        if suite is None:
            problem = f"{self.path.name} is not graded: its task has no points in the course file"
            self.warn(pytest.PytestCollectionWarning(problem))
            return
        part, task = self.path.parent.name, suite.task
        for marker, meaning in ((part, "every task of this part"), (task.id, task.title)):
            self.config.addinivalue_line("markers", f"{marker}: {meaning}")
            self.add_marker(marker)
        for check in suite.checks:
            yield CheckItem.from_parent(self, name=check.name, suite=suite, check=check)


class CheckItem(pytest.Item):
    """One check. When it fails, pytest shows the verdict's words in place of a traceback."""

    def __init__(self, *, suite: Suite, check: Check, **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.check, self.folder = suite, check, self.path.parent
        self.words = ""  # what to show in place of a traceback that is raised for a debugger

    def runtest(self) -> None:
        plugin = self.config.stash[PLUGIN]
        verdict = plugin.verdict(self)
        so_far = self.config.stash[VERDICTS].setdefault(self.suite.task.id, [])
        has_failed = not all(each.passed for each in so_far)
        so_far.append(verdict)
        if verdict.trouble is Trouble.NOT_STARTED and plugin.is_brief and has_failed:
            pytest.xfail()
        if not verdict.passed:
            teller = plugin.tellers[self.suite.task.id] if plugin.is_brief else Teller()
            pytest.fail(teller.tell(self.check, verdict), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        is_verdict = isinstance(excinfo.value, pytest.fail.Exception)
        words = str(excinfo.value) if is_verdict else self.words
        return words or super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.check.function.__code__.co_firstlineno - 1
        return self.path, line, f"{self.suite.task.id}: {self.check.title}"
