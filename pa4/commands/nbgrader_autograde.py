"""Makes `nbgrader autograde` give the points that `pa4` gives, whatever the files are called."""

import glob
import shutil
import tempfile
from datetime import timedelta, timezone
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import Autograde

from pa4.classroom.totals.lateness import charge_for, due_time, in_order_of_due, too_late
from pa4.commands.nbgrader_notebooks import best_copy
from pa4.commands.nbgrader_points import course_in_use
from pa4.spec.part import Part
from pa4.spec.settings import Course


def take_over_autograde() -> None:
    """nbgrader has no setting for the class that its command and Formgrader use."""
    from nbgrader.apps import api, autogradeapp

    api.Autograde = autogradeapp.Autograde = CourseAutograde


class CourseAutograde(Autograde):  # type: ignore[misc]
    """An assignment that is no part of the course is graded as nbgrader would."""

    def init_notebooks(self) -> None:
        """Take each released notebook to be in each submission, under some name or none."""
        self._course = course_in_use()
        self._stands_for: dict[str, str] = {}
        part, students = self.coursedir.assignment_id, self.coursedir.student_id
        folders = glob.glob(self._format_source(part, students))  # noqa: PTH207
        released = [path.name for path in self._release(part).glob("*.ipynb")]
        names = [
            name for name in released if fnmatchcase(name, f"{self.coursedir.notebook_id}.ipynb")
        ]
        if part not in self._course.points or not (folders and names):
            super().init_notebooks()
            return
        self.notebooks: list[str] = []
        self.assignments = {each: [str(Path(each, name)) for name in names] for each in folders}

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        self._part, self._student = assignment_id, student_id
        self.needs_a_look = False  # The step `Grade` sets this for a flag.
        if assignment_id in self._course.points and (due := due_time(self._course, assignment_id)):
            with self._gradebook() as gradebook:
                in_utc = due.astimezone(timezone.utc).replace(tzinfo=None)
                gradebook.find_assignment(assignment_id).duedate = in_utc
                gradebook.db.commit()
        if assignment_id in self._course.points:
            # Otherwise nbgrader replaces a student's own files with the starter.
            own = _written_by_students(Part(self._course, assignment_id))
            listed = self.exclude_overwriting.get(assignment_id, [])
            self.exclude_overwriting[assignment_id] = sorted({*listed, *own})
        super().init_assignment(assignment_id, student_id)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        expected = Path(notebook_filename)
        released = self._release(self._part) / expected.name
        if self._part not in self._course.points or not released.is_file():
            super().convert_single_notebook(notebook_filename)
            return
        # The submission itself is never changed, so the copy gets its right name elsewhere.
        with tempfile.TemporaryDirectory() as folder:
            renamed = str(Path(folder, expected.name))
            shutil.copyfile(best_copy(expected.parent, released) or released, renamed)
            self._stands_for = {renamed: notebook_filename}
            super().convert_single_notebook(renamed)

    def init_single_notebook_resources(self, notebook_filename: str) -> Any:
        name = self._stands_for.get(notebook_filename, notebook_filename)
        return super().init_single_notebook_resources(name)

    def run_post_convert_hook(self) -> None:
        if self._part in self._course.points:
            with self._gradebook() as gradebook:
                self._finish(gradebook)
                gradebook.db.commit()
        super().run_post_convert_hook()

    def _finish(self, gradebook: Gradebook) -> None:
        submission = gradebook.find_submission(self._part, self._student)
        if self._course.late.deducts:
            _charge_lateness(gradebook, self._course, self._student)
            if submission.timestamp is None:
                self.needs_a_look = True
                self.log.warning(
                    "Look at the work of %s: it has no timestamp.txt, so it may be late.",
                    self._student,
                )
        if self.needs_a_look:
            for grade in (grade for notebook in submission.notebooks for grade in notebook.grades):
                grade.needs_manual_grade = True

    def _release(self, part: str) -> Path:
        return Path(self.coursedir.format_path(self.coursedir.release_directory, ".", part))

    def _gradebook(self) -> Gradebook:
        return Gradebook(self.coursedir.db_url, self.coursedir.course_id)


def _written_by_students(part: Part) -> list[str]:
    texts = {name: text for name, text in part.solution_texts().items() if part.declared.has(name)}
    own = [name for name, text in texts.items() if name.endswith(".md") or "BEGIN SOLUTION" in text]
    return [*part.files, *own, *([part.report.SCRIPT] if part.report else [])]


def _charge_lateness(gradebook: Gradebook, course: Course, student: str) -> None:
    """Work out all of a student's parts again, since they share the slip days."""
    slip_days_spent = 0
    for part in in_order_of_due(course):
        try:
            submission = gradebook.find_submission(part, student)
        except MissingEntry:
            continue
        days = too_late(course, timedelta(seconds=submission.total_seconds_late)).days
        charge = charge_for(course, part, days, slip_days_spent)
        slip_days_spent += charge.slip_days
        cost = charge.points
        # nbgrader keeps a penalty for each notebook, and takes their sum from the total.
        most = sum(notebook.max_score for notebook in submission.notebooks)
        for notebook in submission.notebooks:
            notebook.late_submission_penalty = cost * notebook.max_score / (most or 1) or None
