"""Reads a term's folders and sheets, and gives every student's final grade."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pa4.classroom import sheet
from pa4.classroom.final import Final, finish
from pa4.classroom.grades import collect
from pa4.classroom.store import Store
from pa4.settings import Course


@dataclass(frozen=True)
class Book:
    finals: Sequence[Final]  # one for each person and part
    notes: Sequence[str]  # for staff


def read_book(
    course: Course,
    folders: Sequence[Path],
    sheets: Sequence[Path] = (),
    extensions: Path | None = None,
    needs_marks: bool = True,
) -> Book:
    finals = []
    for folder in folders:
        part, entries = Store(folder).load_class()
        grades, path = collect(entries, Store(folder)), folder / sheet.FILE
        rubric = course.report.get(part, {})
        marks = sheet.Sheet(path, rubric, grades).marks() if path.exists() else {}
        finals += finish(course, part, grades, marks)
    return Book(finals, [])
