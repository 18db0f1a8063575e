"""Gives the notebook that this kernel belongs to, as it stands in the student's browser.

A kernel is never told that. Colab can be asked. Elsewhere it is the saved file, with each cell
that has been run or deleted since, which Jupyter names by its id.
"""

import json
import os
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from .cells import statements_of
from .notebook import numbered_cells

COLAB_SECONDS = 20
UNSAVED = "Save the notebook. Until then this check must guess the place and number of a new cell."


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
    time: float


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
    _runs.extend(Run(each, None, 0, time.time()) for each in request.get("deletedCells", ()))
    if "cellId" in request:
        _runs.append(Run(request["cellId"], source, number, time.time()))


def _from_colab() -> Notebook | None:
    if "google.colab" in sys.modules:
        with suppress(Exception):  # The request is Colab's own, and may change or time out.
            ask = import_module("google.colab._message").blocking_request
            text = json.dumps(ask("get_ipynb", timeout_sec=COLAB_SECONDS)["ipynb"])
            return Notebook("this notebook", numbered_cells(text), _copied_cells(text))
    return None


def _from_file() -> Notebook | None:
    """Jupyter names the file when the kernel starts, so a renamed one is found by its cells."""
    named = Path(os.environ.get("JPY_SESSION_NAME", ""))
    nearby = sorted(Path().glob("*.ipynb"), key=lambda path: -path.stat().st_mtime)
    for path in [named] if named.is_file() else nearby:
        with suppress(OSError, ValueError, KeyError):
            text = path.read_text(encoding="utf-8-sig")
            sources = numbered_cells(text)
            cells = dict(zip((c["id"] for c in json.loads(text)["cells"]), sources, strict=True))
            if _runs and (path == named or cells.get(_runs[-1].cell_id) == _runs[-1].source):
                sources, has_new = _updated(cells, path.stat().st_mtime)
                return Notebook(path.name, sources, _copied_cells(text) + [UNSAVED] * has_new)
    return None


def _updated(saved: dict[str, str], saved_at: float) -> tuple[list[str], bool]:
    """Bring the saved cells up to date with those that were run since.

    Jupyter does not say where a new cell is, so it is put just above the running one.
    """
    since = {run.cell_id: run.source for run in _runs if run.time > saved_at}
    new = [cell_id for cell_id, source in since.items() if source and cell_id not in saved]
    running = _runs[-1].cell_id
    order = [*saved] if running in saved else [*saved, running]
    place = order.index(running)
    order[place:place] = [cell_id for cell_id in new if cell_id != running]
    sources = map({**saved, **since}.get, order)
    return [source for source in sources if source is not None], bool(new)


def _from_history() -> Notebook:
    """Rebuild the notebook from the kernel's history, where no file can be found.

    A cell's number is then the one in its `In [ ]`, and its latest run counts.
    """
    *earlier, running = shell().history_manager.input_hist_raw
    latest = {run.cell_id: run for run in _runs}
    replaced = {run.number for run in _runs if run is not latest[run.cell_id]}
    cells = []
    for number, source in enumerate(earlier[1:], start=1):
        # A cell without an id may have been corrected since its check.
        is_old_check = not _runs and all(each.checked for each in statements_of((source,)))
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
