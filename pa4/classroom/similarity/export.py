"""Writes the code as MOSS and JPlag read it: a folder for each upload, and one for the starter."""

import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.classroom.similarity.works import Work

LONGEST_NAME = 50  # characters, each of up to 4 bytes


def write_code(folder: Path, starter: Mapping[str, str], works: Sequence[Work]) -> None:
    if folder.exists():
        shutil.rmtree(folder)  # Uploads that have since gone must not stay behind.
    _write_files(folder / "base", starter)
    taken: defaultdict[str, set[str]] = defaultdict(set)
    for work in works:
        group = "earlier" if work.term else "current"
        _write_files(folder / group / _plain_name(work.key, taken[group]), work.sources)


def _write_files(folder: Path, sources: Mapping[str, str]) -> None:
    """Packages are flattened, since MOSS takes each folder for another student's."""
    folder.mkdir(parents=True)
    taken: set[str] = set()
    for file, text in sources.items():
        name = _plain_name(file.removesuffix(".py"), taken)
        (folder / f"{name}.py").write_bytes(text.encode(errors="replace"))


def _plain_name(text: str, taken: set[str]) -> str:
    """A new name that is no path, option or shell syntax."""
    name = stem = re.sub(r"\W", "_", text)[:LONGEST_NAME] or "_"
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name.casefold())
    return name
