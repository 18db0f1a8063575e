"""Reads the file of extensions: a student, and `days`, `until` or `handed in`, in each row."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pa4.classroom.ledger.facts import Extension, Extensions, Facts
from pa4.classroom.tables import Row, read_table
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.identity import keys_of
from pa4.classroom.totals.lateness import Deadline
from pa4.classroom.totals.students import Student, Students
from pa4.errors import UserError
from pa4.spec.settings import Course
from pa4.spec.times import read_time, require_time

FILE = "extensions.csv"
COLUMNS = ("student", "part", "days", "until", "handed_in", "reason", "name")
HEADER = "student, and days or until"
MOST_DAYS = 366
ByPart = dict[str, dict[Student, Extension]]


def named_as_extensions(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if re.match("exten[st]ion", path.name, re.I))


def extensions_in(folder: Path) -> Path | None:
    """A file that may be meant as this one is read or named, and never passed over."""
    found = named_as_extensions(folder)
    tables = [path for path in found if path.suffix.lower() == ".csv"]
    exact = [path for path in tables if path.name.lower() == FILE]
    if len(tables) > 1:
        names = " and ".join(path.name for path in tables)
        raise UserError(f"{folder} has {names}. Keep one there, as {FILE}, or give --extensions.")
    if found and not exact:
        raise UserError(f"{found[0]} is not read. Save it as {FILE}, or move it out of the folder.")
    return next(iter(exact), None)


def read_extensions(
    path: Path,
    course: Course,
    classes: Mapping[str, Students],
    home: str = "",
    apart: Collection[str] = (),
) -> ByPart:
    """`home` is the part in whose folder the file is, if any.

    The parts in `apart` have files of their own, and take from this one only rows that name them.
    """
    given: ByPart = {part: {} for part in classes}
    lines: dict[Student, int] = {}
    for row in read_table(path, _is_header, HEADER):
        try:
            students = _whom(row, course, classes)
            if not row.cells.get("part"):
                students = {part: each for part, each in students.items() if part not in apart}
            timed = _part_of_time(row, course, students, home)
            for part, student in students.items():
                extension = _extension(row, student, read_time(course.due_for(part)))
                if not row.cells.get("part") and _reaches_back(
                    course, home, part, student, extension
                ):
                    raise ValueError(
                        f"this is in the folder of part {home}, and would also move the due time "
                        f"of their late work in part {part}. Name each part that is meant, under "
                        "`part`"
                    )
                if part != timed:
                    extension = replace(extension, handed_in="")
                if part == timed or row.cells.get("days") or extension.until:
                    if lines.setdefault(student, row.line) != row.line:
                        raise ValueError(
                            f"{row.cells['student']!r} is on line {lines[student]} too. Give them "
                            "one row for each part, with the whole of their extension"
                        )
                    given[part][student] = extension
        except ValueError as error:
            raise UserError(f"{path}, line {row.line}: {error}.") from None
    return given


def extensions_offered(path: Path, students: Students, usual: Deadline) -> set[tuple[Student, str]]:
    """Give each student to whom a file would give more time than is usual, with the row's part."""
    found = set()
    for row in read_table(path, _is_header, HEADER):
        for student in students.called(row.cells["student"]):
            with suppress(ValueError):
                given = _extension(row, student, usual.usual)
                if replace(usual, extensions=[given]).is_extended:
                    found.add((student, row.cells.get("part", "").casefold()))
    return found


def as_fact(
    given: Mapping[Student, Extension], facts: Facts, students: Students, run: int
) -> Extensions:
    """A time of handing in keeps the run in which it was first read."""
    first_runs: dict[object, int] = {}
    for row in (row for fact in facts.every(Extensions) for row in fact.rows):
        first_runs.setdefault((students.labelled(row.student), row.handed_in), row.since_run)
    return Extensions(
        tuple(
            replace(row, since_run=first_runs.get((student, row.handed_in), run))
            for student, row in given.items()
        )
    )


