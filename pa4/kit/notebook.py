"""Makes a `.py` file from a notebook: the tasks' definitions and what they use, and no training."""

import ast
import json
import re
import symtable
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from .source import FROM_STARTER, NOTEBOOK_COMMAND, from_cell

MOST_CELL_CHARS = 60_000
MOST_CODE_CHARS = 1_000_000
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
KEPT = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.If, ast.Try)
DEFINED_NAME = re.compile(r"^(?:class|def) +(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    text: str
    binds: frozenset[str]
    uses: frozenset[str]
    is_definition: bool = False
    imports_from: str = ""
    cell: int = 0
    line: int = 1


def code_cells(text: str) -> list[str]:
    """Give the source of each code cell. Anything but a notebook raises ValueError."""
    try:
        cells = json.loads(text)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"not a notebook: {error}") from None
    if sum(map(len, sources)) > MOST_CODE_CHARS:
        raise ValueError("too much code")
    return sources


def numbered_cells(text: str) -> list[str]:
    """Like `code_cells`, with "" for each other cell, so that they count as in Jupyter."""
    code = iter(code_cells(text))
    return [next(code) if cell["cell_type"] == "code" else "" for cell in json.loads(text)["cells"]]


def as_file(
    cells: Sequence[str], file: str, starter: str, names: Collection[str], notebook: str = ""
) -> str | None:
    """Give the starter with the notebook's definitions of `names`, or None if it changes none.

    Given the `notebook`'s name, comments say which cell each statement is from.
    """
    module = PurePosixPath(file).stem
    statements = [
        statement
        for number, cell in enumerate(cells, start=1)
        for statement in _statements(cell, number)
        if statement.imports_from.rpartition(".")[2] != module  # The starter stands in for it.
    ]
    given = _statements(starter, 0)
    work = [each for each in statements if each.is_definition and each.binds & set(names)]
    unchanged = {_without_gaps(each.text) for each in given}
    if all(_without_gaps(each.text) in unchanged for each in work):
        return None

    needed = set(names)
    while True:
        kept = [each for each in statements if each.binds & {"*", *needed}]
        wanted = needed.union(*(each.uses for each in kept))
        if wanted == needed:
            break
        needed = wanted
    if not notebook:
        return _merge(starter, given, kept, frozenset(names))
    kept = [
        replace(each, text=from_cell(each.text, notebook, each.cell, each.line)) for each in kept
    ]
    return f"{FROM_STARTER}\n{_merge(starter, given, kept, frozenset(names))}"


def _merge(
    starter: str, given: Sequence[Statement], kept: Sequence[Statement], names: frozenset[str]
) -> str:
    """Put definitions where the starter has them, and the rest before or after the tasks."""
    places = {each.binds: each.text for each in given if each.is_definition}
    known = {each.text for each in given}
    replacements: dict[str, str] = {}
    before, after = [], []
    for statement in kept:
        if statement.is_definition and statement.binds in places:
            replacements[places[statement.binds]] = statement.text
        elif (statement.uses | statement.binds) & names:
            after.append(statement.text)
        elif statement.text not in known:
            before.append(statement.text)
    before, after = (list(dict.fromkeys(reversed(texts)))[::-1] for texts in (before, after))
    first_task = next(text for binds, text in places.items() if binds & names)
    replacements[first_task] = "\n\n\n".join([*before, replacements.get(first_task, first_task)])
    for old, new in replacements.items():
        starter = starter.replace(old, new, 1)
    return "\n\n\n".join([starter.rstrip(), *after]) + "\n"


def _without_gaps(text: str) -> str:
    """The same for a starter's definition and for nbgrader's, whose gaps are worded otherwise."""
    return "".join(re.sub(r"#.*|NotImplementedError\([^)]*\)", "", text).split())


@lru_cache(maxsize=512)
def _statements(cell: str, number: int) -> list[Statement]:
    lines = cell.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    try:
        if len(cell) > MOST_CELL_CHARS:
            raise ValueError("the cell is too long")
        tree = _parse(lines)
        return [_describe(node, lines, number) for node in tree.body if isinstance(node, KEPT)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return list(_broken(cell, number, error))


def _parse(lines: list[str]) -> ast.Module:
    """Parse a cell, after turning its commands, such as `!pip`, into `pass`."""
    try:
        return ast.parse("\n".join(lines))
    except SyntaxError:
        for index, line in enumerate(lines):
            if NOTEBOOK_COMMAND.match(line):
                lines[index] = line[: len(line) - len(line.lstrip())] + "pass"
        return ast.parse("\n".join(lines))


def _broken(cell: str, number: int, error: Exception) -> Iterator[Statement]:
    """What a broken cell would have defined raises its error when used, and costs no more."""
    line = f", line {error.lineno}" if isinstance(error, SyntaxError) else ""
    problem = f"in cell {number}{line} of the notebook: {getattr(error, 'msg', error)}"
    for name in DEFINED_NAME.findall(cell)[:20]:
        text = f"def {name}(*args, **kwargs):\n    raise SyntaxError({problem!r})"
        yield Statement(text, frozenset([name]), frozenset(), is_definition=True, cell=number)


def _describe(node: ast.stmt, lines: Sequence[str], cell: int) -> Statement:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    is_definition = isinstance(node, DEFINITIONS)
    text = "\n".join(lines[first - 1 : node.end_lineno]) if is_definition else ast.unparse(node)
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return Statement(text, frozenset(), frozenset())

    table = symtable.symtable(text, "cell", "exec")
    binds = {each.get_name() for each in table.get_symbols() if each.is_local()}
    if isinstance(node, ast.ImportFrom):
        binds |= {alias.name for alias in node.names if alias.name == "*"}
    if isinstance(node, ast.Assign):  # `Encoder.forward = forward` belongs to `Encoder`.
        attributes = (target for target in node.targets if isinstance(target, ast.Attribute))
        binds |= {ast.unparse(attribute.value) for attribute in attributes}
    origin = node.module or "" if isinstance(node, ast.ImportFrom) else ""
    return Statement(
        text, frozenset(binds), frozenset(_globals(table)), is_definition, origin, cell, first
    )


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    symbols = table.get_symbols()
    yield from (each.get_name() for each in symbols if each.is_global() and each.is_referenced())
    for child in table.get_children():
        yield from _globals(child)


def remarks(cells: Sequence[str], names: Collection[str]) -> list[str]:
    return []
