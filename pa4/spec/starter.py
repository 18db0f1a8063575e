"""Makes the starter from the reference, so that what students see has one source.

# BEGIN SOLUTION <task> ... # END SOLUTION    becomes a TODO and an error that name the task
# BEGIN STAFF ... # END STAFF                 is dropped, as is a file with nothing else in it
"""

import ast
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pa4.errors import UserError

SOLUTION_FOLDER = "solution_src"
STARTER_FOLDER = "starter_src"
SUFFIXES = (".py", ".md")
OUTPUT_FOLDERS = ("__pycache__", "results", "runs")
LINE_LENGTH = 100

_MARKER = re.compile(
    r"(?P<indent>[ \t]*)# "
    r"(?:BEGIN SOLUTION (?P<task>[\w-]+)|BEGIN STAFF|END (?P<closes>SOLUTION|STAFF))\s*"
)
# A mistyped marker must be an error: taken for a comment, it would publish a solution.
_NEARLY_A_MARKER = re.compile(r"#\s*(BEGIN|END)[\s_-]*(SOLUTION|STAFF)", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    begin: int  # the line numbers of its two markers, from 1
    end: int
    indent: str
    task: str | None  # None in a staff region


def strip_solutions(text: str, file: str, keep: Collection[str] = ()) -> str:
    """Turn a file of the reference into its starter, with the tasks in `keep` left solved.

    `file` is the name that students know it by: its path in the starter.
    """
    lines = io.StringIO(text, newline=None).readlines()
    # From the bottom up, so that no edit moves the regions still to come.
    for region in reversed(list(regions(lines, file))):
        if region.task is None:
            replacement = []
        elif region.task in keep:
            replacement = lines[region.begin : region.end - 1]
        else:
            replacement = _gap(region, _function_at(region.begin, text, file), file)
        lines[region.begin - 1 : region.end] = replacement
    return "".join(lines)


def starter_files(root: Path, keep: Collection[str] = ()) -> dict[str, str]:
    """The starter of the course at `root`, in the default variant: each text, by its path."""
    sources = read_sources(root / SOLUTION_FOLDER)
    if not sources:
        raise UserError(f"Found no reference solution in {root / SOLUTION_FOLDER}.")
    stripped = {file: strip_solutions(text, file, keep) for file, text in sources.items()}
    return {file: text for file, text in stripped.items() if text or not sources[file]}


def written_names(text: str, file: str) -> set[str]:
    """The classes and functions in a file of the reference that hold a solution region."""
    return set(tasks_by_name(text, file))


def tasks_by_name(text: str, file: str) -> dict[str, list[str]]:
    """Give each class and function that holds a solution region, with the tasks of those."""
    solutions = [region for region in regions(text.splitlines(True), file) if region.task]
    found = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            inside = [
                each for each in solutions if node.lineno < each.begin < (node.end_lineno or 0)
            ]
            if inside:
                found[node.name] = list(dict.fromkeys(str(each.task) for each in inside))
    return found


def read_sources(folder: Path) -> dict[str, str]:
    """The code and notes below `folder`, without what runs write, and without hidden files."""
    sources = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        hidden = any(part.startswith(".") or part in OUTPUT_FOLDERS for part in relative.parts)
        if path.suffix in SUFFIXES and path.is_file() and not hidden:
            try:
                sources[relative.as_posix()] = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise UserError(f"{path} is not UTF-8 text.") from None
    return sources


def regions(lines: Sequence[str], file: str) -> Iterator[Region]:
    opening, begin = None, 0
    for number, line in enumerate(lines, start=1):
        if not _NEARLY_A_MARKER.search(line):
            continue
        marker = _MARKER.fullmatch(line)
        if marker is None:
            forms = "`# BEGIN SOLUTION <task>`, `# END SOLUTION`, `# BEGIN STAFF` or `# END STAFF`"
            raise _error(file, number, f"write a marker alone on its line, as {forms}")
        if not marker["closes"]:
            if opening:
                raise _error(file, number, f"regions cannot nest, and line {begin} has opened one")
            opening, begin = marker, number
        elif opening and marker["closes"] == ("SOLUTION" if opening["task"] else "STAFF"):
            yield Region(begin, number, opening["indent"], opening["task"])
            opening = None
        else:
            raise _error(file, number, f"no `# BEGIN {marker['closes']}` is open here")
    if opening:
        raise _error(file, begin, "this region is never closed")


@cache
def _function_at(line: int, text: str, file: str) -> str:
    """The dotted name, such as "Dataset.__len__", of the function that holds a line."""
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise _error(file, error.lineno or line, f"not valid Python: {error.msg}") from None
    scopes = [
        node
        for node in ast.walk(tree)  # breadth first, so the outermost scope comes first
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        and node.lineno < line < (node.end_lineno or 0)
    ]
    # Anywhere else the gap would raise on import, and take the other tasks with it.
    if not scopes or isinstance(scopes[-1], ast.ClassDef):
        raise _error(file, line, "a solution region must hold code, inside a function")
    return ".".join(scope.name for scope in scopes)


def _gap(region: Region, function: str, file: str) -> list[str]:
    todo = f"# TODO (task {region.task}): write this, as the docstring above describes."
    message = f'"Task {region.task} is not started: write {function} in {file}."'
    statement = [f"raise NotImplementedError({message})"]
    if len(region.indent + statement[0]) > LINE_LENGTH:  # Wrap it as a formatter would.
        statement = ["raise NotImplementedError(", f"    {message}", ")"]
    return [f"{region.indent}{line}\n" for line in (todo, *statement)]


def _error(file: str, line: int, cause: str) -> UserError:
    return UserError(f"{file}, line {line}: {cause}.")
