"""Mends for a word, a sign or a constant of Python or of torch that is mistaken for another."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from .changes import Scope, with_fields
from .forms import AXES, FORMS, argument_of, filled

RARER_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Mult: (ast.MatMult, ast.BitAnd),
    ast.BitXor: (ast.Pow,),
    ast.Pow: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Mod,),
    ast.Gt: (ast.NotEq,),
    ast.Eq: (ast.GtE, ast.LtE),
    ast.In: (ast.Eq,),
    ast.Is: (ast.Eq,),
    ast.IsNot: (ast.NotEq,),
}
# Each word may be mistaken for any other on its line.
CONFUSED = """
    var std
    relu gelu silu elu tanh sigmoid
    ReLU GELU SiLU ELU Tanh Sigmoid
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
    sum any numel
    get setdefault
    strip lstrip rstrip removeprefix
    copy deepcopy
    no_grad enable_grad
    train eval
"""
KEYWORDS = {
    "keepdim=True": "mean sum var std max amax min norm",
    "dim=-1": "mean sum var std max amax softmax cat stack squeeze argmax",
    "dim=1": "cat stack squeeze",
    "unbiased=False": "var std var_mean std_mean",
    "batch_first=True": "GRU LSTM",
    "bias=False": "Linear Conv1d Conv2d",
    "training=self.training": "dropout",
}
COUNTS = ("{}.size(-1)", "sum({}.values())", "len(set({}))")  # that `len` may stand for
LARGE = 1000  # A number from here up may stand for infinity.


def other_word(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A word, sign or constant that is easily mistaken for this one."""
    yield from (operator() for operator in RARER_OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(value=float(number)) if number:
            yield from map(ast.Constant, (-number, number * 10, 1 / number, 0.0, 0.5))
            yield from [filled("float('inf')")] if number >= LARGE else ()
        case ast.Constant(value=float()):  # A running best may start at 0.
            yield from map(filled, ("float('-inf')", "float('inf')"))
        case ast.Constant(value=int(number)) if number >= 100:
            yield from map(ast.Constant, (number * 10, number // 10))
        case ast.Constant(value=1 | 2):
            yield filled("-1")
        case ast.Constant(value="inf" | "-inf" as text):
            yield ast.Constant("inf" if text == "-inf" else "-inf")
        case ast.Constant(value=str(text)) if "->" in text:
            yield from map(ast.Constant, _other_subscripts(text))
        case ast.Constant(value=str(text)):  # The second is what a raw string would have kept.
            yield from map(ast.Constant, ("" if text else " ", text.replace("\b", "\\b")))
            yield from map(ast.Constant, (text.lower(), text.upper()) if len(text) < 9 else ())
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (with_fields(node, id=other) for other in _confused_with(name))
        case ast.Attribute(value=owner, attr="data" | "T", ctx=ast.Load()):
            yield owner
        case ast.Attribute(attr=name):
            yield from (with_fields(node, attr=other) for other in _confused_with(name))
        case ast.GeneratorExp(element, loops) | ast.SetComp(element, loops):
            yield ast.ListComp(element, loops)
        case ast.Call(func=ast.Name("range"), args=[start, stop]):
            for form in FORMS[:2]:
                yield with_fields(node, args=[filled(form, start), filled(form, stop)])
        case ast.Call(func=ast.Name("len"), args=[sized]):
            yield from (filled(form, sized) for form in COUNTS)
        case ast.Call(func=ast.Attribute() as method):
            yield from _of_method(node, method)
        case ast.Compare(
            ops=[ast.In() | ast.NotIn()], comparators=[ast.Call() | ast.Name() as text]
        ):
            yield with_fields(node, comparators=[filled("{}.split()", text)])
        case ast.Compare(left, [ast.Lt()], [ast.Constant(value=float())]):
            yield filled("{} == 0", left)
        case ast.Compare() | ast.BinOp():
            yield from _on_both_sides(node)


def _on_both_sides(node: ast.Compare | ast.BinOp) -> Iterator[ast.AST]:
    """Where both sides call one function, drop both calls, or have both call another."""
    left, right = node.left, node.comparators[0] if isinstance(node, ast.Compare) else node.right
    match left, right:
        case ast.Call(ast.Name(name), [one]), ast.Call(ast.Name(same), [other]) if name == same:
            forms = ["{}", *(f"{each}({{}})" for each in _confused_with(name))]
            for form in forms:
                sides = {"left": filled(form, one), "right": filled(form, other)}
                yield with_fields(node, **sides, comparators=[sides["right"]])


def _of_method(call: ast.Call, method: ast.Attribute) -> Iterator[ast.AST]:
    name, arguments = method.attr, call.args
    if name.endswith("_") and not name.endswith("__"):
        yield with_fields(call, func=with_fields(method, attr=name[:-1]))
    for keyword, functions in KEYWORDS.items():
        key, _, value = keyword.partition("=")
        if name in functions.split() and all(each.arg != key for each in call.keywords):
            yield with_fields(call, keywords=[*call.keywords, ast.keyword(key, filled(value))])
    if name in ("masked_fill", "masked_fill_", "where", "full", "full_like") and arguments:
        yield with_fields(call, args=[*arguments[:-1], filled("float('-inf')")])
    if name in ("max", "min", "mean", "sum", "var", "std") and not (arguments or call.keywords):
        reduction = f"a{name}" if name in ("max", "min") else name
        yield filled(f"{{}}.{reduction}(-1, keepdim=True)", method.value)
    if name == "norm" and all(each.arg != "dim" for each in call.keywords):
        yield filled("{}.norm(dim=-1, keepdim=True)", argument_of(name, call))
    if name == "cat" and arguments:
        stacking = with_fields(method, attr="stack")
        yield ast.Call(stacking, [arguments[0], filled("-1")], [])
    if name == "tensor" and arguments and isinstance(arguments[0], ast.ListComp):
        yield ast.Call(with_fields(method, attr="stack"), [arguments[0].generators[0].iter], [])
    if name in ("startswith", "endswith") and arguments:
        yield ast.Compare(method.value, [ast.Eq()], [arguments[0]])
    if name == "split":
        yield with_fields(call, args=[])
        yield with_fields(call, args=[*arguments[:1], ast.Constant(1)])
        yield with_fields(call, func=with_fields(method, value=filled("{}.lower()", method.value)))
    if name == "cumsum":
        yield ast.BinOp(call, ast.Sub(), argument_of(name, call) or method.value)
    if name == "items":
        yield filled("sorted({}, key=lambda _: _[1])", call)
    if name == "numel":
        yield filled("(~{}).sum()", method.value)
    if name == "update" and arguments:
        yield with_fields(call, args=[filled("set({})", arguments[0])])
    if name == "repeat" and arguments:
        interleaved = with_fields(method, attr="repeat_interleave")
        yield with_fields(call, func=interleaved, args=[arguments[0], ast.Constant(0)])
    if name == "insert" and arguments:
        yield with_fields(call, func=with_fields(method, attr="append"), args=arguments[1:])
    if name in ("view", "reshape"):
        for axes in AXES:
            moved = filled(f"{{}}.transpose{axes}", method.value)
            yield moved
            yield with_fields(call, func=with_fields(method, value=moved, attr="reshape"))
        for place in range(1, len(arguments)):
            new = [*arguments[: place - 1], arguments[place], arguments[place - 1]]
            swapped = with_fields(call, args=[*new, *arguments[place + 1 :]])
            yield filled(f"{{}}.transpose({place - 1}, {place})", swapped)


def _other_subscripts(formula: str) -> Iterator[str]:
    """Give the formula of an einsum with two neighbouring axes swapped."""
    for place, (first, second) in enumerate(pairwise(formula)):
        if first.isalpha() and second.isalpha():
            yield f"{formula[:place]}{second}{first}{formula[place + 2 :]}"


def _confused_with(name: str) -> list[str]:
    groups = (line.split() for line in CONFUSED.splitlines() if name in line)
    return [other for group in groups if name in group for other in group if other != name]
