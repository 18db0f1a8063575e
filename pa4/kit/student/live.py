"""Gives the notebook that this kernel belongs to, as it stands in the student's browser.

A kernel is never told that. Colab can be asked. Elsewhere it is the saved file, in which a cell
that has been run since has its new text. Jupyter does not say where a new cell is, or whether a
deleted one has come back, so after either the student is asked to save.
"""

import json
import os
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from .cells import statements_in_cells
from .notebook import numbered_cells

COLAB_SECONDS = 20


class Unsaved(Exception):
    """Cells have been added, pasted or deleted since the notebook was saved."""


@dataclass(frozen=True)
class Notebook:
    name: str
    cells: list[str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    cell_id: str
    source: str | None  # None, if the cell was deleted
    number: int  # in the kernel's history
    saves: frozenset[int]  # when each notebook that may be this one had last been saved


_runs: list[Run] = []


def shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def watch() -> None:
    """Note each cell that is run, from the running one on."""
    if shell():
        history = shell().history_manager.input_hist_raw
        _note(history[-1], len(history) - 1)
        shell().events.register("pre_run_cell", lambda info: _note(info.raw_cell, len(history)))


def as_it_stands() -> Notebook:
    return _from_colab() or _from_file() or _from_history()


def _note(source: str, number: int) -> None:
    request = getattr(shell(), "parent_header", {}).get("metadata", {})
    saves = frozenset(map(_saved_at, _candidates()))
    _runs.extend(Run(each, None, 0, saves) for each in request.get("deletedCells", ()))
    if "cellId" in request:
        _runs.append(Run(request["cellId"], source, number, saves))


def _candidates() -> list[Path]:
    """Jupyter names the file when the kernel starts, so a renamed one is found by its cells."""
    named = Path(os.environ.get("JPY_SESSION_NAME", ""))
    if named.is_file():
        return [named]
    return sorted(Path().glob("*.ipynb"), key=_saved_at, reverse=True)


def _saved_at(path: Path) -> int:
    """This is compared only with itself, since a file server's clock may differ from ours."""
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _from_colab() -> Notebook | None:
    if "google.colab" in sys.modules:
        with suppress(Exception):  # The request is Colab's own, and may change or time out.
            ask = import_module("google.colab._message").blocking_request
            text = json.dumps(ask("get_ipynb", timeout_sec=COLAB_SECONDS)["ipynb"])
            return Notebook("this notebook", numbered_cells(text), _copied_cells(text))
    return None


def _from_file() -> Notebook | None:
    is_named = Path(os.environ.get("JPY_SESSION_NAME", "")).is_file()
    for path in _candidates() if _runs else ():
        with suppress(OSError, ValueError, KeyError):
            text = path.read_text(encoding="utf-8-sig")
            sources = numbered_cells(text)
            cells = dict(zip((c["id"] for c in json.loads(text)["cells"]), sources, strict=True))
            if is_named or cells.get(_runs[-1].cell_id) == _runs[-1].source:
                return Notebook(path.name, _updated(cells, _saved_at(path)), _copied_cells(text))
    return None


def _updated(saved: dict[str, str], saved_at: int) -> list[str]:
    """Give the saved cells, each with the text that it had when it was last run."""
    since = {run.cell_id: run.source for run in _runs if saved_at in run.saves}
    cells = dict(saved)
    for cell_id, source in since.items():
        if (source is None) == (cell_id in saved):
            raise Unsaved
        if source is not None:
            cells[cell_id] = source
    return list(cells.values())


def _from_history() -> Notebook:
    """Rebuild the notebook from the kernel's history, where no file can be found.

    A cell's number is then the one in its `In [ ]`, and its latest run counts.
    """
    *earlier, running = shell().history_manager.input_hist_raw
    ran = [run for run in _runs if run.source is not None]  # A deleted cell may have come back.
    latest = {run.cell_id: run for run in ran}
    replaced = {run.number for run in ran if run is not latest[run.cell_id]}
    cells = []
    for number, source in enumerate(earlier[1:], start=1):
        # A cell without an id may have been corrected since its check.
        is_old_check = not _runs and all(each.checked for each in statements_in_cells((source,)))
        cells.append("" if number in replaced or is_old_check else source)
    return Notebook("the notebook as it was run", [*cells, running])


def _copied_cells(text: str) -> list[str]:
    tags = (cell.get("metadata", {}).get("nbgrader", {}) for cell in json.loads(text)["cells"])
    counts = Counter(tag["grade_id"] for tag in tags if "grade_id" in tag)
    return [
        f"The cell {name} was copied or split. That is repaired for grading, but one cell is safer."
        for name, count in counts.items()
        if count > 1
    ]
