"""Changes the reference's solution regions mechanically, one small change at a time."""

import ast
import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pa4.kit.checks import Task
from pa4.spec.starter import regions

OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div, ast.Mult),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq, ast.Gt),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
OPPOSITES = (("min", "max"), ("amin", "amax"), ("sin", "cos"), ("any", "all"), ("sum", "mean"))
NAMES = {one: other for pair in OPPOSITES for one, other in (pair, pair[::-1])}


@dataclass(frozen=True)
class Mutant:
    description: str  # "old -> new", in the line that holds it; stable when lines move
    text: str


def mutants(text: str, task: Task) -> Iterator[Mutant]:
    lines = text.splitlines(keepends=True)
    spans = [range(r.begin, r.end) for r in regions(lines, task.file) if r.task == task.id]
    tree = ast.parse(text)
    seen = {ast.unparse(tree)}
    statements = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and any(node.lineno in span for span in spans)
    ]
    attributes = sorted({name for each in statements for name in _own_attributes(each)})
    for parent in ast.walk(tree):
        for body in (getattr(parent, name, None) for name in ("body", "orelse")):
            for index, statement in enumerate(body if isinstance(body, list) else ()):
                if statement not in statements:
                    continue
                assert isinstance(body, list)
                for changed in (ast.Pass(), *_changes_within(statement, attributes)):
                    body[index] = changed
                    if (mutated := ast.unparse(tree)) not in seen:
                        seen.add(mutated)
                        yield Mutant(_describe(statement, changed), mutated)
                body[index] = statement


def _describe(statement: ast.AST, changed: ast.AST) -> str:
    old, new = (ast.unparse(node).splitlines()[0] for node in (statement, changed))
    return f"without {old}" if isinstance(changed, ast.Pass) else new


def _own_attributes(node: ast.AST) -> Iterator[str]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and ast.unparse(inner.value) == "self":
            yield inner.attr


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes_within(node: ast.AST, attributes: Collection[str]) -> Iterator[ast.AST]:
    """Yield copies of `node` with one change, at any depth short of a nested statement."""
    yield from _changes_of(node, attributes)
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            if isinstance(child, ast.AST) and not isinstance(child, ast.stmt):
                for changed in _changes_within(child, attributes):
                    replaced = [*children[:index], changed, *children[index + 1 :]]
                    yield _with(node, **{field: replaced if isinstance(value, list) else changed})


def _changes_of(node: ast.AST, attributes: Collection[str]) -> Iterator[ast.AST]:
    yield from (operator() for operator in OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(value=bool() as truth):
            yield ast.Constant(not truth)
        case ast.Constant(value=int() | float() as number):
            others = (number + 1, number - 1) if isinstance(number, int) else (number / 10, 1.0)
            yield from (ast.Constant(other) for other in others)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.BinOp(left=left, right=right):
            yield from (left, right, _with(node, left=right, right=left))
        case ast.Name(id=name) if name in NAMES:
            yield _with(node, id=NAMES[name])
        case ast.Attribute(value=ast.Name(id="self")):
            yield from (_with(node, attr=other) for other in attributes)
        case ast.Attribute(attr=name) if name in NAMES:
            yield _with(node, attr=NAMES[name])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            yield from (_with(node, elts=changed) for changed in _swaps_and_drops(items))
        case ast.Call(func=function, args=arguments, keywords=keywords):
            yield from (_with(node, args=changed) for changed in _swaps_and_drops(arguments))
            for keyword in keywords:
                yield _with(node, keywords=[each for each in keywords if each is not keyword])
            yield from arguments[:1]
            if isinstance(function, ast.Attribute):
                yield function.value


def _swaps_and_drops(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]
        if index:
            yield [*items[: index - 1], items[index], items[index - 1], *items[index + 1 :]]
