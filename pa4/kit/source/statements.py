"""Says which variables each statement of a file reads and writes."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from .syntax import parse_file

CHANGING_METHODS = ("append", "extend", "add", "insert", "update")
UNSEEN = ("from_numpy", "Tensor", "FloatTensor", "LongTensor")
HEADERS = {
    ast.If: ("test",),
    ast.While: ("test",),
    ast.For: ("target", "iter"),
    ast.With: ("items",),
}


@dataclass(eq=False)
class Statement:
    """A simple statement, or the header of a block. A variable may be an attribute, as `self.x`."""

    node: ast.stmt
    inside: "Statement | None"  # the `if` or the loop that decides whether it runs

    @cached_property
    def _parts(self) -> list[ast.AST]:
        fields = HEADERS.get(type(self.node))
        headers = [getattr(self.node, name) for name in fields] if fields else [self.node]
        roots = [
            root
            for header in headers
            for root in (header if isinstance(header, list) else [header])
        ]
        return [part for root in roots for part in ast.walk(root)]

    @cached_property
    def reads(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(_variable, self._parts))))

    @cached_property
    def fills(self) -> bool:
        """Whether it assigns into something, as `table[0] = 1` does."""
        return any(isinstance(each, ast.Subscript) for each in getattr(self.node, "targets", ()))

    @cached_property
    def calls(self) -> bool:
        return any(isinstance(each, ast.Call) for each in self._parts)

    @cached_property
    def chooses(self) -> bool:
        """Whether it is an `if` that asks more than whether something is None, or the mode."""
        is_about_presence = any(isinstance(each, ast.Is | ast.IsNot) for each in self._parts)
        is_compound = any(isinstance(each, ast.BoolOp) for each in self._parts)
        is_routine = is_about_presence or "self.training" in self.reads
        return isinstance(self.node, ast.If) and (is_compound or not is_routine)

    @cached_property
    def is_literal(self) -> bool:
        """Whether it only gives a name to something typed in, as `axis = -1` does."""
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        return value is not None and not any(map(_variable, ast.walk(value)))

    @cached_property
    def target(self) -> str:
        """The variable that it sets, if that is a single one."""
        match self.node:
            case ast.Assign(targets=[one]) | ast.AugAssign(target=one) | ast.AnnAssign(target=one):
                return _variable(one)
        return ""

    @cached_property
    def converts(self) -> bool:
        """Whether it makes a tensor by a call that a `TorchFunctionMode` does not see."""
        return any(isinstance(each, ast.Attribute) and each.attr in UNSEEN for each in self._parts)

    @cached_property
    def bare_call(self) -> str | None:
        """The name of the method, if the statement only calls one and keeps no result."""
        match self.node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name))):
                return name
        return None

    @cached_property
    def writes(self) -> list[str]:
        names = []
        for part in self._parts:
            is_stored = isinstance(getattr(part, "ctx", None), ast.Store)
            if is_stored or (isinstance(part, ast.Attribute) and part.attr in CHANGING_METHODS):
                while not _variable(part) and isinstance(part, ast.Subscript | ast.Attribute):
                    part = part.value
                names.append(_variable(part))
        return list(dict.fromkeys(filter(None, names)))


def _variable(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) if name != "self":
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return f"self.{name}"
    return ""


@lru_cache(maxsize=8)
def statements_of(text: str) -> dict[int, Statement]:
    """Give the statement that each line belongs to."""
    return dict(_lines(parse_file(text).body, None))


def _lines(body: list[ast.stmt], inside: Statement | None) -> Iterator[tuple[int, Statement]]:
    for node in body:
        blocks = [getattr(node, name, []) for name in ("body", "orelse", "finalbody")]
        blocks += [each.body for name in ("handlers", "cases") for each in getattr(node, name, [])]
        statement = Statement(node, inside)
        if type(node) in HEADERS or not any(blocks):
            last = blocks[0][0].lineno - 1 if blocks[0] else node.end_lineno or 0
            yield from (
                (line, statement) for line in range(node.lineno, max(last, node.lineno) + 1)
            )
        decides = isinstance(node, ast.If | ast.While | ast.For)
        for block in blocks:
            yield from _lines(block, statement if decides else inside)
