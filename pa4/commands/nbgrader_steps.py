"""Two steps of `nbgrader autograde`, which the built nbgrader_config.py names."""

import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import Execute, NbGraderPreprocessor
from nbgrader.utils import is_grade, is_solution

from pa4.commands.nbgrader_notebooks import gather_written_answers, grade_id, other_documents
from pa4.commands.nbgrader_points import feedback, grader_of
from pa4.intake import read_submission
from pa4.spec.part import Part

Resources = dict[str, Any]
CHECK = re.compile(r"""^check\(["'](?P<part>\S+)["'], ["'](?P<task>\S+)["']\)""", re.MULTILINE)
# Other outputs, such as widgets and scripts, need the student's own kernel or browser.
SHOWN = ("image/png", "image/jpeg", "text/markdown", "text/plain")
TABLE_STYLE = "\n\n<style>th, td { padding-right: 1em }</style>"  # Formgrader's columns touch.


class Repair(NbGraderPreprocessor):  # type: ignore[misc]
    """Gives a notebook each released cell once, whatever was copied, split, retyped or deleted."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        about, course = resources["nbgrader"], self.parent.parent.coursedir
        folder = Path(course.format_path(course.release_directory, ".", about["assignment"]))
        cells = nbformat.read(folder / f"{about['notebook']}.ipynb", 4).cells
        released = {grade_id(cell): cell for cell in cells if grade_id(cell)}

        found = _claim(nb.cells, released)
        place = 0
        for name, cell in released.items():
            if name not in found:
                self.log.warning("Put back the missing cell %s.", name)
                nb.cells.insert(place, found.setdefault(name, deepcopy(cell)))
            place = 1 + next(i for i, each in enumerate(nb.cells) if each is found[name])
        gather_written_answers(nb.cells, cells, other_documents(_submission(self, about), folder))
        for number, cell in enumerate(nb.cells):
            cell["id"] = f"cell-{number}"  # Colab writes a format without ids.
            if cell.cell_type == "code":
                cell.outputs = _for_the_marker(cell.outputs)
        nb.nbformat_minor = 5
        nb.metadata.pop("widgets", None)  # Colab's form of it stops the feedback's export.
        return nb, resources


class Grade(Execute):  # type: ignore[misc]
    """Fills in the check cells from the grade that `pa4 grade` gives. It runs no other cell."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        tests = [cell for cell in nb.cells if is_grade(cell) and not is_solution(cell)]
        checks = [(cell, found) for cell in tests if (found := CHECK.search(cell.source))]
        if len(checks) < len(tests):  # An instructor's own test needs the notebook's kernel.
            nb, resources = super().preprocess(nb, resources)
        if not checks:
            return nb, resources

        about = resources["nbgrader"]
        grader = grader_of(checks[0][1]["part"])
        result = grader.assess(read_submission(_submission(self, about), grader.part))
        notes = list(result.notes)
        for reason in (*result.review, *_other_points(checks, grader.part)):
            self.log.warning("Look at the work of %s: %s", about["student"], reason)
            self.parent.parent.needs_a_look = True
            notes.append(f"For a marker to look at: {reason}")
        for cell, check in checks:
            text, earned = feedback(result, check["task"], cell.metadata.nbgrader.points)
            cell.outputs = [
                new_output("stream", name="stdout", text="\n\n".join([*notes, text])),
                new_output("execute_result", {"text/plain": repr(earned)}, execution_count=None),
            ]
            notes = []
        return nb, resources


def _other_points(checks: list[tuple[NotebookNode, re.Match[str]]], part: Part) -> Iterator[str]:
    """nbgrader keeps the points of the notebook that it generated, whatever the course says now."""
    released = {check["task"]: cell.metadata.nbgrader.points for cell, check in checks}
    if released != part.course.points[part.id]:
        yield (
            "The released notebook has other tasks or points than course.toml. Run `pa4 build` "
            "and `nbgrader generate_assignment --force`, and grade again."
        )


def _submission(step: NbGraderPreprocessor, about: dict[str, str]) -> Path:
    course = step.parent.parent.coursedir
    return Path(
        course.format_path(course.submitted_directory, about["student"], about["assignment"])
    )


def _claim(cells: list[NotebookNode], released: dict[str, NotebookNode]) -> dict[str, NotebookNode]:
    """Give each released cell's tag to its first copy, and make plain cells of the others."""
    by_source = {cell.source: name for name, cell in released.items() if cell.cell_type == "code"}
    found: dict[str, NotebookNode] = {}
    for cell in list(cells):
        name = grade_id(cell) or by_source.get(cell.source, "")
        cell.metadata.pop("nbgrader", None)
        if name not in released:
            continue
        if name not in found:
            cell.metadata.nbgrader = deepcopy(released[name].metadata.nbgrader)
            found[name] = cell
        elif released[name].cell_type == "markdown":  # The marker should see a whole answer.
            pieces = dict.fromkeys([found[name].source, cell.source])
            written = [piece for piece in pieces if piece != released[name].source]
            found[name].source = "\n\n".join(written or pieces)
            cells[:] = [each for each in cells if each is not cell]
    return found


def _for_the_marker(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Keep the student's plots, tables and logs, but not the text of a cell that failed."""
    has_failed = any(output.output_type == "error" for output in outputs)
    kept = []
    for output in outputs:
        if data := {kind: output.data[kind] for kind in SHOWN if kind in output.get("data", ())}:
            if "text/markdown" in data:
                data["text/markdown"] += TABLE_STYLE
            sizes = {
                kind: output.metadata[kind] for kind in data if kind in output.get("metadata", ())
            }
            kept.append(new_output("display_data", data, metadata=sizes))
        elif output.get("name") == "stdout" and not has_failed:
            kept.append(new_output("stream", name="stdout", text=output.text))
    return kept
