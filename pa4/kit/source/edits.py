"""Lists the small edits of a line of graded code, the likeliest to mend it first."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from .changes import Scope, changed, own_attributes
from .edit import Edit, Place
from .mends import TIERS
from .syntax import parse_file

MOST_NAMES = 12
MOST_CHARACTERS = 400  # of a statement. The count of its edits grows with its length.
CALLS_A_CLASS = re.compile(r"([\w.]+\.)?[A-Z]\w*\(")
HEADERS = {ast.If: "test", ast.While: "test", ast.For: "iter"}
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr, ast.Break, ast.Continue)
# At home nothing confines the code, and an edit could make it write to another file.
WRITING = {"open", "os", "shutil", "subprocess", "save", "unlink", "write_text", "write_bytes"}


class Line:
    """A statement of a graded function, or the header of one of its blocks."""

    def __init__(self, file: str, path: Sequence[ast.stmt]) -> None:
        """`path` has the statements that hold it, the outermost first, and then itself."""
        self.file, self.statement, self._outer = file, path[-1], path[-2]
        self.function = next(each for each in path if isinstance(each, ast.FunctionDef))
        outer = path[: path.index(self.function)]
        self.owner = next((each for each in outer[::-1] if isinstance(each, ast.ClassDef)), None)
        self.node: Any = self.statement
        if isinstance(self.statement, ast.With):
            self.node = self.statement.items[0].context_expr
        elif header := HEADERS.get(type(self.statement)):
            self.node = getattr(self.statement, header)

    @property
    def place(self) -> Place:
        return self.file, self.statement.lineno

    @property
    def assigned(self) -> list[str]:
        stored = (each for each in ast.walk(self.node) if isinstance(each, ast.Name))
        return [each.id for each in stored if isinstance(each.ctx, ast.Store)]

    @property
    def read(self) -> set[str]:
        names = (each for each in ast.walk(self.node) if isinstance(each, ast.Name))
        return {each.id for each in names if isinstance(each.ctx, ast.Load)}

    def holds(self, place: Place) -> bool:
        return place[0] == self.file and self.place[1] <= place[1] <= (self.node.end_lineno or 0)

    def edits(self, tiers: Iterable[int] = range(len(TIERS))) -> Iterator[Edit]:
        old = ast.unparse(self.node)
        if len(old) > MOST_CHARACTERS or not WRITING.isdisjoint(_words_of(self.function)):
            return
        seen = {old}
        for tier in tiers:
            by_kind = (changed(self.node, self._scope, kind) for kind in TIERS[tier])
            for new in itertools.chain(*by_kind, self._wholly_other() if tier == 0 else ()):
                if (text := ast.unparse(new)) not in seen:
                    seen.add(text)
                    yield self._edit(text if self._is_simple else f"({text})")
            yield from self._moves(old) if tier == 0 and self._is_simple else ()

    @property
    def _is_simple(self) -> bool:
        return self.node is self.statement

    def _wholly_other(self) -> list[ast.AST]:
        """No statement at all, or a condition that is turned round or always holds."""
        if isinstance(self.statement, ast.If):
            return [ast.UnaryOp(ast.Not(), self.node), ast.Constant(True)]
        if isinstance(self.statement, ast.While):
            return [ast.UnaryOp(ast.Not(), self.node)]
        return [ast.Pass()] if self._is_simple else []

    def _moves(self, text: str) -> Iterator[Edit]:
        """Move the statement out of its block, into the one before it, or after the next call."""
        outer, own = self._outer, self._edit(text)
        start, column, *end = own.span
        blocks = (getattr(outer, name, []) for name in ("body", "orelse"))
        block = next((each for each in blocks if self.statement in each), [self.statement])
        place = block.index(self.statement)
        before, after = block[:place][-1:], block[place + 1 : place + 2]
        is_last = not after and outer.end_lineno == self.statement.end_lineno
        if before and is_last and type(outer) in HEADERS:
            yield own._replace(span=(start, outer.col_offset, *end))
        for other in before:
            if isinstance(other, ast.For | ast.While | ast.If):
                indent = (other.orelse or other.body)[-1].col_offset - column
                yield own._replace(text=" " * indent + text)
        for other in after:
            if isinstance(other, ast.Expr) and isinstance(self.statement, ast.Expr):
                span = start, column, other.end_lineno or 0, other.end_col_offset or 0
                yield own._replace(span=span, text=f"{ast.unparse(other)}; {text}")

    def _edit(self, text: str) -> Edit:
        node = self.node
        span = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        last = self.function.end_lineno or 0
        owner = self.owner.name if self.owner else ""
        return Edit(self.file, self.function.lineno, last, owner, span, text)

    @cached_property
    def _scope(self) -> Scope:
        """The variables that were set last before it come first."""
        set_on: dict[str, int] = {}
        for number, name in _bindings_of(self.function):
            if number < self.statement.lineno and name != "self":
                set_on[name] = number
        used = {each.id for each in ast.walk(self.node) if isinstance(each, ast.Name)}
        recent = sorted(set_on, key=lambda name: (name not in used, -set_on[name], name))
        attributes, layers = _attributes_of(self.owner) if self.owner else ([], [])
        variables = recent[: MOST_NAMES + len(used & {*set_on})]
        arguments = [name for name in recent if not set_on[name] and name not in variables]
        variables += arguments[:MOST_NAMES]
        return Scope(attributes[: 2 * MOST_NAMES], variables, layers[:MOST_NAMES])


@lru_cache(maxsize=64)
def _words_of(function: ast.FunctionDef) -> set[str]:
    return {getattr(each, "id", getattr(each, "attr", "")) for each in ast.walk(function)}


@lru_cache(maxsize=64)
def _bindings_of(function: ast.FunctionDef) -> list[tuple[int, str]]:
    """Give each variable with a line that sets it, in order. For an argument, that is line 0."""
    bindings = []
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            bindings.append((0, node.arg))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bindings.append((node.lineno, node.id))
    return sorted(bindings)


@lru_cache(maxsize=64)
def _attributes_of(owner: ast.ClassDef) -> tuple[list[str], list[str]]:
    """Give all of a class's attributes, and those that are made by calling another class."""
    made = [
        node
        for node in ast.walk(owner)
        if isinstance(node, ast.Assign) and CALLS_A_CLASS.match(ast.unparse(node.value))
    ]
    return own_attributes([owner]), own_attributes(made, only_set=True)


