"""A page of feedback for each student, which holds only what that student may see."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

from pa4.classroom.book import Book
from pa4.classroom.ledger.grading import is_kept
from pa4.classroom.ledger.layering import submission_of
from pa4.classroom.ledger.statuses import DRAFT, FAILED, MISSING, NO_CODE, UNREAD
from pa4.classroom.pages.class_page import load_template
from pa4.classroom.person import Person
from pa4.classroom.totals.holds import Why
from pa4.classroom.totals.total import Total
from pa4.grading.result import CheckResult, Result
from pa4.spec.settings import Course
from pa4.spec.times import read_time

FOLDER = "feedback"
SIGNATURE = '<meta name="generator" content="pa4 feedback">'
SHORTEST_SURE_ID = 6  # A shorter one, such as 512, may well be a number of the code's.
WHY_PENDING = {
    MISSING: "No upload of yours was found.",
    UNREAD: "Your upload could not be read.",
    NO_CODE: "No code was found in your upload.",
    DRAFT: "Your upload is a draft, which was never submitted.",
    FAILED: "The grader failed on your upload. That costs you nothing.",
}


@dataclass(frozen=True)
class _Check:
    title: str
    status: str
    score: float
    most: float
    output: str


@dataclass(frozen=True)
class _Task:
    title: str
    score: float
    most: float
    checks: Sequence[_Check]
    withheld: int  # the number of checks that are left out
    functions: Sequence[Mapping[str, Any]]


def write_feedback(book: Book, now: datetime) -> list[tuple[Total, Path]]:
    """Write each student's page, one at a time, and remove those that are nobody's any more."""
    folder = book.folder / FOLDER
    folder.mkdir(exist_ok=True)
    template = load_template("feedback.html")
    own = [each for each in book.totals if each.student.is_listed]
    pages = [(final, folder / name) for final, name in zip(own, _file_names(own), strict=True)]
    for path in set(folder.glob("*.html")) - {path for _, path in pages}:
        if SIGNATURE.encode() in path.read_bytes():  # Any other file is staff's own.
            path.unlink()
    shown = kinds_shown(book.part.course, book.part.id, now)
    for final, path in pages:
        path.write_bytes(_page(template, book, final, shown).encode(errors="replace"))
    return pages


def kinds_shown(course: Course, part: str, now: datetime) -> dict[bool, bool]:
    """Say whether public checks (True) and hidden ones (False) are shown.

    Writing feedback counts as publishing the grades.
    """
    due = read_time(course.due_for(part))
    allowed = ["visible", "after_published"]
    if due and now >= due:
        allowed.append("after_due_date")
    return {True: course.feedback.public in allowed, False: course.feedback.hidden in allowed}


def _file_names(finals: Sequence[Total]) -> Iterator[str]:
    """Name each page after its student alone, since a group's upload may name a teammate."""
    taken: set[str] = set()
    for final in finals:
        person = final.student.person
        label = f"{person.name[:60]} {person.sid or person.canvas_id or person.email}"
        label = unicodedata.normalize("NFC", label.casefold())
        kept = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in label)
        name = stem = "-".join(kept.split()).encode()[:200].decode(errors="ignore") or "student"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}~{number}"
        taken.add(name)
        yield f"{name}.html"


def _page(template: jinja2.Template, book: Book, final: Total, shown: Mapping[bool, bool]) -> str:
    course, grade = book.part.course, final.grade
    result = book.ledger.result(grade.results) if grade and grade.results else None
    has_code = grade and is_kept(grade.work)
    sources = (
        submission_of(book.ledger, grade.work, book.part).sources if grade and has_code else {}
    )
    tasks = list(_tasks(result, shown, course.feedback.lines)) if result else []
    functions = (function for task in tasks for function in task.functions)
    page = template.render(
        signature=SIGNATURE,
        course=course,
        final=final,
        why_pending=_why_pending(final),
        rubric=course.report.get(final.part, {}),
        notes=result.notes if result else [],
        tasks=tasks,
        sources={file: code.rstrip().split("\n") for file, code in sources.items()},
        # A line of a notebook's cell is counted within that cell, not within the graded file.
        marked={(each["file"], each["line"]) for each in functions if "cell" not in each},
    )
    team = (owner for each in final.student.attempts for owner in book.students.owners[each])
    return _without_teammates(page, final.student.person, [each.person for each in team])


def _why_pending(final: Total) -> str:
    """Tell the student why there is no total. Staff's wording may name a teammate's marks."""
    if final.status in WHY_PENDING:
        return WHY_PENDING[final.status]
    if any(hold.why is Why.UNMARKED for hold in final.holds):
        return "Your report is not fully marked yet."
    return "Course staff have still to confirm it."


def _tasks(result: Result, shown: Mapping[bool, bool], with_lines: bool) -> Iterator[_Task]:
    for task in result.tasks:
        checks = list(_checks([check for check in task.checks if shown[check.is_public]]))
        functions = task.functions if with_lines else ()
        yield _Task(
            task.title,
            task.score,
            task.most,
            checks,
            withheld=len(task.checks) - len(checks),
            functions=[each for each in functions if shown[each.get("public", False)]],
        )


def _checks(checks: Sequence[CheckResult]) -> Iterator[_Check]:
    """Give the checks to show. One mistake fails many, so each paragraph is said only once."""
    said: set[str] = set()
    for check in checks:
        new = [paragraph for paragraph in check.output.split("\n\n") if paragraph not in said]
        said.update(new)
        status = "passed" if check.passed else "failed"
        yield _Check(check.title, status, check.score, check.most, "\n\n".join(new))


def _without_teammates(page: str, reader: Person, team: Sequence[Person]) -> str:
    """Remove teammates' ids from a page.

    A group's code may list its authors, and Canvas puts the uploader's id in a file's name.
    """
    everyone = {id for person in team for _, id in person.identifiers()}
    others = everyone - {id for _, id in reader.identifiers()}
    # Longest first, so that an email goes whole where an id is a part of it.
    for id in sorted(map(html.escape, others), key=len, reverse=True):
        if id in page.casefold():  # far quicker than the search
            alone = rf"(?<![^\W_]){re.escape(id)}(?![^\W_])"
            in_file_name = rf"(?<=_){re.escape(id)}(?=_\d)"
            pattern = alone if len(id) >= SHORTEST_SURE_ID else in_file_name
            page = re.sub(pattern, "[teammate]", page, flags=re.IGNORECASE)
    return page
