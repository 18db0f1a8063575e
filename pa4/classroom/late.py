"""Works out how late an upload is, and what that costs."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from pa4.classroom.identity import is_same
from pa4.classroom.person import Entry, Person
from pa4.classroom.tables import Row, heading, read_table
from pa4.errors import UserError
from pa4.spec.layout import COURSE_FILE
from pa4.spec.settings import Course
from pa4.spec.times import LOOKS_LIKE_A_TIME, read_time, require_time

FILE = "extensions.csv"
COLUMNS = ("student", "part", "days", "until", "handed_in", "reason", "name")
DAY = timedelta(days=1)
MOST_DAYS = 366


def due_time(course: Course, part: str) -> datetime | None:
    """Give None for text such as "To be announced". What is nearly a time is refused."""
    text = course.due_for(part)
    if course.late.deducts or LOOKS_LIKE_A_TIME.search(text):
        return require_time(text, f"In {COURSE_FILE}, due")
    return None


@dataclass(frozen=True)
class Extension:
    days: float = 0
    until: datetime | None = None
    handed_in: datetime | None = None  # for an upload whose export has no time


@dataclass(frozen=True)
class Lateness:
    by: timedelta | None = timedelta(0)  # None if the export says only that it is late

    @property
    def days(self) -> int:
        """Count the days late. A day that is begun counts in full."""
        return math.ceil((self.by or timedelta(0)) / DAY)

    def __str__(self) -> str:
        if not self.by:
            return "late, by a time that the export does not give" if self.by is None else ""
        hours, minutes = divmod(math.ceil(self.by.total_seconds() / 60), 60)
        parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
        return " ".join(f"{n} {unit}{'s' * (n > 1)}" for n, unit in parts if n) + " late"


def lateness(course: Course, part: str, entry: Entry, extension: Extension) -> Lateness:
    time = extension.handed_in or read_time(entry.time)
    due = extension.until or (due_time(course, part) if time else None)
    if time is None or due is None:
        return Lateness(None) if entry.late else Lateness()
    # Days are added on the clock of the course's zone, and the difference is in real time.
    return too_late(course, time - (due + extension.days * DAY).astimezone(timezone.utc))


def too_late(course: Course, by: timedelta) -> Lateness:
    """Give the lateness of an upload that came this long after its due time."""
    return Lateness(by) if by > timedelta(minutes=course.late.grace_minutes) else Lateness()


def penalty(course: Course, part: str, days: int) -> float:
    percent = min(days * course.late.percent_per_day, course.late.cap_percent)
    return round(course.possible(part) * percent / 100, 2)


class Extensions:
    """A file with a row for each extension: the student, and `days`, `until` or `handed in`."""

    def __init__(self, path: Path | None, course: Course, people: Sequence[Person]) -> None:
        self._given: dict[tuple[Person, str], Extension] = {}
        self._lines: dict[tuple[Person, str], int] = {}
        for row in read_table(path, _is_header, "student, and days or until") if path else ():
            try:
                self._add(row, course, people)
            except ValueError as error:
                raise UserError(f"{path}, line {row.line}: {error}.") from None

    def of(self, people: Sequence[Person], part: str) -> Extension:
        """Give the extension for these people. One member's counts for the whole group."""
        given = [self._given[person, part] for person in people if (person, part) in self._given]
        return max(given, key=lambda each: (each.days, str(each.until)), default=Extension())

    def _add(self, row: Row, course: Course, people: Sequence[Person]) -> None:
        cells = row.cells
        if unknown := [name for name in cells if cells[name] and name not in COLUMNS]:
            raise ValueError(f"{unknown[0]!r} is none of the columns {', '.join(COLUMNS)}")
        part, student = cells.get("part", "").casefold(), cells["student"]
        if part and part not in course.points:
            raise ValueError(f"there is no part {part!r}")
        found = {person for person in people if heading(student) in _names(person)}
        if not found:
            raise ValueError(f"{student!r} is the id, email or name of nobody in this class")
        if not all(is_same(person, next(iter(found))) for person in found):
            raise ValueError(f"{student!r} could be several people. Give an id or an email")
        for each in [part] if part else course.points:
            extension = _extension(row, read_time(course.due_for(each)))
            for person in found:
                if self._lines.setdefault((person, each), row.line) != row.line:
                    raise ValueError(f"{student!r} is on line {self._lines[person, each]} too")
                self._given[person, each] = extension


def _is_header(names: Collection[str]) -> bool:
    return "student" in names and any(name in names for name in ("days", "until", "handed_in"))


def _names(person: Person) -> set[str]:
    labelled = (f"{kind}:{value}" for kind, value in person.identifiers())
    known = (person.name, person.sid, person.sid.lstrip("0"), person.email, *labelled)
    return set(map(heading, filter(None, known)))


def _extension(row: Row, due: datetime | None) -> Extension:
    text = row.cells.get("days", "")
    days = (
        float(text.replace(",", ".")) if text.replace(",", "").replace(".", "", 1).isdigit() else -1
    )
    if text and not 0 <= days <= MOST_DAYS:
        raise ValueError(f"days is {text!r}, not a number from 0 to {MOST_DAYS}")
    try:
        until, handed_in = (
            require_time(cell, name, due.tzinfo if due else None)
            if (cell := row.cells.get(name))
            else None
            for name in ("until", "handed_in")
        )
    except UserError as error:
        raise ValueError(str(error).rstrip(".")) from None
    if bool(text) + bool(until) > 1 or not (text or until or handed_in):
        raise ValueError("give either days or until")
    return Extension(max(days, 0), until, handed_in)
