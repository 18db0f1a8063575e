"""Gives a task's points to nbgrader. Students never have this."""

import atexit
import os
from functools import cache
from pathlib import Path

from pa4.commands import open_course
from pa4.grading.grader import Grader
from pa4.grading.result import Result
from pa4.intake import Submission
from pa4.kit.student.in_notebook import work_so_far
from pa4.spec.layout import COURSE_FILE, find_root
from pa4.spec.part import Part
from pa4.spec.settings import Course


def _root() -> Path:
    return find_root(Path(os.environ.get("PA4_COURSE", ".")))


def course_in_use() -> Course:
    return open_course(_root())


def grader_of(part_id: str) -> Grader:
    return _grader(_root(), part_id, (_root() / COURSE_FILE).read_bytes())


@cache
def _grader(root: Path, part_id: str, settings: bytes) -> Grader:
    """Formgrader stays up for days, so changed `settings` get a new grader."""
    grader = Grader(Part(open_course(root), part_id), [Path.cwd()])
    atexit.register(grader.close)
    return grader


def feedback(result: Result, task_id: str, most: float) -> tuple[str, float]:
    """Give what a student may read about a task, and its points out of `most`."""
    task = next((each for each in result.tasks if each.id == task_id), None)
    if task is None:
        return "This is not a grade. A marker will look at your work.", 0.0
    public = (check for check in task.checks if check.is_public and check.output)
    failures = {check.output: f"{task.id}: {check.title}" for check in public}
    earned = min(float(most), round(most * task.score / task.most, 2))
    ending = [f"With the hidden checks: {earned:g} of {most:g} points.", *task.mistakes]
    texts = [f"{name}\n{output}" for output, name in failures.items()]
    return "\n\n".join([*texts, " ".join(ending)]), float(earned)


def points(part_id: str, task: str, most: float) -> float:
    """Grade this kernel's notebook. A hidden test calls this, where nbgrader runs the cells."""
    grader = grader_of(part_id)
    part = grader.part
    sources = {**part.starter, **work_so_far(part.starter, part.written_names, cited=True)}
    text, earned = feedback(grader.assess(Submission(sources)), task, most)
    print(text)
    return earned
