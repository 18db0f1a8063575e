"""grades.csv, changes.csv and final.csv."""

from collections.abc import Sequence
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import Change
from pa4.classroom.pages.lines import Line
from pa4.classroom.tables import read_table, write_table
from pa4.classroom.totals.total import Total
from pa4.spec.settings import Course

WHO = ("name", "sid", "email", "canvas_id")


def write_grades(book: Book, lines: Sequence[Line]) -> None:
    tasks = list(book.part.suites)
    header = [
        *WHO,
        "submission",
        "late",
        "status",
        *tasks,
        "total",
        "mistakes",
        "review",
        "how late",
    ]
    rows = (
        [
            *line.person.cells(),
            line.key,
            "yes" if line.lateness else "",
            line.status,
            *map(line.tasks.get, tasks),
            line.grade.score,
            " ".join([*line.mistakes, *(f"forgiven:{name}" for name in line.forgiven)]),
            _to_review(line),
            line.lateness,
        ]
        for line in lines
    )
    write_table(book.folder / "grades.csv", header, rows)


def _to_review(line: Line) -> str:
    flags = list(line.flags)
    if line.grade.error:
        flags.append(f"The grader failed: {line.grade.error}.")
    return " ".join(flags)


def write_changes(book: Book) -> None:
    """`before` and `after` are autograded points."""
    header = ["name", "upload", "when", "before", "after", "change", "why"]
    header += ["total before", "total after"]
    rows = [
        [
            c.name,
            c.upload,
            c.when,
            c.before,
            c.after,
            _size(c),
            c.why,
            c.total_before,
            c.total_after,
        ]
        for c in book.facts.every(Change)
    ]
    if rows:
        write_table(book.folder / "changes.csv", header, rows)


def _size(change: Change) -> float | None:
    if change.before is None or change.after is None:
        return None
    return round(change.after - change.before, 2)


def write_final(path: Path, course: Course, totals: Sequence[Total]) -> None:
    lines = [*dict.fromkeys(line for each in totals for line in course.report.get(each.part, ()))]
    header = [*WHO, "part", "late", "autograded", *lines, "adjustment", "reason", "total"]
    header += ["pending", "upload", "how late", "late penalty", "override", "extension"]
    rows = (
        [
            *each.student.person.cells(),
            each.part,
            "yes" if each.lateness else "",
            each.autograded,
            *map(each.points.get, lines),
            each.marks.adjustment,
            each.marks.reason,
            each.total,
            each.pending,
            each.upload,
            each.lateness,
            each.late_penalty or None,
            each.marks.override,
            each.extension,
        ]
        for each in totals
    )
    write_table(path, header, rows)


def is_outdated(final: Path, totals: Sequence[Total]) -> bool:
    """Whether a final.csv gives a total, in one of these parts, that is not so any more."""
    if not final.exists():
        return False
    now = {
        (each.student.person.name, each.part, "" if each.total is None else f"{each.total:g}")
        for each in totals
    }
    parts = {each.part for each in totals}
    rows = read_table(final, lambda names: {"name", "part", "total"} <= {*names}, "a total")
    stated = {(row.cells["name"], row.cells["part"], row.cells["total"]) for row in rows}
    return any(total and part in parts for _, part, total in stated - now)
