"""The changes that may mend a mistake, in tiers. An earlier tier mends more for each try."""

import ast
from collections.abc import Iterator, Sequence

from . import changes
from .changes import Changes, Scope, with_fields
from .forms import AXES, FORMS, filled
from .sizes import other_size
from .telltales import telltale
from .words import other_word

KEYS = ("lambda _: ({}(_), _)", "lambda _: (-{}(_), _)", "lambda _: -{}(_)")
BOUNDS = ("max({}, 0)", "max({}, 1)", "min({}, 1)", "abs({})", "{}.clamp(min=0)", "{}.clamp(min=1)")
MOST_TERMS = 6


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
            yield filled("{} is None", tested)
        case ast.Assign(targets=[ast.Name() | ast.Subscript() as target], value=value):
            if getattr(target, "id", None) in scope.variables or isinstance(target, ast.Subscript):
                yield ast.AugAssign(target, ast.Add(), value)
                extremes = (f"{name}({ast.unparse(target)}, {{}})" for name in ("max", "min"))
                yield from (with_fields(node, value=filled(form, value)) for form in extremes)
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
            yield filled("{}()", node)
        case ast.Subscript(value=value, ctx=ast.Load()) | ast.List([value], ast.Load()):
            yield value
        case ast.BinOp(ast.List([item]), ast.Mult(), count):
            loop = ast.comprehension(filled("_"), filled("range({})", count), [], 0)
            yield ast.ListComp(item, [loop])


