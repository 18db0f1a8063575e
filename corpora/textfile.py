"""Reads the text files of a corpus, with errors that say where."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pa4.errors import UserError

DEFAULT_ENCODING = "utf-8-sig"


def read_text(path: Path, encoding: str = DEFAULT_ENCODING) -> str:
    """The file's text with its line ends untouched, since character offsets count them."""
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {number}: this is not {error.encoding} text. "
            "Name its encoding, as in --encoding latin-1."
        ) from None


def numbered_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, counted from 1."""
    # str.splitlines would also break at characters that a JSON string may hold, such as U+2028.
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path, encoding)), start=1):
        if line.strip():
            yield number, line


@contextmanager
def blame_line(path: Path, number: int) -> Iterator[None]:
    """Turn a ValueError into a message that names the file and the line."""
    try:
        yield
    except ValueError as error:
        raise UserError(f"{path}, line {number}: {error}") from None
