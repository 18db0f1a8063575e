"""Marks a file that was written from a notebook, so that anyone can tell if it was edited since."""

import hashlib
import re

MARK = "# Written from your notebook. Until you edit this file, the notebook is what counts. {}"
MARKED = re.compile(re.escape(MARK.format("")) + r"([0-9a-f]{12})")


def marked(text: str) -> str:
    text = unmarked(text)
    return f"{text}\n\n{MARK.format(_digest(text))}\n"


def unmarked(text: str) -> str:
    return MARKED.sub("", text).rstrip() + "\n"


def is_as_saved(text: str) -> bool:
    found = MARKED.search(text)
    return found is not None and found[1] == _digest(unmarked(text))


def _digest(text: str) -> str:
    """An editor may change line ends, blank lines and trailing spaces by itself."""
    lines = filter(None, map(str.rstrip, text.split("\n")))
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:12]
