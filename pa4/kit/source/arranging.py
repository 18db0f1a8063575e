"""Edits of a function's statements as wholes: one that is moved, and one that was left out."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .edit import Gap, blocks_in

LOOPS = (ast.For, ast.While)
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
LEAVING = (ast.Return, ast.Break, ast.Continue, ast.Raise)
ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
MOST_PASSED = 2  # statements, that one is moved past
MOST_ADDED = 16  # statements, that are tried after one line


def in_each_round(path: Sequence[ast.stmt]) -> Iterator[Gap]:
    """Yield the start of each later loop that changes what the last statement of a path sets.

    The first statement of a path is its function.
    """
    statement, block = path[-1], _block_of(path[-2], path[-1])
    after = block[block.index(statement) + 1 :]
    for loop in (each for later in after for each in ast.walk(later) if isinstance(each, LOOPS)):
        if _changed_by(loop) & _changed_by(statement):
            yield _gap(loop.body[0], is_after=False)


def other_gaps(path: Sequence[ast.stmt]) -> Iterator[Gap]:
    """Yield where else the last statement of a path may belong."""
    statement, block = path[-1], _block_of(path[-2], path[-1])
    place = block.index(statement)
    before, after = block[:place][::-1], block[place + 1 :]

    # A variable may be set in each round that should be set once.
    for outer in path[-2:0:-1]:
        if isinstance(outer, LOOPS) and isinstance(statement, ast.Assign):
            yield _gap(outer, is_after=False)

    # It may be indented too far, or not far enough.
    if len(path) > 2 and before and not after:
        yield _gap(path[-2], is_after=True)
    for other in before[:1]:
        if isinstance(other, (*LOOPS, ast.If)):
            yield _gap((other.orelse or other.body)[-1], is_after=True)

    if not isinstance(statement, LEAVING):
        for passed in range(1, min(MOST_PASSED, len(after)) + 1):
            if _changed_by(statement) & _names_in(after[passed - 1]):
                yield _gap(after[passed - 1], is_after=True)
        for other in before[1:MOST_PASSED]:
            if _changed_by(statement) & _names_in(other):
                yield _gap(other, is_after=False)
    # Two calls may share what they change, as an optimiser and a loss do.
    if after and isinstance(statement, ast.Expr) and isinstance(after[0], ast.Expr):
        yield _gap(after[0], is_after=True)


def left_out(path: Sequence[ast.stmt], owner: ast.ClassDef | None) -> Iterator[tuple[str, Gap]]:
    """Yield statements that may be missing beside the last of a path, or after its loop."""
    statement = path[-1]
    for text in (*_guards(path), *_later_refusals(path), *_saved_again(path)):
        yield text, _gap(statement, is_after=False)
    if not isinstance(statement, (*SIMPLE, ast.Continue)):
        return
    loops = [each for each in path[:-1] if isinstance(each, LOOPS)]
    resets = [each for each in _resets(owner or path[0]) if each != ast.unparse(statement)]
    is_last = _block_of(path[-2], statement)[-1] is statement
    updates = _updates(loops[-1], path[0]) if loops and is_last else ()
    texts = [*_records(path), *updates, *resets]
    for text in texts[:MOST_ADDED]:
        yield text, _gap(statement, is_after=not isinstance(statement, ast.Continue))
    for loop in (each for each in loops if each.end_lineno == statement.end_lineno):
        # What a loop does for each item, it may have to do once more for the last.
        calls = (ast.unparse(each) for each in ast.walk(loop) if isinstance(each, ast.Expr))
        yield from ((text, _gap(loop, is_after=True)) for text in [*resets, *calls][:MOST_ADDED])


def _guards(path: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield early returns for an argument that is empty or 0.

    They go before a function's first loop or, if it has none, before its first line.
    """
    match path:
        case [ast.FunctionDef() as function, statement]:
            body = function.body[ast.get_docstring(function) is not None :]
            if statement is next((each for each in body if isinstance(each, LOOPS)), body[0]):
                for name in (each.arg for each in function.args.args if each.arg != "self"):
                    yield from (f"if not {name}: return {nothing}" for nothing in ("[]", "0.0"))


def _later_refusals(path: Sequence[ast.stmt]) -> Iterator[str]:
    """For an early return, yield each test of the arguments that comes only after it."""
    match path:
        case [ast.FunctionDef(body=body), ast.If(body=[ast.Return()]) as early]:
            for later in body[body.index(early) :]:
                if isinstance(later, ast.If) and isinstance(later.body[0], ast.Raise):
                    yield ast.unparse(later)


