"""Makes nbgrader's source notebooks from the Markdown in notebooks/, and from the reference.

A fenced block of Python becomes a code cell. Four comments, each alone on a line, make the rest:

    <!-- setup colab -->     the cell that fetches the other files, on Colab
    <!-- answer TASK -->     the task's classes and functions, taken from the reference
    <!-- check TASK -->      the cell that checks the task, and carries its points
    <!-- written LINE -->    an answer that a person marks, for a line of the report's rubric

A task that the Markdown does not place gets its two cells after the other tasks.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.cache import reuse
from pa4.release.cell_imports import imports_for
from pa4.release.texts import fill_in, release_name
from pa4.spec.part import Part
from pa4.spec.sections import CELL, after_last
from pa4.spec.settings import BONUS, Course
from pa4.spec.starter import regions, strip_solutions

Cell = dict[str, Any]
Notebooks = Mapping[str, bytes]
CONFIG = "nbgrader_config.py"
PIECE = re.compile(
    r"^```python\n(.*?)\n```$|^<!-- (setup|answer|check|written) (\S+) -->$", re.M | re.S
)
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
COLAB = """\
# On Colab, this keeps your work in the folder pa4 of your Drive, and asks once for {release}.
# Anywhere else it does nothing.
import os
import shutil
import sys

if "google.colab" in sys.modules and not os.path.isdir("{sign}"):
    from google.colab import drive, files

    drive.mount("/content/drive")
    os.makedirs("/content/drive/MyDrive/pa4", exist_ok=True)
    os.chdir("/content/drive/MyDrive/pa4")
    sys.path.insert(0, os.getcwd())
    if not os.path.isdir("{sign}"):
        print("Choose {release}.")
        shutil.unpack_archive(next(iter(files.upload())), format="zip")
    %pip install -q -r requirements.txt{start}"""
CHECK = """\
check("{part}", "{task}")
### BEGIN HIDDEN TESTS
from pa4.commands.nbgrader_points import points as _points
_points("{part}", "{task}", {points:g})
### END HIDDEN TESTS"""

STUDENTS_CONFIG = """\
# Students need these settings. On a hub, put them in /etc/jupyter/nbgrader_config.py.
import os

c = get_config()
c.CourseDirectory.course_id = "pa4"
c.Exchange.root = os.environ.get("PA4_EXCHANGE", {exchange!r})
# Weights and environments are not handed in.
c.CourseDirectory.ignore = [".*", "*.pyc", "__pycache__", "feedback", "venv", "*.pt"]
# nbgrader refuses a folder of over 100 MB, and counts what it ignores too. These are in KB.
c.CourseDirectory.max_dir_size = 50_000_000
c.CourseDirectory.max_file_size = 2_000_000
"""


def sources(part: Part, is_alone: bool = False) -> Notebooks:
    notebooks = {}
    for path, text in _with_every_task(part, is_alone).items():
        cells = list(_cells(text, part, is_alone))
        _insert_given(cells, part)
        _insert_imports(cells, part)
        for number, cell in enumerate(cells):
            cell["id"] = f"cell-{number}"
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": KERNEL, "cells": cells}
        notebooks[f"{path.stem}.ipynb"] = json.dumps(notebook, indent=1).encode()
    return notebooks


def course_folder(
    course: Course, notebooks: Mapping[str, Notebooks], beside: Mapping[str, bytes]
) -> dict[str, bytes]:
    """An nbgrader course with an assignment for each part. Only starters lie beside the sources."""
    config = (course.root / "notebooks" / CONFIG).read_text(encoding="utf-8-sig")
    files = {CONFIG: config.replace('"@COURSE@"', repr(str(course.root))).encode()}
    for part, own in notebooks.items():
        files |= {f"source/{part}/{name}": content for name, content in {**beside, **own}.items()}
    return files


def students_config(folder: Path) -> bytes:
    """Give the settings with which students fetch and submit. `folder` is the nbgrader course."""
    return STUDENTS_CONFIG.format(exchange=str(folder / "exchange")).encode()


def release(course: Course, notebooks: Mapping[str, Notebooks]) -> dict[str, bytes]:
    """Have nbgrader itself strip the notebooks, so that they are those that it will expect back."""
    files = course_folder(course, notebooks, {})
    if not any(notebooks.values()):
        return {}
    released: dict[str, bytes] = reuse("notebooks", files, lambda: _generated(files))
    return released


