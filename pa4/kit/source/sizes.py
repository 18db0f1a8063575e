"""Mends for a size or a count that comes from the wrong place, as it often does with padding."""

import ast
from collections.abc import Iterator, Sequence

from .changes import Scope, with_fields, words_in
from .forms import filled

SIZES = ("{}.shape[0]", "{}.shape[1]", "{}.shape[-1]", "len({})", "{}.sum()", "(~{}).sum()")
COUNTS = ("{}", "{}.unsqueeze(-1)", "{}.sum(1)", "{}.sum(1, keepdim=True)", "{}.sum()")
MEASURING = {"int", "len", "item", "numel", "size", "shape"}
MOST_SOURCES = 8  # variables


def other_size(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A size of another variable, a mean over real places only, or a range that ends in time."""
    names = scope.variables[:MOST_SOURCES]
    match node:
        case ast.Assign(targets=[ast.Name()], value=value) if MEASURING & words_in(value):
            yield from (with_fields(node, value=size) for size in _sizes(names, scope))
        case ast.Call(func=ast.Name("int") | ast.Attribute(attr="item")):
            yield from _sizes(names, scope)
        case ast.Call(func=ast.Attribute(attr="mean") as method):
            whole = with_fields(node, func=with_fields(method, attr="sum"))
            counts = (filled(form.format(name)) for name in names for form in COUNTS)
            yield from (ast.BinOp(whole, ast.Div(), count) for count in counts)
        case ast.Call(func=ast.Name("range"), args=[*others, stop]):
            for name in names:
                ends = (filled(f"{{}} - {name}{more}", stop) for more in (" + 1", ""))
                yield from (with_fields(node, args=[*others, end]) for end in ends)
        case ast.Subscript(slice=ast.Constant(value=0), ctx=ast.Load()):
            for counter in map(filled, scope.counters):  # The first item stands for all.
                yield from (counter, with_fields(node, slice=counter))
        case ast.Slice(upper=ast.UnaryOp(ast.USub(), ast.Name()) as upper):
            yield with_fields(node, upper=filled("{} or None", upper))  # -0 is the start.


def _sizes(names: Sequence[str], scope: Scope) -> Iterator[ast.expr]:
    forms = [*SIZES, *(f"int({{}}[{counter}])" for counter in scope.counters)]
    return (filled(form.format(name)) for name in names for form in forms)
