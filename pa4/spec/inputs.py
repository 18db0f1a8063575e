"""Says what a part's checks depend on, so that work is repeated only when some of that changes."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from pa4.kit.runtime.importing import SHARED
from pa4.kit.suite import module_name
from pa4.spec.catalogue_file import SUFFIX
from pa4.spec.part import Part

IMPORT = re.compile(r"(?:\bfrom\s+[\w.]+\s+)?\bimport\s+(?:\([^)]*\)|.*)")
IMPORTS_BY_VALUE = re.compile(r"\b(import_module|__import__|runpy)\b")


def inputs_of(part: Part, task: str | None = None) -> list[object]:
    """For one task, the other tasks' catalogues do not count."""
    others = {f"{module_name(each)}{SUFFIX}" for each in part.suites if task not in (None, each)}
    paths = files_below(part.folder, part.folder.with_name(SHARED))
    paths = [path for path in paths if path.name not in others]
    code = "\n".join(path.read_text("utf-8", "replace") for path in paths if path.suffix != ".toml")
    course = part.course
    settings = [course.seed, course.forgive, course.limits, course.feedback.lines, course.variant]
    return [
        [part.id, task, list(part.suites), repr(settings)],
        digests(course.root, paths),
        _reached(part.reference, code),
    ]


def files_below(*folders: Path) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [path for path in found if path.is_file() and "__pycache__" not in path.parts]


def digests(root: Path, paths: Iterable[Path]) -> dict[str, str]:
    return {
        path.relative_to(root).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
    }


def _reached(reference: Mapping[str, str], code: str) -> dict[str, str]:
    """Give the files of the reference that `code` names or imports, and all that those import."""
    reached = {file: text for file, text in reference.items() if PurePosixPath(file).name in code}
    while not any(map(IMPORTS_BY_VALUE.search, reached.values())):
        statements = IMPORT.findall("\n".join([code, *reached.values()]))
        words = {"__init__", *re.findall(r"\w+", " ".join(statements))}
        more = {file: text for file, text in reference.items() if PurePosixPath(file).stem in words}
        if more.keys() <= reached.keys():
            return dict(sorted(reached.items()))
        reached |= more
    return dict(reference)
