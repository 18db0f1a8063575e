"""Shares a class out among the sheets of its markers, and brings those up to date."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from pa4.classroom.ledger.facts import Marks
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.sheets import sheet as layout
from pa4.classroom.sheets.sheet import FILE, Sheet, basis, by_column, column, sheets_in
from pa4.classroom.tables import heading, write_table
from pa4.classroom.totals.holds import ROW_GONE
from pa4.classroom.totals.readings import NO_UPLOAD
from pa4.classroom.totals.students import Student, Students
from pa4.classroom.totals.total import Total
from pa4.spec.settings import BONUS


class Sheets:
    def __init__(
        self, ledger: Ledger, rubric: Mapping[str, float], totals: Sequence[Total]
    ) -> None:
        self._ledger, self._rubric, self._totals = ledger, rubric, totals

    def share_out(self, students: Students, markers: Sequence[str]) -> list[Path]:
        """A row that is typed in never moves, and a group stays whole."""
        folder = self._ledger.folder
        named = [folder / f"marks-{heading(marker)}.csv" for marker in markers]
        paths = list(dict.fromkeys([*sheets_in(folder), *named])) or [folder / FILE]
        sheets = {path: Sheet(path, self._rubric, students) for path in paths}
        shares = {
            path: {who for who, row in sheet.placed.items() if sheet.is_typed(row) or not markers}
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

    def _refresh(self, sheet: Sheet, students: Collection[Student]) -> None:
        """Whatever a person has typed stays, and a row that was lost comes back."""
        table: list[Mapping[str, object]] = []
        for total in (each for each in self._totals if each.student in students):
            if row := sheet.placed.get(total.student):
                typed: dict[str, object] = dict(cells := by_column(row))
                typed[column(layout.ADJUSTED_AT)] = basis(cells) if cells.get("adjustment") else ""
            else:
                typed = _as_typed(total.marks)
            table.append(typed | self._our_cells(total))
        table += map(by_column, sheet.strays)

        header = self._header()
        for name in (name for row in sheet.rows[:1] for name in row.written):
            if name and column(name) not in map(column, [*header, layout.REPORT_ID]):
                header.append(name)
        header.append(layout.REPORT_ID)
        write_table(sheet.path, header, ([row.get(column(n)) for n in header] for row in table))

    def _header(self) -> list[str]:
        header = list(layout.OURS if self._rubric else layout.OURS[:5])
        for line, most in self._rubric.items():
            header += [f"{line}: records show"] * (line != BONUS)
            header += [f"{line} (of {most:g})", f"{line}: comment"]
        header += ["comment", layout.ADJUSTMENT, layout.OVERRIDE, layout.EXCUSED]
        return [*header, "reason", layout.ADJUSTED_AT]

    def _our_cells(self, total: Total) -> dict[str, object]:
        reading = total.reading
        evidence = reading.evidence if reading else {}
        files = [report.file for report in reading.reports if report.file] if reading else []
        links = [self._ledger.path_of(file).resolve().as_uri() for file in files]
        holds = (hold.words for hold in total.holds if not (hold.is_routine or hold is ROW_GONE))
        status = dict.fromkeys(filter(None, (total.status, total.lateness, *holds)))
        return {
            "student": total.student.label,
            "name": total.student.person.name,
            "status": ", ".join(status),
            "upload": total.upload,
            "autograded": total.autograded,
            "report": "".join(links[:1]),
            "more_reports": " ".join(links[1:]),
            column(layout.REPORT_ID): reading.report_id if reading else NO_UPLOAD,
            **{name: evidence.get(name) for name in ("pdf", "records")},
            **{heading(f"{line}: records show"): evidence.get(line) for line in self._rubric},
        }


def _as_typed(marks: Marks) -> dict[str, object]:
    cells: dict[str, object] = {heading(mark.line): mark.points for mark in marks.marks}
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
