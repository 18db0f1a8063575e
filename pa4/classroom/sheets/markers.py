"""Shares a class out among the sheets of its markers, and brings those up to date."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from pa4.classroom.figures.checking import CheckedReports
from pa4.classroom.ledger.facts import Marks, TakenIn
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.sheets import sheet as layout
from pa4.classroom.sheets.returns import Copies, Returned
from pa4.classroom.sheets.sheet import FILE, Sheet, basis, by_column, column, sheets_in
from pa4.classroom.tables import heading, write_table
from pa4.classroom.totals.holds import ROW_GONE
from pa4.classroom.totals.readings import NO_UPLOAD
from pa4.classroom.totals.students import Student
from pa4.classroom.totals.total import Total
from pa4.errors import UserError
from pa4.spec.settings import BONUS

Table = Sequence[Mapping[str, object]]  # Each row has its cells by their column.


class Sheets:
    """The folder's own sheets."""

    def __init__(
        self,
        ledger: Ledger,
        rubric: Mapping[str, float],
        totals: Sequence[Total],
        reports: CheckedReports,
        read: Callable[[Path], Sheet],
    ) -> None:
        self._ledger, self._rubric, self._totals = ledger, rubric, totals
        self._reports, self._read = reports, read

    def share_out(self, markers: Sequence[str]) -> list[Path]:
        """A row that is typed in never moves, and a group stays whole.

        The other rows move only when the markers change, since someone may be marking them.
        """
        folder = self._ledger.folder
        named = [folder / f"marks-{heading(marker)}.csv" for marker in markers]
        paths = list(dict.fromkeys([*sheets_in(folder), *named])) or [folder / FILE]
        sheets = {path: self._read(path) for path in paths}
        in_use = {path for path, sheet in sheets.items() if sheet.placed}
        may_move = named and set(named) != in_use
        shares = {
            path: {who for who, row in sheet.placed.items() if sheet.is_typed(row) or not may_move}
            for path, sheet in sheets.items()
        }
        takers = named or [path for path in paths if path.name.lower() != FILE] or paths
        homes = {
            t.upload: path for path in paths for t in self._totals if t.student in shares[path]
        }
        placed = set().union(*shares.values())
        for total in self._totals:
            if total.student not in placed and total.student.is_listed:
                smallest = min(takers, key=lambda path: len(shares[path]))
                home = homes.setdefault(total.upload, smallest) if total.upload else smallest
                shares[home].add(total.student)
        for path, sheet in sheets.items():
            self._refresh(sheet, shares[path])
        return [path for path in paths if shares[path]]

    def put_back(self, path: Path, students: Collection[Student]) -> None:
        """Write a sheet that is gone, with the marks that the ledger has."""
        self._refresh(self._read(path), students)

    def take_in(self, rows: Sequence[Returned], copies: Copies) -> int:
        """Record what rows from elsewhere change, or nothing. Count the rows that change."""
        sheets = [self._read(path) for path in sheets_in(self._ledger.folder)]
        changed, problems = {}, []
        for row in rows:
            for sheet in (each for each in sheets if row.student in each.placed):
                own = by_column(sheet.placed[row.student])
                try:
                    new = copies.changes(row, own, sheet.path)
                except UserError as error:
                    problems.append(str(error))
                    continue
                if new:
                    changes = tuple((name, own.get(name, ""), new[name]) for name in new)
                    changed[row.student] = changes, tuple(row.shown.items())
        if problems:
            raise UserError("\n".join(problems))
        for student, (changes, shown) in changed.items():
            self._ledger.add(TakenIn(self._last_taken_in() + 1, student.label, changes, shown))
        for row in rows:
            copies.receive(row)
        return len(changed)

    def _last_taken_in(self) -> int:
        return len(self._ledger.facts.every(TakenIn))

    def write_copy(
        self, sheet: Sheet, path: Path, copies: Copies, links: Callable[[Total], Sequence[str]]
    ) -> None:
        """Write a sheet for a marker to take away. It names nobody else's students."""
        table = []
        for total in (each for each in self._totals if each.student in sheet.placed):
            typed = sheet.typed_in(sheet.placed[total.student])
            cells = {**typed, **self._our_cells(total, links(total), with_names=False)}
            report = str(cells[column(layout.REPORT_ID)])
            copy = copies.send(total.student, typed, layout.marker_of(path), report)
            table.append(cells | {column(layout.COPY_ID): copy})
        self._ledger.commit()  # A copy that the ledger does not know could never come back.
        # The folder's page shows the rest, so the cells to fill in come first, side by side.
        to_fill = (name for name in self._header() if not sheet.is_ours(name))
        header = list(dict.fromkeys(["student", "name", *to_fill, *self._header()]))
        _write(path, sheet, table, header, [layout.COPY_ID, layout.REPORT_ID])

    def _refresh(self, sheet: Sheet, students: Collection[Student]) -> None:
        """Whatever a person has typed stays, and a row that was lost comes back."""
        table: list[Mapping[str, object]] = []
        for total in (each for each in self._totals if each.student in students):
            if row := sheet.placed.get(total.student):
                typed: dict[str, object] = dict(cells := by_column(row))
                typed[column(layout.ADJUSTED_AT)] = basis(cells) if cells.get("adjustment") else ""
            else:
                typed = _as_typed(total.marks)
            files = (each.file for each in total.reading.reports) if total.reading else ()
            links = [self._ledger.path_of(file).resolve().as_uri() for file in files if file]
            typed[column(layout.TAKEN_IN)] = self._last_taken_in()
            table.append(typed | self._our_cells(total, links, with_names=True))
        table += map(by_column, sheet.strays)
        _write(sheet.path, sheet, table, self._header(), [layout.TAKEN_IN, layout.REPORT_ID])

    def _header(self) -> list[str]:
        header = list(layout.OURS if self._rubric else layout.OURS[:5])
        for line, most in self._rubric.items():
            if line != BONUS:
                header.append(f"{line}: records show")
            header += [f"{line} (of {most:g})", f"{line}: comment"]
        header += ["comment", layout.ADJUSTMENT, layout.OVERRIDE, layout.EXCUSED]
        return [
            *header,
            "reason",
            layout.ADJUSTED_AT,
            *([layout.MARKED_BY] if self._rubric else []),
        ]

    def _our_cells(self, total: Total, links: Sequence[str], with_names: bool) -> dict[str, object]:
        reading = total.reading
        holds = (hold.words for hold in total.holds if not (hold.is_routine or hold is ROW_GONE))
        status = dict.fromkeys(filter(None, (total.status, total.lateness, *holds)))
        cells: dict[str, object] = {
            "student": total.student.label,
            "name": total.student.person.name,
            "status": ", ".join(status),
            "upload": total.upload,
            "autograded": total.autograded,
            column(layout.REPORT_ID): reading.report_id if reading else NO_UPLOAD,
        }
        if not self._rubric:
            return cells
        evidence = reading.evidence if reading else {}
        return cells | {
            "report": "".join(links[:1]),
            "more_reports": " ".join(links[1:]),
            "record_flags": " ".join(total.record_flags(with_names)),
            "numbers_in_the_pdf": self._reports.in_words(total),
            **{name: evidence.get(name) for name in ("pdf", "records")},
            **{heading(f"{line}: records show"): evidence.get(line) for line in self._rubric},
        }


