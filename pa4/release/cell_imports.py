"""Says what a notebook must import before a cell that was cut from a file can run."""

import ast
import re


def imports_for(cell: str, above: str, file: str, starter: str) -> list[str]:
    """Import what `cell` takes from the rest of `file`, unless the code `above` has it."""
    tree = ast.parse(cell)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    own = {name for node in tree.body for name in _defined_by(node)}
    lacking = used - own - set(re.findall(r"\w+", above))
    module, lines = file.removesuffix(".py").replace("/", "."), []
    for node in ast.parse(starter).body:
        if names := [name for name in _defined_by(node) if name in lacking]:
            is_absolute = isinstance(node, ast.Import) or getattr(node, "level", None) == 0
            from_file = f"from {module} import {', '.join(names)}"
            lines.append(ast.unparse(node) if is_absolute else from_file)
    return lines


def _defined_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        case ast.FunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return [each.id for each in ast.walk(target) if isinstance(each, ast.Name)]
    return []
