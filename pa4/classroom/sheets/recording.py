"""Adds what the sheets say to the ledger, with the report and the rubric that each mark is for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pa4.classroom.ledger.facts import Facts, Mark, Marks
from pa4.classroom.sheets.comments import WORD
from pa4.classroom.sheets.sheet import ADJUSTMENT, OVERRIDE, Sheet
from pa4.classroom.totals.readings import NO_REPORT, NO_UPLOAD, UNSURE_REPORT, Reading
from pa4.classroom.totals.students import Student, Students
from pa4.errors import UserError

OF_AN_OVERRIDE = ("overrides_nothing", "override_of", "override_after")


def overriding(marks: Marks, student: Student, possible: float) -> Marks:
    """Tie an override to the attempts and the points that there are now. A 0 fits any points."""
    scale = possible if marks.override else None
    return replace(marks, override_of=scale, override_after=student.pieces_of_work)


def new_marks(
    sheets: Sequence[Sheet], facts: Facts, students: Students, possible: float
) -> list[Marks]:
    """Give a fact for each student of whom the sheets say something new."""
    latest: dict[Student | None, Marks] = {}
    last_marks: dict[tuple[Student | None, str], Mark] = {}
    for fact in facts.every(Marks):
        student = students.labelled(fact.student)
        latest[student] = fact
        last_marks |= {(student, mark.line): mark for mark in fact.marks}

    typed, found = _combined(sheets), []
    for student in students.all:
        blank = Marks(student.label)
        before = replace(latest.get(student, blank), student=student.label)
        if student in typed:
            marks = (
                _bound(m, last_marks.get((student, m.line)), student) for m in typed[student].marks
            )
            now = replace(typed[student], marks=tuple(marks))
            if now.override == before.override:  # It too is still for what it was typed for.
                now = replace(now, **{name: getattr(before, name) for name in OF_AN_OVERRIDE})
            elif now.override is not None:
                now = overriding(now, student, possible)
        else:
            now = before if before == blank else replace(before, is_gone=True, run=0)
        if now != before:
            found.append(now)
    return found


def _bound(mark: Mark, before: Mark | None, student: Student) -> Mark:
    """A mark that nobody has changed is still for what it was typed for, whatever its row shows."""
    if before and _as_typed(before) == _as_typed(mark):
        return replace(mark, most=before.most, report=before.report)
    if mark.report:
        return mark
    return replace(mark, report=only_report(student))


def _as_typed(mark: Mark) -> object:
    """A code's points may change with nobody looking at the report again."""
    return sorted(WORD.findall(mark.typed.casefold())) if mark.typed else mark.points


def only_report(student: Student) -> str:
    """Where nothing says which report was marked, that is known if there has been only one."""
    reports = {Reading((attempt,)).report_id for attempt in student.attempts}
    reports = reports - {NO_REPORT} or reports or {NO_UPLOAD}
    return reports.pop() if len(reports) == 1 else UNSURE_REPORT


def _combined(sheets: Sequence[Sheet]) -> dict[Student, Marks]:
    """Read several sheets as one. Two that fill in the same cell must agree."""
    rows: dict[Student, dict[Path, Marks]] = {}
    for sheet in sheets:
        for student, marks in sheet.marks().items():
            rows.setdefault(student, {})[sheet.path] = marks
    if problems := [text for student, own in rows.items() for text in _clashes(student, own)]:
        raise UserError("\n".join(problems))
    return {student: _joined(list(own.values())) for student, own in rows.items()}


def _clashes(student: Student, rows: Mapping[Path, Marks]) -> Iterator[str]:
    first: dict[str, tuple[float, Path]] = {}
    for path, row in rows.items():
        cells = {ADJUSTMENT: row.adjustment, OVERRIDE: row.override}
        for name, value in (cells | {mark.line: mark.points for mark in row.marks}).items():
            if value is not None and first.setdefault(name, (value, path))[0] != value:
                values = f"{first[name][0]:g} in {first[name][1]}, and {value:g} in {path}"
                yield f"{student.person.name!r} has a {name} of {values}."


def _joined(rows: Sequence[Marks]) -> Marks:
    adjusted = next((row for row in rows if row.adjustment is not None), rows[0])
    return Marks(
        rows[0].student,
        tuple({mark.line: mark for row in rows for mark in row.marks}.values()),
        tuple(dict.fromkeys(comment for row in rows for comment in row.comments)),
        adjusted.adjustment,
        adjusted.adjusted_at,
        next((row.override for row in rows if row.override is not None), None),
        any(row.is_excused for row in rows),
        " ".join(dict.fromkeys(row.reason for row in rows if row.reason)),
        any(row.overrides_nothing for row in rows),
    )
