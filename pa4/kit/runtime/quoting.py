"""Says where the student sees a line of graded code, and quotes it."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..source.syntax import parse_file
from .values import printable

MOST_EXCERPT_LINES = 50
# In a file that is made from a notebook, a comment says where the lines below it come from.
ORIGIN_OPENING = "# <from "
FROM_STARTER = "# <from the starter>"
ORIGIN = re.compile(
    r"# <from (the starter|(?P<notebook>.{1,200}), cell (?P<cell>\d{1,6}), line (?P<line>\d{1,6}))>"
)
CLUTTER = ("__macosx", "__pycache__", "site-packages", "dist-packages", "node_modules", "venv")


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, a cache, or a store of other people's code."""
    return name.startswith(".") or name.lower() in CLUTTER


def is_inside_try(text: str, line: int) -> bool:
    """Whether a line is in the body of a `try` that handles errors."""
    nodes = ast.walk(parse_file(text))
    bodies = (node.body for node in nodes if isinstance(node, ast.Try) and node.handlers)
    return any(body[0].lineno <= line <= (body[-1].end_lineno or 0) for body in bodies)


def line_of(sources: Mapping[str, str], file: str, number: int) -> str:
    return "".join(sources[file].split("\n")[number - 1 : number]).strip()


def from_cell(code: str, notebook: str, cell: int, line: int) -> str:
    name = " ".join(notebook.split())[-150:]
    return f"{ORIGIN_OPENING}{name}, cell {cell}, line {line}>\n{code}\n{FROM_STARTER}"


def place_record(sources: Mapping[str, str], file: str, line: int) -> dict[str, Any]:
    """Say where the student sees a line: in their file, or in a cell of their notebook."""
    lines = sources[file].split("\n")[: line - 1] if ORIGIN_OPENING in sources[file] else []
    for distance, earlier in enumerate(reversed(lines)):
        if origin := ORIGIN.fullmatch(earlier):
            if not origin["cell"]:
                return {}
            in_cell = int(origin["line"]) + distance
            return {"file": origin["notebook"], "cell": int(origin["cell"]), "line": in_cell}
    return {"file": file, "line": line}


def is_seen(sources: Mapping[str, str], file: str, line: int) -> bool:
    """Whether the student can see a line. A file made from a notebook also has given code."""
    return file in sources and bool(place_record(sources, file, line))


def describe_place(sources: Mapping[str, str], file: str, line: int) -> str:
    place = place_record(sources, file, line) or {"file": file, "line": line}
    cell = f", cell {place['cell']}" if "cell" in place else ""
    return f"{place['file']}{cell}, line {place['line']}"


def excerpt(sources: Mapping[str, str], file: str, line: int) -> dict[str, Any]:
    """Give the function that holds a line, without its docstring, as numbered lines."""
    numbers = {line}
    for node in ast.walk(parse_file(sources[file])):
        if isinstance(node, ast.FunctionDef) and node.lineno <= line <= (node.end_lineno or 0):
            numbers = set(range(node.lineno, (node.end_lineno or 0) + 1))
            if ast.get_docstring(node):
                numbers -= set(range(node.body[0].lineno, (node.body[0].end_lineno or 0) + 1))
            break
    place, lines = place_record(sources, file, line), sources[file].split("\n")
    shown = sorted(sorted(numbers, key=lambda number: abs(number - line))[:MOST_EXCERPT_LINES])
    code = [[n - line + place["line"], printable(lines[n - 1].expandtabs(4), 120)] for n in shown]
    return {**place, "code": code}


def quote(sources: Mapping[str, str], frames: Iterable[tuple[str, int]]) -> str:
    """Show the last few of these (file, line) places that are the student's own."""
    own = list(dict.fromkeys(frame for frame in frames if is_seen(sources, *frame)))
    return "\n".join(
        f"  {describe_place(sources, file, number)}: {line_of(sources, file, number)[:120]}"
        for file, number in own[-3:]
    )
