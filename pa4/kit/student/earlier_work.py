"""Finds a student's work on a file of an earlier part, which a later part builds on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .needs import tasks_by_name
from .notebook import as_file, numbered_cells
from .saved import is_as_saved


class Found(NamedTuple):
    path: Path
    text: str


def find_earlier_work(file: str, starter: str, folders: Sequence[Path]) -> Found | None:
    """Look in this folder, the first, and in the others. As in grading, an edited file wins."""
    return next(
        (each for folder in folders for each in _in(folder, file, starter, folder == folders[0])),
        None,
    )


def _in(folder: Path, file: str, starter: str, is_here: bool) -> Iterator[Found]:
    path = folder / file
    text = _read(path) if path.is_file() and not is_here else starter
    if text != starter and not is_as_saved(text):
        yield Found(path, text)
    for book in sorted(folder.glob("*.ipynb"), key=lambda each: -each.stat().st_mtime):
        with suppress(ValueError):
            if made := as_file(numbered_cells(_read(book)), file, starter, tasks_by_name(starter)):
                yield Found(book, made)
    if text != starter:
        yield Found(path, text)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
