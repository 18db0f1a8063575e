"""Says what a student's file defines and imports, without running it."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..kit.source.syntax import parse_mended

DEFINITION = re.compile(r"^[ \t]*(?:class|def)[ \t]+(\w+)", re.MULTILINE)


class Import(NamedTuple):
    module: tuple[str, ...]
    level: int = 0  # the number of dots before it
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    gaps: dict[str, int]  # for each class and function, how many of the starter's TODOs it has left
    imports: list[Import]
    may_be_newer: bool  # whether it has a syntax error that a later Python may not see as one


@lru_cache(maxsize=16)
def defined_in(text: str) -> frozenset[str]:
    """Name the classes and functions of a text, which need not be Python that parses."""
    return frozenset(DEFINITION.findall(text))


@lru_cache(maxsize=64)
def outline(text: str) -> Outline:
    """Raise `PastLimit` for a file that is too large to parse."""
    tree, mended = parse_mended(text)
    gaps: dict[str, int] = {}
    imports: list[Import] = []
    for node in _statements(tree):
        match node:
            case ast.ClassDef() | ast.FunctionDef() if (
                node.col_offset == 0 or node.name not in gaps
            ):
                functions = node.body if isinstance(node, ast.ClassDef) else [node]
                gaps[node.name] = sum(map(_ends_in_gap, functions))
            case ast.Import():
                imports += (Import(tuple(alias.name.split("."))) for alias in node.names)
            case ast.ImportFrom():
                module = tuple(node.module.split(".")) if node.module else ()
                imports.append(Import(module, node.level, tuple(a.name for a in node.names)))
    asked_by_name = re.findall(r"""(?:__import__|import_module)\(\s*["']([\w.]+)""", text)
    imports += (Import(tuple(name.split("."))) for name in asked_by_name)
    if mended.breaks:  # The starter parses, so what is lost to an error is the student's work.
        gaps = dict.fromkeys(defined_in(text), 0) | gaps
    return Outline(gaps, imports, any(each.may_be_newer for each in mended.breaks))


def _statements(tree: ast.Module) -> list[ast.AST]:
    """Every statement, at any depth. Leaving the expressions out makes this far faster."""
    nodes: list[ast.AST] = [*tree.body]
    for node in nodes:
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            nodes += getattr(node, block, ())
    return nodes


def _ends_in_gap(function: ast.stmt) -> bool:
    """Code above a TODO's error counts as work, even if the student has left the error there."""
    body = [each for each in getattr(function, "body", ()) if not isinstance(each, ast.Expr)]
    if any(isinstance(each, ast.Return) for each in body):
        return False
    return bool(body) and isinstance(body[-1], ast.Raise) and "NotImpl" in ast.unparse(body[-1])
