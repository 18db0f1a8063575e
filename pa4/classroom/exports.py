"""Writes what goes back to a course's system: its gradebook file, and the zip of feedback."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pa4.classroom.identity import number_people
from pa4.classroom.person import Person
from pa4.classroom.tables import write_table
from pa4.files import replacing
from pa4.spec.settings import Course

if TYPE_CHECKING:
    from pa4.classroom.final import Final


@dataclass
class _Student:
    person: Person
    finals: dict[str, Final] = field(default_factory=dict)  # by part

    def cell(self, part: str, excused: str) -> float | str | None:
        if (final := self.finals.get(part)) is None:
            return None
        return excused if final.is_excused else final.total


@dataclass(frozen=True)
class _Layout:
    """A system's gradebook file. Only Canvas's can say that someone is excused."""

    file: str
    who: dict[str, str]  # the field of Person in each column that tells who a row is
    suffix: str = ""  # of a grade's column
    ending: dict[str, str] = field(default_factory=dict)


LAYOUTS = (
    _Layout("moodle.csv", {"ID number": "sid", "Email address": "email", "Username": "login"}),
    _Layout("blackboard.csv", {"Username": "login"}),
    _Layout(
        "brightspace.csv",
        {"OrgDefinedId": "sid", "Username": "login"},
        " Points Grade",
        {"End-of-Line Indicator": "#"},
    ),
    _Layout("github.csv", {"github_username": "github"}),
)


def write_exports(out: Path, course: Course, finals: Sequence[Final]) -> list[Path]:
    """Write canvas.csv, and the file of each other system that could tell who someone is."""
    written = [out / "canvas.csv"]
    write_canvas(written[0], course, finals)
    parts, students = _parts(finals), _students(finals)
    for layout in LAYOUTS:
        path = out / layout.file
        columns = [course.column(part) + layout.suffix for part in parts]
        rows = [
            [*who, *(student.cell(part, "") for part in parts), *layout.ending.values()]
            for student in students
            if any(who := [getattr(student.person, kind) for kind in layout.who.values()])
        ]
        if rows:
            write_table(path, [*layout.who, *columns, *layout.ending], rows)
            written.append(path)
        else:
            path.unlink(missing_ok=True)  # It would hold the grades of an earlier merge.
    return written


def write_canvas(path: Path, course: Course, finals: Sequence[Final]) -> None:
    """Write Canvas's gradebook layout, with a row for each student and a column for each part."""
    parts = _parts(finals)
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    rows: list[list[object]] = [["Points Possible", "", "", "", "", *map(course.possible, parts)]]
    for student in _students(finals):
        person = student.person
        who = [person.name, person.canvas_id, person.sid, person.login or person.email, ""]
        rows.append([*who, *(student.cell(part, "EX") for part in parts)])
    write_table(path, [*header, *map(course.column, parts)], rows)


def _parts(finals: Sequence[Final]) -> list[str]:
    return list(dict.fromkeys(final.part for final in finals))


def _students(finals: Sequence[Final]) -> list[_Student]:
    """Join each person's parts. Someone with no identifier is known by name and upload."""
    people = [final.grade.person for final in finals]
    numbers = number_people(people, [final.grade.entry.key for final in finals])
    students: dict[int, _Student] = {}
    for number, person, final in zip(numbers, people, finals, strict=True):
        student = students.setdefault(number, _Student(person))
        earlier = {kind: value for kind, value in asdict(student.person).items() if value}
        student.person = replace(person, **earlier)
        if final.part not in student.finals or final.total is not None or final.is_excused:
            student.finals[final.part] = final
    return list(students.values())


def pack_feedback(folder: Path, pages: Sequence[tuple[Final, Path]]) -> list[Path]:
    """Zip the pages for bulk return: a zip for each system and part, as each is one assignment."""
    packs: dict[Path, dict[str, Path]] = {}
    for final, page in pages:
        entry = final.grade.entry
        system = entry.origin.get("system", "")
        # What is returned to a group reaches all of it, and a page is for one student.
        is_own = len(entry.people) == 1 and "group" not in entry.origin and final.grade.is_listed
        if is_own and system in RETURNS and "id" in entry.origin:
            pack = packs.setdefault(folder / f"{system}-{final.part}.zip", {})
            pack[RETURNS[system](entry.origin)] = page
    for part in _parts([final for final, _ in pages]):
        for stale in {folder / f"{system}-{part}.zip" for system in RETURNS} - packs.keys():
            stale.unlink(missing_ok=True)
    for path, pack in packs.items():
        with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, page in pack.items():
                archive.writestr(name, page.read_bytes())
    return sorted(packs)


def _canvas_name(origin: dict[str, str]) -> str:
    """Canvas takes the first two numbers between underscores for the user and their upload."""
    name = "".join(filter(str.isalpha, origin["name"])) or "student"
    return f"{name}_{origin['id']}_{origin['upload']}_feedback.html"


def _moodle_name(origin: dict[str, str]) -> str:
    """Moodle takes what follows the first underscore for the participant."""
    name = origin["name"].replace("_", " ").lstrip(".~")
    return f"{name}_{origin['id']}_assignsubmission_file_/feedback.html"


RETURNS: dict[str, Callable[[dict[str, str]], str]] = {
    "canvas": _canvas_name,
    "moodle": _moodle_name,
}
