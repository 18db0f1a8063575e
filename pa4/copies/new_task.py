"""Writes a small task that already works, for an instructor to turn into their own."""

import json
import math
from pathlib import PurePosixPath

from pa4.copies.scaffolding import as_saved, filled, refuse_bad_names, text_in
from pa4.copies.toml_edits import with_item, with_setting
from pa4.errors import UserError
from pa4.kit.suite import module_name
from pa4.spec.declaration import read_declaration
from pa4.spec.layout import COURSE_FILE, PART_FILE
from pa4.spec.part import Part
from pa4.spec.sections import CELL, TASK_HEADING, after_last
from pa4.spec.settings import Course
from pa4.spec.starter import SOLUTION_FOLDER, STARTER_FOLDER, strip_solutions

KINDS = ("function", "module", "text", "custom")


def task_files(
    course: Course, part: str, task: str, kind: str | None, points: float, title: str
) -> dict[str, bytes]:
    """Give every file that the task adds or changes. The course file is last, and turns it on."""
    if not 0.5 <= points < math.inf:
        raise UserError(f"--points must be a number from 0.5 up, not {points:g}.")
    refuse_bad_names(course, "task", task, title)
    root, name, grader = course.root, module_name(task), f"autograder/{part}"
    beside = "file.py" if part in course.unfilled else Part(course, part).files[0]
    file = str(PurePosixPath(beside).with_name(f"{name}.py"))
    kind = kind or ("custom" if (root / grader / "probes").is_dir() else "function")
    facts = {
        "id": task,
        "name": name,
        "defined": task.title().replace("-", "") if kind == "module" else name,
        "file": file,
        "title": json.dumps(title, ensure_ascii=False),
    }

    solution = filled("function-solution" if kind == "custom" else f"{kind}-solution", facts)
    texts = {f"{SOLUTION_FOLDER}/{file}": solution}
    if (root / STARTER_FOLDER).is_dir():
        texts[f"{STARTER_FOLDER}/{file}"] = strip_solutions(solution, file)
    texts[f"{grader}/test_{name}.py"] = filled(f"{kind}-test", facts)
    if kind == "custom":
        texts[f"{grader}/probes/{name}.py"] = filled("custom-probe", facts)
    for path in (root / each for each in (*texts, f"{grader}/probes/{name}.py")):
        if path.exists() or path.with_suffix("").exists():
            raise UserError(f"{task!r} is taken, by {path}. Nothing was changed.")

    handout, section = f"handouts/{part}.md", filled("task-handout", facts)
    texts[handout] = after_last(TASK_HEADING, text_in(root / handout), section).lstrip()
    notebooks = sorted(root.glob(f"notebooks/{part}/*.md"))
    if with_tasks := next((each for each in notebooks if CELL.search(text_in(each))), None):
        notebook = with_tasks.relative_to(root).as_posix()
        texts[notebook] = after_last(CELL, text_in(with_tasks), filled("task-notebook", facts))
    declaration = root / grader / PART_FILE
    text = with_item(declaration, text_in(declaration), "tasks", task)
    is_listed = read_declaration(root / grader).has(file)
    texts[f"{grader}/{PART_FILE}"] = (
        text if is_listed else with_item(declaration, text, "files", file)
    )
    settings = root / COURSE_FILE
    texts[COURSE_FILE] = with_setting(settings, text_in(settings), ("points", part, task), points)
    return as_saved(root, texts)
