"""What `new-part` and `new-task` share: their templates, and the rules for an id."""

import keyword
import re
import sys
from collections.abc import Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from string import Template
from sysconfig import get_path

from pa4.copies.contents import TEMPLATES, as_text, saved_like
from pa4.errors import UserError
from pa4.kit.runtime.importing import SHARED
from pa4.kit.suite import module_name
from pa4.spec.settings import Course
from pa4.spec.starter import SOLUTION_FOLDER, read_sources, regions

ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
MOST_ID_CHARS = 24
# An id becomes a module, a function and a pytest marker on a student's machine.
RESERVED = (
    *("checks", "conftest", "data", "get_data", "importer", "pack", "start", "results", "runs"),
    *("check", "debug", "run", "save", "show", "torch", "numpy", "pytest"),
    *("kit", "intake", "corpora", "errors", "files", "standard", SHARED),
    *("filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"),
)


def filled(template: str, facts: Mapping[str, object]) -> str:
    return Template((TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(facts)


def refuse_bad_names(course: Course, kind: str, id: str, title: str) -> None:
    if not title.strip() or not title.isprintable():
        raise UserError("--title must be one line of text.")
    problems = list(_problems_of_id(course, id))
    if kind == "task":
        problems += _problems_of_module(module_name(id))
    if problems:
        raise UserError(f"{id!r} cannot be a {kind}'s id: {problems[0]}. Nothing was changed.")


def _problems_of_id(course: Course, id: str) -> Iterator[str]:
    if not ID.fullmatch(id) or len(id) > MOST_ID_CHARS:
        like = id.lower().replace("_", "-")
        example = like if like != id and ID.fullmatch(like) else "layer-norm"
        yield f"use up to {MOST_ID_CHARS} small letters, digits and hyphens, as in {example}"
        return
    sources = read_sources(course.root / SOLUTION_FOLDER)
    marked = (regions(text.splitlines(True), file) for file, text in sources.items())
    tasks = {region.task for each in marked for region in each}
    if id in tasks.union(*course.points.values()):
        yield "the course has a task of that name"
    if (course.root / "autograder" / id).is_dir():
        yield "a folder in autograder/ has that name"
    if any(id in lines for lines in course.report.values()):
        yield "a line of the rubric has that name"
    if keyword.iskeyword(id) or module_name(id) in RESERVED or id.startswith("test-"):
        yield "Python or the students' tools already use that name"


def _problems_of_module(name: str) -> Iterator[str]:
    if name in sys.stdlib_module_names or PathFinder.find_spec(name, [get_path("purelib")]):
        yield f"its file would hide Python's module {name}"


def text_in(path: Path) -> str:
    text = as_text(_bytes(path))
    if text is None:
        raise UserError(f"{path} is not UTF-8 text.")
    return text


def as_saved(root: Path, texts: Mapping[str, str]) -> dict[str, bytes]:
    return {name: saved_like(_bytes(root / name), text) for name, text in texts.items()}


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
