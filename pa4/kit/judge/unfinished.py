"""Tells a student how far a function has got that still has the starter's `raise`."""

import ast
from collections.abc import Callable, Mapping

from ..runtime.quoting import describe_place
from ..runtime.trace import GIVEN
from ..source.edit import Place
from ..source.edits import line_at, tree_of
from .mending import Run
from .tracing.search import Search
from .tracing.wording import point_at

MOST_NAMED = 6


def has_work_beside_a_gap(text: str, starter: str) -> bool:
    """A quick test, which spares untouched work a second worker."""
    given = {line.strip() for line in starter.split("\n")}
    lines = text.split("\n")
    for node in () if text == starter else ast.walk(tree_of(text)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            inner = [each for each in ast.walk(node) if isinstance(each, ast.stmt)]
            own = (each for each in inner if lines[each.lineno - 1].strip() not in given)
            if any(isinstance(each, ast.Raise) for each in inner) and any(own):
                return True
    return False


def describe_progress(
    sources: Mapping[str, str],
    run: Run,
    is_given: Callable[[Place], bool],
    search: Search | None,
) -> str:
    """Give nothing if none of the student's own lines has run, and none lies below the `raise`."""
    if run.raised is None:
        return ""
    file, number = run.raised
    if any(not is_given((file, line)) for line in _lines_below(sources[file], number)):
        words = "This line of the starter stops the function before your work below it. Delete it."
        return point_at([run.raised], [words], sources)
    if not any(line_at(sources, place) for place in run.lines if place[0] == file):
        return ""
    sentences = ["This task is not finished: your code runs as far as this line."]
    named = [n for n in (search.nodes if search else ()) if n.name and n.operation != GIVEN]
    named = [
        n for n in named if search and n.is_tensor and n.places and search.match(n).is_distinctive
    ]
    wrong = next((n for n in named if search and search.match(n).is_faulty), None)
    before = named[: named.index(wrong)] if wrong else named
    if right := list(dict.fromkeys(f"`{node.name}`" for node in before)):
        opening = f"Before {describe_place(sources, *wrong.places[0])}" if wrong else "So far"
        sentences.append(
            f"{opening}, these hold numbers that right solutions compute too: "
            f"{', '.join(right[-MOST_NAMED:])}."
        )
    if wrong:
        where = describe_place(sources, *wrong.places[0])
        sentences.append(f"`{wrong.name}`, at {where}, is the first value that looks wrong.")
    return point_at([run.raised], sentences, sources)


def _lines_below(text: str, number: int) -> list[int]:
    """Give the lines of the statements that follow a function's `raise`."""
    for function in (n for n in ast.walk(tree_of(text)) if isinstance(n, ast.FunctionDef)):
        if any(isinstance(each, ast.Raise) and each.lineno == number for each in function.body):
            return [each.lineno for each in function.body if each.lineno > number]
    return []
