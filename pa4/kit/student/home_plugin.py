"""Gives pytest the verdicts of the checks at home. The students' conftest imports its one hook."""

import os
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

from ..code import BrokenReference
from ..judge.recorded import FILE
from ..judge.verdicts import Verdict
from ..runtime.replies import Forbidden, Trouble
from ..suite import Suite
from .home import NOT_FULL_MARKS, WORK_VARIABLE, Home, read_work, without_stops, work_folder
from .plugin import PLUGIN, VERDICTS, CheckItem, Plugin, Section, SuiteFile

__all__ = ["pytest_pycollect_makemodule"]

TO_DEBUG = "To get a failing case as a script that you can debug: python -m checks {}"
USE_DEBUG = "A check skips your breakpoint. To stop there, run debug(PART, TASK) in a cell."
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
    return Home(folder, read_work(work_folder(folder)))


class HomeRun(Plugin):
    """One run of `pytest` on a student's machine. It ends with their progress, and no score."""

    is_brief = True
    _has_stopped = False

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._counts: dict[str, int] = {}  # of each task's checks. With -x, not all of them run.

    def suites(self, folder: Path) -> Sequence[Suite]:
        return list(_home(folder).suites.values())

    def place(self, folder: Path) -> int:
        return _home(folder).part.place

    def verdict(self, item: CheckItem) -> Verdict:
        home, notes = _home(item.folder), self.config.stash.setdefault(NOTES, [])
        self._counts[item.suite.task.id] = len(item.suite.checks)
        try:
            verdict = home.judge.verdict(item.suite, item.check)
        except BrokenReference as error:
            pytest.skip(f"This check cannot run here, which is not your fault: {error}")
        self._debug(home, item, verdict)
        notes += home.program.notes
        if verdict.passed and item.check is item.suite.checks[-1]:
            notes += home.judge.device_notes()
        if verdict.forgiven:
            notes.append(verdict.explain())
        return verdict

    def _debug(self, home: Home, item: CheckItem, verdict: Verdict) -> None:
        """Run one case again in the open, for a `breakpoint()` or for `--pdb`.

        A breakpoint is of most use on a case that fails, so it waits until the task's last check.
        """
        failed = verdict.case.encoded if verdict.case else None
        cases = [each for each in home.breakpoint_cases if each.encoded == failed]
        if item is [each for each in item.session.items if each.path == item.path][-1]:
            cases += home.breakpoint_cases
        if cases and not self._has_stopped:
            self._has_stopped = True
            if os.environ.get(WORK_VARIABLE):  # A notebook's check has no keyboard.
                self.config.stash[NOTES].append(USE_DEBUG)
                return
            try:
                home.run_bare(cases[0])
            except (pytest.exit.Exception, BdbQuit):
                pytest.exit("You quit the debugger.")
            except (Exception, Forbidden):
                pass  # The verdict tells of it.
        if self.config.option.usepdb and verdict.trouble is Trouble.RAISED and verdict.case:
            item.words = verdict.explain()
            with without_stops():
                home.run_bare(verdict.case)

    def summary(self) -> Iterator[Section]:
        if tasks := self.config.stash[VERDICTS]:
            notes = (f"Note: {note}" for note in dict.fromkeys(self.config.stash[NOTES]))
            progress = (_progress(task, own, self._counts[task]) for task, own in tasks.items())
            failing = (t for t, own in tasks.items() if any(_is_wrong(each) for each in own))
            is_at_prompt = not os.environ.get(WORK_VARIABLE)
            how = [TO_DEBUG.format(task) for task in islice(failing, is_at_prompt)]
            yield Section("your progress", [*notes, *progress, *how, NOT_FULL_MARKS])


def _is_wrong(verdict: Verdict) -> bool:
    return not verdict.passed and verdict.trouble in (None, Trouble.RAISED)


def _progress(task: str, verdicts: Sequence[Verdict], count: int) -> str:
    state = f"{sum(verdict.passed for verdict in verdicts)} of {count} checks pass"
    if len(verdicts) < count:
        state += f", and {count - len(verdicts)} did not finish"
    if all(verdict.trouble is Trouble.NOT_STARTED for verdict in verdicts):
        state = "not started"
    elif any(verdict.trouble is Trouble.UNFINISHED for verdict in verdicts):
        state = "not finished"
    names = {name for each in verdicts if each.diagnosis for name in each.diagnosis.hints}
    forgiven = {name for each in verdicts for name in each.forgiven}
    names = names - forgiven | {f"{name} (forgiven)" for name in forgiven}
    return f"{task:<16} {state}  {', '.join(sorted(names))}".rstrip()
