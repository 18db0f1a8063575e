"""Says what a notebook must import before a cell that was cut from a file can run."""

import ast
import re

from pa4.kit.source.scopes import bound_by, read_by


def imports_for(cell: str, above: str, file: str, starter: str) -> list[str]:
    """Import what `cell` takes from the rest of `file`, unless the code `above` has it."""
    tree = ast.parse(cell)
    used = {name for node in tree.body for name in read_by(node)}
    own = {name for node in tree.body for name in bound_by(node)}
    lacking = used - own - set(re.findall(r"\w+", above))
    module, lines = file.removesuffix(".py").replace("/", "."), []
    for node in ast.parse(starter).body:
        if names := sorted(bound_by(node) & lacking):
            is_absolute = isinstance(node, ast.Import) or getattr(node, "level", None) == 0
            from_file = f"from {module} import {', '.join(names)}"
            lines.append(ast.unparse(node) if is_absolute else from_file)
    return lines
