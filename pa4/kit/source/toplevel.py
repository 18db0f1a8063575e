"""Takes a file apart into its top-level statements, so that one can fail without the others."""

import ast
from collections.abc import Collection, Iterator, Sequence
from types import CodeType

DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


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
            is_swap = not bound_by(statement).isdisjoint(_read_by(ast.Expr(statement.value)))
            if is_plain and not is_swap and len(names) == len(values):
                pairs = zip(names, values, strict=True)
                return [ast.copy_location(ast.Assign([n], value), statement) for n, value in pairs]
    return [statement]


def essential(statements: Sequence[ast.stmt], also: Collection[str] = ()) -> list[ast.stmt]:
    """Keep the definitions, and what sets or changes a name that they use, or that is in `also`."""
    needed = set(also)
    kept: set[ast.stmt] = {each for each in statements if isinstance(each, DEFINITIONS)}
    needed.update(name for each in kept for name in bound_by(each) if not _is_import(each))
    new = set(kept)
    while new:
        needed.update(name for each in new for name in _read_by(each))
        new = {each for each in statements if each not in kept and needed & bound_by(each, True)}
        kept |= new
    return [each for each in statements if each in kept]


def bound_by(statement: ast.stmt, or_changed: bool = False) -> set[str]:
    """The names that a statement sets or, as `CONFIG["base"] = 1` does, changes."""
    names = set()
    for node in _outside_functions(statement):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias(name=name, asname=other):
                names.add(other or name.partition(".")[0])
            case ast.Name(id=name, ctx=ast.Store()):
                names.add(name)
            case (
                ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(
                    value=ast.Name(id=name), attr="append" | "extend" | "update" | "add"
                )
            ) if or_changed:
                names.add(name)
    return names


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def _read_by(statement: ast.stmt) -> set[str]:
    """The names that it takes from the file. A function's own variables are not among them."""
    nodes = list(ast.walk(statement))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    if isinstance(statement, DEFINITIONS):
        own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    defaults = (each for node in nodes if isinstance(node, ast.arguments) for each in node.defaults)
    own -= {node.id for each in defaults for node in ast.walk(each) if isinstance(node, ast.Name)}
    return {node.id for node in nodes if isinstance(node, ast.Name)} - own