def _saved_again(path: Sequence[ast.stmt]) -> Iterator[str]:
    """For `x = f(x)`, yield `kept = x`, if `kept` was earlier made a second name for something."""
    statement = path[-1]
    if isinstance(statement, ast.Assign):
        overwritten = _changed_by(statement) & _names_in(statement.value)
        for earlier in (each for each in _simple_in(path[0]) if each.lineno < statement.lineno):
            match earlier:
                case ast.Assign([ast.Name(kept)], ast.Name()):
                    yield from (f"{kept} = {name}" for name in sorted(overwritten - {kept}))


def _records(path: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield `best = score` for a statement under `if score > best`, unless something sets that."""
    test = path[-2]
    for node in ast.walk(test.test) if isinstance(test, ast.If) else ():
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ORDERS):
            sides = [node.left, node.comparators[0]]
            for record, new in (sides, sides[::-1]):
                if isinstance(record, ast.Name) and record.id not in _changed_by(test):
                    yield f"{record.id} = {ast.unparse(new)}"


@lru_cache(maxsize=64)
def _resets(scope: ast.stmt) -> list[str]:
    """Give the first assignment of each variable that something else changes too."""
    statements = sorted(_simple_in(scope), key=lambda each: each.lineno)
    first: dict[str, ast.stmt] = {}
    texts = []
    for statement in statements:
        for name in _changed_by(statement):
            earlier = first.setdefault(name, statement)
            is_plain = isinstance(earlier, ast.Assign) and _is_a_start(earlier.value)
            if earlier is not statement and is_plain:
                texts.append(ast.unparse(earlier))
    return list(dict.fromkeys(texts))


def _is_a_start(value: ast.expr) -> bool:
    match value:
        case ast.Tuple(elts=items):
            return any(map(_is_a_start, items))
        case ast.Call(func=function):
            return "zeros" in ast.unparse(function) or ast.unparse(function) in ("float", "set")
    return isinstance(value, ast.Constant | ast.List | ast.Dict | ast.UnaryOp)


@lru_cache(maxsize=64)
def _updates(loop: ast.stmt, function: ast.stmt) -> list[str]:
    """Give ways to move on a variable that a loop reads, and that stays as it was set before."""
    in_loop = _changed_by(loop)
    earlier = (each for each in _simple_in(function) if each.lineno < loop.lineno)
    latest_first = sorted(earlier, key=lambda each: -each.lineno)
    names = [name for each in latest_first for name in sorted(_changed_by(each))]
    names += (each.arg for each in ast.walk(function) if isinstance(each, ast.arg))
    read = _names_in(loop) - in_loop - _called_in(loop) - {"self"}
    stale = [name for name in dict.fromkeys(names) if name in read]
    forms = ["{} += 1"] if isinstance(loop, ast.While) else []
    forms += (f"{{}} = {new}" for new in sorted(in_loop))
    forms += (f"{{}} = [{new}]" for new in sorted(in_loop))
    return [form.format(name) for name in stale[:2] for form in forms]


def _changed_by(statement: ast.stmt) -> set[str]:
    """Give the variables that it sets, fills, or calls a method on and ignores the result."""
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                names.add(ast.unparse(node))
            case ast.Subscript(value=held, ctx=ast.Store()):
                names.add(ast.unparse(held))
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=held))):
                names.add(ast.unparse(held))
    return names


def _names_in(statement: ast.AST) -> set[str]:
    nodes = ast.walk(statement)
    return {ast.unparse(each) for each in nodes if isinstance(each, ast.Name | ast.Attribute)}


def _called_in(statement: ast.stmt) -> set[str]:
    return {ast.unparse(each.func) for each in ast.walk(statement) if isinstance(each, ast.Call)}


def _simple_in(scope: ast.stmt) -> Iterator[ast.stmt]:
    return (each for each in ast.walk(scope) if isinstance(each, SIMPLE))


def _block_of(outer: ast.stmt, statement: ast.stmt) -> list[ast.stmt]:
    return next(block for block in blocks_in(outer) if statement in block)


def _gap(statement: ast.stmt, is_after: bool) -> Gap:
    return Gap(statement.lineno, statement.col_offset, is_after)