def _whom(row: Row, course: Course, classes: Mapping[str, Students]) -> dict[str, Student]:
    """Give the row's student in each part that it is for."""
    cells = row.cells
    if unknown := [name for name in cells if cells[name] and name not in COLUMNS]:
        raise ValueError(f"{unknown[0]!r} is none of the columns {', '.join(COLUMNS)}")
    only, text = cells.get("part", "").casefold(), cells["student"]
    if only and only not in course.points:
        raise ValueError(f"there is no part {only!r}")
    found = {part: students.called(text) for part, students in classes.items()}
    if any(len(each) > 1 for each in found.values()):
        raise ValueError(f"{text!r} could be several people. Give an id or an email")
    keys = {key for each in found.values() for one in each for key in keys_of(one.person)}
    if not keys and (not only or only in classes):
        raise ValueError(f"{text!r} is the id, email or name of nobody in this class")
    for part, students in classes.items():  # Another part's folder may know them by another id.
        found[part] = found[part] or [s for s in students.all if keys & keys_of(s.person)]
    return {part: each[0] for part, each in found.items() if each and only in ("", part)}


def _part_of_time(row: Row, course: Course, students: Mapping[str, Student], home: str) -> str:
    """A time of handing in is of one upload, so a row that names no part must leave no doubt."""
    text = row.cells.get("handed_in")
    if not (text and students) or row.cells.get("part"):
        return next(iter(students), "") if text else ""
    with_work = [part for part, student in students.items() if student.attempts] or list(students)
    parts = [part for part in with_work if any(map(_needs_time, students[part].attempts))]
    part, *others = parts or with_work
    if others or not (part == home or part in _nearest_due(text, course, part)):
        raise ValueError("it is not clear which part `handed in` is of. Name it under `part`")
    return part


def _reaches_back(course: Course, home: str, part: str, student: Student, given: Extension) -> bool:
    """Whether a row in one part's folder would forgive lateness in a part that was due before."""
    usual, own = Deadline(course, part), Deadline(course, home).usual if home else None
    if not (own and usual.usual and usual.usual < own and course.late.deducts):
        return False
    found = (lateness for attempt in student.attempts for lateness in usual.lateness_of(attempt))
    return Deadline(course, part, [given]).is_extended and any(each.is_late for each in found)


def _needs_time(attempt: Attempt) -> bool:
    is_known = attempt.entry.time or attempt.given_times or attempt.worksheet_times
    return not (is_known or attempt.timed_in_run or attempt.entry.is_late is False)


def _nearest_due(text: str, course: Course, part: str) -> list[str]:
    dues = {each: due for each in course.points if (due := read_time(course.due_for(each)))}
    time = read_time(text, dues[part].tzinfo) if part in dues else None
    if time is None:
        return [part]
    least = min(abs(due - time) for due in dues.values())
    return [each for each, due in dues.items() if abs(due - time) == least]


def _is_header(names: Collection[str]) -> bool:
    return "student" in names and any(name in names for name in ("days", "until", "handed_in"))


def _extension(row: Row, student: Student, due: datetime | None) -> Extension:
    text = row.cells.get("days", "")
    is_number = text.replace(",", "").replace(".", "", 1).isdigit()
    days = float(text.replace(",", ".")) if is_number else -1
    if text and not 0 <= days <= MOST_DAYS:
        raise ValueError(f"days is {text!r}, not a number from 0 to {MOST_DAYS}")
    times = dict.fromkeys(("until", "handed_in"), "")
    for name in filter(row.cells.get, times):
        try:
            times[name] = require_time(
                row.cells[name], name, due.tzinfo if due else None
            ).isoformat()
        except UserError as error:
            raise ValueError(str(error).rstrip(".")) from None
    if (text and times["until"]) or not (text or any(times.values())):
        raise ValueError("give either days or until")
    reason = row.cells.get("reason", "")
    return Extension(student.label, max(days, 0), times["until"], times["handed_in"], reason)
