"""Small changes to one statement. `pa4 mutate` makes mistakes with them, and the judge mends some.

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
RARER_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Mult: (ast.MatMult, ast.BitAnd),
    ast.BitXor: (ast.Pow,),
    ast.Pow: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Mod,),
    ast.Gt: (ast.NotEq,),
}
# Each word may be mistaken for any other on its line.
CONFUSED = """
    var std
    relu gelu elu tanh sigmoid
    ReLU GELU ELU Tanh Sigmoid
    softmax log_softmax
    view reshape
    log log10 log2 exp
    sqrt rsqrt
    repeat repeat_interleave
    cat stack
    argmax argmin
    max amax mean sum
    triu tril
    floor ceil round
    append extend
    set list sorted Counter
    zeros ones
    zeros_like ones_like
    squeeze unsqueeze
    lower upper
    train eval
"""
KEYWORDS = {
    "keepdim=True": "mean sum var std max amax min norm",
    "dim=-1": "mean sum var std max amax softmax cat stack squeeze argmax",
    "dim=1": "cat stack",
    "unbiased=False": "var std",
    "batch_first=True": "GRU LSTM",
    "training=self.training": "dropout",
}
NUMBERS = (0, 1, -1, 2, -2)
FORMS = ("{} + 1", "{} - 1", "{} * 2", "{} / 2", "{} // 2", "{} ** 0.5", "{} ** 2", "-{}")
AXES = ((1, 2), (-2, -1), (0, 1))


@dataclass(frozen=True)
class Scope:
    """The names that may take another's place."""

    attributes: Sequence[str] = ()  # of `self`
    variables: Sequence[str] = ()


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
                    yield _with(node, **{field: replaced if isinstance(value, list) else new})


def common(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Another operator, number or layer; a call dropped; arguments swapped."""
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
        case ast.Name(id=name) if name in OPPOSITE:
            yield _with(node, id=OPPOSITE[name])
        case ast.Attribute(value=ast.Name(id="self")):
            yield from (_with(node, attr=other) for other in scope.attributes)
        case ast.Attribute(attr=name) if name in OPPOSITE:
            yield _with(node, attr=OPPOSITE[name])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            yield from (_with(node, elts=new) for new in _swaps_and_drops(items))
        case ast.Call(func=function, args=arguments, keywords=keywords):
            yield from (_with(node, args=new) for new in _swaps_and_drops(arguments))
            for keyword in keywords:
                yield _with(node, keywords=[each for each in keywords if each is not keyword])
            yield from arguments[:1]
            if isinstance(function, ast.Attribute):
                yield function.value


def rarer(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Changes that often mend a mistake, and seldom make a likely one."""
    yield from (operator() for operator in RARER_OPERATORS.get(type(node), ()))
    if isinstance(node, ast.Compare | ast.BinOp):
        yield from _on_both_sides(node)
    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield from (_from("{}", ast.Constant(other)) for other in NUMBERS if other != number)
        case ast.Constant(value=float(number)):
            yield from map(ast.Constant, (-number, number * 10, 0.0, 0.5))
        case ast.Constant(value="inf" | "-inf" as text):
            yield ast.Constant("inf" if text == "-inf" else "-inf")
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (_with(node, id=other) for other in _confused_with(name))
        case ast.Attribute(attr=name):
            yield from (_with(node, attr=other) for other in _confused_with(name))
        case ast.BinOp(ast.BinOp(left, inner, middle), outer, right):
            yield ast.BinOp(left, inner, ast.BinOp(middle, outer, right))
        case ast.BinOp(left, outer, ast.BinOp(middle, inner, right)):
            yield ast.BinOp(ast.BinOp(left, outer, middle), inner, right)
        case ast.Slice():
            yield from (_with(node, **{end: None}) for end in ("lower", "upper", "step"))
            yield _with(node, lower=node.upper, upper=node.lower)
        case ast.BoolOp(values=values):
            yield from values
        case ast.IfExp(body=body, orelse=other):
            yield from (body, other)
        case ast.Call(func=ast.Attribute() as method):
            yield from _of_method(node, method)
        case ast.AugAssign(target=ast.Name() as target, op=operator, value=value):
            whole = ast.BinOp(target, operator, value)
            yield from (ast.Assign([target], each, lineno=0) for each in (whole, value))
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name() as owner)) as call):
            yield ast.Assign([owner], call, lineno=0)