def _generated(files: Mapping[str, bytes]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, content in files.items():
            write_whole(folder / name, content)
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", "--no-db", "*"]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        if done.returncode:
            raise UserError(f"nbgrader could not release the notebooks:\n{done.stderr[-1500:]}")
        return {path.name: path.read_bytes() for path in folder.glob("release/*/*.ipynb")}


def _with_every_task(part: Part, is_alone: bool) -> dict[Path, str]:
    """Fill in the part's Markdown, and add the cells that a task lacks, so the totals agree."""
    paths = sorted((part.course.root / "notebooks" / part.id).glob("*.md"))
    texts = {path: fill_in(path, part, is_alone) for path in paths}
    if not texts:
        return {}
    main = next((path for path in paths if CELL.search(part.read(path))), paths[0])
    for task, suite in part.suites.items():
        answer, check = (f"<!-- {kind} {task} -->" for kind in ("answer", "check"))
        both = f"{answer}\n\n{check}"
        found = [cell for cell in (answer, check) if any(cell in text for text in texts.values())]
        if len(found) == 1:
            texts = {path: text.replace(found[0], both) for path, text in texts.items()}
        elif not found:
            heading = f"## {suite.task.title} ({part.course.points[part.id][task]:g} points)"
            texts[main] = after_last(CELL, texts[main], f"{heading}\n\n{both}\n\n")
    return texts


def _cell(kind: str, source: str, grade_id: str = "", **nbgrader: Any) -> Cell:
    flags = {"grade": False, "solution": False, "locked": False, "task": False, **nbgrader}
    metadata = (
        {"nbgrader": {"schema_version": 3, "grade_id": grade_id, **flags}} if grade_id else {}
    )
    unrun: Cell = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source, **unrun}


def _cells(text: str, part: Part, is_alone: bool) -> Iterator[Cell]:
    pieces = PIECE.split(text)
    for start in range(0, len(pieces), 4):
        prose, code, kind, name = (*pieces[start : start + 4], None, None, None)[:4]
        if prose and prose.strip():
            yield _cell("markdown", prose.strip())
        if code:
            yield _cell("code", code)
        elif kind == "setup":
            yield _cell("code", _colab(part, is_alone))
        elif kind and name:
            yield from _made_cells(kind, name, part)


def _colab(part: Part, is_alone: bool) -> str:
    """Only a part's own release is safe to unpack in a folder that has work in it."""
    return COLAB.format(
        release=release_name(part, is_alone),
        sign=f"checks/{part.id}" if is_alone else "checks",
        start="\n    %run start.py" if is_alone else "",
    )


def _insert_given(cells: list[Cell], part: Part) -> None:
    """Put the solutions of dropped tasks above the text of the first task that students write."""
    answers = (i for i, cell in enumerate(cells) if _grade_id(cell).endswith("-answer"))
    if (first := next(answers, None)) is not None:
        if first > 1 and cells[first - 1]["cell_type"] == "markdown":
            first -= 1
        cells[first:first] = [
            _cell("code", f"# Given: there is nothing to write here.\n{_given(part, task, file)}")
            for task, file in part.dropped.items()
        ]


def _insert_imports(cells: list[Cell], part: Part) -> None:
    """A task's code may use names of its file that no cell above it has. Import those first."""
    for task, suite in part.suites.items():
        for place in [i for i, cell in enumerate(cells) if _grade_id(cell) == f"{task}-answer"]:
            above = "\n".join(cell["source"] for cell in cells[:place] if "outputs" in cell)
            file = suite.task.file
            if lines := imports_for(cells[place]["source"], above, file, part.starter[file]):
                cells.insert(place, _cell("code", "\n".join(lines)))


def _given(part: Part, task: str, file: str) -> str:
    return strip_solutions(_definitions(part, task, file) + "\n", file, [task]).rstrip()


def _grade_id(cell: Cell) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def _made_cells(kind: str, name: str, part: Part) -> Iterator[Cell]:
    """A task or a rubric line that the course file lacks gets no cell."""
    points = part.course.points[part.id].get(name)
    marks = part.course.report.get(part.id, {}).get(name)
    if kind == "answer" and points:
        source = _definitions(part, name, part.suites[name].task.file)
        yield _cell("code", source, f"{name}-answer", solution=True)
    elif kind == "check" and points:
        source = CHECK.format(part=part.id, task=name, points=points)
        yield _cell("code", source, name, grade=True, locked=True, points=points)
    elif kind == "written" and marks:
        most = 0 if name == BONUS else marks  # A marker enters the bonus as extra credit.
        yield _cell(
            "markdown", "See the staff guide.", name, grade=True, solution=True, points=most
        )


def _definitions(part: Part, task: str, file: str) -> str:
    lines = part.reference[file].splitlines(keepends=True)
    own = [region for region in regions(lines, file) if region.task == task]
    texts = []
    for node in ast.parse("".join(lines)).body:
        last = node.end_lineno or 0
        # A region's closing comment may come after the last statement.
        if ends := [region.end for region in own if node.lineno < region.begin < last]:
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            texts.append("".join(lines[first - 1 : max(last, *ends)]))
    return "\n\n".join(texts).rstrip()
