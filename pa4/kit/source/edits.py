"""Lists the small edits of a line of graded code, the likeliest to mend it first."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from .arranging import SIMPLE, in_each_round, left_out, other_gaps
from .changes import Scope, changed, own_attributes, words_in
from .edit import Edit, Place
from .mends import TIERS
from .syntax import parse_file

MOST_NAMES, MOST_UNUSED = 12, 3
MOST_CHARACTERS = 400  # of a statement. The count of its edits grows with its length.
MOVING_TIER, ADDING_TIER = 1, 3
GAPS = {0: in_each_round, MOVING_TIER: other_gaps}  # where a statement is moved to, in each tier
OF_TENSORS = re.compile(
    r"\.(float|long|clone|transpose|\w*squeeze|relu|clamp|size|index_put_)\(|\.shape|~| @ "
)
CALLS_A_CLASS = re.compile(r"([\w.]+\.)?[A-Z]\w*\(")
HEADERS = {ast.If: "test", ast.While: "test", ast.For: "iter"}
EDITED_WHOLE = (*SIMPLE, ast.Return, ast.Break, ast.Continue)
# At home nothing confines the code, and an edit could make it write to another file.
WRITING = {"open", "os", "shutil", "subprocess", "save", "unlink", "write_text", "write_bytes"}


class Line:
    """A statement of a graded function, or the header of one of its blocks."""

    def __init__(self, file: str, path: Sequence[ast.stmt], has_tensors: bool) -> None:
        """`path` has the statements that hold it, the outermost first, and then itself."""
        self.file, self.statement, self._has_tensors = file, path[-1], has_tensors
        self.function = next(each for each in path if isinstance(each, ast.FunctionDef))
        depth = path.index(self.function)
        outer, self._path = path[:depth], path[depth:]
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
        seen, may_be_of_tensors = {old}, self._has_tensors or OF_TENSORS.search(old)
        for tier in tiers:
            by_kind = (changed(self.node, self._scope, kind) for kind in TIERS[tier])
            for new in itertools.chain(
                *by_kind, self._wholly_other() if tier == MOVING_TIER else ()
            ):
                text = ast.unparse(new)
                if text not in seen and (may_be_of_tensors or not OF_TENSORS.search(text)):
                    seen.add(text)
                    yield self._edit(text if self._is_simple else f"({text})")
            yield from self._as_a_whole(old, tier)

    @property
    def _is_simple(self) -> bool:
        return self.node is self.statement

    def _wholly_other(self) -> list[ast.AST]:
        """No statement at all, another way out of a loop, or quite another header."""
        if isinstance(self.statement, ast.If):
            return [ast.UnaryOp(ast.Not(), self.node), ast.Constant(True), ast.Constant(False)]
        match self._path[-2]:
            case ast.If(body=[ast.Continue()], orelse=[]):
                return []  # To drop it is to change the condition above it.
        if isinstance(self.statement, ast.While):
            return [ast.UnaryOp(ast.Not(), self.node)]
        if isinstance(self.statement, ast.For):
            return [ast.Call(ast.Name("list", ast.Load()), [self.node], [])]
        if isinstance(self.statement, ast.Return) and self._scope.counters:
            return [ast.Pass(), ast.Continue(), ast.Break()]
        return [ast.Pass()] if self._is_simple else []

    def _as_a_whole(self, text: str, tier: int) -> Iterator[Edit]:
        """Yield the edits that move the statement, add another beside it, or change its block."""
        statement, outer = self.statement, self._path[-2]
        if tier in GAPS and self._is_simple:
            for gap in dict.fromkeys(GAPS[tier](self._path)):
                yield self._edit("pass")._replace(added=text, gap=gap)
        is_elif = isinstance(outer, ast.If) and outer.col_offset == statement.col_offset
        if tier == MOVING_TIER and is_elif:
            line, column = statement.lineno, statement.col_offset
            yield self._edit("if")._replace(span=(line, column, line, column + len("elif")))
        if tier == ADDING_TIER:
            if isinstance(statement, ast.For):
                yield self._edit(f"list({text})[::-1]")
                for most in (each.arg for each in self.function.args.args):
                    yield self._edit(f"(_[1] for _ in zip(range({most}), {text}))")
            for added, gap in left_out(self._path, self.owner):
                same = text if self._is_simple else f"({text})"
                yield self._edit(same)._replace(added=added, gap=gap)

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
        given = [each.arg for each in self.function.args.args if each.arg != "self"]
        given += (name for name in _set_alone(self.function) if name in recent)
        unused = [name for name in given if name not in _read_in(self.function)]
        if self.owner and self.function.name != "__init__":
            unused += (f"self.{n}" for n in attributes if n not in _read_in(self.owner))
        unused = [name for name in dict.fromkeys(unused) if not name.startswith("_")][:MOST_UNUSED]
        targets = (each.target for each in self._path[:-1] if isinstance(each, ast.For))
        counters = [n.id for each in targets for n in ast.walk(each) if isinstance(n, ast.Name)]
        return Scope(attributes[: 2 * MOST_NAMES], variables, layers[:MOST_NAMES], unused, counters)


@lru_cache(maxsize=64)
def _set_alone(function: ast.FunctionDef) -> list[str]:
    """Give the variables that have a statement of their own. A size from a shape has none."""
    statements = (each for each in ast.walk(function) if isinstance(each, ast.Assign))
    return [each.id for s in statements for each in s.targets if isinstance(each, ast.Name)]


@lru_cache(maxsize=64)
def _read_in(scope: ast.stmt) -> set[str]:
    """Give the attributes that a class reads, or the variables that a function does."""
    kind = ast.Attribute if isinstance(scope, ast.ClassDef) else ast.Name
    nodes = (each for each in ast.walk(scope) if isinstance(each, kind))
    read = (each for each in nodes if isinstance(getattr(each, "ctx", None), ast.Load))
    return {getattr(each, "id", getattr(each, "attr", "")) for each in read}


@lru_cache(maxsize=64)
def _words_of(function: ast.FunctionDef) -> set[str]:
    return words_in(function)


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
    is_editable = path and isinstance(path[-1], (*EDITED_WHOLE, *HEADERS, ast.With))
    is_text = path and isinstance(path[-1], ast.Expr) and isinstance(path[-1].value, ast.Constant)
    if is_editable and not is_text and any(isinstance(each, ast.FunctionDef) for each in path):
        return Line(file, path, has_tensors="torch" in sources[file])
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