def line_at(sources: Mapping[str, str], place: Place) -> Line | None:
    """Give None for a place that is outside any function, or that has nothing to edit."""
    file, number = place
    path = _path_to(tree_of(sources[file]), number)
    is_editable = path and isinstance(path[-1], (*SIMPLE, *HEADERS, ast.With))
    is_text = path and isinstance(path[-1], ast.Expr) and isinstance(path[-1].value, ast.Constant)
    if is_editable and not is_text and any(isinstance(each, ast.FunctionDef) for each in path):
        return Line(file, path)
    return None


def lines_beside(sources: Mapping[str, str], place: Place, other: str) -> set[str]:
    """Give the lines that another version of a file has in the function that holds a place."""
    path = _path_to(tree_of(sources[place[0]]), place[1])
    owner = next((each.name for each in path if isinstance(each, ast.ClassDef)), "")
    name = next((each.name for each in path if isinstance(each, ast.FunctionDef)), "")
    return _lines_of_function(other, owner, name)


@lru_cache(maxsize=16)
def tree_of(text: str) -> ast.Module:
    return parse_file(text)


@lru_cache(maxsize=64)
def _lines_of_function(text: str, owner: str, name: str) -> set[str]:
    body = tree_of(text).body
    classes = (each.body for each in body if isinstance(each, ast.ClassDef) and each.name == owner)
    for node in next(classes, body):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return {line.strip() for line in text.split("\n")[node.lineno : node.end_lineno]}
    return set()


def _path_to(node: ast.AST, number: int) -> list[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.excepthandler):
            if child.lineno <= number <= (child.end_lineno or 0):
                inner = _path_to(child, number)
                return [child, *inner] if isinstance(child, ast.stmt) else inner
    return []
