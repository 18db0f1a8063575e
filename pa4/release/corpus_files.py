"""Decides which data goes to students."""

import json
from collections.abc import Sequence
from pathlib import Path

from pa4.spec.declaration import Corpus, declared_parts
from pa4.spec.part import Part
from pa4.spec.settings import Course

MANIFEST = "corpus.json"


def _files(course: Course, name: str) -> dict[str, bytes]:
    paths = (path for path in (course.root / "data" / name).glob("[!.]*") if path.is_file())
    return {f"data/{name}/{path.name}": path.read_bytes() for path in paths}


def _may_be_shared(folder: Path) -> bool:
    """A corpus that does not say so is taken to be licensed."""
    try:
        return json.loads((folder / MANIFEST).read_bytes())["redistributable"] is True
    except (OSError, ValueError, KeyError, TypeError):
        return False


def needs_data(parts: Sequence[Part]) -> bool:
    """Whether a release gets the samples and the importers. They may be only for other parts."""
    every = declared_parts(parts[0].course.root).values()
    return any(part.declared.corpus for part in parts) or not any(each.corpus for each in every)


def sample(parts: Sequence[Part]) -> dict[str, bytes]:
    """A part may have a sample of its own, in a folder named after it."""
    folders = [f"sample/{part.id}" for part in parts]
    if needs_data(parts):
        folders.append("sample")
    found = (_files(parts[0].course, folder) for folder in folders)
    return {name: data for each in found for name, data in each.items()}


def _corpora(parts: Sequence[Part], apart: bool) -> list[Corpus]:
    declared = dict.fromkeys(part.declared.corpus for part in parts)
    return [corpus for corpus in declared if corpus and corpus.apart == apart]


def prepared(parts: Sequence[Part], with_licensed: bool) -> tuple[dict[str, bytes], str]:
    """Give the corpora for student.zip, and a warning that says why any is left out."""
    kept: dict[str, bytes] = {}
    course, warnings = parts[0].course, []
    for corpus in _corpora(parts, apart=False):
        files = _files(course, corpus.folder)
        fetch = (
            f"Students get the sample, and can fetch {corpus.name} with "
            f"`python get_data.py {corpus.source}`."
        )
        if not files:
            advice = f"To include it, run `pa4 data {corpus.source}` first."
            warnings.append(f"no corpus is prepared. {fetch} {advice}")
        elif with_licensed or _may_be_shared(course.root / "data" / corpus.folder):
            kept |= files
        else:
            warnings.append(
                f"data/{corpus.folder} is not known to be open, so it was left out. {fetch} "
                "If your licence covers your students, add --with-licensed-data."
            )
    return kept, " ".join(warnings)


def downloads(parts: Sequence[Part]) -> dict[str, dict[str, bytes]]:
    """Give the files of each open corpus that gets a zip of its own, by the name of that zip."""
    course = parts[0].course
    return {
        f"data-{corpus.folder}.zip": _files(course, corpus.folder)
        for corpus in _corpora(parts, apart=True)
        if _may_be_shared(course.root / "data" / corpus.folder)
    }
