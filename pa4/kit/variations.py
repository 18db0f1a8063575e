"""For probes: small changes to a graded function of plain numbers, each within one line.

Such a function leaves a trace little to compare. But it is cheap to run, and a line in which one
small change makes every result right is very likely the faulty one.
"""

import ast
import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .runtime.loader import Program
from .runtime.syntax import parse_file
from .runtime.trace import Place

MOST_VARIATIONS = 1500
# A change to one of these could make a call that never ends.
ENDLESS = (ast.While, ast.For, ast.comprehension, ast.Pow)
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div)
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


class Variation(NamedTuple):
    place: Place
    growth: int  # in nodes of the syntax tree. A change that adds less is the likelier mend.
    function: Callable[..., Any]


def variations(program: Program, file: str, name: str) -> Iterator[Variation]:
    function = program.find(file, name)
    body = parse_file(program.sources[file]).body
    found = [each for each in body if isinstance(each, ast.FunctionDef) and each.name == name]
    if not found or any(isinstance(each, ENDLESS) for each in ast.walk(found[-1])):
        return
    # The tree is changed in place, so this is a copy. It keeps the file's line numbers.
    tree = copy.deepcopy(found[-1])
    tree.decorator_list, tree.returns = [], None
    names = dict(getattr(function, "__globals__", {}))
    for line, growth in itertools.islice(_changes(tree), MOST_VARIATIONS):
        exec(compile(ast.Module([tree], []), "<variation>", "exec"), names)
        yield Variation((file, line), growth, names[name])


def _changes(tree: ast.FunctionDef) -> Iterator[tuple[int, int]]:
    """Make each change in turn, give its line and its growth, and undo it."""
    arguments = [each.arg for each in tree.args.args]
    differences = [f"{one} - {other}" for one, other in itertools.permutations(arguments, 2)]
    terms = [ast.parse(each, mode="eval").body for each in ("0", "1", *arguments, *differences)]
    for parent in [each for statement in tree.body for each in ast.walk(statement)]:
        for field, held in ast.iter_fields(parent):
            is_list = isinstance(held, list)
            for index, old in enumerate(held if is_list else [held]):
                if field == "func" or isinstance(parent, ast.Expr) or not _is_value(old):
                    continue
                for new in _replacements(old, terms):
                    new = ast.fix_missing_locations(new)
                    changed = [*held[:index], new, *held[index + 1 :]] if is_list else new
                    setattr(parent, field, changed)
                    yield old.lineno, _size(new) - _size(old)
                setattr(parent, field, held)


def _is_value(node: object) -> bool:
    kinds = (ast.Name, ast.Constant, ast.BinOp, ast.BoolOp, ast.Compare, ast.Call, ast.IfExp)
    return isinstance(node, kinds) and not isinstance(getattr(node, "ctx", None), ast.Store)


def _replacements(old: ast.expr, terms: Sequence[ast.expr]) -> Iterator[ast.expr]:
    yield from (each for each in ast.iter_child_nodes(old) if isinstance(each, ast.expr))
    yield from terms
    match old:
        case ast.BinOp(left, _, right):
            yield from (ast.BinOp(left, kind(), right) for kind in OPERATORS)
        case ast.Compare(left, [_], others):
            yield from (ast.Compare(left, [kind()], others) for kind in COMPARISONS)
        case ast.Call(ast.Name("min" | "max" as name), given, []):
            yield ast.Call(ast.Name("min" if name == "max" else "max", ast.Load()), given, [])
        case ast.Call(_, [only], []):
            yield ast.Call(ast.Name("max", ast.Load()), [ast.Constant(0), only], [])
        case ast.Name():
            yield from (ast.BinOp(old, kind(), ast.Constant(1)) for kind in (ast.Add, ast.Sub))


def _size(node: ast.AST) -> int:
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))
