"""The marking sheet: a row for each student, and a column for each line of the report's rubric."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from pa4.classroom.grades import REPLACED, Grade
from pa4.classroom.identity import number_people
from pa4.classroom.store import Store
from pa4.classroom.tables import Row, heading, read_table, write_table
from pa4.errors import UserError
from pa4.spec.settings import BONUS

FILE = "marks.csv"
ADJUSTMENT, OVERRIDE, EXCUSED = "adjustment", "override", "excused"
ADJUSTED_AT = "adjusted at"
OURS = ("student", "name", "status", "upload", "autograded", "report", "pdf", "records")
YES, NO = ("yes", "y", "x", "true", "1", "ex", EXCUSED), ("", "no", "n", "false", "0")
MOST_ADJUSTMENT = 1000
NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d\d?|\d+\.\d\d0*)")


@dataclass(frozen=True)
class Marks:
    points: Mapping[str, float | None]  # by rubric line, and the adjustment; None where blank
    reason: str
    comments: Mapping[str, str] = field(default_factory=dict)  # by rubric line, or "" for all
    override: float | None = None  # the total, whatever else is so
    is_excused: bool = False
    adjusted_at: float | None = None  # the autograded points that the adjustment was made for


def sheets_in(folder: Path) -> list[Path]:
    """The sheet of the class, and those that it is split into."""
    return [*folder.glob(FILE), *sorted(folder.glob("marks-*.csv"))]


def combine(
    paths: Sequence[Path], rubric: Mapping[str, float], grades: Sequence[Grade], notes: list[str]
) -> dict[int, Marks]:
    """Read several sheets as one. Two that fill in the same cell must agree."""
    combined: dict[int, Marks] = {}
    sources: dict[int, Path] = {}
    problems = []
    for path in paths:
        sheet = Sheet(path, rubric, grades)
        for index, marks in sheet.marks().items():
            so_far = combined.get(index, marks)
            old, new = ({**each.points, OVERRIDE: each.override} for each in (so_far, marks))
            for name in (n for n in new if None not in (old[n], new[n]) and old[n] != new[n]):
                values = f"{old[name]:g} in {sources[index]}, and {new[name]:g} in {path}"
                problems.append(f"{grades[index].person.name!r} has a {name} of {values}.")
            points = {name: new[name] if old[name] is None else old[name] for name in new}
            combined[index] = Marks(
                override=points.pop(OVERRIDE),
                points=points,
                reason=" ".join(dict.fromkeys(filter(None, (so_far.reason, marks.reason)))),
                comments={**so_far.comments, **marks.comments},
                is_excused=so_far.is_excused or marks.is_excused,
                adjusted_at=(so_far if old[ADJUSTMENT] else marks).adjusted_at,
            )
            if any(value is not None for value in new.values()):
                sources[index] = path
        notes += sheet.notes
    if problems:
        raise UserError("\n".join(problems))
    return combined


def labels_of(grade: Grade) -> list[str]:
    """Give the ids by which a row may name this student, the best first.

    Each has a prefix such as `sid:`, which stops Excel from turning it into a number.
    """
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
        self.notes: list[str] = []
        # Marks that were typed for a replaced upload pass to the one that counts. A label that two
        # counting uploads share is dropped, so each is then known by its upload's name.
        counting = [grade.status != REPLACED for grade in grades]
        labels = [labels_of(grade) for grade in grades]
        numbers = number_people([grade.person for grade in grades])
        heirs = dict(compress(zip(numbers, labels, strict=True), counting))
        for number, own, counts in zip(numbers, labels, counting, strict=True):
            if not counts:
                heirs[number].extend(label for label in own if label not in heirs[number])
        uses = Counter(each.casefold() for own in compress(labels, counting) for each in own)
        self._labels = [
            [label for label in own if uses[label.casefold()] == 1] if counts else []
            for own, counts in zip(labels, counting, strict=True)
        ]

    def typed(self) -> dict[int, bool]:
        """Give the students who have a row here, and whether a person has typed in it."""
        placed, _ = self._place(self._read() if self._path.exists() else [])
        ours = {*OURS, *(heading(f"{line}: records show") for line in self._rubric)}
        return {
            index: any(cell for name, cell in _by_column(row).items() if name not in ours)
            for index, row in placed.items()
        }

    def refresh(self, students: Collection[int] | None = None) -> None:
        """Write the sheet for these students, or for all. Whatever a person has typed stays."""
        rows = self._read() if self._path.exists() else []
        placed, problems = self._place(rows)
        if twice := [problem for problem in problems if "again" in problem]:
            raise UserError("\n".join(twice))
        table: list[Mapping[str, object]] = []
        for index, grade in enumerate(self._grades):
            is_due = grade.is_listed if students is None else index in students
            if self._labels[index] and (is_due or (students is None and index in placed)):
                typed = _by_column(placed[index]) if index in placed else {}
                basis = {_column(ADJUSTED_AT): _basis(typed) if typed.get(ADJUSTMENT) else ""}
                table.append({**typed, **basis, **self._our_cells(index, grade)})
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
        header = list(OURS if self._rubric else OURS[:5])
        for line, most in self._rubric.items():
            header += [f"{line}: records show"] * (line != BONUS)
            header += [f"{line} (of {most:g})", f"{line}: comment"]
        return [*header, "comment", ADJUSTMENT, OVERRIDE, EXCUSED, "reason", ADJUSTED_AT]

    def _our_cells(self, index: int, grade: Grade) -> dict[str, object]:
        report = Store(self._path.parent).report_path(grade.entry.key)
        return {
            "student": self._labels[index][0],
            "name": grade.person.name,
            "status": ", ".join(filter(None, (grade.status, grade.lateness))),
            "upload": grade.entry.key,
            "autograded": grade.score,
            "report": report.resolve().as_uri() if report.exists() else "",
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
        names = {heading(grade.person.name) for grade in self._grades}
        placed: dict[int, Row] = {}
        problems = []
        for row in rows:
            student = row.cells["student"]
            index, where = places.get(student.casefold()), f"{self._path}, line {row.line}"
            if index is None and heading(row.cells.get("name", "")) not in {*names, ""}:
                self.notes.append(f"{where}: left out {student!r}, who is not in this class.")
            elif index is None:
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
        if missing := [line for line in ranges if heading(line) not in cells]:
            raise ValueError(f"there is no column {missing[0]}")
        points = {line: _number(line, cells[heading(line)], *ranges[line]) for line in ranges}
        override = _number(OVERRIDE, cells.get(OVERRIDE, ""), 0, MOST_ADJUSTMENT)
        excused = cells.get(EXCUSED, "").casefold()
        if excused not in (*YES, *NO):
            raise ValueError(f"excused is {excused!r}, not yes or no")
        special = {"an adjustment": points[ADJUSTMENT], "an override": override is not None}
        for what, is_there in {**special, "an excuse": excused in YES}.items():
            if is_there and not cells.get("reason"):
                raise ValueError(f"{what} needs a reason")
        texts = {line: cells.get(heading(f"{line}: comment")) for line in ("", *self._rubric)}
        basis = _basis(cells) if points[ADJUSTMENT] else ""
        return Marks(
            points,
            cells.get("reason", ""),
            {line: text for line, text in texts.items() if text},
            override,
            excused in YES,
            _number(ADJUSTED_AT, basis, 0, MOST_ADJUSTMENT),
        )


def _basis(cells: Mapping[str, str]) -> str:
    """The autograded points that a row showed when its adjustment was typed."""
    shown = cells.get("autograded")
    return cells.get(_column(ADJUSTED_AT)) or ("" if shown is None else shown or "0")


def _number(name: str, text: str, least: float, most: float) -> float | None:
    text = text.replace("−", "-")
    if not text:
        return None
    if not NUMBER.fullmatch(text):
        raise ValueError(f"{name} is {text!r}, not a number with up to two decimals")
    if not least <= (number := float(text.replace(",", "."))) <= most:
        raise ValueError(f"{name} is {text}, which is not from {least:g} to {most:g}")
    return number


def _column(name: str) -> str:
    """Give the name that a column is known by, which stays the same when its points change."""
    return re.sub(r"_of(_\d+)+$", "", heading(name))


def _by_column(row: Row) -> dict[str, str]:
    return {_column(name): cell for name, cell in row.cells.items()}
