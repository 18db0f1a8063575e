"""The marking sheet: a row for each student, and a column for each line of the report's rubric."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pa4.classroom.grades import Grade
from pa4.errors import UserError
from pa4.settings import BONUS
from pa4.tables import Row, heading, read_table, write_table

FILE = "marks.csv"
ADJUSTMENT = "adjustment"
MOST_ADJUSTMENT = 1000
NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d\d?|\d+\.\d\d0*)")


@dataclass(frozen=True)
class Marks:
    points: Mapping[str, float | None]  # by rubric line, and the adjustment; None where blank
    reason: str
    comments: Mapping[str, str] = field(
        default_factory=dict
    )  # by rubric line, and "" for the whole


def labels_of(grade: Grade) -> list[str]:
    """What a row may call this student, best first. The prefix stops Excel making it a number."""
    person, entry = grade.person, grade.entry
    known = {"email": person.email, "sid": person.sid, "canvas": person.canvas_id}
    place = entry.people.index(person)
    known["upload"] = entry.key and entry.key + f"#{place + 1}" * bool(place)
    return [f"{kind}:{value}" for kind, value in known.items() if value] or [f"name:{person.name}"]


class Sheet:
    def __init__(self, path: Path, rubric: Mapping[str, float], grades: Sequence[Grade]) -> None:
        self._path = path
        self._rubric = rubric
        self._grades = grades
        uses = Counter(label.casefold() for grade in grades for label in labels_of(grade))
        self._labels = [
            [label for label in labels_of(grade) if uses[label.casefold()] == 1] for grade in grades
        ]

    def refresh(self) -> None:
        """Write the sheet. Whatever a person has typed in it stays, in rows that we lack too."""
        rows = self._read() if self._path.exists() else []
        placed, problems = self._place(rows)
        if twice := [problem for problem in problems if "again" in problem]:
            raise UserError("\n".join(twice))
        table: list[Mapping[str, object]] = []
        for index, grade in enumerate(self._grades):
            typed = _by_column(placed[index]) if index in placed else {}
            table.append({**typed, **self._our_cells(index, grade)})
        kept = {row.line for row in placed.values()}
        table += [_by_column(row) for row in rows if row.line not in kept]

        header = self._header()
        for name in (name for row in rows[:1] for name in row.written):
            if _column(name) not in map(_column, header):
                header.append(name)
        write_table(self._path, header, ([row.get(_column(n)) for n in header] for row in table))

    def marks(self) -> dict[int, Marks]:
        """Give the marks by the student's place in `grades`. Every problem is named by its line."""
        placed, problems = self._place(self._read())
        marks = {}
        for index, row in placed.items():
            try:
                marks[index] = self._marks_in(_by_column(row), self._grades[index])
            except ValueError as error:
                problems.append(f"{self._path}, line {row.line}: {error}.")
        if problems:
            raise UserError("\n".join(problems))
        return marks

    def _header(self) -> list[str]:
        header = [
            "student",
            "name",
            "status",
            "autograded",
            *["pdf", "records"] * bool(self._rubric),
        ]
        for line, most in self._rubric.items():
            header += [f"{line}: records show"] * (line != BONUS) + [f"{line} (of {most:g})"]
        return [*header, ADJUSTMENT, "reason"]

    def _our_cells(self, index: int, grade: Grade) -> dict[str, object]:
        return {
            "student": self._labels[index][0],
            "name": grade.person.name,
            "status": grade.status + ", late" * grade.entry.late,
            "autograded": grade.score,
            **{name: grade.report.get(name) for name in ("pdf", "records")},
            **{heading(f"{line}: records show"): grade.report.get(line) for line in self._rubric},
        }

    def _read(self) -> list[Row]:
        def is_header(names: Collection[str]) -> bool:
            return "student" in names

        rows = read_table(self._path, is_header, "a student column")
        for row in rows:
            if row.cells.get(""):
                raise UserError(f"{self._path}, line {row.line}: a filled column has no name.")
        return rows

    def _place(self, rows: Sequence[Row]) -> tuple[dict[int, Row], list[str]]:
        places = {label.casefold(): i for i, labels in enumerate(self._labels) for label in labels}
        placed: dict[int, Row] = {}
        problems = []
        for row in rows:
            student = row.cells["student"]
            index, where = places.get(student.casefold()), f"{self._path}, line {row.line}"
            if index is None:
                problems.append(f"{where}: {student!r} is not a student of this class.")
            elif placed.setdefault(index, row) is not row:
                problems.append(f"{where}: {student!r} again, after line {placed[index].line}.")
        return placed, problems

    def _marks_in(self, cells: Mapping[str, str], grade: Grade) -> Marks:
        name = cells.get("name")
        if name and heading(name) != heading(grade.person.name):
            raise ValueError(f"{cells['student']!r} is {grade.person.name!r}, not {name!r}")
        ranges = {line: (0.0, most) for line, most in self._rubric.items()}
        ranges[ADJUSTMENT] = (-MOST_ADJUSTMENT, MOST_ADJUSTMENT)
        points: dict[str, float | None] = {}
        for line, (least, most) in ranges.items():
            if heading(line) not in cells:
                raise ValueError(f"there is no column {line}")
            text = cells[heading(line)].replace("−", "-")
            if text and not NUMBER.fullmatch(text):
                raise ValueError(f"{line} is {text!r}, not a number with up to two decimals")
            points[line] = mark = float(text.replace(",", ".")) if text else None
            if mark is not None and not least <= mark <= most:
                raise ValueError(f"{line} is {text}, which is not from {least:g} to {most:g}")
        if points[ADJUSTMENT] and not cells.get("reason"):
            raise ValueError("an adjustment needs a reason")
        return Marks(points, cells.get("reason", ""))


def _column(name: str) -> str:
    """A column stays the same one when its points change."""
    return re.sub(r"_of(_\d+)+$", "", heading(name))


def _by_column(row: Row) -> dict[str, str]:
    return {_column(name): cell for name, cell in row.cells.items()}
