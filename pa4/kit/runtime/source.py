"""Compiles a student's file, and quotes its lines."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import CodeType
from typing import Any

from .values import printable

NOTEBOOK_COMMAND = re.compile(r"\s*(!|%{1,2})[A-Za-z./]")
MERGE_MARKER = re.compile(r"(<{7}|>{7})( |$)|={7}$")
MOST_NOTEBOOK_COMMANDS = 50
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


def parse_file(text: str, file: str = "") -> tuple[ast.Module, list[int]]:
    """Parse a file, less notebook commands such as `!pip`. Give the commands' lines too."""
    lines = text.split("\n")
    skipped: list[int] = []
    while True:
        try:
            return ast.parse("\n".join(lines), file), skipped
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines))
            line = lines[number - 1]
            if "unicodeescape" in error.msg and _make_prose_raw(lines):
                continue
            if not NOTEBOOK_COMMAND.match(line) or len(skipped) == MOST_NOTEBOOK_COMMANDS:
                raise
            lines[number - 1] = line[: len(line) - len(line.lstrip())] + "pass"
            skipped.append(number)


def _make_prose_raw(lines: list[str]) -> bool:
    """Make top-level strings raw, and say whether there were any.

    Colab exports text cells as plain strings, in which LaTeX with a backslash is a syntax error.
    """
    starts = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
            if token.string.startswith('"""') and token.start[1] == 0 and "\\" in token.string:
                starts.append(token.start[0])
    for number in starts:
        lines[number - 1] = "r" + lines[number - 1]
    return bool(starts)


def compile_file(file: str, text: str, stop: int | None = None) -> tuple[CodeType, list[int]]:
    """Compile the statements that end before line `stop`. Give the skipped commands' lines too."""
    if stop is None:
        with suppress(SyntaxError):  # This is the faster way, since it builds no tree.
            return compile(text, file, "exec", dont_inherit=True), []
    tree, skipped = parse_file(text, file)
    tree.body = [node for node in tree.body if stop is None or (node.end_lineno or 0) < stop]
    return compile(tree, file, "exec", dont_inherit=True), skipped


def explain_syntax_error(file: str, text: str, error: Exception) -> str:
    lines = text.split("\n")
    markers = [number for number, line in enumerate(lines, 1) if MERGE_MARKER.match(line)]
    if any(lines[number - 1][0] != "=" for number in markers):
        return f"{file}, line {markers[0]}, holds a marker from a git merge. Finish the merge."
    if not isinstance(error, SyntaxError) or not error.lineno:
        return f"{file} cannot be read as Python: {error}"
    line = lines[min(error.lineno, len(lines)) - 1].strip()
    return f"{file}, line {error.lineno}, has a syntax error: {error.msg}\n    {line[:120]}"


def is_inside_try(text: str, line: int) -> bool:
    """Whether a line is in the body of a `try` that handles errors."""
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:
        return False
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
    for node in ast.walk(parse_file(sources[file])[0]):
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
