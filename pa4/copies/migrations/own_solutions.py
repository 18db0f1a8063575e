"""Carries an edited reference over to the catalogues, in a course from the first release.

There a catalogue's entries were edits of the reference. Now they are edits of its own solution.
No merge of lines can see that, so our solution would silently replace the instructor's code.
"""

import ast
import io
import tokenize
from collections.abc import Collection

from pa4.copies.contents import Files, as_text
from pa4.copies.origin import Snapshot
from pa4.spec.catalogue_file import Entries
from pa4.spec.starter import SOLUTION_FOLDER, regions

DEFINITIONS = (ast.ClassDef, ast.FunctionDef)


def your_solution(origin: Snapshot, yours: Files, task: str, own: Entries, ours: str) -> str:
    """Give the instructor's code if their entries are edits of that, and otherwise `ours`."""
    for name, before in origin.texts.items():
        is_reference = name.startswith(f"{SOLUTION_FOLDER}/") and name in yours
        if is_reference and any(r.task == task for r in regions(before.splitlines(True), name)):
            names = {node.name for node in ast.parse(ours).body if isinstance(node, DEFINITIONS)}
            code = _bare(as_text(yours[name]) or "", names)
            # A reference that was respelled without its catalogue is better served by ours.
            if code != _bare(before, names) and _matches(own, code) >= _matches(own, ours):
                return code
    return ours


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


def _matches(entries: Entries, code: str) -> int:
    """Count the pieces of text that the entries replace, and that `code` has just once."""
    edits = [way for mistake in entries.mistakes for way in mistake.ways]
    edits += (way.edit for way in entries.right_ways)
    return sum(code.count(old) == 1 for edit in edits for old in edit)
