"""The marking sheet: a row for each student, and a column for each line of the report's rubric."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pa4.classroom.ledger.facts import Mark, Marks, TakenIn
from pa4.classroom.sheets.comments import CommentList, has_codes
from pa4.classroom.tables import Row, heading, is_same_cell, quoted, read_number, read_table
from pa4.classroom.totals.readings import NO_UPLOAD
from pa4.classroom.totals.students import Student, Students
from pa4.errors import UserError
from pa4.spec.settings import BONUS

FILE = "marks.csv"
ADJUSTMENT, OVERRIDE, EXCUSED = "adjustment", "override", "excused"
ADJUSTED_AT, REPORT_ID = "adjusted at", "report id"
MARKED_BY = "marked by"  # If it is empty, the marker is the one whose sheet it is.
COPY_ID = "copy id"  # Only the sheet in a marker's own folder has this column.
TAKEN_IN = "taken in"  # the number of the last `TakenIn` that the row has
OURS = (
    "student",
    "name",
    "status",
    "upload",
    "autograded",
    "report",
    "more reports",
    "pdf",
    "records",
    "record flags",
    "numbers in the pdf",
)
YES, NO = ("yes", "y", "x", "true", "1", "ex", EXCUSED), ("", "no", "n", "false", "0")
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
SECONDS_TO_SAVE_BOTH = 2  # Copying a folder gives its files nearly the same time.
MOST_ADJUSTMENT = 1000
OUT_OF = re.compile(r"_of((?:_\d+)+)$")
WHOLE_REPORT_ID = re.compile(r"r-([0-9a-f]{10}|none|no-upload|unknown)")


def sheets_in(folder: Path) -> list[Path]:
    """The sheet of the class, and those that it is split into."""
    paths = sorted(folder.iterdir(), key=lambda path: (len(path.stem) > 5, path.name))
    return [path for path in paths if is_named_as_a_sheet(path)]


def stray_sheets(folder: Path, read: Sequence[Path]) -> Iterator[Path]:
    """Yield what may hold marks and is not read, such as "marks (1).csv" or "marks.xlsx"."""
    last_saved = max((path.stat().st_mtime for path in read), default=0)
    known = {path.resolve() for path in read}
    for path in sorted(folder.iterdir()):
        if path.resolve() in known or not path.is_file() or path.name.startswith((".", "~")):
            continue
        if path.suffix.lower() == ".csv" and _has_a_sheet_s_header(path):
            yield path
        elif path.suffix.lower() in WORKBOOKS and "marks" in path.name.lower():
            # A workbook is harmless once it has been saved as CSV.
            if path.stat().st_mtime > last_saved + SECONDS_TO_SAVE_BOTH:
                yield path


def _has_a_sheet_s_header(path: Path) -> bool:
    def is_header(names: Collection[str]) -> bool:
        return heading(REPORT_ID) in names and heading(COPY_ID) not in names

    try:
        return bool(read_table(path, is_header, REPORT_ID))
    except UserError:
        return False


def is_named_as_a_sheet(path: Path) -> bool:
    return bool(re.fullmatch(r"marks(-.*)?\.csv", path.name, re.IGNORECASE))


def marker_of(path: Path) -> str:
    """Give "ann" for marks-ann.csv, and nothing for the sheet of the whole class."""
    return re.sub(r"^marks-?", "", path.stem, flags=re.IGNORECASE)


class Sheet:
    """One file, with its rows given to their students. Every problem is named by its line."""

    def __init__(
        self,
        path: Path,
        rubric: Mapping[str, float],
        students: Students,
        comments: CommentList,
        taken_in: Sequence[TakenIn],
    ) -> None:
        self.path = path
        self._rubric, self._comments = rubric, comments
        evidence = (f"{line}: records show" for line in rubric)
        self._ours = set(map(heading, (*OURS, MARKED_BY, TAKEN_IN, REPORT_ID, COPY_ID, *evidence)))
        self.rows = self._read() if path.exists() else []
        self.placed: dict[Student, Row] = {}
        self.strays: list[Row] = []  # rows that are nobody's
        self.notes: list[str] = []
        self.unknown: list[str] = []  # These may be a student's, with a slip in the label.
        names = {heading(each.person.name) for each in students.all}
        for row in self.rows:
            label, where = row.cells["student"], f"{path}, line {row.line}"
            student = students.labelled(label)
            if student and (student.is_listed or student.attempts):
                self._place(student, row)
                continue
            self.strays.append(row)
            if student or heading(row.cells.get("name", "")) not in {*names, ""}:
                self.notes.append(f"{where}: left out {label!r}, who is not in this class.")
            elif self.is_typed(row):
                self.unknown.append(f"{where}: {label!r} is not a student of this class.")
        self._catch_up(taken_in, students)

    def is_typed(self, row: Row) -> bool:
        return bool(self.typed_in(row))

    def typed_in(self, row: Row) -> dict[str, str]:
        """Give the cells that a person has filled, by their column."""
        cells = by_column(row)
        return {name: cell for name, cell in cells.items() if cell and name not in self._ours}

    @property
    def is_a_copy(self) -> bool:
        """Whether it was written for a marker's own folder."""
        return any(heading(COPY_ID) in row.cells for row in self.rows[:1])

    def is_ours(self, name: str) -> bool:
        """Whether we fill a column in."""
        return column(name) in self._ours

    def marks(self) -> dict[Student, Marks]:
        """A mark's `report` is empty if its row does not say which report it showed."""
        marks, problems = {}, []
        for student, row in self.placed.items():
            try:
                marks[student] = self._marks_in(row, student)
            except ValueError as error:
                problems.append(f"{self.path}, line {row.line}: {error}.")
        if problems:
            raise UserError("\n".join(problems))
        return marks

    def _place(self, student: Student, row: Row) -> None:
        """A roster can make two rows one student's. A blank one then gives way."""
        first = self.placed.get(student)
        if first is None or not self.is_typed(first):
            self.placed[student] = row
        elif self.is_typed(row):
            again = f"{row.cells['student']!r} again, after line {first.line}"
            raise UserError(f"{self.path}, line {row.line}: {again}.")

    def _catch_up(self, taken_in: Sequence[TakenIn], students: Students) -> None:
        """Give each row what has come in since it was written.

        So a sheet that stayed open in a spreadsheet, and was saved later, undoes nothing.
        """
        lacking: dict[Student, list[TakenIn]] = {}
        for fact in taken_in:
            student = students.labelled(fact.student)
            row = self.placed.get(student) if student else None
            if student and row and fact.number > self._last_taken_in(row):
                lacking.setdefault(student, []).append(fact)
        for student, facts in lacking.items():
            self.placed[student] = self._with_changes(self.placed[student], facts)
        if lacking:
            self.notes.append(
                f"{self.path} was saved from before some marks came in. They count, and "
                "`pa4 sheet` writes them in it again."
            )

    def _last_taken_in(self, row: Row) -> float:
        """A sheet without this column is someone's own, and nothing is taken into it."""
        cell = row.cells.get(heading(TAKEN_IN))
        if cell is None:
            return math.inf
        try:
            return read_number(TAKEN_IN, cell, 0, math.inf) or 0
        except ValueError as error:
            raise UserError(f"{self.path}, line {row.line}: {error}.") from None

    def _with_changes(self, row: Row, facts: Sequence[TakenIn]) -> Row:
        own = by_column(row)
        first_before: dict[str, str] = {}
        last_after: dict[str, str] = {}
        for fact in facts:
            for name, before, after in fact.changes:
                first_before.setdefault(name, before)
                last_after[name] = after
        for name, after in last_after.items():
            cell = own.get(name, "")
            if not (is_same_cell(cell, first_before[name]) or is_same_cell(cell, after)):
                raise UserError(
                    f"{self.path}, line {row.line}: {name.replace('_', ' ')} is {quoted(cell)}, "
                    f"but this file was saved from before it came in as {quoted(after)}. Type "
                    "that, and run `pa4 sheet`. Then change it, if you still want to."
                )
        headings = {column(name): name for name in row.cells}
        new = last_after | dict(facts[-1].shown) | {column(TAKEN_IN): str(facts[-1].number)}
        return replace(row, cells=row.cells | {headings.get(n, n): new[n] for n in new})

    def _read(self) -> list[Row]:
        def is_header(names: Collection[str]) -> bool:
            return "student" in names

        rows = read_table(self.path, is_header, "a student column")
        for row in rows:
            where, report_id = f"{self.path}, line {row.line}", row.cells.get(heading(REPORT_ID))
            if row.cells.get(""):
                raise UserError(f"{where}: a filled column has no name.")
            # Each row that we write ends in its report's id, so a cut shows even after a new save.
            is_ours = report_id is not None and bool(report_id or row.cells.get("status"))
            if row.is_cut or (is_ours and not WHOLE_REPORT_ID.fullmatch(report_id or "")):
                raise UserError(
                    f"{where}: this row stops before its last cell, so the file may have been cut "
                    "short. Get a whole copy, or check the row and type r-unknown as its report id."
                )
        return rows

    def _marks_in(self, row: Row, student: Student) -> Marks:
        cells = by_column(row)
        name, names = cells.get("name"), {heading(each.name) for each in student.records}
        if name and heading(name) not in names:
            raise ValueError(f"{cells['student']!r} is {student.person.name!r}, not {name!r}")
        if heading(ADJUSTMENT) not in cells:
            raise ValueError(f"there is no column {ADJUSTMENT}")
        marks = [
            self._mark(cells, line, most)
            for line, most in self.shown_rubric(row).items()
            if cells.get(heading(line))
        ]
        adjustment = read_number(ADJUSTMENT, cells[ADJUSTMENT], -MOST_ADJUSTMENT, MOST_ADJUSTMENT)
        override = read_number(OVERRIDE, cells.get(OVERRIDE, ""), 0, MOST_ADJUSTMENT)
        excused = cells.get(EXCUSED, "").casefold()
        if excused not in (*YES, *NO):
            raise ValueError(f"excused is {excused!r}, not yes or no")
        special = {"an adjustment": adjustment, "an override": override is not None}
        for what, is_there in {**special, "an excuse": excused in YES}.items():
            if is_there and not cells.get("reason"):
                raise ValueError(f"{what} needs a reason")
        texts = {line: cells.get(heading(f"{line}: comment")) for line in ("", *self._rubric)}
        for line, text in texts.items():
            self._comments.refuse_codes_in(text or "", f"the comment on {line or 'the whole'}")
        return Marks(
            student.label,
            tuple(marks),
            tuple((line, text) for line, text in texts.items() if text),
            adjustment,
            read_number(ADJUSTED_AT, basis(cells) if adjustment else "", 0, MOST_ADJUSTMENT),
            override,
            excused in YES,
            cells.get("reason", ""),
            overrides_nothing=override is not None and cells.get(heading(REPORT_ID)) == NO_UPLOAD,
        )

    def _mark(self, cells: Mapping[str, str], line: str, shown_most: float) -> Mark:
        cell, report = cells[heading(line)], cells.get(heading(REPORT_ID), "")
        marker = cells.get(heading(MARKED_BY)) or marker_of(self.path)
        if has_codes(cell):
            points, comments = self._comments.mark_for(cell, line, self._rubric[line])
            return Mark(line, points, shown_most, report, cell, comments, marker)
        if cell.startswith(("-", "−")) or (cell.startswith("+") and line != BONUS):
            raise ValueError(f"{line} is {cell}. Type the points that are earned, or a code first")
        points = read_number(line, cell, 0, shown_most) or 0
        return Mark(line, points, shown_most, report, marker=marker)

    def shown_rubric(self, row: Row) -> dict[str, float]:
        """Give each line's points as the marker saw them, in its heading."""
        shown = {column(name): OUT_OF.search(name) for name in row.cells}
        rubric = dict(self._rubric)
        for line in rubric:
            if found := shown.get(heading(line)):
                rubric[line] = float(".".join(found[1].split("_")[1:3]))
        return rubric

    def missing_lines(self) -> Sequence[str]:
        present = {column(name) for row in self.rows[:1] for name in row.cells}
        return [line for line in self._rubric if self.rows and heading(line) not in present]


def basis(cells: Mapping[str, str]) -> str:
    """The autograded points that a row showed when its adjustment was typed."""
    shown = cells.get("autograded")
    return cells.get(column(ADJUSTED_AT)) or ("" if shown is None else shown or "0")


def column(name: str) -> str:
    """Give the name that a column is known by, which stays the same when its points change."""
    return OUT_OF.sub("", heading(name))


def by_column(row: Row) -> dict[str, str]:
    return {column(name): cell for name, cell in row.cells.items()}
