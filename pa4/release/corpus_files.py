"""Decides which data goes to students."""

import json
from pathlib import Path

from pa4.settings import Course

CORPUS = "pdtb"
MANIFEST = "corpus.json"
FETCH = "Students get the sample, and can fetch GDTB with `python get_data.py gdtb`."


def _files(course: Course, name: str) -> dict[str, bytes]:
    paths = (path for path in (course.root / "data" / name).glob("[!.]*") if path.is_file())
    return {f"data/{name}/{path.name}": path.read_bytes() for path in paths}


def _may_be_shared(folder: Path) -> bool:
    """A corpus that does not say so is taken to be licensed."""
    try:
        return json.loads((folder / MANIFEST).read_bytes())["redistributable"] is True
    except (OSError, ValueError, KeyError, TypeError):
        return False


def sample(course: Course) -> dict[str, bytes]:
    """A part may have a sample of its own, in a folder named after it."""
    folders = ("sample", *(f"sample/{part}" for part in course.points))
    return {name: data for folder in folders for name, data in _files(course, folder).items()}


def prepared(course: Course, with_licensed: bool) -> tuple[dict[str, bytes], str]:
    """Give the corpus for student.zip, or a warning that says why there is none."""
    files = _files(course, CORPUS)
    if not files:
        return {}, f"no corpus is prepared. {FETCH} To include it, run `pa4 data gdtb` first."
    if not with_licensed and not _may_be_shared(course.root / "data" / CORPUS):
        advice = "If your licence covers your students, add --with-licensed-data."
        return {}, f"data/{CORPUS} is not known to be open, so it was left out. {FETCH} {advice}"
    return files, ""


def downloads(course: Course) -> dict[str, dict[str, bytes]]:
    """A corpus in a folder named after its part is large, so it becomes a zip of its own."""
    shared = (part for part in course.points if _may_be_shared(course.root / "data" / part))
    return {f"data-{part}.zip": _files(course, part) for part in shared}
