"""Writes a small task that already works, for an instructor to turn into their own."""

import json
import keyword
import math
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from string import Template
from sysconfig import get_path

from pa4.copies.contents import as_text, saved_like
from pa4.copies.toml_edits import with_item, with_setting
from pa4.errors import UserError
from pa4.kit.suite import module_name
from pa4.spec.layout import COURSE_FILE, PART_FILE
from pa4.spec.part import Part
from pa4.spec.sections import CELL, TASK_HEADING, after_last
from pa4.spec.starter import SOLUTION_FOLDER, STARTER_FOLDER, regions, strip_solutions

TEMPLATES = Path(__file__).with_name("templates")
ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
MOST_ID_CHARS = 24
# The id becomes a module, a function and a pytest marker on a student's machine.
RESERVED = (
    *("checks", "conftest", "data", "get_data", "importer", "pack", "results", "runs"),
    *("check", "run", "save", "show", "torch", "numpy", "pytest"),
    *("filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"),
)


def task_files(part: Part, task: str, points: float, title: str) -> dict[str, bytes]:
    """Give every file that the task adds or changes. The course file is last, and turns it on."""
    if not 0.5 <= points < math.inf:
        raise UserError(f"--points must be a number from 0.5 up, not {points:g}.")
    if not title.strip() or not title.isprintable():
        raise UserError("--title must be one line of text.")
    if problem := next(_problems_of_id(part, task), None):
        raise UserError(f"{task!r} cannot be a task's id: {problem}. Nothing was changed.")

    root, name, grader = part.course.root, module_name(task), f"autograder/{part.id}"
    file = str(PurePosixPath(part.files[0]).with_name(f"{name}.py"))
    facts = {"id": task, "name": name, "file": file, "title": json.dumps(title, ensure_ascii=False)}

    def filled(template: str) -> str:
        return Template((TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(facts)

    texts = {
        f"{SOLUTION_FOLDER}/{file}": filled("solution"),
        f"{STARTER_FOLDER}/{file}": strip_solutions(filled("solution"), file),
        f"{grader}/test_{name}.py": filled("test"),
        f"{grader}/probes/{name}.py": filled("probe"),
    }
    for path in texts:
        if (root / path).exists() or (root / path).with_suffix("").exists():
            raise UserError(f"{task!r} is taken, by {root / path}. Nothing was changed.")

    handout = f"handouts/{part.id}.md"
    texts[handout] = after_last(TASK_HEADING, _text(root / handout), filled("handout")).lstrip()
    notebooks = sorted(root.glob(f"notebooks/{part.id}/*.md"))
    if path_with_tasks := next((p for p in notebooks if CELL.search(_text(p))), None):
        notebook = path_with_tasks.relative_to(root).as_posix()
        texts[notebook] = after_last(CELL, _text(path_with_tasks), filled("notebook"))
    if (declaration := part.folder / PART_FILE).is_file():
        text = with_item(declaration, _text(declaration), "tasks", task)
        text = text if part.declared.has(file) else with_item(declaration, text, "files", file)
        texts[f"{grader}/{PART_FILE}"] = text
    settings = root / COURSE_FILE
    texts[COURSE_FILE] = with_setting(settings, _text(settings), ("points", part.id, task), points)
    return {path: saved_like(_bytes(root / path), text) for path, text in texts.items()}


def _problems_of_id(part: Part, task: str) -> Iterator[str]:
    if not ID.fullmatch(task) or len(task) > MOST_ID_CHARS:
        yield f"use up to {MOST_ID_CHARS} small letters, digits and hyphens, as in layer-norm"
    course, name = part.course, module_name(task)
    marked = (regions(text.splitlines(True), file) for file, text in part.reference.items())
    tasks = {region.task for each in marked for region in each}
    if task in tasks.union(*course.points.values()):
        yield "the course has a task of that name"
    if (course.root / "autograder" / task).is_dir():
        yield "a folder in autograder/ has that name"
    if any(task in lines for lines in course.report.values()):
        yield "a line of the rubric has that name"
    is_module = name in sys.stdlib_module_names or PathFinder.find_spec(name, [get_path("purelib")])
    if is_module or keyword.iskeyword(name) or name in RESERVED or name.startswith("test_"):
        yield "Python or the students' tools already use that name"


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _text(path: Path) -> str:
    text = as_text(_bytes(path))
    if text is None:
        raise UserError(f"{path} is not UTF-8 text.")
    return text
