"""Writes the gradebook file that each system imports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pa4.classroom.lms.roster import Column
from pa4.classroom.person import Person
from pa4.classroom.tables import heading, write_table
from pa4.kit.runtime.values import printable
from pa4.spec.settings import Course

EXCUSED = "EX"
CANVAS, MOODLE = "canvas", "moodle"


class FinalGrades(NamedTuple):
    person: Person
    totals: Mapping[str, float | str]  # by part; EXCUSED, or absent where there is no total


@dataclass(frozen=True)
class _Layout:
    who: dict[str, str]  # the field of Person in each column before the grades; "" for a blank
    suffix: str = ""  # of a grade's column
    ending: dict[str, str] = field(default_factory=dict)  # fixed cells after the grades
    needs_id: bool = True  # If so, a student with nothing but a name gets no row.


LAYOUTS = {
    CANVAS: _Layout(
        {
            "Student": "name",
            "ID": "canvas_id",
            "SIS User ID": "sid",
            "SIS Login ID": "login",
            "Section": "",
        },
        needs_id=False,  # Its import lets staff match such a row by hand.
    ),
    MOODLE: _Layout({"ID number": "sid", "Email address": "email", "Username": "login"}),
    "blackboard": _Layout({"Username": "login"}),
    "brightspace": _Layout(
        {"OrgDefinedId": "sid", "Username": "login"},
        " Points Grade",
        {"End-of-Line Indicator": "#"},
    ),
    "github": _Layout({"github_username": "github"}),
}


@dataclass(frozen=True)
class Gradebooks:
    course: Course
    parts: Sequence[str]
    lines: Sequence[FinalGrades]
    canvas_columns: Sequence[Column] = ()

    def write(self, out: Path) -> list[Path]:
        """Write canvas.csv, and the file of each other system that could tell who someone is.

        With several parts each also gets a file of its own, so one part's hold delays no other.
        """
        remove_gradebooks(out, self.course)
        written = []
        for system in LAYOUTS:
            files = {out / f"{system}.csv": self.parts}
            if len(self.parts) > 1:
                files |= {out / f"{system}-{part}.csv": [part] for part in self.parts}
            is_used = system == CANVAS or any(self._known_to(system))
            for path, parts in files.items() if is_used else ():
                self._write(path, system, parts)
                written.append(path)
        return written

    def notes(self) -> Iterator[str]:
        """Yield what staff should know before they import a file."""
        if blank := [line for line in self.lines if len(line.totals) < len(self.parts)]:
            yield f"Left out of what you import, as a blank can erase a grade: {_names(blank)}."
        others = [system for system in LAYOUTS if system != CANVAS and any(self._known_to(system))]
        if others and (excused := [each for each in self.lines if EXCUSED in each.totals.values()]):
            yield f"Only Canvas can import an excuse. Elsewhere, excuse by hand: {_names(excused)}."
        if over := [line for line in self._known_to(MOODLE) if self._is_over(line)]:
            yield f"Moodle takes no grade over the maximum, so it gets that for {_names(over)}."
        if self.course.late.deducts:
            yield (
                "These totals have their late penalties. Turn off Canvas's own late policy before "
                "you import them, or it deducts again."
            )
        for part in self.parts if self.canvas_columns else ():
            if part not in self.course.columns and not self._fitting_column(part):
                yield (
                    f"No column of the roster clearly is part {part}'s, so Canvas will add one. To "
                    "fill one of yours, name it under [columns] in course.toml."
                )

    def _known_to(self, system: str) -> Iterator[FinalGrades]:
        return (line for line in self.lines if _is_known(system, line.person))

    def _is_over(self, line: FinalGrades) -> bool:
        return any(
            self._cell(MOODLE, line, part) not in (None, line.totals[part]) for part in line.totals
        )

    def _cell(self, system: str, line: FinalGrades, part: str) -> float | str | None:
        total = line.totals.get(part)
        if isinstance(total, str):
            return total if system == CANVAS else None
        if system == MOODLE and total is not None:
            return min(total, self.course.possible(part))
        return total

    def _write(self, path: Path, system: str, parts: Sequence[str]) -> None:
        layout = LAYOUTS[system]
        columns = [self._column(system, part) + layout.suffix for part in parts]
        rows: list[list[object]] = []
        if system == CANVAS:
            rows.append(["Points Possible", "", "", "", "", *map(self.course.possible, parts)])
        for line in self._known_to(system):
            cells = [self._cell(system, line, part) for part in parts]
            if None not in cells:
                rows.append([*_who(system, line.person), *cells, *layout.ending.values()])
        write_table(path, [*layout.who, *columns, *layout.ending], rows)

    def _column(self, system: str, part: str) -> str:
        is_open = system == CANVAS and part not in self.course.columns
        return (self._fitting_column(part) if is_open else "") or self.course.column(part)

    def _fitting_column(self, part: str) -> str:
        """Give the one column that has the course's title and this part's points, if any does.

        A column that names no part can only be the first part's.
        """
        titled = [each for each in self.canvas_columns if _has(each.heading, self.course.title)]
        fitting = [each for each in titled if _has(each.heading, part)]
        if not fitting and part == self.course.first_part:
            others = self.course.points
            fitting = [each for each in titled if not any(_has(each.heading, p) for p in others)]
        if len(fitting) != 1:
            return ""
        points = fitting[0].possible.replace(",", ".")
        is_number = re.fullmatch(r"\d+(\.\d+)?", points)
        return (
            "" if is_number and float(points) != self.course.possible(part) else fitting[0].heading
        )


def remove_gradebooks(folder: Path, course: Course) -> None:
    """An earlier merge's file must not be imported in place of a later one's."""
    for system in LAYOUTS:
        for name in (system, *(f"{system}-{part}" for part in course.points)):
            (folder / f"{name}.csv").unlink(missing_ok=True)


def _has(text: str, words: str) -> bool:
    """Say whether a heading has these words: "PA 4: Essay" has "PA4", and "PA40" has not."""
    pieces = re.findall(r"\d+|[^\W\d_]+", words.casefold())
    return bool(re.search(rf"(^|_){'_?'.join(pieces)}(_|$)", heading(text)))


def _is_known(system: str, person: Person) -> bool:
    if LAYOUTS[system].needs_id:
        person = replace(person, name="")
    return any(_who(system, person))


def _who(system: str, person: Person) -> list[str]:
    fields = {**vars(person), "": ""}
    if system == CANVAS:
        fields["login"] = person.login or person.email
    return [fields[name] for name in LAYOUTS[system].who.values()]


def _names(lines: Sequence[FinalGrades]) -> str:
    return "; ".join(printable(line.person.name, 60) for line in lines)
