"""Small changes to one statement. `pa4 mutate` makes mistakes with them, and `mends` has more.

A change is to one operator, number, name, argument or call.
"""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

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
OPPOSITE = {one: other for pair in OPPOSITES for one, other in (pair, pair[::-1])}


@dataclass(frozen=True)
class Scope:
    """The names that may take another's place."""

    attributes: Sequence[str] = ()  # of `self`
    variables: Sequence[str] = ()
    layers: Sequence[str] = ()  # the attributes that are made by calling a class
    unused: Sequence[str] = ()  # the variables and attributes that nothing reads
    counters: Sequence[str] = ()  # the variables of the loops that hold the statement


Changes = Callable[[ast.AST, Scope], Iterable[ast.AST]]


def changed(node: ast.AST, scope: Scope, changes: Changes) -> Iterator[ast.AST]:
    """Yield copies of `node` with one change, at any depth short of a nested statement."""
    yield from changes(node, scope)
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            if isinstance(child, ast.AST) and not isinstance(child, ast.stmt):
                for new in changed(child, scope, changes):
                    replaced = [*children[:index], new, *children[index + 1 :]]
                    yield with_fields(node, **{field: replaced if isinstance(value, list) else new})


def common(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """The changes that make likely mistakes."""
    for kind in (other_sign, other_attribute, one_part_less, other_arguments):
        yield from kind(node, scope)


def other_sign(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Another operator or number; an opposite word; items swapped or dropped; a method dropped."""
    yield from (operator() for operator in OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(value=bool() as truth):
            yield ast.Constant(not truth)
        case ast.Constant(value=int() | float() as number):
            others = (number + 1, number - 1) if isinstance(number, int) else (number / 10, 1.0)
            yield from (ast.Constant(other) for other in others)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Name(id=name) if name in OPPOSITE:
            yield with_fields(node, id=OPPOSITE[name])
        case ast.Attribute(value=owner, attr=name) if name in OPPOSITE and not _is_self(owner):
            yield with_fields(node, attr=OPPOSITE[name])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            yield from (with_fields(node, elts=new) for new in _swaps_and_drops(items))
        case ast.Call(func=ast.Attribute(value=owner)):
            yield owner


def other_attribute(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Attribute) and _is_self(node.value):
        yield from (with_fields(node, attr=other) for other in scope.attributes)


def one_part_less(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """An operand, a call or a keyword dropped, or two operands swapped."""
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (left, right, with_fields(node, left=right, right=left))
        case ast.Call(args=arguments, keywords=keywords):
            for keyword in keywords:
                yield with_fields(node, keywords=[each for each in keywords if each is not keyword])
            yield from arguments[:1]


def other_arguments(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call):
        yield from (with_fields(node, args=new) for new in _swaps_and_drops(node.args))


def _is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def with_fields(node: ast.AST, **fields: object) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _swaps_and_drops(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]
        if index:
            yield [*items[: index - 1], items[index], items[index - 1], *items[index + 1 :]]


def own_attributes(nodes: Iterable[ast.AST], only_set: bool = False) -> list[str]:
    found = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Attribute))
    own = (each for each in found if _is_self(each.value))
    return sorted({each.attr for each in own if not only_set or isinstance(each.ctx, ast.Store)})


def words_in(node: ast.AST) -> set[str]:
    """Give the names of the variables and attributes that it has."""
    return {getattr(each, "id", getattr(each, "attr", "")) for each in ast.walk(node)}
