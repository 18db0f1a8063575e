"""Carries an edited reference over to the catalogues, in a course from the first release.

There a catalogue's entries were edits of the reference. Now they are edits of its own `SOLUTION`.
No merge of lines can see that, so our `SOLUTION` would silently replace the instructor's code.
"""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from pa4.copies.contents import Files, as_text, saved_like
from pa4.copies.origin import Snapshot
from pa4.kit.suite import module_name
from pa4.spec.starter import SOLUTION_FOLDER, regions

SOLUTION = re.compile(r'^SOLUTION = """\n(.*?)^"""$', re.M | re.S)
DEFINITIONS = (ast.ClassDef, ast.FunctionDef)


def with_your_solutions(origin: Snapshot, yours: Files, merged: Files) -> dict[str, bytes]:
    """Give each catalogue whose `SOLUTION` has to be the instructor's code, with that code."""
    catalogues = {}
    for name, reference in _catalogues_and_references(origin, yours, merged):
        text, before = as_text(merged[name]) or "", as_text(yours[name]) or ""
        found = SOLUTION.search(text)
        if not found or SOLUTION.search(before):
            continue
        with suppress(SyntaxError):  # The trial names such a file.
            ours = ast.parse(found[1]).body
            names = {node.name for node in ours if isinstance(node, DEFINITIONS)}
            code = _bare(as_text(yours[reference]) or "", names)
            is_edited = code != _bare(origin.texts[reference], names)
            # A reference that was respelled without its catalogue is better served by ours.
            if is_edited and _matches(before, code) >= _matches(before, found[1]):
                quoted = code.replace("\\", "\\\\").replace('"""', '\\"""')
                text = text[: found.start(1)] + quoted + text[found.end(1) :]
                catalogues[name] = saved_like(merged[name], text)
    return catalogues


def _catalogues_and_references(
    origin: Snapshot, yours: Files, merged: Files
) -> Iterator[tuple[str, str]]:
    references = {
        f"{module_name(region.task)}.py": name
        for name, text in origin.texts.items()
        if name.startswith(f"{SOLUTION_FOLDER}/") and name.endswith(".py") and name in yours
        for region in regions(text.splitlines(True), name)
        if region.task
    }
    for path in map(PurePosixPath, yours.keys() & merged.keys()):
        if path.match("autograder/*/catalogue/*.py") and path.name in references:
            yield str(path), references[path.name]


def _bare(text: str, names: Collection[str]) -> str:
    """Cut out these definitions, without the comments and docstrings that an edit could match."""
    tree, lines = ast.parse(text), dict(enumerate(io.StringIO(text), start=1))
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            number, column = token.start
            code = lines[number][:column].rstrip()
            lines[number] = code and f"{code}\n"
    for node in ast.walk(tree):
        if isinstance(node, DEFINITIONS) and ast.get_docstring(node) and len(node.body) > 1:
            lines |= dict.fromkeys(_span(node.body[0]), "")
    chosen = (node for node in tree.body if isinstance(node, DEFINITIONS) and node.name in names)
    return "\n\n".join("".join(lines[number] for number in _span(node)) for node in chosen)


def _span(node: ast.stmt) -> range:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or first) + 1)


def _matches(catalogue: str, code: str) -> int:
    """Count the catalogue's strings that could be edits of `code`."""
    values = (getattr(node, "value", None) for node in ast.walk(ast.parse(catalogue)))
    return sum(code.count(value) == 1 for value in values if isinstance(value, str))
