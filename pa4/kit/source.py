"""Compiles a student's file, and quotes its lines."""

import ast
import re
from collections.abc import Iterable, Mapping
from types import CodeType

NOTEBOOK_COMMAND = re.compile(r"\s*(!|%{1,2})[A-Za-z./]")
MERGE_MARKER = re.compile(r"(<{7}|>{7})( |$)|={7}$")
MOST_NOTEBOOK_COMMANDS = 50
CLUTTER = ("__macosx", "__pycache__", "site-packages", "dist-packages", "node_modules", "venv")


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, a cache, or a store of other people's code."""
    return name.startswith(".") or name.lower() in CLUTTER


def compile_file(file: str, text: str, stop: int | None = None) -> tuple[CodeType, list[int]]:
    """Compile the statements that end before line `stop`, less notebook commands such as `!pip`.

    Returns:
        The code, and the numbers of the commands' lines.
    """
    lines = text.split("\n")
    skipped: list[int] = []
    while True:
        try:
            source: str | ast.Module = "\n".join(lines)
            if stop is not None:
                source = ast.parse("\n".join(lines), file)
                source.body = [node for node in source.body if (node.end_lineno or 0) < stop]
            return compile(source, file, "exec", dont_inherit=True), skipped
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines))
            line = lines[number - 1]
            if not NOTEBOOK_COMMAND.match(line) or len(skipped) == MOST_NOTEBOOK_COMMANDS:
                raise
            lines[number - 1] = line[: len(line) - len(line.lstrip())] + "pass"
            skipped.append(number)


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


def quote(sources: Mapping[str, str], frames: Iterable[tuple[str, int]]) -> str:
    """Show the last few of these (file, line) places that are the student's own."""
    own = list(dict.fromkeys(frame for frame in frames if frame[0] in sources))
    return "\n".join(
        f"  {file}, line {number}: {line_of(sources, file, number)[:120]}"
        for file, number in own[-3:]
    )
