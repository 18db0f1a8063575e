"""A page of feedback for each student, which holds only what that student may see."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import jinja2

from pa4.classroom.final import Final
from pa4.classroom.grades import FAILED, MISSING, NO_CODE, REPLACED, UNREAD, Grade
from pa4.classroom.page import load_template
from pa4.classroom.store import Store
from pa4.grading.results import Results
from pa4.spec.settings import Course
from pa4.spec.times import read_time

FOLDER = "feedback"
SIGNATURE = '<meta name="generator" content="pa4 feedback">'
SHORTEST_SURE_ID = 6  # A shorter one, such as 512, may well be a number of the code's.
WHY_PENDING = {
    MISSING: "No upload of yours was found.",
    UNREAD: "Your upload could not be read.",
    NO_CODE: "No code was found in your upload.",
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


def write_feedback(
    course: Course, finals: Sequence[Final], store: Store, now: datetime | None = None
) -> list[tuple[Final, Path]]:
    """Write each student's page, one at a time, and remove those that are nobody's any more."""
    folder = store.folder / FOLDER
    folder.mkdir(exist_ok=True)
    template = load_template("feedback.html")
    now = now or datetime.now(timezone.utc)
    own = [each for each in finals if each.grade.is_listed and each.grade.status != REPLACED]
    pages = [(final, folder / name) for final, name in zip(own, _file_names(own), strict=True)]
    for path in set(folder.glob("*.html")) - {path for _, path in pages}:
        if SIGNATURE.encode() in path.read_bytes():  # Any other file is staff's own.
            path.unlink()
    for final, path in pages:
        shown = kinds_shown(course, final.part, now)
        path.write_bytes(_page(template, course, final, store, shown).encode(errors="replace"))
    return pages


def kinds_shown(course: Course, part: str, now: datetime) -> dict[bool, bool]:
    """Say whether public checks (True) and hidden ones (False) are shown.

    Writing feedback counts as publishing the grades.
    """
    due = read_time(course.due_for(part))
    allowed = ["visible", "after_published", *["after_due_date"] * bool(due and now >= due)]
    return {True: course.feedback.public in allowed, False: course.feedback.hidden in allowed}


def _file_names(finals: Sequence[Final]) -> Iterator[str]:
    """Name each page after its student alone, since a group's upload may name a teammate."""
    taken: set[str] = set()
    for final in finals:
        person = final.grade.person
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


def _page(
    template: jinja2.Template,
    course: Course,
    final: Final,
    store: Store,
    shown: Mapping[bool, bool],
) -> str:
    key = final.grade.entry.key
    results = store.results(key)
    tasks = list(_tasks(results, shown, course.feedback.lines)) if results else []
    functions = (function for task in tasks for function in task.functions)
    page = template.render(
        signature=SIGNATURE,
        course=course,
        final=final,
        why_pending=_why_pending(final),
        rubric=course.report.get(final.part, {}),
        notes=results["extra_data"]["notes"] if results else [],
        tasks=tasks,
        sources={file: code.rstrip().split("\n") for file, code in store.sources(key).items()},
        # A line of a notebook's cell is counted within that cell, not within the graded file.
        marked={(each["file"], each["line"]) for each in functions if "cell" not in each},
    )
    return _without_teammates(page, final.grade)


def _why_pending(final: Final) -> str:
    """Tell the student why there is no total. Staff's wording may name a teammate's marks."""
    if final.grade.status in WHY_PENDING:
        return WHY_PENDING[final.grade.status]
    if final.pending.startswith("unmarked"):
        return "Your report is not fully marked yet."
    return "Course staff have still to confirm it."


def _tasks(results: Results, shown: Mapping[bool, bool], with_lines: bool) -> Iterator[_Task]:
    for task in results["extra_data"]["tasks"]:
        tests = [test for test in results["tests"] if task["id"] in test["tags"]]
        checks = list(_checks([test for test in tests if shown[test["extra_data"]["public"]]]))
        functions = task.get("functions", ()) if with_lines else ()
        yield _Task(
            task["title"],
            task["score"],
            task["max_score"],
            checks,
            withheld=len(tests) - len(checks),
            functions=[each for each in functions if shown[each.get("public", False)]],
        )


def _checks(tests: Sequence[Mapping[str, Any]]) -> Iterator[_Check]:
    """Give the checks to show. One mistake fails many, so each paragraph is said only once."""
    said: set[str] = set()
    for test in tests:
        new = [paragraph for paragraph in test["output"].split("\n\n") if paragraph not in said]
        said.update(new)
        title = test["name"].partition(": ")[2]
        yield _Check(title, test["status"], test["score"], test["max_score"], "\n\n".join(new))


def _without_teammates(page: str, grade: Grade) -> str:
    """Remove teammates' ids from a page.

    A group's code may list its authors, and Canvas puts the uploader's id in a file's name.
    """
    everyone = {id for person in grade.entry.people for _, id in person.identifiers()}
    others = everyone - {id for _, id in grade.person.identifiers()}
    # Longest first, so that an email goes whole where an id is a part of it.
    for id in sorted(map(html.escape, others), key=len, reverse=True):
        if id in page.casefold():  # far quicker than the search
            alone = rf"(?<![^\W_]){re.escape(id)}(?![^\W_])"
            in_file_name = rf"(?<=_){re.escape(id)}(?=_\d)"
            pattern = alone if len(id) >= SHORTEST_SURE_ID else in_file_name
            page = re.sub(pattern, "[teammate]", page, flags=re.IGNORECASE)
    return page
