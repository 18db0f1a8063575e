"""Reads the files of one upload, within limits that keep its time and its memory small."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO

from ..kit.source.syntax import PastLimit, count_tokens
from ..kit.student.cells import statements_in_cells
from ..kit.student.notebook import as_file, numbered_cells
from .listing import DAMAGE, MB, File, Refused
from .outline import outline

MOST_SOURCE_MB = 1
MOST_NOTEBOOK_MB = 50
MOST_READ_MB = 150  # in all
MOST_PARSED_TOKENS = 2_000_000  # in all
WRITES_FILE = re.compile(r"\s*%%(?:write)?file +(\w[\w/]*\.\w+)\s*?\n")
NOTEBOOK_START = re.compile(rb'\W*{\s*"(cells|nbformat|nbformat_minor)"\s*:')
DOCUMENT = re.compile(r"\s*(<(!doctype|html|\?xml|head|body|pre)\b|{\\rtf|%PDF-)", re.IGNORECASE)


class Reader:
    """A file that cannot be read counts as empty, and `unread` has the reason."""

    def __init__(self) -> None:
        self.unread: dict[File, str] = {}
        self.notebooks: dict[File, list[str]] = {}  # the cells of those that were asked for
        self._texts: dict[File, str] = {}
        self._made: dict[tuple[File, str], str] = {}
        self._starts: dict[File, bytes] = {}
        self._parsed: set[File] = set()
        self._bytes_left = MOST_READ_MB * MB
        self._tokens_left = MOST_PARSED_TOKENS

    def spend(self, size: int) -> None:
        if size > self._bytes_left:
            raise Refused(f"its code, notebooks and inner zips exceed {MOST_READ_MB} MB")
        self._bytes_left -= size

    def text(self, file: File) -> str:
        if file not in self._texts:
            self._texts[file] = ""
            with self._noting_refusal(file):
                text = self._read(file, MOST_SOURCE_MB)
                self.spend(max(sys.getsizeof(text) - file.size, 0))  # One emoji can quadruple it.
                self._texts[file] = text
        return self._texts[file]

    def code(self, file: File) -> str:
        """Give the text of a file that may be graded. The upload is refused if it is unreadable."""
        text = self.text(file)
        if file in self.unread:
            raise Refused(self.unread[file])
        if file not in self._parsed:
            with refusing_past_limit(file):
                self._spend_tokens(text)
                outline(text)
            self._parsed.add(file)
        return text

    def cells(self, file: File) -> list[str]:
        if file not in self.notebooks:
            self.notebooks[file] = []
            with self._noting_refusal(file):
                try:
                    with refusing_past_limit(file):
                        cells = numbered_cells(self._read(file, MOST_NOTEBOOK_MB))
                        for cell in cells:
                            self._spend_tokens(cell)
                        statements_in_cells(tuple(cells))
                except ValueError:
                    raise Refused(f"{file.path} is not a whole notebook") from None
                self.notebooks[file] = cells
        return self.notebooks[file]

    def as_file(self, book: File, name: str, starter: str, names: set[str]) -> str:
        """Give the file that a notebook's answers make, or an empty text if it has none."""
        if (book, name) not in self._made:
            with refusing_past_limit(book):
                text = as_file(self.cells(book), name, starter, names, book.path.name) or ""
                outline(text)
            self._made[book, name] = text
        return self._made[book, name]

    def begins_as_a_notebook(self, file: File) -> bool:
        if file not in self._starts:
            self._starts[file] = b""
            with suppress(*DAMAGE), file.open() as stream:
                self._starts[file] = stream.read(100)
        return bool(NOTEBOOK_START.match(self._starts[file]))

    def written_by_cells(self) -> Iterator[File]:
        """A cell that begins `%%writefile helpers.py` makes that file beside its notebook."""
        for book, cells in self.notebooks.items():
            for found in filter(None, map(WRITES_FILE.match, reversed(cells))):
                content = found.string[found.end() :].encode(errors="replace")
                yield File(book.path.parent / found[1], len(content), partial(BytesIO, content))

    def _read(self, file: File, most_mb: int) -> str:
        if file.size <= most_mb * MB:
            self.spend(file.size)
        text = file.text(most_mb)
        if DOCUMENT.match(text):
            raise Refused(f"{file.path} is a web page or a document, and not plain code")
        return text

    def _spend_tokens(self, text: str) -> None:
        self._tokens_left -= count_tokens(text)
        if self._tokens_left < 0:
            raise Refused(f"its code has more than {MOST_PARSED_TOKENS:,} words, numbers and signs")

    @contextmanager
    def _noting_refusal(self, file: File) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.unread[file] = str(refusal)


@contextmanager
def refusing_past_limit(file: File) -> Iterator[None]:
    try:
        yield
    except PastLimit as limit:
        raise Refused(f"{file.path} {limit}") from None
