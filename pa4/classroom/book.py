"""Reads a term's folders, sheets and extensions, and gives every student's final grade."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pa4.classroom import late, sheet
from pa4.classroom.final import Final, finish
from pa4.classroom.grades import REPLACED, Grade, collect
from pa4.classroom.staleness import content_digest, why_stale
from pa4.classroom.store import Store
from pa4.errors import UserError
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.spec.settings import Course

MOST_LISTED = 20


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
    """`sheets` are those of the first folder, in place of the ones that lie in it."""
    classes: dict[str, tuple[Store, list[Grade]]] = {}
    for store in map(Store, folders):
        part, entries = store.load_class()
        if part not in course.points or part in classes:
            problem = "which is given twice or not in the course"
            raise UserError(f"{store.folder} holds part {part}, {problem}.")
        _refuse_stale(Part(course, part), store)
        classes[part] = store, collect(entries, store)

    people = [grade.person for _, grades in classes.values() for grade in grades]
    finals: list[Final] = []
    notes: list[str] = []
    slip_days_used: Counter[Hashable] = Counter()
    for part in (part for part in course.points if part in classes):
        store, grades = classes[part]
        rubric, own = course.report.get(part, {}), sheet.sheets_in(store.folder)
        paths = sheets if sheets and store.folder == folders[0] else own
        if missing := [path for path in paths if not path.exists()]:
            raise UserError(f"There is no {missing[0]}.")
        if rubric and needs_marks and not paths:
            path = store.folder / sheet.FILE
            raise UserError(f"There is no {path}. Run `pa4 sheet {store.folder}`, and fill it in.")
        marks = sheet.combine(paths, rubric, grades, notes)
        given = late.Extensions(
            extensions or _extensions_in([store.folder, *folders]), course, people
        )
        finals += finish(course, part, grades, marks, given, slip_days_used)
        notes += (
            f"Left out {printable(grade.person.name, 60)}, who is not on the roster."
            for grade in grades
            if not grade.is_listed and grade.status != REPLACED
        )
    if course.late.slip_days and (others := [p for p in course.points if p not in classes]):
        notes.append(f"Slip days that were used in part {others[0]} are not counted here.")
    return Book(finals, list(dict.fromkeys(notes)))


def with_lateness(course: Course, part: str, grades: Sequence[Grade], folder: Path) -> list[Grade]:
    """Say how late each upload is, after the extensions in `folder`."""
    given = late.Extensions(_extensions_in([folder]), course, [grade.person for grade in grades])
    found = (late.lateness(course, part, g.entry, given.of(g.entry.people, part)) for g in grades)
    return [replace(grade, lateness=str(by)) for grade, by in zip(grades, found, strict=True)]


def _extensions_in(folders: Sequence[Path]) -> Path | None:
    return next(filter(Path.exists, (folder / late.FILE for folder in folders)), None)


def _refuse_stale(part: Part, store: Store) -> None:
    content, (_, entries) = content_digest(part), store.load_class()
    reasons = ((entry, why_stale(part, content, store, entry)) for entry in entries)
    stale = [f"  {printable(entry.key, 80)}: {why}" for entry, why in reasons if why]
    if stale:
        more = [f"  and {len(stale) - MOST_LISTED} more"] * (len(stale) > MOST_LISTED)
        opening = f"These grades in {store.folder} are stale. Run `pa4 grade-class` again."
        raise UserError("\n".join([opening, *stale[:MOST_LISTED], *more]))
