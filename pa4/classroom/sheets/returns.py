"""Brings what was typed elsewhere into the folder's own sheets, which then hold every mark.

The ledger has each row as it was sent out, and as it came back. So it is known who changed a cell,
and neither side's change is ever lost.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pa4.classroom.ledger.digests import digest
from pa4.classroom.ledger.facts import CopiedRow
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.sheets.sheet import (
    COPY_ID,
    MARKED_BY,
    OVERRIDE,
    REPORT_ID,
    Sheet,
    by_column,
    column,
)
from pa4.classroom.tables import is_same_cell, quoted
from pa4.classroom.totals.students import Student, Students
from pa4.errors import UserError
from pa4.spec.settings import BONUS

Cells = Mapping[str, str]  # by column
SHOWN = (column(REPORT_ID), "autograded")  # what a mark and an adjustment are tied to


@dataclass(frozen=True)
class Returned:
    """One student's row, as it has come."""

    path: Path
    line: int
    copy: str
    student: Student
    typed: Cells
    shown: Cells  # what its marks are tied to, and who gave them
    is_behind: bool = False  # whether its file lacks marks that have come in before

    @property
    def file(self) -> str:
        return str(self.path.resolve())

    @property
    def saved_at(self) -> float:
        return self.path.stat().st_mtime


