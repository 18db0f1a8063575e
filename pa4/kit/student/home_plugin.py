"""Lets plain `pytest` run the public checks. Students get this as the hooks of their conftest."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from ..checks import Check
from ..code import BrokenReference
from ..judge.judging import Verdict
from ..judge.recorded import FILE
from ..runtime.replies import Trouble
from ..suite import Suite
from .home import NOT_FULL_MARKS, WORK_VARIABLE, Home, read_work

__all__ = [
    "pytest_collection_modifyitems",
    "pytest_pycollect_makemodule",
    "pytest_terminal_summary",
]

VERDICTS = pytest.StashKey[dict[str, list[Verdict]]]()
NOTES = pytest.StashKey[list[str]]()


@cache
def _home(folder: Path) -> Home:
    return Home(folder, read_work(Path(os.environ.get(WORK_VARIABLE) or folder.parents[1])))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.File | None:
    is_suite = (module_path.parent / FILE).is_file()
    return SuiteFile.from_parent(parent, path=module_path) if is_suite else None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Take the tasks in the order of the handout."""
    items.sort(key=lambda item: item.place if isinstance(item, CheckItem) else (Path(), 0))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    stash = terminalreporter.config.stash
    if VERDICTS not in stash:
        return
    terminalreporter.section("your progress")
    for note in dict.fromkeys(stash[NOTES]):
        terminalreporter.write_line(f"Note: {note}")
    for task, verdicts in stash[VERDICTS].items():
        state = f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} checks pass"
        if all(verdict.trouble is Trouble.NOT_STARTED for verdict in verdicts):
            state = "not started"
        names = {name for each in verdicts if each.diagnosis for name in each.diagnosis.hints}
        forgiven = {name for each in verdicts for name in each.forgiven}
        names = names - forgiven | {f"{name} (forgiven)" for name in forgiven}
        terminalreporter.write_line(f"{task:<16} {state}  {', '.join(sorted(names))}".rstrip())
    terminalreporter.write_line(NOT_FULL_MARKS)


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        for number, suite in enumerate(_home(self.path.parent).suites.values()):
            if suite.path.samefile(self.path):
                for marker in (self.path.parent.name, suite.task.id):
                    self.config.addinivalue_line("markers", marker)
                    self.add_marker(marker)
                for check in suite.checks:
                    yield CheckItem.from_parent(
                        self, name=check.name, suite=suite, check=check, number=number
                    )


class CheckItem(pytest.Item):
    def __init__(self, *, suite: Suite, check: Check, number: int, **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.check, self.place = suite, check, (self.path.parent, number)

    def runtest(self) -> None:
        home, stash = _home(self.path.parent), self.config.stash
        try:
            verdict = home.judge.verdict(self.suite, self.check)
        except BrokenReference as error:
            pytest.skip(f"This check cannot run here, which is not your fault: {error}")
        earlier = stash.setdefault(VERDICTS, {}).setdefault(self.suite.task.id, [])
        is_first_failure = all(each.passed for each in earlier)
        is_news = all(each.diagnosis != verdict.diagnosis for each in earlier)
        earlier.append(verdict)
        stash.setdefault(NOTES, []).extend(home.program.notes)
        if verdict.trouble is Trouble.NOT_STARTED and not is_first_failure:
            pytest.xfail()  # Saying it once is enough.
        if not verdict.passed:
            pytest.fail(verdict.explain(with_diagnosis=is_news), pytrace=False)
        if self.check is self.suite.checks[-1]:
            stash[NOTES].extend(home.judge.device_notes())
        if verdict.forgiven:
            stash[NOTES].append(verdict.explain())

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        is_verdict = isinstance(excinfo.value, pytest.fail.Exception)
        return str(excinfo.value) if is_verdict else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.suite.task.id}: {self.check.title}"
