"""Builds the expressions that a mend puts in, from forms such as "{} + 1"."""

import ast
from typing import Any

FORMS = ("{} + 1", "{} - 1", "{} * 2", "{} / 2", "{} // 2", "{} ** 0.5", "{} ** 2", "-{}")
MODULES = ("torch", "F", "math", "torch.nn.functional", "torch.linalg")
AXES = ((1, 2), (-2, -1), (0, 1))


def filled(form: str, value: ast.expr | None = None) -> Any:
    """Put a value in the braces of a form."""
    text = ast.unparse(value) if value else ""
    return ast.parse(form.format(f"({text})"), mode="eval").body


def argument_of(function: str, node: ast.AST) -> ast.expr | None:
    """Give `x` if the node is `torch.function(x)` or `x.function()`."""
    match node:
        case ast.Call(ast.Attribute(owner, name), arguments) if name == function:
            is_a_module = ast.unparse(owner) in MODULES
            return arguments[0] if is_a_module and arguments else owner
    return None
