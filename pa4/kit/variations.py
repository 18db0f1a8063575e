"""For probes: small changes to a graded function of plain numbers, each within one line."""

import ast
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .runtime.editing import call_edited
from .runtime.loader import Program
from .source.edit import Place
from .source.edits import line_at, tree_of

MOST_VARIATIONS = 1500


class Variation(NamedTuple):
    place: Place
    growth: int  # in characters. A change that adds less is the likelier mend.
    function: Callable[..., Any]


def variations(program: Program, file: str, name: str) -> Iterator[Variation]:
    return itertools.islice(_variations(program, file, name), MOST_VARIATIONS)


def _variations(program: Program, file: str, name: str) -> Iterator[Variation]:
    function, body = program.find(file, name), tree_of(program.sources[file]).body
    found = [each for each in body if isinstance(each, ast.FunctionDef) and each.name == name]
    numbers = {n.lineno for each in found[-1:] for n in ast.walk(each) if isinstance(n, ast.stmt)}
    for line in filter(None, (line_at(program.sources, (file, n)) for n in sorted(numbers))):
        for edit in (each for each in line.edits() if not each.added):
            growth = len(edit.text) - len(ast.unparse(line.node))
            yield Variation(line.place, growth, partial(call_edited, program, [edit], function))
