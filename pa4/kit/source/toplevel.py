"""Takes a file apart into its top-level statements, so that one can fail without the others."""

import ast
from collections.abc import Collection, Sequence
from types import CodeType

from .scopes import DEFINITIONS, bound_by, changed_by, read_by

IMPORTS = (ast.Import, ast.ImportFrom)


def compile_statements(file: str, tree: ast.Module, statements: Sequence[ast.stmt]) -> CodeType:
    """Compile some of a file's statements, under the `__future__` imports of the whole."""
    futures = [each for each in tree.body if getattr(each, "module", "") == "__future__"]
    body = [*futures, *(each for each in statements if each not in futures)]
    return compile(ast.Module(body, []), file, "exec", dont_inherit=True)


def holds(statement: ast.stmt, line: int) -> bool:
    first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
    return first <= line <= (statement.end_lineno or 0)


def assignments_in(statement: ast.stmt) -> list[ast.stmt]:
    """Take `a, b = 1, f()` apart, unless a value uses one of the names. Leave any other whole."""
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
            is_plain = not any(isinstance(each, ast.Starred) for each in (*names, *values))
            is_swap = not bound_by(statement).isdisjoint(read_by(statement))
            if is_plain and not is_swap and len(names) == len(values):
                pairs = zip(names, values, strict=True)
                return [ast.copy_location(ast.Assign([n], value), statement) for n, value in pairs]
    return [statement]


def essential(statements: Sequence[ast.stmt], also: Collection[str] = ()) -> list[ast.stmt]:
    """Keep the definitions, and what sets or changes a name that they use, or that is in `also`."""
    definitions = [each for each in statements if isinstance(each, DEFINITIONS)]
    imports = [each for each in statements if isinstance(each, IMPORTS)]
    imported = {name for each in imports for name in bound_by(each)}
    writes = {each: bound_by(each) | changed_by(each, imported) for each in statements}
    needed = {*also, *(name for each in definitions for name in bound_by(each))}
    kept: set[ast.stmt] = {*definitions, *imports}
    new = set(kept)
    while new:
        needed.update(name for each in new for name in read_by(each))
        new = {each for each in statements if each not in kept and needed & writes[each]}
        kept |= new
    return [each for each in statements if each in kept]
