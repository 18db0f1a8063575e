"""Tries an upgraded course before it replaces the old one: a clean merge can still be wrong."""

import json
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from pa4.copies.contents import write_changes
from pa4.kit.runtime.importing import SHARED
from pa4.kit.suite import module_name
from pa4.spec.part import Part
from pa4.spec.settings import Course, load_course
from pa4.spec.starter import SOLUTION_FOLDER, regions

SHOWN_LINES = 12
RESPELLED = "build/reference"


def faults(root: Path, edited: Collection[str]) -> Iterator[str]:
    """Grade the reference, and verify each task that one of the `edited` files bears on.

    `root` is a scratch copy. Each command gets a process of its own, since the course's code may
    fail in any way.
    """
    course = load_course(root)
    # The reference on disk is in the default variant, and so may be wrong in the course's own.
    texts = Part(course).solution_texts()
    write_changes(root / RESPELLED, {name: text.encode() for name, text in texts.items()})
    for part, tasks in course.points.items():
        graded = _pa4(root, "grade", RESPELLED, "--part", part, "--json")
        if graded.returncode:
            yield f"Part {part} cannot be graded:\n{_last_lines(graded)}"
        elif (score := json.loads(graded.stdout)["score"]) < round(sum(tasks.values()), 2):
            yield f"In part {part}, the reference scores only {score:g}."
        else:
            for task in touched_tasks(course, part, edited):
                verified = _pa4(root, "verify", "--quick", "--part", part, "--task", task)
                if verified.returncode:
                    yield f"`pa4 verify --task {task}` fails:\n{_last_lines(verified)}"


def touched_tasks(course: Course, part: str, edited: Collection[str]) -> list[str]:
    tasks = course.points[part]
    by_module = {module_name(task): task for task in tasks}
    touched: set[str | None] = set()
    for path in map(PurePosixPath, edited):
        if path.suffix not in (".py", ".txt"):  # A catalogue may be text.
            continue
        if path.is_relative_to(SOLUTION_FOLDER) and path.suffix == ".py":
            lines = (course.root / path).read_text(encoding="utf-8-sig").splitlines(True)
            touched |= {region.task for region in regions(lines, str(path))}
        elif path.parts[:2] in (("autograder", part), ("autograder", SHARED)):
            own = by_module.get(path.stem.removeprefix("test_"))
            touched |= {own} if own else set(tasks)
    return [task for task in tasks if task in touched]


def _pa4(root: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "pa4", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, errors="replace")


def _last_lines(done: "subprocess.CompletedProcess[str]") -> str:
    lines = (done.stdout or done.stderr).strip().split("\n\n")[-1].splitlines()
    return "\n".join(f"    {line}" for line in lines[-SHOWN_LINES:])
