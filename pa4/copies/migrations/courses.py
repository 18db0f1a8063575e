"""Tells a course that an earlier pa4 made, and rewrites what today's could not use."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from pa4.copies.contents import Files, as_text, saved_like
from pa4.copies.migrations.imports import with_new_imports
from pa4.copies.origin import recorded_version
from pa4.copies.toml_edits import settings_of, with_item
from pa4.errors import UserError
from pa4.spec.layout import COURSE_FILE, PART_FILE, bundled_root

# The files that may import from pa4.
WITH_IMPORTS = ("autograder/**/*.py", "handouts/*.py", "notebooks/*.py", "notebooks/**/*.md")
# Version 0.1.0 had no part.toml, and took this of any part but ours.
DECLARATION = """\
format = 1
tasks = [{tasks}]
files = ["{part}/*"]
report = "report.py"

[corpus]
name = "{part}"
source = "{part}"
folder = "{part}"
apart = true
"""
# Up to 0.2.0 the reference had two modules that only passed on names.
READER_ERRORS = re.compile(r"from (squad)?\.errors import RunError")
OLD_NAMES = re.compile(r"from toolbox\.old_names import \*.*\n")


def refuse_outdated(root: Path) -> None:
    """A missing part.toml, the other sign of such a course, is refused where it is read."""
    if root == bundled_root():
        return
    for path in (path for pattern in WITH_IMPORTS for path in root.glob(pattern)):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if with_new_imports(path.relative_to(root).as_posix(), text) != text:
            raise UserError(
                f"{path} imports from where an earlier pa4 had things. Run `pa4 upgrade` in "
                f"{root}, which rewrites that and keeps your edits."
            )


def refuse_outdated_release(root: Path) -> None:
    """Its release shows how to do some of the tasks, and it lacks the importers of its corpora."""
    if recorded_version(root) == "0.2.0":
        raise UserError(
            f"This course is from pa4 0.2.0. Run `pa4 upgrade` in {root}, which keeps your edits."
        )


def python_catalogues(names: Collection[str]) -> list[str]:
    """Of a course's files, give those in a catalogue's folder that are named after a task."""
    found = []
    for path in map(PurePosixPath, sorted(names)):
        if path.match("autograder/*/catalogue/*.py"):
            if str(path.parents[1] / f"test_{path.name}") in names:
                found.append(str(path))
    return found


def migrated(files: Files) -> dict[str, bytes]:
    """Give a course's files in today's form. Those that are in it already stay as they are."""
    result = dict(_missing_declarations(files))
    for name, content in files.items():
        text = as_text(content) or ""
        new_text = _rewritten(name, text)
        result[name] = content if new_text == text else saved_like(content, new_text)
    return result


def with_given_tasks(yours: Files, settings: str) -> str:
    """List under `give` each task whose line was deleted, which in 0.2.0 gave it away.

    `settings` is the upgraded course file. Only tasks that the course already had are listed.
    """
    before = settings_of(as_text(yours[COURSE_FILE]) or "")
    is_first_release = not any(name.endswith(PART_FILE) for name in yours)
    if ("give",) in before or is_first_release:
        return settings
    graded = [key[1:] for key in before if key[0] == "points"]
    for part, task in _tasks(yours):
        is_part_set = any(part == graded_part for graded_part, _ in graded)
        if is_part_set and (part, task) not in graded:
            settings = with_item(Path(COURSE_FILE), settings, "give", task)
    return settings


def _rewritten(name: str, text: str) -> str:
    if name.startswith("solution_src/"):
        if name.startswith("solution_src/squad/") or "from squad.errors" in text:
            text = READER_ERRORS.sub("from toolbox.errors import RunError", text)
        return OLD_NAMES.sub("", text)
    has_code = name.endswith(".py") or name.startswith("notebooks/")
    return with_new_imports(name, text) if has_code else text


def _tasks(files: Files) -> Iterator[tuple[str, str]]:
    """Yield each task that has a test file, after its part."""
    for path in map(PurePosixPath, files):
        if path.match("autograder/*/test_*.py"):
            found = re.search(r"""\bTask\(\s*["']([\w-]+)""", as_text(files[str(path)]) or "")
            if found:
                yield path.parent.name, found[1]


def _missing_declarations(files: Files) -> Iterator[tuple[str, bytes]]:
    tasks_by_part: dict[str, list[str]] = {}
    for part, task in _tasks(files):
        tasks_by_part.setdefault(part, []).append(f'"{task}"')
    for part, tasks in tasks_by_part.items():
        if (name := f"autograder/{part}/{PART_FILE}") not in files:
            yield name, DECLARATION.format(part=part, tasks=", ".join(tasks)).encode()