def _write(
    path: Path, sheet: Sheet, table: Table, first: Sequence[str], last: Sequence[str]
) -> None:
    """A column that a person has added, in `sheet` or in a row, goes between ours."""
    known = {column(name) for name in (*first, layout.COPY_ID, layout.TAKEN_IN, layout.REPORT_ID)}
    as_written = [name for row in sheet.rows[:1] for name in row.written]
    filled = dict.fromkeys(name for row in table for name in row if row[name])
    added = []
    for name in (*as_written, *filled):
        if name and column(name) not in known:
            known.add(column(name))
            added.append(name)
    header = [*first, *added, *last]
    write_table(path, header, ([row.get(column(name)) for name in header] for row in table))


def _as_typed(marks: Marks) -> dict[str, object]:
    cells: dict[str, object] = {}
    for mark in marks.marks:
        cells[heading(mark.line)] = mark.typed or mark.points
        cells[column(layout.MARKED_BY)] = mark.marker
    for line, text in marks.comments:
        name = heading(f"{line}: comment")
        cells[name] = f"{cells.get(name, '')} {text}".strip()
    return cells | {
        layout.ADJUSTMENT: marks.adjustment,
        column(layout.ADJUSTED_AT): marks.adjusted_at,
        layout.OVERRIDE: marks.override,
        layout.EXCUSED: "yes" if marks.is_excused else "",
        "reason": marks.reason,
    }
