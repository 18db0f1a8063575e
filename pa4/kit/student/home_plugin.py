"""Gives pytest the verdicts of the checks at home. The students' conftest imports its one hook."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import pytest

from ..code import BrokenReference
from ..judge.judging import Verdict
from ..judge.recorded import FILE
from ..runtime.replies import Trouble
from ..suite import Suite
from .home import NOT_FULL_MARKS, WORK_VARIABLE, Home, read_work
from .plugin import PLUGIN, VERDICTS, CheckItem, Plugin, Section, SuiteFile

__all__ = ["pytest_pycollect_makemodule"]

NOTES = pytest.StashKey[list[str]]()


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if not (module_path.parent / FILE).is_file():
        return None
    if PLUGIN not in parent.config.stash:
        parent.config.pluginmanager.register(HomeRun(parent.config))
    return SuiteFile.from_parent(parent, path=module_path)


@cache
def _home(folder: Path) -> Home:
    return Home(folder, read_work(Path(os.environ.get(WORK_VARIABLE) or folder.parents[1])))


class HomeRun(Plugin):
    """One run of `pytest` on a student's machine. It ends with their progress, and no score."""

    is_brief = True

    def suites(self, folder: Path) -> Sequence[Suite]:
        return list(_home(folder).suites.values())

    def place(self, folder: Path) -> int:
        return _home(folder).part.place

    def verdict(self, item: CheckItem) -> Verdict:
        home, notes = _home(item.folder), self.config.stash.setdefault(NOTES, [])
        try:
            verdict = home.judge.verdict(item.suite, item.check)
        except BrokenReference as error:
            pytest.skip(f"This check cannot run here, which is not your fault: {error}")
        notes += home.program.notes
        if verdict.passed and item.check is item.suite.checks[-1]:
            notes += home.judge.device_notes()
        if verdict.forgiven:
            notes.append(verdict.explain())
        return verdict

    def summary(self) -> Iterator[Section]:
        if tasks := self.config.stash[VERDICTS]:
            notes = (f"Note: {note}" for note in dict.fromkeys(self.config.stash[NOTES]))
            progress = (_progress(task, verdicts) for task, verdicts in tasks.items())
            yield Section("your progress", [*notes, *progress, NOT_FULL_MARKS])


def _progress(task: str, verdicts: Sequence[Verdict]) -> str:
    state = f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} checks pass"
    if all(verdict.trouble is Trouble.NOT_STARTED for verdict in verdicts):
        state = "not started"
    names = {name for each in verdicts if each.diagnosis for name in each.diagnosis.hints}
    forgiven = {name for each in verdicts for name in each.forgiven}
    names = names - forgiven | {f"{name} (forgiven)" for name in forgiven}
    return f"{task:<16} {state}  {', '.join(sorted(names))}".rstrip()
