"""Gives pytest the grader's verdicts, for `pytest autograder/`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from pa4.commands import open_course
from pa4.errors import GraderError, UserError
from pa4.grading.grader import Grader, Grading
from pa4.grading.terminal import score_table, staff_notes
from pa4.intake import Submission, read_submission
from pa4.kit.judge.verdicts import Verdict
from pa4.kit.student.plugin import CheckItem, Plugin, Section
from pa4.kit.suite import Suite
from pa4.spec.part import Part


@contextmanager
def _stop_on_our_faults() -> Iterator[None]:
    """A fault that is not the student's ends the run, so that it never reads as a score."""
    try:
        yield
    except (UserError, GraderError, OSError) as error:
        pytest.exit(f"No grade was made. {error}", pytest.ExitCode.USAGE_ERROR)


class Run(Plugin):
    """One run of `pytest autograder/`. It ends with a table of scores for each part."""

    def __init__(self, config: pytest.Config, root: Path) -> None:
        super().__init__(config)
        self._path: Path | None = config.getoption("submission")
        self._gradings: dict[str, Grading] = {}
        self._open = ExitStack()
        config.add_cleanup(self._open.close)
        with _stop_on_our_faults():
            self.course = open_course(root)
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

    def suites(self, folder: Path) -> Sequence[Suite] | None:
        part = self.parts.get(folder.name)
        with _stop_on_our_faults():
            return list(part.suites.values()) if part else None

    def place(self, folder: Path) -> int:
        return list(self.parts).index(folder.name)

    def verdict(self, item: CheckItem) -> Verdict:
        part = self.parts[item.folder.name]
        with _stop_on_our_faults():
            verdict = self.grading(part).verdict(item.suite, item.check)
        points = part.points[item.check]
        item.user_properties += [("score", points * verdict.passed), ("max_score", points)]
        return verdict

    def summary(self) -> Iterator[Section]:
        whose = self._path or "the reference (no --submission was given)"
        for part_id, grading in self._gradings.items():
            result = grading.result()
            ran, every = len(result.checks), len(self.parts[part_id].checks)
            if not ran:
                continue
            lines = [f"Course: {self.course.root}"]
            lines += (f"Note: {note}" for note in result.notes)
            lines += (*score_table(result), *staff_notes(result))
            partial = f"This run is partial: {ran} of {every} checks ran, so it is not a grade."
            yield Section(f"{part_id}: score of {whose}", lines, partial if ran < every else "")