class Copies:
    """The history of each copy of a row."""

    def __init__(self, ledger: Ledger, students: Students, rubric: Collection[str]) -> None:
        self._ledger = ledger
        self._required = {column(line) for line in rubric if line != BONUS}
        self._history: defaultdict[tuple[str, Student | None], list[CopiedRow]] = defaultdict(list)
        self._last_sent: dict[Student | None, str] = {}
        for fact in ledger.facts.every(CopiedRow):
            self._note(fact, students.labelled(fact.student))

    def send(self, student: Student, typed: Cells, marker: str, report: str) -> str:
        """Give the id for a marker's copy of a row. One that is the same as the last has its id."""
        last = self._last_sent.get(student, "")
        sent = CopiedRow(last, student.label, tuple(typed.items()), "", marker, report)
        if self._history[last, student] == [sent]:
            return last
        copy = f"c-{digest([self._ledger.part, self._ledger.run, student.label])[:8]}"
        self._add(replace(sent, copy=copy), student)
        return copy

    def sent_in_run(self, row: Returned) -> int:
        return next((each.run for each in self._history[row.copy, row.student]), self._ledger.run)

    def rows_of(self, sheet: Sheet, is_in_place: bool) -> list[Returned]:
        """Give the rows of a marker's copy that someone has typed in.

        A copy that `is_in_place` is read by every command, so only a change in it is news.
        """
        rows, is_behind = [], False
        for student, row in sheet.placed.items():
            cells, typed = by_column(row), sheet.typed_in(row)
            copy = cells.get(column(COPY_ID), "")
            if not self._history[copy, student]:
                raise UserError(
                    f"{sheet.path}, line {row.line}: {self._ledger.folder} never sent out this row "
                    f"with the {COPY_ID} {copy!r}. It may be of another part or class."
                )
            sent, *received = self._history[copy, student]
            shown = {name: cells.get(name, "") for name in SHOWN} | {column(MARKED_BY): sent.marker}
            returned = Returned(sheet.path, row.line, copy, student, typed, shown)
            seen_here = [each for each in received if each.file == returned.file]
            is_untouched = _is_same(typed, dict([sent, *seen_here][-1].cells))
            if not is_untouched or (seen_here and not is_in_place):
                rows.append(returned)
            elif received and not seen_here:
                is_behind = True
        return [replace(each, is_behind=is_behind) for each in rows]

    def is_new(self, row: Returned) -> bool:
        return not _is_same(row.typed, self._states(row)[-1])

    def news_by_file(self, rows: Sequence[Returned]) -> dict[Path, list[Returned]]:
        """Refuse two new versions of one row, since nothing says which is the later."""
        first_of: dict[tuple[str, Student], Returned] = {}
        news: dict[Path, list[Returned]] = {}
        for row in filter(self.is_new, rows):
            first = first_of.setdefault((row.copy, row.student), row)
            if first is row:
                news.setdefault(row.path, []).append(row)
            elif not _is_same(first.typed, row.typed):
                raise UserError(
                    f"{row.path}, line {row.line}, and {first.path}, line {first.line}, differ for "
                    f"{row.student.person.name!r}. Keep only the later file."
                )
        return news

    def changes(self, row: Returned, own: Cells, home: Path) -> dict[str, str]:
        """Give the cells to write over `own`, which is what the sheet at `home` has."""
        *earlier, last = self._states(row)
        changes, problems = {}, []
        for name in dict.fromkeys([*row.typed, *last]):
            theirs, before, ours = (each.get(name, "") for each in (row.typed, last, own))
            if is_same_cell(theirs, before) or is_same_cell(theirs, ours):
                continue
            opening = f"{row.path}, line {row.line}: {name.replace('_', ' ')} is {quoted(theirs)}"
            was_so = any(is_same_cell(each.get(name, ""), theirs) for each in earlier)
            if name == OVERRIDE and theirs and self._has_newer_upload(row):
                problems.append(
                    f"{opening}, and an upload has come since this row went out. If the override "
                    f"still holds, type it in {home} too. If not, take it out."
                )
            elif not is_same_cell(ours, before) and name.endswith("comment"):
                without_theirs = ours.replace(before, "", 1).strip()
                changes[name] = f"{without_theirs} {theirs}".strip()
            elif not is_same_cell(ours, before):
                problems.append(f"{opening}, and {home} has {quoted(ours)}. Make them agree.")
            elif self._may_be_older(row, was_so):
                problems.append(
                    f"{opening}, and it came in as {quoted(before)} before. This may be an older "
                    f"copy. If it is right, make the same change in {home}."
                )
            else:
                changes[name] = theirs
        if problems:
            raise UserError("\n".join(problems))
        return changes

    def receive(self, row: Returned) -> None:
        cells = tuple(row.typed.items())
        fact = CopiedRow(row.copy, row.student.label, cells, row.file, saved_at=row.saved_at)
        self._add(fact, row.student)

    def with_lacks_noted(self, rows: Sequence[Returned]) -> list[Returned]:
        """Take all the rows of another system's file. It is behind if one has gone blank."""
        is_behind = any(self._states(row)[-1] and not row.typed for row in rows)
        return [replace(row, is_behind=is_behind) for row in rows]

    def _may_be_older(self, row: Returned, was_so: bool) -> bool:
        """`was_so` tells that a cell has gone back to what it was in an earlier version."""
        received = [each for each in self._history[row.copy, row.student] if each.file]
        if any(row.saved_at < each.saved_at for each in received):
            return True
        last = self._states(row)[-1]
        if not (received and last):
            return False
        if not row.typed and self._required & last.keys():
            return False  # Without those marks there is no total, so none can be wrong.
        return was_so or row.is_behind

    def _has_newer_upload(self, row: Returned) -> bool:
        return any(each.first.run > self.sent_in_run(row) for each in row.student.attempts)

    def _states(self, row: Returned) -> Sequence[Cells]:
        """Another system's row began blank."""
        history = self._history[row.copy, row.student]
        states: list[Cells] = [dict(each.cells) for each in history]
        return states if history and not history[0].file else [{}, *states]

    def _add(self, fact: CopiedRow, student: Student) -> None:
        self._ledger.add(fact)
        self._note(replace(fact, run=self._ledger.run), student)

    def _note(self, fact: CopiedRow, student: Student | None) -> None:
        self._history[fact.copy, student].append(fact)
        if not fact.file:
            self._last_sent[student] = fact.copy


def _is_same(first: Cells, second: Cells) -> bool:
    return all(is_same_cell(first.get(n, ""), second.get(n, "")) for n in {*first, *second})
