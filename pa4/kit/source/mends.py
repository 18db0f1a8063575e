"""The changes that may mend a mistake, in tiers. An earlier tier mends more for each try."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from . import changes
from .changes import Changes, Scope, with_fields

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
    "training=self.training": "dropout",
}
FORMS = ("{} + 1", "{} - 1", "{} * 2", "{} / 2", "{} // 2", "{} ** 0.5", "{} ** 2", "-{}")
KEYS = ("lambda _: ({}(_), _)", "lambda _: (-{}(_), _)", "lambda _: -{}(_)")
COUNTS = ("{}.size(-1)", "sum({}.values())", "len(set({}))")  # that `len` may stand for
BOUNDS = ("max({}, 0)", "max({}, 1)", "min({}, 1)", "abs({})", "{}.clamp(min=0)", "{}.clamp(min=1)")
MOST_TERMS = 6
LARGE = 1000  # A number from here up may stand for infinity.
AXES = ((1, 2), (-2, -1), (0, 1))


def telltale(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """What right code seldom has, such as a statement with no effect or an argument with no use."""
    match node:
        case ast.Assign(targets=[_, _, *_] as targets, value=value):
            each_its_own = ast.Tuple([value] * len(targets), ast.Load())
            yield with_fields(node, targets=[ast.Tuple(targets, ast.Store())], value=each_its_own)
        case ast.Assign(targets=[ast.Name(id=name)]) if name in scope.attributes:
            yield with_fields(node, targets=[_from(f"self.{name}")])
        case ast.Break() | ast.Continue():
            yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()
        case ast.Assign([ast.Name()], ast.Subscript(slice=ast.Tuple()) as view):
            yield with_fields(node, value=_from("{}.clone()", view))
        case ast.Expr(value=ast.Attribute() as method):
            yield ast.Expr(_from("{}()", method))
        case ast.Expr(value=ast.Call(func=ast.Name(id=name)) as error) if name.endswith("Error"):
            yield ast.Raise(error, None)
        case ast.Call(func=ast.Attribute(attr="tensor"), args=[number]):
            if ".item()" in (text := ast.unparse(number)):
                yield ast.parse(text.replace(".item()", ""), mode="eval").body
    if isinstance(node, ast.Call) and (inner := _argument_of("log", node)):
        yield from _in_log_space(inner)
    for name in scope.unused:
        match node:
            case ast.Constant(value=int() | float() | None) | ast.UnaryOp(operand=ast.Constant()):
                yield _from(name)
            case ast.Assign():
                yield with_fields(node, value=_from(name))
            case ast.Compare(comparators=[ast.Constant()], left=left):
                yield from (_from(f"{{}} {sign} {name}", left) for sign in ("==", "!="))
            case ast.Call(func=ast.Name(), args=arguments):
                yield with_fields(node, args=[*arguments, _from(name)])
            case ast.Call(func=ast.Attribute(value=terms, attr="sum" | "mean") as method):
                for form in (f"{{}} * {name}", f"{{}} * ~{name}", f"{{}}[{name}]"):
                    yield with_fields(node, func=with_fields(method, value=_from(form, terms)))


def other_word(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A word, sign or constant that is easily mistaken for this one."""
    yield from (operator() for operator in RARER_OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(value=float(number)) if number:
            yield from map(ast.Constant, (-number, number * 10, 1 / number, 0.0, 0.5))
            yield from [_from("float('inf')")] if number >= LARGE else ()
        case ast.Constant(value=float()):  # A running best may start at 0.
            yield from map(_from, ("float('-inf')", "float('inf')"))
        case ast.Constant(value=int(number)) if number >= 100:
            yield from map(ast.Constant, (number * 10, number // 10))
        case ast.Constant(value=1 | 2):
            yield _from("-1")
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
                yield with_fields(node, args=[_from(form, start), _from(form, stop)])
        case ast.Call(func=ast.Name("len"), args=[sized]):
            yield from (_from(form, sized) for form in COUNTS)
        case ast.Call(func=ast.Attribute() as method):
            yield from _of_method(node, method)
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Call() as text]):
            yield with_fields(node, comparators=[_from("{}.split()", text)])
        case ast.Compare(left, [ast.Lt()], [ast.Constant(value=float())]):
            yield _from("{} == 0", left)
        case ast.Compare() | ast.BinOp():
            yield from _on_both_sides(node)


def other_order(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Brackets moved, so that two operations happen in the other order."""
    match node:
        case ast.BinOp(ast.BinOp(left, inner, middle) as first, outer, right):
            yield from _bound_tighter(first, outer, right)
            yield ast.BinOp(ast.BinOp(left, outer, right), inner, middle)
        case ast.BinOp(left, outer, ast.BinOp(middle, inner, right)):
            yield ast.BinOp(ast.BinOp(left, outer, middle), inner, right)
        case ast.BinOp(ast.Call(function, arguments) as call, operator, right):
            if len(arguments) == 1:
                yield with_fields(call, args=[ast.BinOp(arguments[0], operator, right)])
            if isinstance(function, ast.Attribute):
                owner = ast.BinOp(function.value, operator, right)
                yield with_fields(call, func=with_fields(function, value=owner))
        case ast.Call(args=[ast.BinOp(left, operator, right)]):
            yield ast.BinOp(with_fields(node, args=[left]), operator, right)
            yield ast.BinOp(left, operator, with_fields(node, args=[right]))
        case ast.Call(args=[ast.Call(args=[first, *more]) as call, *rest]):
            yield with_fields(call, args=[with_fields(node, args=[first, *rest]), *more])


def python_habit(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A result that is not kept, a change in place, a method that is not called, and the like."""
    match node:
        case ast.Slice():
            yield from (with_fields(node, **{end: None}) for end in ("lower", "upper", "step"))
            yield with_fields(node, lower=node.upper, upper=node.lower)
            yield with_fields(node, lower=_negated(node.upper), upper=_negated(node.lower))
        case ast.BoolOp(values=values):
            yield from values
            yield with_fields(node, values=values[::-1])
        case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute() as tested):
            yield _from("{} is None", tested)
        case ast.Assign(targets=[ast.Name() | ast.Subscript() as target], value=value):
            if getattr(target, "id", None) in scope.variables or isinstance(target, ast.Subscript):
                yield ast.AugAssign(target, ast.Add(), value)
                extremes = (f"{name}({ast.unparse(target)}, {{}})" for name in ("max", "min"))
                yield from (with_fields(node, value=_from(form, value)) for form in extremes)
        case ast.IfExp(body=body, orelse=other):
            yield from (body, other)
        case ast.AugAssign(target=ast.Name() as target, op=operator, value=value):
            whole = ast.BinOp(target, operator, value)
            yield from (ast.Assign([target], each, lineno=0) for each in (whole, value))
            yield with_fields(node, op=ast.BitOr())
        case ast.Expr(value=ast.Call() as call):
            inputs = (getattr(call.func, "value", None), *call.args[:1])
            kept = (each for each in inputs if getattr(each, "id", "") in scope.variables)
            yield from (ast.Assign([each], call, lineno=0) for each in kept if each)
        case ast.Attribute(attr="lower" | "split" | "strip", ctx=ast.Load()):
            yield _from("{}()", node)
        case ast.Subscript(value=value, ctx=ast.Load()) | ast.List([value], ast.Load()):
            yield value
        case ast.BinOp(ast.List([item]), ast.Mult(), count):
            loop = ast.comprehension(_from("_"), _from("range({})", count), [], 0)
            yield ast.ListComp(item, [loop])


def other_sorting(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Items in another order, with their ties broken, or counted from 1."""
    match node:
        case ast.Call(func=ast.Name("sorted") | ast.Attribute(attr="sort"), keywords=keywords):
            yield with_fields(node, keywords=[*keywords, ast.keyword("reverse", _from("True"))])
            for key in (each for each in keywords if each.arg == "key"):
                others = [each for each in keywords if each is not key]
                for form in KEYS:
                    new = ast.keyword("key", _from(form, key.value))
                    yield with_fields(node, keywords=[new, *others])
                    yield with_fields(node, keywords=[new])
        case ast.Subscript(ast.Call(ast.Name("sorted")) as call, ast.Slice(None, None, ast.expr())):
            yield from other_sorting(call, scope)
        case ast.Call(func=ast.Name("enumerate"), args=[items], keywords=[]):
            yield with_fields(node, args=[items, ast.Constant(1)])


def other_form(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """An operand or a bound in another form, a mask inverted, or a result of another type."""
    match node:
        case ast.BinOp(op=ast.MatMult(), right=right):
            yield with_fields(node, right=_from("{}.transpose(-2, -1)", right))
        case ast.BinOp(right=right):
            yield from (with_fields(node, right=_from(form, right)) for form in FORMS)
            bounds = (f"{limit}({{}}, {name})" for name in scope.unused for limit in ("max", "min"))
            yield from (_from(form, node) for form in bounds)
        case ast.Call(func=ast.Attribute(attr="tril" | "triu"), args=arguments, keywords=[]):
            yield from (with_fields(node, args=[*arguments, _from(n)]) for n in scope.variables)
        case ast.AugAssign(value=value):
            yield from (with_fields(node, value=_from(form, value)) for form in FORMS[:2])
        case ast.Slice(upper=ast.expr() as upper):
            yield from (with_fields(node, upper=_from(form, upper)) for form in FORMS[:2])
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            yield _from("~{}", node)
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            forms = ["{}.float()", "{}.long()", "list({})", "{}.clone()"]
            read = (getattr(each, "id", "") for each in ast.walk(value))
            forms += (name for name in read if name in scope.variables)
            yield from (with_fields(node, value=_from(form, value)) for form in forms)


def other_variable(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name) and node.id in scope.variables and isinstance(node.ctx, ast.Load):
        yield from (with_fields(node, id=other) for other in scope.variables)
    if isinstance(node, ast.Slice) and not (node.lower or node.upper or node.step):
        yield from map(_from, scope.counters)
    if isinstance(node, ast.Call):
        for place, argument in enumerate(node.args):
            is_none = isinstance(argument, ast.Constant) and argument.value is None
            for name in scope.variables if is_none else ():
                arguments = [*node.args[:place], _from(name), *node.args[place + 1 :]]
                yield with_fields(node, args=arguments)


def one_step_more(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A layer, an axis, a term or a factor that was left out."""
    match node:
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            forms = [f"self.{layer}({{}})" for layer in scope.layers]
            forms += ["{}.relu()", "{}.tanh()", "{}.squeeze()"]
            forms += [*FORMS, *(f"{{}}.transpose{axes}" for axes in AXES[:2])]
            forms += [f"{{}} + {name}" for name in scope.variables[:MOST_TERMS]]
            forms += [f"{{}} {sign} {name}" for sign in "*/" for name in scope.variables]
            forms += [f"{{}} * self.{n}" for n in scope.attributes if n not in scope.layers]
            yield from (with_fields(node, value=_from(form, value)) for form in forms)
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            steps = (".unsqueeze(1)", ".unsqueeze(-1)", ".lower()", "[-1:]")
            yield from (_from(f"{{}}{step}", node) for step in steps)
        case ast.BinOp(left, ast.Mod() | ast.FloorDiv(), parts):
            sizes = [f"self.{name}" for name in scope.attributes if name not in scope.layers]
            for whole in (*sizes, *scope.variables):
                yield ast.BinOp(left, ast.FloorDiv(), _from(f"{whole} // {{}}", parts))
        case ast.AugAssign(target=ast.Name() as counter, value=ast.Constant()):
            for length in (_from(f"len({name})") for name in scope.variables):
                yield from (
                    with_fields(node, value=length),
                    ast.Assign([counter], length, lineno=0),
                )
        case ast.Call(func=ast.Name(), args=[*others, last]) if not isinstance(last, ast.Starred):
            ends = [[_from(form, last)] for form in FORMS[:2]]
            ends += [[last, _from(f"self.{n}")] for n in scope.attributes if n not in scope.layers]
            yield from (with_fields(node, args=[*others, *end]) for end in ends)


def with_a_variable(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A variable brought in: as an offset, as a key, or in the place of a whole expression."""
    forms: Sequence[str] = ()
    match node:
        case ast.Constant(value=int()):
            forms = ("{} + NAME",)
        case ast.Call(func=ast.Name("min" | "max" | "sorted"), keywords=[]):
            keys = (ast.keyword("key", _from(f"{name}.get")) for name in scope.variables)
            yield from (with_fields(node, keywords=[key]) for key in keys)
        case ast.Call(args=[]) | ast.Call(func=ast.Name("list")) | ast.BinOp():
            forms = ("NAME", "[NAME]")
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], comparators=[bound]):
            terms = [*scope.variables, *(f"len({name})" for name in scope.variables)]
            sums = (_from(f"{{}} {sign} {term}", bound) for term in terms for sign in "+-")
            yield from (with_fields(node, comparators=[each]) for each in sums)
        case ast.Slice(lower=ast.expr()):
            yield from (with_fields(node, lower=_from(f"len({n})")) for n in scope.variables)
        case ast.Name(id="_", ctx=ast.Store()):
            forms = ("NAME",)
    for form in forms:
        assert isinstance(node, ast.expr)
        yield from (_from(form.replace("NAME", name), node) for name in scope.variables)


def bounded(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A number kept within a bound, or a term of 1 inside a function."""
    match node:
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            yield from (with_fields(node, value=_from(form, value)) for form in BOUNDS)
        case ast.BinOp(op=ast.Sub()):
            yield from (_from(form, node) for form in (BOUNDS[0], BOUNDS[4]))
        case ast.BinOp(op=ast.Div(), right=right):
            forms = (BOUNDS[1], BOUNDS[5])
            yield from (with_fields(node, right=_from(form, right)) for form in forms)
        case ast.Slice(lower=ast.expr() as lower):
            yield with_fields(node, lower=_from(BOUNDS[0], lower))
        case ast.Call(func=ast.Attribute(attr="log"), args=[number]):
            yield with_fields(node, args=[_from("1 + {}", number)])


def more_exact(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A test that lets 0 through, a dict in the order of its values, or an index on axis 1."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            yield from map(_from, (f"{name} is not None", f"sorted({name}, key={name}.get)"))
        case ast.Call(func=ast.Attribute(attr="get")):
            yield _from("{} is not None", node)
        case ast.Subscript(slice=ast.Constant() | ast.Name() | ast.UnaryOp() as index):
            yield with_fields(node, slice=ast.Tuple([ast.Slice(), index], ast.Load()))


TIERS: Sequence[Sequence[Changes]] = (
    (telltale,),
    (other_word, changes.other_sign, other_order, python_habit, other_sorting),
    (changes.other_attribute, changes.one_part_less, other_form),
    (other_variable, bounded),
    (one_step_more, changes.other_arguments),
    (more_exact, with_a_variable),
)


def _on_both_sides(node: ast.Compare | ast.BinOp) -> Iterator[ast.AST]:
    """Where both sides call one function, drop both calls, or have both call another."""
    left, right = node.left, node.comparators[0] if isinstance(node, ast.Compare) else node.right
    match left, right:
        case ast.Call(ast.Name(name), [one]), ast.Call(ast.Name(same), [other]) if name == same:
            forms = ["{}", *(f"{each}({{}})" for each in _confused_with(name))]
            for form in forms:
                sides = {"left": _from(form, one), "right": _from(form, other)}
                yield with_fields(node, **sides, comparators=[sides["right"]])


def _of_method(call: ast.Call, method: ast.Attribute) -> Iterator[ast.AST]:
    name, arguments = method.attr, call.args
    if name.endswith("_") and not name.endswith("__"):
        yield with_fields(call, func=with_fields(method, attr=name[:-1]))
    for keyword, functions in KEYWORDS.items():
        key, _, value = keyword.partition("=")
        if name in functions.split() and all(each.arg != key for each in call.keywords):
            yield with_fields(call, keywords=[*call.keywords, ast.keyword(key, _from(value))])
    if name in ("masked_fill", "masked_fill_", "where", "full", "full_like") and arguments:
        yield with_fields(call, args=[*arguments[:-1], _from("float('-inf')")])
    if name in ("max", "min", "mean", "sum", "var", "std") and not (arguments or call.keywords):
        reduction = f"a{name}" if name in ("max", "min") else name
        yield _from(f"{{}}.{reduction}(-1, keepdim=True)", method.value)
    if name == "cat" and arguments:
        stacking = with_fields(method, attr="stack")
        yield ast.Call(stacking, [arguments[0], _from("-1")], [])
    if name == "tensor" and arguments and isinstance(arguments[0], ast.ListComp):
        yield ast.Call(with_fields(method, attr="stack"), [arguments[0].generators[0].iter], [])
    if name in ("startswith", "endswith") and arguments:
        yield ast.Compare(method.value, [ast.Eq()], [arguments[0]])
    if name == "split":
        yield with_fields(call, args=[])
        yield with_fields(call, args=[*arguments[:1], ast.Constant(1)])
        yield with_fields(call, func=with_fields(method, value=_from("{}.lower()", method.value)))
    if name == "cumsum":
        yield ast.BinOp(call, ast.Sub(), _argument_of(name, call) or method.value)
    if name == "items":
        yield _from("sorted({}, key=lambda _: _[1])", call)
    if name == "numel":
        yield _from("(~{}).sum()", method.value)
    if name == "update" and arguments:
        yield with_fields(call, args=[_from("set({})", arguments[0])])
    if name == "repeat" and arguments:
        interleaved = with_fields(method, attr="repeat_interleave")
        yield with_fields(call, func=interleaved, args=[arguments[0], ast.Constant(0)])
    if name == "insert" and arguments:
        yield with_fields(call, func=with_fields(method, attr="append"), args=arguments[1:])
    if name in ("view", "reshape"):
        for axes in AXES:
            moved = _from(f"{{}}.transpose{axes}", method.value)
            yield moved
            yield with_fields(call, func=with_fields(method, value=moved, attr="reshape"))
        for place in range(1, len(arguments)):
            new = [*arguments[: place - 1], arguments[place], arguments[place - 1]]
            swapped = with_fields(call, args=[*new, *arguments[place + 1 :]])
            yield _from(f"{{}}.transpose({place - 1}, {place})", swapped)


def _other_subscripts(formula: str) -> Iterator[str]:
    """Give the formula of an einsum with two neighbouring axes swapped."""
    for place, (first, second) in enumerate(pairwise(formula)):
        if first.isalpha() and second.isalpha():
            yield f"{formula[:place]}{second}{first}{formula[place + 2 :]}"


def _argument_of(function: str, node: ast.AST) -> ast.expr | None:
    """Give `x` if the node is `torch.function(x)` or `x.function()`."""
    match node:
        case ast.Call(ast.Attribute(owner, name), arguments) if name == function:
            is_a_module = ast.unparse(owner) in ("torch", "F", "math", "torch.nn.functional")
            return arguments[0] if is_a_module and arguments else owner
    return None


def _in_log_space(inner: ast.expr) -> Iterator[ast.AST]:
    """Give the logarithm of a softmax, or of a sum of powers, in the form that cannot overflow."""
    if scores := _argument_of("softmax", inner):
        yield from (_from(f"{{}}.log_softmax({axis})", scores) for axis in (-1, 1))
    if (terms := _argument_of("sum", inner)) and (scores := _argument_of("exp", terms)):
        forms = ("{}.logsumexp(-1)", "{}.logsumexp(-1, keepdim=True)", "{}.logsumexp(1)")
        yield from (_from(form, scores) for form in forms)


def _bound_tighter(left: ast.expr, operator: ast.operator, right: ast.expr) -> Iterator[ast.expr]:
    """Apply an operator to only the end of what is on its left, as brackets there would."""
    if isinstance(left, ast.BinOp):
        yield with_fields(left, right=ast.BinOp(left.right, operator, right))
        for end in _bound_tighter(left.right, operator, right):
            yield with_fields(left, right=end)


def _negated(bound: ast.expr | None) -> ast.expr | None:
    match bound:
        case ast.UnaryOp(ast.USub(), operand):
            return operand
    return bound and ast.UnaryOp(ast.USub(), bound)


def _confused_with(name: str) -> list[str]:
    groups = (line.split() for line in CONFUSED.splitlines() if name in line)
    return [other for group in groups if name in group for other in group if other != name]


def _from(form: str, value: ast.expr | None = None) -> Any:
    """Put a value in the braces of a form."""
    text = ast.unparse(value) if value else ""
    return ast.parse(form.format(f"({text})"), mode="eval").body
