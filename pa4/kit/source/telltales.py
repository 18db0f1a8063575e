"""Mends for what right code seldom has. They are few, so every line gets them first."""

import ast
from collections.abc import Iterator

from .changes import Scope, with_fields
from .forms import argument_of, filled


def telltale(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """What right code seldom has, such as a statement with no effect or an argument with no use."""
    match node:
        case ast.Assign(targets=[_, _, *_] as targets, value=value):
            each_its_own = ast.Tuple([value] * len(targets), ast.Load())
            yield with_fields(node, targets=[ast.Tuple(targets, ast.Store())], value=each_its_own)
        case ast.Assign(targets=[ast.Name(id=name)]) if name in scope.attributes:
            yield with_fields(node, targets=[filled(f"self.{name}")])
        case ast.Assign([ast.Subscript()], ast.Constant(value=0)):  # A score of 0 can still win.
            yield with_fields(node, value=filled("float('-inf')"))
        case ast.AugAssign(ast.Subscript(table, index), ast.Add(), value):
            # Of an index that is there twice, `+=` counts only one.
            indices = index if isinstance(index, ast.Tuple) else ast.Tuple([index], ast.Load())
            added = ast.unparse(filled(f"{{}}.new_zeros(()) + ({ast.unparse(value)})", table))
            yield ast.Expr(filled(f"{{}}.index_put_({ast.unparse(indices)}, {added}, True)", table))
        case ast.Break() | ast.Continue():
            yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()
        case ast.Assign([ast.Name()], ast.Subscript(slice=ast.Tuple()) as view):
            yield with_fields(node, value=filled("{}.clone()", view))
        case ast.Expr(value=ast.Attribute() as method):
            yield ast.Expr(filled("{}()", method))
        case ast.Expr(value=ast.Call(func=ast.Name(id=name)) as error) if name.endswith("Error"):
            yield ast.Raise(error, None)
        case ast.Call(func=ast.Attribute(attr="tensor"), args=[number]):
            if ".item()" in (text := ast.unparse(number)):
                yield ast.parse(text.replace(".item()", ""), mode="eval").body
    if isinstance(node, ast.Call) and (inner := argument_of("log", node)):
        yield from _in_log_space(inner)
    for name in scope.unused:
        match node:
            case ast.Constant(value=int() | float() | None) | ast.UnaryOp(operand=ast.Constant()):
                yield filled(name)
            case ast.Assign():
                yield with_fields(node, value=filled(name))
            case ast.Compare(comparators=[ast.Constant()], left=left):
                yield from (filled(f"{{}} {sign} {name}", left) for sign in ("==", "!="))
            case ast.Call(func=ast.Name() | ast.Attribute(attr="Dropout"), args=arguments):
                yield with_fields(node, args=[*arguments, filled(name)])
            case ast.Call(func=ast.Attribute(value=terms, attr="sum" | "mean") as method):
                for form in (f"{{}} * {name}", f"{{}} * ~{name}", f"{{}}[{name}]"):
                    yield with_fields(node, func=with_fields(method, value=filled(form, terms)))


def _in_log_space(inner: ast.expr) -> Iterator[ast.AST]:
    """Give the logarithm of a softmax, or of a sum of powers, in the form that cannot overflow."""
    if scores := argument_of("softmax", inner):
        yield from (filled(f"{{}}.log_softmax({axis})", scores) for axis in (-1, 1))
    if (terms := argument_of("sum", inner)) and (scores := argument_of("exp", terms)):
        forms = ("{}.logsumexp(-1)", "{}.logsumexp(-1, keepdim=True)", "{}.logsumexp(1)")
        yield from (filled(form, scores) for form in forms)
