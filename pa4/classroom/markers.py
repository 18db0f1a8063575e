"""Shares a class out among the sheets of its markers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.classroom.grades import REPLACED, Grade
from pa4.classroom.sheet import FILE, Sheet, sheets_in
from pa4.classroom.tables import heading


def share_out(
    folder: Path, rubric: Mapping[str, float], grades: Sequence[Grade], markers: Sequence[str]
) -> list[Path]:
    """Bring every sheet up to date. A row that is typed in never moves, and a group stays whole."""
    named = [folder / f"marks-{heading(marker)}.csv" for marker in markers]
    paths = list(dict.fromkeys([*sheets_in(folder), *named])) or [folder / FILE]
    sheets = {path: Sheet(path, rubric, grades) for path in paths}
    shares = {
        path: {index for index, is_typed in sheet.typed().items() if is_typed or not markers}
        for path, sheet in sheets.items()
    }
    takers = named or [path for path in paths if path.name != FILE] or paths
    homes = {
        grades[i].entry.key: path for path in paths for i in shares[path] if grades[i].entry.key
    }
    placed = set().union(*shares.values())
    for index, grade in enumerate(grades):
        if index not in placed and grade.is_listed and grade.status != REPLACED:
            smallest = min(takers, key=lambda path: len(shares[path]))
            home = homes.setdefault(grade.entry.key, smallest) if grade.entry.key else smallest
            shares[home].add(index)
    for path, sheet in sheets.items():
        sheet.refresh(shares[path])
    return [path for path in paths if shares[path]]