def other_names(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name) and node.id in scope.variables:
        if isinstance(node.ctx, ast.Load):
            yield from (_with(node, id=other) for other in scope.variables)


def other_forms(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A value plus one, doubled, halved, under a root or negated."""
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (_with(node, right=_from(form, right)) for form in FORMS)
            yield from (_with(node, left=_from(form, left)) for form in FORMS[:4])
        case ast.Call(args=arguments):
            for place, argument in enumerate(arguments):
                for form in () if isinstance(argument, ast.Starred) else ("~{}", *FORMS[:2]):
                    new = [*arguments[:place], _from(form, argument), *arguments[place + 1 :]]
                    yield _with(node, args=new)
        case ast.Slice(upper=ast.expr() as upper):
            yield from (_with(node, upper=_from(form, upper)) for form in FORMS[:2])
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            forms = (*FORMS, "{}.clone()")
            yield from (_with(node, value=_from(form, value)) for form in forms)


def _on_both_sides(node: ast.Compare | ast.BinOp) -> Iterator[ast.AST]:
    """Where both sides call one function, drop both calls, or have both call another."""
    left, right = node.left, node.comparators[0] if isinstance(node, ast.Compare) else node.right
    match left, right:
        case ast.Call(ast.Name(name), [one]), ast.Call(ast.Name(same), [other]) if name == same:
            forms = ["{}", *(f"{each}({{}})" for each in _confused_with(name))]
            for form in forms:
                sides = {"left": _from(form, one), "right": _from(form, other)}
                yield _with(node, **sides, comparators=[sides["right"]])


def _of_method(call: ast.Call, method: ast.Attribute) -> Iterator[ast.AST]:
    name, arguments = method.attr, call.args
    if name.endswith("_") and not name.endswith("__"):
        yield _with(call, func=_with(method, attr=name[:-1]))
    for keyword, functions in KEYWORDS.items():
        key, _, value = keyword.partition("=")
        if name in functions.split() and all(each.arg != key for each in call.keywords):
            yield _with(call, keywords=[*call.keywords, ast.keyword(key, _from(value))])
    if name in ("masked_fill", "masked_fill_") and arguments:
        yield _with(call, args=[*arguments[:-1], _from("float('-inf')")])
    if name in ("view", "reshape"):
        for axes in AXES:
            moved = _from(f"{{}}.transpose{axes}", method.value)
            yield moved
            yield _with(call, func=_with(method, value=moved, attr="reshape"))
        for place in range(1, len(arguments)):
            new = [*arguments[: place - 1], arguments[place], arguments[place - 1]]
            swapped = _with(call, args=[*new, *arguments[place + 1 :]])
            yield _from(f"{{}}.transpose({place - 1}, {place})", swapped)


def _confused_with(name: str) -> list[str]:
    groups = (line.split() for line in CONFUSED.splitlines() if name in line)
    return [other for group in groups if name in group for other in group if other != name]


def _from(form: str, value: ast.expr | None = None) -> Any:
    """Put a value in the braces of a form."""
    text = ast.unparse(value) if value else ""
    return ast.parse(form.format(f"({text})"), mode="eval").body


def _with(node: ast.AST, **fields: object) -> Any:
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
    own = (each for each in found if getattr(each.value, "id", "") == "self")
    return sorted({each.attr for each in own if not only_set or isinstance(each.ctx, ast.Store)})