def other_sorting(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Items in another order, with their ties broken, or counted from 1."""
    match node:
        case ast.Call(func=ast.Name("sorted") | ast.Attribute(attr="sort"), keywords=keywords):
            yield with_fields(node, keywords=[*keywords, ast.keyword("reverse", filled("True"))])
            for key in (each for each in keywords if each.arg == "key"):
                others = [each for each in keywords if each is not key]
                for form in KEYS:
                    new = ast.keyword("key", filled(form, key.value))
                    yield with_fields(node, keywords=[new, *others])
                    yield with_fields(node, keywords=[new])
                yield from (with_fields(node, keywords=[each]) for each in _descending_first(key))
        case ast.Subscript(ast.Call(ast.Name("sorted")) as call, ast.Slice(None, None, ast.expr())):
            yield from other_sorting(call, scope)
        case ast.Call(func=ast.Name("enumerate"), args=[items], keywords=[]):
            yield with_fields(node, args=[items, ast.Constant(1)])


def other_form(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """An operand or a bound in another form, a mask inverted, or a result of another type."""
    match node:
        case ast.BinOp(op=ast.MatMult(), right=right):
            yield with_fields(node, right=filled("{}.transpose(-2, -1)", right))
        case ast.BinOp(right=right):
            yield from (with_fields(node, right=filled(form, right)) for form in FORMS)
            bounds = (f"{limit}({{}}, {name})" for name in scope.unused for limit in ("max", "min"))
            yield from (filled(form, node) for form in bounds)
        case ast.Call(func=ast.Attribute(attr="tril" | "triu"), args=arguments, keywords=[]):
            yield from (with_fields(node, args=[*arguments, filled(n)]) for n in scope.variables)
        case ast.Call(func=ast.Attribute(attr="Dropout" | "Linear" | "LayerNorm" | "Embedding")):
            yield from (filled(f"self.{layer}") for layer in scope.layers)  # It is made anew.
        case ast.AugAssign(value=value):
            yield from (with_fields(node, value=filled(form, value)) for form in FORMS[:2])
        case ast.Slice(upper=ast.expr() as upper):
            yield from (with_fields(node, upper=filled(form, upper)) for form in FORMS[:2])
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            yield filled("~{}", node)
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            forms = ["{}.float()", "{}.long()", "list({})", "{}.clone()"]
            read = (getattr(each, "id", "") for each in ast.walk(value))
            forms += (name for name in read if name in scope.variables)
            yield from (with_fields(node, value=filled(form, value)) for form in forms)


def other_variable(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    if isinstance(node, ast.Name) and node.id in scope.variables and isinstance(node.ctx, ast.Load):
        yield from (with_fields(node, id=other) for other in scope.variables)
    if isinstance(node, ast.Slice) and not (node.lower or node.upper or node.step):
        yield from map(filled, scope.counters)
    if isinstance(node, ast.Call):
        for place, argument in enumerate(node.args):
            is_none = isinstance(argument, ast.Constant) and argument.value is None
            for name in scope.variables if is_none else ():
                arguments = [*node.args[:place], filled(name), *node.args[place + 1 :]]
                yield with_fields(node, args=arguments)


def one_step_more(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A layer, an axis, a term or a factor that was left out."""
    match node:
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            forms = [f"self.{layer}({{}})" for layer in scope.layers]
            forms += ["{}.relu()", "{}.tanh()", "{}.squeeze()"]
            forms += [*FORMS, *(f"{{}}.transpose{axes}" for axes in AXES[:2])]
            forms += [
                f"{{}} {sign} {name}" for sign in "+-" for name in scope.variables[:MOST_TERMS]
            ]
            forms += [f"{{}} {sign} {name}" for sign in "*/" for name in scope.variables]
            numbers = [name for name in scope.attributes if name not in scope.layers]
            forms += [f"{{}} * self.{name}" for name in numbers]
            forms += [f"{{}} / (1 - self.{name})" for name in numbers]
            yield from (with_fields(node, value=filled(form, value)) for form in forms)
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            steps = (".unsqueeze(1)", ".unsqueeze(-1)", ".lower()", "[-1:]")
            yield from (filled(f"{{}}{step}", node) for step in steps)
        case ast.BinOp(left, ast.Mod() | ast.FloorDiv(), parts):
            sizes = [f"self.{name}" for name in scope.attributes if name not in scope.layers]
            for whole in (*sizes, *scope.variables):
                yield ast.BinOp(left, ast.FloorDiv(), filled(f"{whole} // {{}}", parts))
        case ast.AugAssign(target=ast.Name() as counter, value=ast.Constant()):
            for length in (filled(f"len({name})") for name in scope.variables):
                yield from (
                    with_fields(node, value=length),
                    ast.Assign([counter], length, lineno=0),
                )
        case ast.Call(func=ast.Name(), args=[*others, last]) if not isinstance(last, ast.Starred):
            ends = [[filled(form, last)] for form in FORMS[:2]]
            ends += [[last, filled(f"self.{n}")] for n in scope.attributes if n not in scope.layers]
            yield from (with_fields(node, args=[*others, *end]) for end in ends)


def with_a_variable(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A variable brought in: as an offset, as a key, or in the place of a whole expression."""
    forms: Sequence[str] = ()
    match node:
        case ast.Constant(value=int()):
            forms = ("{} + NAME",)
        case ast.Call(func=ast.Name("min" | "max" | "sorted"), keywords=[]):
            keys = (ast.keyword("key", filled(f"{name}.get")) for name in scope.variables)
            yield from (with_fields(node, keywords=[key]) for key in keys)
        case ast.Call(args=[]) | ast.Call(func=ast.Name("list")) | ast.BinOp():
            forms = ("NAME", "[NAME]")
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], comparators=[bound]):
            terms = [*scope.variables, *(f"len({name})" for name in scope.variables)]
            sums = (filled(f"{{}} {sign} {term}", bound) for term in terms for sign in "+-")
            yield from (with_fields(node, comparators=[each]) for each in sums)
        case ast.Slice(lower=ast.expr()):
            yield from (with_fields(node, lower=filled(f"len({n})")) for n in scope.variables)
        case ast.Name(id="_", ctx=ast.Store()):
            forms = ("NAME",)
    for form in forms:
        assert isinstance(node, ast.expr)
        yield from (filled(form.replace("NAME", name), node) for name in scope.variables)


def bounded(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A number kept within a bound, or a term of 1 inside a function."""
    match node:
        case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
            yield from (with_fields(node, value=filled(form, value)) for form in BOUNDS)
        case ast.BinOp(op=ast.Sub()):
            yield from (filled(form, node) for form in (BOUNDS[0], BOUNDS[4]))
        case ast.BinOp(op=ast.Div(), right=right):
            forms = (BOUNDS[1], BOUNDS[5])
            yield from (with_fields(node, right=filled(form, right)) for form in forms)
        case ast.Slice(lower=ast.expr() as lower):
            yield with_fields(node, lower=filled(BOUNDS[0], lower))
        case ast.Call(func=ast.Attribute(attr="log"), args=[number]):
            yield with_fields(node, args=[filled("1 + {}", number)])


def more_exact(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """A test that lets 0 through, a dict in the order of its values, or an index on axis 1."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in scope.variables:
            yield from map(filled, (f"{name} is not None", f"sorted({name}, key={name}.get)"))
        case ast.Call(func=ast.Attribute(attr="get")):
            yield filled("{} is not None", node)
        case ast.Subscript(slice=ast.Constant() | ast.Name() | ast.UnaryOp() as index):
            yield with_fields(node, slice=ast.Tuple([ast.Slice(), index], ast.Load()))


TIERS: Sequence[Sequence[Changes]] = (
    (telltale,),
    (other_word, changes.other_sign, other_order, python_habit, other_sorting),
    (changes.other_attribute, changes.one_part_less, other_form),
    (other_variable, bounded),
    (one_step_more, changes.other_arguments, other_size),
    (more_exact, with_a_variable),
)


def _bound_tighter(left: ast.expr, operator: ast.operator, right: ast.expr) -> Iterator[ast.expr]:
    """Apply an operator to only the end of what is on its left, as brackets there would."""
    if isinstance(left, ast.BinOp):
        yield with_fields(left, right=ast.BinOp(left.right, operator, right))
        for end in _bound_tighter(left.right, operator, right):
            yield with_fields(left, right=end)


def _descending_first(key: ast.keyword) -> Iterator[ast.keyword]:
    """`reverse=True` turns every item of a key round, where only the first was meant."""
    match key.value:
        case ast.Lambda(body=ast.Tuple([first, *others]) as items) as function:
            body = with_fields(items, elts=[_negated(first), *others])
            yield ast.keyword("key", with_fields(function, body=body))


def _negated(bound: ast.expr | None) -> ast.expr | None:
    match bound:
        case ast.UnaryOp(ast.USub(), operand):
            return operand
    return bound and ast.UnaryOp(ast.USub(), bound)
