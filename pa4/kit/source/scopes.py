"""Finds the global names that a top-level statement reads, binds and changes, and renames them."""

import ast
import re
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from .statements import CHANGING_METHODS

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Visit(NamedTuple):
    node: ast.AST
    local: Set[str]  # the names that are not global here
    is_late: bool  # whether it runs only when a function is called


def visits(
    node: ast.AST,
    local: Set[str] = frozenset(),
    is_late: bool = False,
    in_class: Set[str] = frozenset(),
) -> Iterator[Visit]:
    """Walk a tree as Python scopes it. A class's own names are hidden from its methods."""
    if isinstance(node, COMPREHENSIONS):
        local = local | {name for each in node.generators for name in _stored(each.target)}
    yield Visit(node, local | in_class, is_late)
    body: list[ast.AST] = []
    if isinstance(node, (*DEFINITIONS, ast.Lambda)):
        body += node.body if isinstance(node.body, list) else [node.body]
    inner = set(body)
    for child in ast.iter_child_nodes(node):
        if child not in inner:
            yield from visits(child, local, is_late, in_class)
    if isinstance(node, ast.ClassDef):
        own: set[str] = set()
        for child in body:
            stored = set(_stored(child))
            for visit in visits(child, local, is_late, own):
                binds = bound_name(visit.node) in stored and visit.is_late == is_late
                yield visit._replace(local=visit.local | stored) if binds else visit
            own = own | stored
    elif isinstance(node, (*FUNCTIONS, ast.Lambda)):
        shared = (each.names for each in ast.walk(node) if isinstance(each, ast.Global))
        arguments = ast.iter_child_nodes(node.args)
        own = {each.arg for each in arguments if isinstance(each, ast.arg)}
        own = own.union(*map(_stored, body))
        local = (local | own) - set().union(*shared)
        for child in body:
            yield from visits(child, local, is_late=True)


def bound_by(statement: ast.stmt) -> set[str]:
    """Give the global names that a statement sets as it runs."""
    names = set()
    for node, local, is_late in visits(statement):
        if not is_late:
            names |= {bound_name(node)} - local
    return names - {""}


def changed_by(statement: ast.stmt, imported: Set[str]) -> set[str]:
    """Give the global names whose objects it changes as it runs, as `CONFIG["base"] = 1` does.

    Of calls on an `imported` name, `CONFIG.update()` changes it, and `time.sleep(60)` does not.
    """
    names = set()
    for node, local, is_late in visits(statement):
        if not is_late:
            unchanged = imported if _is_other_call(node) else set()
            names |= set(changed_names(node)) - local - unchanged
    return names


def _is_other_call(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=called)):
            return getattr(called, "attr", "") not in CHANGING_METHODS
    return False


def read_by(statement: ast.stmt) -> set[str]:
    """Give the global names that it uses, as it runs or when a function of it is called."""
    names = set()
    for node, local, _ in visits(statement):
        if isinstance(node, ast.AugAssign):
            names |= set(roots(node.target)) - local
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names |= {node.id} - local
    return names


def bound_name(node: ast.AST) -> str:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    return node.name if isinstance(node, DEFINITIONS) else ""


def changed_names(node: ast.AST) -> Iterator[str]:
    """Give the names whose objects this very node changes, as `a[0] = 1` and `a.append(1)` do."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in ("pop", "setdefault"):
            yield from roots(node)
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        if isinstance(call.func, ast.Attribute):
            yield from roots(call.func)
        called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if call.args and (called == "setattr" or called.endswith("_")):  # as `nn.init.zeros_`
            yield from roots(call.args[0])
    elif isinstance(
        node, DEFINITIONS
    ):  # A decorator, such as `@add_to(Layer)`, may change a class.
        for decorator in node.decorator_list:
            yield from (name for each in getattr(decorator, "args", ()) for name in roots(each))


def roots(node: ast.AST) -> Iterator[str]:
    """Give the names whose objects an expression is, is a part of, or lists."""
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.Attribute | ast.Subscript):
        yield from roots(node.value)
    elif isinstance(node, ast.Tuple | ast.List):
        yield from (name for each in node.elts for name in roots(each))


def rename(text: str, new: Mapping[str, str]) -> str:
    """Rename global names, and leave everything else on its line."""
    lines = [line.encode() for line in text.split("\n")]  # The tree counts columns in bytes.
    edits = []
    for node, local, _ in visits(ast.parse(text)):
        if isinstance(node, ast.Global):
            edits += [(node.lineno, node.col_offset, name, new.get(name)) for name in node.names]
        elif isinstance(node, (ast.Name, ast.alias, *DEFINITIONS)):
            old = node.id if isinstance(node, ast.Name) else bound_name(node)
            if old in new and old not in local:
                column, name = node.col_offset, new[old]
                if isinstance(node, ast.alias) and node.asname:
                    column += len(node.name)
                elif isinstance(node, ast.alias):
                    old, name = node.name, f"{old} as {name}"
                edits.append((node.lineno, column, old, name))
    for number, column, old, renamed in sorted(edits, key=lambda edit: edit[:2], reverse=True):
        line = lines[number - 1]
        rest = re.sub(rf"\b{re.escape(old)}\b", renamed or old, line[column:].decode(), count=1)
        lines[number - 1] = line[:column] + rest.encode()
    return b"\n".join(lines).decode()


def _stored(node: ast.AST) -> Iterator[str]:
    """Give the names that a statement binds in its own scope."""
    if name := bound_name(node):
        yield name
    if not isinstance(node, (*DEFINITIONS, ast.Lambda, *COMPREHENSIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _stored(child)
