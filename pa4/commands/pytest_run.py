"""One run of `pytest autograder/`: its items, their order, and the score table at the end."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pytest

from pa4.errors import GraderError, UserError
from pa4.grading.grader import Grader, Grading
from pa4.grading.terminal import score_table, staff_notes
from pa4.intake import Submission, read_submission
from pa4.kit.checks import Check
from pa4.kit.suite import Suite
from pa4.spec.layout import COURSE_FILE
from pa4.spec.part import Part
from pa4.spec.settings import load_course


@contextmanager
def _stop_on_our_faults() -> Iterator[None]:
    """A fault that is not the student's ends the run, so that it never reads as a score."""
    try:
        yield
    except (UserError, GraderError, OSError) as error:
        pytest.exit(f"No grade was made. {error}", pytest.ExitCode.USAGE_ERROR)


class Run:
    """A pytest plugin, registered when the first suite is collected."""

    def __init__(self, config: pytest.Config, root: Path) -> None:
        self._path: Path | None = config.getoption("submission")
        self._gradings: dict[str, Grading] = {}
        self._open = ExitStack()
        config.add_cleanup(self._open.close)
        with _stop_on_our_faults():
            self.course = load_course(root)
            chosen = config.getoption("part") or (self._path and self.course.first_part)
            ids = [chosen] if chosen else list(self.course.points)
            self.parts = {part_id: Part(self.course, part_id) for part_id in ids}

    def grading(self, part: Part) -> Grading:
        if part.id not in self._gradings:
            private = [self._path] if self._path else []
            grader = self._open.enter_context(closing(Grader(part, private)))
            work = read_submission(self._path, part) if self._path else Submission(part.reference)
            if work.is_unread:
                raise UserError(work.notes[0])
            self._gradings[part.id] = self._open.enter_context(closing(Grading(grader, work)))
        return self._gradings[part.id]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = [check for part in self.parts.values() for _, check in part.checks]
        items.sort(key=lambda item: order.index(item.check) if isinstance(item, CheckItem) else -1)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for part_id, grading in self._gradings.items():
            results = grading.results()
            if not results["tests"]:
                continue
            whose = self._path or "the reference (no --submission was given)"
            terminalreporter.section(f"{part_id}: score of {whose}")
            terminalreporter.write_line(f"Course: {self.course.root}")
            notes = (f"Note: {note}" for note in results["extra_data"]["notes"])
            for line in (*notes, *score_table(results), *staff_notes(results)):
                terminalreporter.write_line(line)
            ran, every = len(results["tests"]), len(self.parts[part_id].checks)
            if ran < every:
                notice = f"This run is partial: {ran} of {every} checks ran, so it is not a grade."
                terminalreporter.write_line(notice, yellow=True)


class SuiteFile(pytest.File):
    def __init__(self, *, run: Run, **node: Any) -> None:
        super().__init__(**node)
        self.run = run

    def collect(self) -> Iterator[pytest.Item]:
        part = self.run.parts.get(self.path.parent.name)
        if part is None:
            return
        with _stop_on_our_faults():
            suites = [suite for suite in part.suites.values() if suite.path.samefile(self.path)]
        if not suites:
            problem = f"{self.path.name} is not graded: its task has no points in {COURSE_FILE}"
            self.warn(pytest.PytestCollectionWarning(problem))
        for suite in suites:
            self.config.addinivalue_line("markers", f"{suite.task.id}: {suite.task.title}")
            self.add_marker(suite.task.id)
            for check in suite.checks:
                yield CheckItem.from_parent(
                    self, name=check.name, run=self.run, part=part, suite=suite, check=check
                )


class CheckItem(pytest.Item):
    def __init__(self, *, run: Run, part: Part, suite: Suite, check: Check, **node: Any) -> None:
        super().__init__(**node)
        self.run, self.part, self.suite, self.check = run, part, suite, check

    def runtest(self) -> None:
        with _stop_on_our_faults():
            verdict = self.run.grading(self.part).verdict(self.suite, self.check)
        points = self.part.points[self.check]
        self.user_properties += [("score", points * verdict.passed), ("max_score", points)]
        if not verdict.passed:
            pytest.fail(verdict.explain(), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.check.function.__code__.co_firstlineno - 1
        return self.path, line, f"{self.suite.task.id}: {self.check.title}"
