"""Undoes what browsers, Finder and Canvas do to the name of a second copy."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from .listing import File

# A browser or a mail program may add one of these to a name that it does not know.
ADDED = r"\.(?:html?|xml|json|bin|download|rtf|text)"
ADDED_SUFFIX = re.compile(rf"(\.py|\.ipynb)(?:{ADDED})+$")
COPY_MARKS = re.compile(
    r"^.*?_\d+_\d+_(?=.+\.)|^copy of "
    rf"|( ?\(\d+\)|-\d+|( -)? copy( \d+)?|-copy\d+| \d+)+(?=(\.py|\.ipynb|\.txt|{ADDED})+$)"
    r"|\.txt$|\.py(?=\.py$)"
)
CANVAS_COPY = re.compile(r"-(\d{1,3})\.[a-z.]+$", re.IGNORECASE)
# What people call a copy that they have moved on from.
SET_ASIDE = re.compile(
    r"(?<![a-z])(old|bak|backups?|drafts?|orig|prev|wip|scratch|unused)(?![a-z])"
)


def plain_name(file: File) -> str:
    return plain(file.path)


@lru_cache(maxsize=4096)  # Choosing asks for each name hundreds of times.
def plain(path: PurePosixPath | str) -> str:
    return ADDED_SUFFIX.sub(r"\1", COPY_MARKS.sub("", PurePosixPath(path).name[-100:].lower()))


def may_be_renamed(name: str, original: str) -> bool:
    """Whether one plain name is the other with a word added, as `utils_fixed.py` is."""
    new, old = PurePosixPath(name), PurePosixPath(original)
    stem = re.escape(old.stem)
    has_stem = re.fullmatch(rf"{stem}([\W\d_].*)?|.*[\W_]{stem}", new.stem)
    return new.suffix == old.suffix and bool(has_stem)


def is_set_aside(file: File) -> bool:
    return bool(SET_ASIDE.search(str(file.path).lower()))


def plain_path(file: File) -> PurePosixPath:
    return file.path.parent / (plain_name(file) or file.path.name)


def copy_number(file: File) -> int:
    """Tell which copy a file is. Canvas calls a second work.py work-1.py, and a zip likewise."""
    found = (CANVAS_COPY.search(part) for part in file.path.parts)
    return next((int(each[1]) for each in found if each), 0)
