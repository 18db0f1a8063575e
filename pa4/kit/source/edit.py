"""One small edit of graded code, as the judge sends it to a worker."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Place = tuple[str, int]  # a file and a line


class Gap(NamedTuple):
    """A place between statements: just before the one that begins here, or just after it."""

    line: int
    column: int
    is_after: bool


class Edit(NamedTuple):
    file: str
    first: int  # the lines of its function
    last: int
    owner: str  # the name of that function's class, if any
    span: Sequence[int]  # what it replaces, as `ast` says it: a line and a column, twice
    text: str
    added: str = ""  # a statement that it also puts into `gap`
    gap: Gap | None = None

    @property
    def is_move(self) -> bool:
        return bool(self.added) and self.text == "pass"

    def covers(self, line: int) -> bool:
        return self.span[0] <= line <= self.span[2]


def with_edits(source: str, edits: Sequence[Edit]) -> str:
    """Every statement stays on its line. So what an edit adds is left to `add_statements`."""
    lines = source.split("\n")
    for edit in sorted(edits, key=lambda each: tuple(each.span), reverse=True):
        start, start_column, end, end_column = edit.span
        before = lines[start - 1].encode()[:start_column].decode()
        after = lines[end - 1].encode()[end_column:].decode()
        lines[start - 1 : end] = [before + edit.text + after, *[""] * (end - start)]
    return "\n".join(lines)


def add_statements(tree: ast.AST, edits: Sequence[Edit]) -> None:
    """Each takes the line of its neighbour, so that a trace still names the student's lines."""
    for edit in edits:
        if edit.gap is None:
            continue
        line, column, is_after = edit.gap
        for block in list(blocks_in(tree)):
            starts = [(each.lineno, each.col_offset) for each in block]
            if (line, column) in starts:
                place = starts.index((line, column))
                (new,) = ast.parse("\n" * (line - 1) + edit.added).body
                block.insert(place + is_after, new)


def blocks_in(tree: ast.AST) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        blocks = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
        yield from (each for each in blocks if each and isinstance(each, list))
