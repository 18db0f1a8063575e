"""Finds a student's answers for nbgrader: in which notebook they are, and in which cells."""

import re
from contextlib import ExitStack, suppress
from itertools import takewhile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

from pa4.intake.listing import MB, File, Refused, list_path
from pa4.intake.reading import MOST_NOTEBOOK_MB
from pa4.intake.report import reports_in

ANSWERED_NEARBY = "*This cell was left as it was. The answer may be in the cells beside it.*"
ANSWERED_ELSEWHERE = "*This cell was left as it was. The answer may be in {}.*"


def grade_id(cell: NotebookNode) -> str:
    return str((cell.metadata.get("nbgrader") or {}).get("grade_id", ""))


def best_copy(submission: Path, released: Path) -> Path | None:
    """Give the submitted notebook that answers most of the released one's cells."""
    blanks = {grade_id(cell): cell.source for cell in nbformat.read(released, 4).cells}
    blanks.pop("", None)
    ranked = []
    for file in _files(submission):
        if file.suffix == ".ipynb" and file.size <= MOST_NOTEBOOK_MB * MB:
            with suppress(Exception):  # nbformat raises many kinds for what is no notebook.
                cells = nbformat.read(submission / file.path, 4).cells
                own = [cell for cell in cells if grade_id(cell) in blanks]
                answered = {grade_id(c) for c in own if c.source != blanks[grade_id(c)]}
                has_its_name = str(file.path) == released.name
                if own or has_its_name:
                    ranked.append((len(answered), has_its_name, len(cells), file.path))
    return submission / max(ranked)[-1] if ranked else None


def other_documents(submission: Path, release: Path) -> list[str]:
    """Name what else in a submission may hold written answers."""
    files = _files(submission)
    notebooks = [f for f in files if f.suffix == ".ipynb" and not (release / f.path).exists()]
    texts = [
        file
        for file in files
        if file.suffix in (".md", ".docx", ".odt")
        and not _is_as_released(submission, release, file)
    ]
    return [str(file.path) for file in (*reports_in(files), *texts, *notebooks)]


def _is_as_released(submission: Path, release: Path, file: File) -> bool:
    given = release / file.path
    return given.is_file() and given.read_bytes() == (submission / file.path).read_bytes()


def _files(submission: Path) -> list[File]:
    with suppress(Refused), ExitStack() as opened:
        return list_path(submission, opened)
    return []


def gather_written_answers(
    cells: list[NotebookNode], released: list[NotebookNode], elsewhere: list[str]
) -> None:
    """Put new text into the answer cell that it stands beside, and point the marker to any other.

    nbgrader gives an answer cell that is unchanged a 0, and then asks nobody to look.
    """
    given = {cell.source for cell in released}
    blanks = {grade_id(cell): cell.source for cell in released if _is_written(cell)}
    given_ids = {cell.get("id") for cell in released}

    def is_new(cell: NotebookNode) -> bool:
        return not grade_id(cell) and bool(cell.source.strip()) and cell.source not in given

    def is_added_text(cell: NotebookNode) -> bool:
        return is_new(cell) and cell.cell_type != "code" and cell.get("id") not in given_ids

    for answer in [cell for cell in cells if _is_written(cell)]:
        place = next(index for index, cell in enumerate(cells) if cell is answer)
        below = list(
            takewhile(lambda cell: is_new(cell) or not cell.source.strip(), cells[place + 1 :])
        )
        if added := list(filter(is_added_text, below)):
            own = [] if answer.source == blanks[grade_id(answer)] else [answer.source]
            answer.source = "\n\n".join([*own, *(cell.source for cell in added)])
            cells[:] = [cell for cell in cells if not any(cell is each for each in added)]
        elif answer.source == blanks[grade_id(answer)] and any(
            map(is_new, [*below, cells[place - 1]])
        ):
            answer.source = ANSWERED_NEARBY

    places = list(elsewhere)
    if any(is_new(cell) and cell.cell_type != "code" for cell in cells):
        places.insert(0, "another cell of this notebook")
    for answer in filter(_is_written, cells):
        if places and answer.source == blanks[grade_id(answer)]:
            answer.source = ANSWERED_ELSEWHERE.format(_as_text(", or ".join(places[:4])))


def _as_text(names: str) -> str:
    """A file's name must not be read as Markdown or HTML."""
    return re.sub(r"[^\w .,/()-]", "?", names).replace("_", "\\_")


def _is_written(cell: NotebookNode) -> bool:
    return bool(grade_id(cell) and is_grade(cell) and is_solution(cell))
