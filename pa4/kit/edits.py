"""Lists the small edits of a line of graded code, the likeliest to mend it first."""

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from . import changes
from .changes import Scope, changed, own_attributes
from .runtime.edit import Edit
from .runtime.syntax import parse_file
from .runtime.trace import Place

KINDS = (changes.common, changes.rarer, changes.other_names, changes.other_forms)
MOST_NAMES = 12
MOST_CHARACTERS = 400  # of a statement. The count of its edits grows with its length.
HEADERS = {ast.If: "test", ast.While: "test", ast.For: "iter"}
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr, ast.Break, ast.Continue)
# At home nothing confines the code, and an edit could make it write to another file.
WRITING = {"open", "os", "shutil", "subprocess", "save", "unlink", "write_text", "write_bytes"}


class Line:
    """A statement of a graded function, or the header of one of its blocks."""

    def __init__(self, file: str, path: Sequence[ast.stmt]) -> None:
        """`path` has the statements that hold it, the outermost first, and then itself."""
        self.file, self.statement = file, path[-1]
        self.function = next(each for each in path if isinstance(each, ast.FunctionDef))
        outer = path[: path.index(self.function)]
        self.owner = next((each for each in outer[::-1] if isinstance(each, ast.ClassDef)), None)
        header = HEADERS.get(type(self.statement))
        self.node: Any = getattr(self.statement, header) if header else self.statement

    @property
    def place(self) -> Place:
        return self.file, self.statement.lineno

    @property
    def assigned(self) -> list[str]:
        stored = (each for each in ast.walk(self.node) if isinstance(each, ast.Name))
        return [each.id for each in stored if isinstance(each.ctx, ast.Store)]

    def holds(self, place: Place) -> bool:
        return place[0] == self.file and self.place[1] <= place[1] <= (self.node.end_lineno or 0)

    def edits(self, kinds: Sequence[changes.Changes] = KINDS) -> Iterator[Edit]:
        node, old = self.node, ast.unparse(self.node)
        if len(old) > MOST_CHARACTERS or not WRITING.isdisjoint(_words_of(self.function)):
            return
        scope, seen = self._scope, {old}
        whole = ast.Pass() if node is self.statement else ast.UnaryOp(ast.Not(), node)
        by_kind = (changed(node, scope, kind) for kind in kinds)
        for new in itertools.chain([whole], *by_kind):
            if (text := ast.unparse(new)) not in seen:
                seen.add(text)
                yield self._edit(text if node is self.statement else f"({text})")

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
        attributes = _attributes_of(self.owner) if self.owner else []
        return Scope(attributes[: 2 * MOST_NAMES], recent[: MOST_NAMES + len(used & {*set_on})])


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
def _attributes_of(owner: ast.ClassDef) -> list[str]:
    return own_attributes([owner])


def line_at(sources: Mapping[str, str], place: Place) -> Line | None:
    """Give None for a place that is outside any function, or that has nothing to edit."""
    file, number = place
    path = _path_to(tree_of(sources[file]), number)
    is_editable = path and (isinstance(path[-1], SIMPLE) or type(path[-1]) in HEADERS)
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
