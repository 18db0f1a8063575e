"""Reads a roster: one that staff typed, or one that a course's system exports."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pa4.classroom.lms import worksheet
from pa4.classroom.person import Person
from pa4.classroom.tables import Row, heading, read_table
from pa4.errors import UserError

LOGINS = ("sis_login_id", "login_id", "login", "username", "user_name")
# A roster's columns, by our name for them and then by what the systems and people call them.
COLUMNS = {
    "name": (
        "name",
        "student",
        "full_name",
        "fullname",
        "student_name",
        "lastname_firstname",
        "last_name_first_name",
    ),
    "first": ("first_name", "firstname", "given_name"),
    "last": ("last_name", "lastname", "surname", "family_name"),
    "sid": (
        "sid",
        "sis_user_id",
        "student_id",
        "studentid",
        "student_number",
        "id_number",
        "orgdefinedid",
        "org_defined_id",
        "id",
    ),
    "email": ("email", "e_mail", "email_address", "e_mail_address", *LOGINS),
    "canvas_id": ("canvas_id", "canvas_user_id"),
    "login": LOGINS,
    "github": ("github_username", "github"),
    "moodle_id": ("moodle_id",),
    "identifier": ("identifier", "roster_identifier"),
    "group": ("group", "group_name", "groups", "team", "team_name"),
}
KNOWN = {
    "user_id",
    *worksheet.FIRST_HEADINGS,
    *(name for names in COLUMNS.values() for name in names),
}
NOT_PEOPLE = ("points possible", "student, test", "test student")
TOTAL = re.compile(r"((grand|sub)_?)?totals?(_students?)?(_\d+)?(_students?)?")
STATISTICS = ("average", "mean", "median", "sum", "count")
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
CANVAS_COLUMN = re.compile(r".+ \(\d+\)")  # an assignment, with its id


@dataclass(frozen=True)
class Column:
    """An assignment's column in Canvas's gradebook."""

    heading: str
    possible: str  # its points, as the file has them


class RosterFile(NamedTuple):
    people: tuple[Person, ...]
    receipts: tuple[worksheet.Receipt, ...]
    columns: tuple[Column, ...]


def read_roster(path: Path) -> RosterFile:
    rows = read_table(path, _is_header, "a name, sid or email column", KNOWN)
    if listed := worksheet.participants(rows):
        return RosterFile(_people(path, listed), tuple(worksheet.receipts(listed)), ())
    people = _people(path, rows)
    points = next((row.written for row in rows if _person(row).name == "Points Possible"), {})
    headings = filter(CANVAS_COLUMN.fullmatch, rows[0].written)
    return RosterFile(people, (), tuple(Column(each, points.get(each, "")) for each in headings))


def _people(path: Path, rows: Sequence[Row]) -> tuple[Person, ...]:
    people: list[Person] = []
    first_seen: dict[tuple[str, str], int] = {}
    for row in rows:
        person, where = _person(row), f"{path}, line {row.line}"
        if _is_nobody(person, row):
            continue
        if not heading(person.name) and not person.identifiers():
            raise UserError(f"{where}: this row has no name, id or email.")
        if ROUNDED.fullmatch(person.sid):
            raise UserError(f"{where}: the id {person.sid} is rounded. Save that column as text.")
        for identifier in sorted(person.identifiers()) or [
            ("name", person.name + person.moodle_id)
        ]:
            if first_seen.setdefault(identifier, row.line) != row.line:
                again = f"{identifier[1]!r} is on line {first_seen[identifier]} too"
                raise UserError(f"{where}: {again}.")
        people.append(person)
    if not people:
        raise UserError(f"{path} lists nobody.")
    return tuple(people)


def _is_header(names: Collection[str]) -> bool:
    """A title such as "Group, 3" names a column too, and no person."""
    return not (KNOWN - {"user_id", *COLUMNS["group"]}).isdisjoint(names)


def _is_nobody(person: Person, row: Row) -> bool:
    """Canvas adds rows of its own, and a spreadsheet may end with its sums."""
    if person.name.casefold() in NOT_PEOPLE or (not person.name and _is_canvas(row)):
        return True
    first = heading(next(filter(None, row.cells.values()), ""))
    is_sum = bool(TOTAL.fullmatch(first)) or (heading(person.name) in STATISTICS and not person.sid)
    return is_sum and "@" not in person.email


def _is_canvas(row: Row) -> bool:
    """Its gradebook has the names in one column or in two."""
    signs = ("student", "sis_user_id", "sis_login_id")
    is_in_two = list(row.cells)[:3] == ["lastname", "firstname", "id"] and "section" in row.cells
    return "id" in row.cells and (is_in_two or any(sign in row.cells for sign in signs))


def _person(row: Row) -> Person:
    cells = dict(row.cells)
    if _is_canvas(row):  # Canvas's own ID, beside the school's.
        cells["canvas_id"] = cells.pop("id")
    if "canvas_user_id" in cells:  # Canvas's export of groups
        cells.setdefault("sis_user_id", cells.get("user_id", ""))
    found = {
        kind: next((cells[name] for name in names if cells.get(name)), "")
        for kind, names in COLUMNS.items()
    }
    for kind in ("sid", "email", "login"):  # Brightspace puts a # in front.
        found[kind] = found[kind].removeprefix("#")
    in_parts = f"{found.pop('first')} {found.pop('last')}".strip()
    identifier = found.pop("identifier")
    person = Person(**found | {"name": found["name"] or in_parts})
    if "github_username" in cells:
        person = _with_github_identifier(person, identifier)
    name = person.name or person.email or person.sid or person.github or identifier
    return replace(person, name=name)


def _with_github_identifier(person: Person, identifier: str) -> Person:
    """A roster of GitHub users lists them by whatever staff chose: an email, an id or a name."""
    if "@" in identifier:
        return replace(person, email=person.email or identifier)
    if re.fullmatch(r"\S*\d\S*", identifier):
        return replace(person, sid=person.sid or identifier)
    return replace(person, name=identifier or person.name)
