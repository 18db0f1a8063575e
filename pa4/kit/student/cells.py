"""Reads a notebook's cells as top-level statements, each with the names that it touches."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from ..source.scopes import DEFINITIONS, FUNCTIONS, bound_name, changed_names, roots, visits
from ..source.syntax import Break, PastLimit, mend, parse_mended
from ..source.toplevel import holds

MOST_STATEMENTS = 5000
MOST_PIECES = 30  # of a split cell
ASSIGNED_NAME = re.compile(r"\w+(?= *[:=])")
# What IPython takes and Python does not: `!ls`, `%cd`, `files = !ls`, `len?`, `pip list`.
COMMAND = re.compile(
    r"([!%?]|[\w, ]+= *[!%]|[^#?]+\?\??\s*(#.*)?$|(pip|conda|cd|ls|cat|mkdir|rm|cp|mv) +[^=(])"
)
RUNS_A_FILE = re.compile(r"^%run +(?:-\w +)*[\"']?(?:\S*/)?([^\W\d]\w*).*", re.MULTILINE)
# What `%run` and `exec` change. Only running them would tell which names they set.
UNKNOWN_NAMES = "?"
MAIN_GUARD = re.compile(r"if __name__ *== *.__main__.: *(#.*)?$")
OTHER_LANGUAGE = re.compile(r"\s*%%(?!time\b|capture|prun|writefile|file)")
STARTS_INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]+[^\s#]")
Names = frozenset[str]
CellLine = tuple[int, int]  # a cell and a line in it, both from 1


@dataclass(frozen=True)
class Statement:
    text: str
    places: tuple[CellLine, ...]  # one for each line
    binds: Names = frozenset()  # whatever they held before
    changes: Names = frozenset()  # in place, or only perhaps
    reads: Names = frozenset()  # as it runs
    reads_late: Names = frozenset()  # when a function of it is called
    calls: Names = frozenset()
    arguments: Names = frozenset()  # of those calls
    changes_late: Names = frozenset()
    changes_arguments: bool = False
    aliases: Names = frozenset()  # whose objects get its new names too
    imported: str = ""  # a dotted path
    checked: tuple[str, ...] = ()  # tasks
    is_definition: bool = False
    is_blank: bool = False  # a definition with a gap that is not filled in
    breaks: tuple[Break, ...] = ()  # its syntax errors, each of which has a stand-in in the text

    @property
    def cell(self) -> int:
        return self.places[0][0]

    @property
    def writes(self) -> Names:
        return self.binds | self.changes


@lru_cache(maxsize=16)
def statements_in_cells(cells: tuple[str, ...]) -> list[Statement]:
    groups: list[list[tuple[int, str]]] = []
    for number, source in enumerate(cells, start=1):
        cell = (number, source.replace("\r\n", "\n").replace("\r", "\n"))
        if not source.strip() or OTHER_LANGUAGE.match(source):
            continue
        if groups and _continues(groups[-1], cell):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    try:
        found = (each for group in groups for each in _read(group))
        statements = list(islice(found, MOST_STATEMENTS + 1))
    except RecursionError:
        raise PastLimit("has an expression that is nested too deeply") from None
    if len(statements) > MOST_STATEMENTS:
        raise PastLimit(f"has more than {MOST_STATEMENTS:,} top-level statements")
    return list(_with_indirect_changes(statements))


def _continues(group: list[tuple[int, str]], cell: tuple[int, str]) -> bool:
    """Whether a cell is the rest of a definition that was split."""
    if not STARTS_INDENTED.match(cell[1]):
        return False
    if len(group) == MOST_PIECES:
        raise PastLimit(f"has a definition that is split over more than {MOST_PIECES} cells")
    last = _read([*group, cell])[-1:]
    if not any(each.is_definition and each.cell < cell[0] for each in last):
        return False
    # A slip in a scratch cell must not break the sound definition above it.
    was_broken = any(each.breaks for each in _read(group)[-1:])
    return not last[0].breaks or was_broken or _is_method(cell[1])


def _is_method(source: str) -> bool:
    return bool(re.match(r"\s*def +\w+\(\s*self\b", source))


def _read(group: Sequence[tuple[int, str]]) -> list[Statement]:
    text = "\n".join(source for _, source in group)
    places = [(cell, n + 1) for cell, source in group for n in range(source.count("\n") + 1)]
    text = textwrap.dedent(text) if STARTS_INDENTED.match(text) else text

    def place_of(line: int) -> str:
        return "Your code, in cell {}, line {} of the notebook".format(*places[line - 1])

    tree, mended = parse_mended(RUNS_A_FILE.sub(r"from \1 import *", text), place_of, COMMAND)
    lines, as_typed = mended.text.split("\n"), text.split("\n")
    statements: list[Statement] = []
    for node in tree.body:
        own = [each for each in mended.breaks if holds(node, each.first_line)]
        found = list(_statements(node, lines, places))
        if RUNS_A_FILE.match(as_typed[node.lineno - 1]):
            found = [replace(found[0], binds=frozenset([UNKNOWN_NAMES]))]
        if (
            own
            and isinstance(node, ast.Pass)
            and (name := ASSIGNED_NAME.match(as_typed[node.lineno - 1]))
        ):
            # What uses the name then brings the error into the file, where the student hears of it.
            raising = f"raise SyntaxError({own[0].explanation!r})"
            found = [Statement(raising, found[0].places, frozenset([name[0]]))]
        statements += (replace(each, breaks=tuple(own)) for each in found)
    return statements


def _statements(node: ast.stmt, lines: list[str], places: list[CellLine]) -> Iterator[Statement]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from (_import(node, alias, places[alias.lineno - 1]) for alias in node.names)
        return
    if isinstance(node, ast.If) and MAIN_GUARD.match(lines[node.lineno - 1]):
        # That is true in a notebook, and false in the file that we make.
        inner = "\n".join(lines[node.lineno : node.body[-1].end_lineno])
        body = [""] * node.lineno + textwrap.dedent(inner).split("\n")
        if not STARTS_INDENTED.match("\n".join(body)) and not mend("\n".join(body)).breaks:
            for each in ast.parse("\n".join(body)).body:
                yield from _statements(each, body, places)
            return
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
    own = lines[first : node.end_lineno]
    if not hasattr(node, "body"):  # It may share its lines, after or before a semicolon.
        own[-1] = own[-1].encode()[: node.end_col_offset].decode()
        own[0] = own[0].encode()[node.col_offset :].decode()
    yield _describe(node, Statement("\n".join(own), tuple(places[first : node.end_lineno])))


def _import(node: ast.Import | ast.ImportFrom, alias: ast.alias, place: CellLine) -> Statement:
    """Each name is a statement of its own, so that only those in use are kept."""
    text, path = f"import {ast.unparse(alias)}", alias.name
    names = frozenset([bound_name(alias)])
    if isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        text, path = f"from {module} {text}", f"{module}.{path}"
    elif "." in path and not alias.asname:  # `import a.b` adds to `a`.
        return Statement(text, (place,), changes=names, imported=bound_name(alias))
    return Statement(text, (place,), names, imported=path)


def _describe(top: ast.stmt, statement: Statement) -> Statement:
    # Each pair holds what happens as the statement runs, then what happens late.
    reads, stores, changes = ((set[str](), set[str]()) for _ in range(3))
    calls, arguments, aliases, checked = set[str](), set[str](), set[str](), []
    changes_arguments = is_blank = False
    for node, local, is_late in visits(top):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            reads[is_late].update({node.id} - local)
        stores[is_late].update({bound_name(node)} - local - {""})
        changed = set(changed_names(node))
        changes[is_late].update(changed - local)
        changes_arguments |= bool(changed & local) and isinstance(top, FUNCTIONS)
        is_blank |= isinstance(node, FUNCTIONS) and _is_gap(node.body)
        if isinstance(node, ast.Call) and not is_late:
            calls.update(roots(node.func))
            arguments.update(name for each in node.args for name in roots(each))
            checked += _checked_task(node)
        elif isinstance(node, ast.Assign | ast.For) and not is_late:
            aliases.update(roots(node.value if isinstance(node, ast.Assign) else node.iter))
    if calls & {"exec", "globals"}:
        stores[0].add(UNKNOWN_NAMES)
    is_certain = isinstance(top, (*DEFINITIONS, ast.Assign, ast.AnnAssign))
    binds = stores[0] if is_certain and getattr(top, "value", True) else set()
    return replace(
        statement,
        binds=frozenset(binds),
        changes=frozenset((changes[0] | stores[0]) - binds),
        reads=frozenset(reads[0]),
        reads_late=frozenset(reads[1]),
        calls=frozenset(calls),
        arguments=frozenset(arguments),
        changes_late=frozenset(changes[1] | stores[1]),
        changes_arguments=changes_arguments,
        aliases=frozenset(aliases),
        checked=tuple(checked),
        is_definition=isinstance(top, DEFINITIONS),
        is_blank=is_blank,
    )


def _is_gap(body: Sequence[ast.stmt]) -> bool:
    code = [each for each in body if not isinstance(getattr(each, "value", None), ast.Constant)]
    is_raise = len(code) == 1 and isinstance(code[0], ast.Raise)
    return is_raise and "NotImplementedError" in ast.unparse(code[0])


def _checked_task(call: ast.Call) -> list[str]:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    is_check = isinstance(call.func, ast.Name) and call.func.id == "check" and len(given) == 2
    return [str(given[1].value)] if is_check and isinstance(given[1], ast.Constant) else []


def _with_indirect_changes(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Add what is changed through a function of the notebook, or through another name."""
    meaning: dict[str, Statement] = {}
    for statement in statements:
        changes = set(statement.changes)
        for called in filter(None, map(meaning.get, statement.calls)):
            changes |= called.changes_late
            changes |= statement.arguments if called.changes_arguments else set()
        for name in changes & statement.reads:
            changes |= meaning.get(name, statement).aliases
        if statement.calls:  # `plt.plot()` and `torch.save()` do not change what a task stands on.
            changes -= {name for name in changes if name in meaning and meaning[name].imported}
        meaning.update(
            dict.fromkeys(statement.writes if statement.imported else statement.binds, statement)
        )
        yield replace(statement, changes=frozenset(changes - statement.binds))
