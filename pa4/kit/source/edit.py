"""One small edit of graded code, as the judge sends it to a worker."""

from collections.abc import Sequence
from typing import NamedTuple

Place = tuple[str, int]  # a file and a line


class Edit(NamedTuple):
    file: str
    first: int  # the lines of its function
    last: int
    owner: str  # the name of that function's class, if any
    span: Sequence[int]  # what it replaces, as `ast` says it: a line and a column, twice
    text: str

    def covers(self, line: int) -> bool:
        return self.span[0] <= line <= self.span[2]


def with_edits(source: str, edits: Sequence[Edit]) -> str:
    """Every statement stays on its line."""
    lines = source.split("\n")
    for edit in sorted(edits, key=lambda each: tuple(each.span), reverse=True):
        start, start_column, end, end_column = edit.span
        before = lines[start - 1].encode()[:start_column].decode()
        after = lines[end - 1].encode()[end_column:].decode()
        lines[start - 1 : end] = [before + edit.text + after, *[""] * (end - start)]
    return "\n".join(lines)
