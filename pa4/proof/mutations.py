"""Changes the reference's solution regions mechanically, one small change at a time."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from pa4.kit.checks import Task
from pa4.kit.source.changes import Scope, changed, common, own_attributes
from pa4.spec.starter import regions


@dataclass(frozen=True)
class Mutant:
    description: str  # "old -> new", in the line that holds it; stable when lines move
    text: str
    line: int
    is_commuted: bool = False  # whether it only adds or multiplies two numbers in the other order


def mutants(text: str, task: Task) -> Iterator[Mutant]:
    lines = text.splitlines(keepends=True)
    spans = [range(r.begin, r.end) for r in regions(lines, task.file) if r.task == task.id]
    tree = ast.parse(text)
    seen = {ast.unparse(tree)}
    statements = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and any(node.lineno in span for span in spans)
    ]
    scope = Scope(own_attributes(statements))
    for parent in ast.walk(tree):
        for body in (getattr(parent, name, None) for name in ("body", "orelse")):
            for index, statement in enumerate(body if isinstance(body, list) else ()):
                if statement not in statements:
                    continue
                assert isinstance(body, list)
                for new in (ast.Pass(), *changed(statement, scope, common)):
                    body[index] = new
                    if (mutated := ast.unparse(tree)) not in seen:
                        seen.add(mutated)
                        is_commuted = _in_any_order(new) == _in_any_order(statement)
                        is_commuted &= task.traced or _has_fractions(statement)
                        description = _describe(statement, new)
                        yield Mutant(description, mutated, statement.lineno, is_commuted)
                body[index] = statement


def _in_any_order(node: object) -> object:
    """Give a form of the code that is the same for `a + b` as for `b + a`."""
    if isinstance(node, list):
        return [_in_any_order(each) for each in node]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
        sides = sorted(repr(_in_any_order(side)) for side in (node.left, node.right))
        return type(node.op).__name__, sides
    if isinstance(node, ast.AST):
        return type(node).__name__, [_in_any_order(value) for _, value in ast.iter_fields(node)]
    return repr(node)


def _has_fractions(statement: ast.stmt) -> bool:
    """Otherwise, where the task is not on tensors, a + may join lists or strings."""
    return any(
        isinstance(node, ast.Div) or isinstance(getattr(node, "value", None), float)
        for node in ast.walk(statement)
    )


def _describe(statement: ast.AST, mutated: ast.AST) -> str:
    old, new = (ast.unparse(node).splitlines()[0] for node in (statement, mutated))
    return f"without {old}" if isinstance(mutated, ast.Pass) else new
