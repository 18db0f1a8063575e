"""One module for each command of `pa4`, with its `add_arguments` and its `run`."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pa4.errors import UserError
from pa4.spec.layout import STATE_FOLDER, bundled_root, find_root, is_installed
from pa4.spec.settings import Course, load_course

if TYPE_CHECKING:
    from pa4.spec.part import Part


def add_part_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--part", default="", help="default: the course's first part")


def add_script_argument(parser: argparse.ArgumentParser) -> None:
    about = "also run the training script for a few steps, confined; no points hang on it"
    parser.add_argument("--try-run", action="store_true", help=about)


def add_scope_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--part", help="default: every part")
    parser.add_argument("--task", help="default: every task")


def chosen_scope(args: argparse.Namespace) -> list[tuple["Part", list[str]]]:
    """Give each part that `--part` and `--task` leave in, with those of its tasks."""
    from pa4.spec.part import Part

    course = current_course()
    parts = [Part(course, part_id) for part_id in ([args.part] if args.part else course.points)]
    tasks = [task for part in parts for task in part.suites]
    if args.task is None:
        return [(part, list(part.suites)) for part in parts]
    if args.task not in tasks:
        raise UserError(f"There is no task {args.task!r}. There are: {', '.join(tasks)}.")
    return [(part, [args.task]) for part in parts if args.task in part.suites]


def current_course() -> Course:
    """The course around the working folder, or else the one that came with pa4."""
    root = find_root()
    if root != bundled_root():
        print(f"Using the course in {root}", file=sys.stderr)
    return open_course(root)


def course_to_edit() -> Course:
    root = find_root()
    if is_installed(root) or not Path.cwd().resolve().is_relative_to(root):
        raise UserError("There is no course here. Run this in the folder that holds course.toml.")
    return open_course(root, needs_tasks=False)


def write_and_tell(root: Path, files: Mapping[str, bytes]) -> None:
    from pa4.copies.contents import write_changes

    shown = [name for name in files if not name.startswith(STATE_FOLDER)]
    lines = [f"{'Changed' if (root / name).exists() else 'Wrote'} {name}" for name in shown]
    write_changes(root, files)
    print(*lines, sep="\n")


def open_course(root: Path, needs_tasks: bool = True) -> Course:
    """Load a course, unless an earlier pa4 made it and it has to be upgraded first."""
    from pa4.copies.migrations.courses import refuse_outdated  # Gradescope's zip lacks it.

    refuse_outdated(root)
    return load_course(root, needs_tasks)


def chosen_part(part_id: str) -> "Part":
    from pa4.spec.part import Part  # It needs NumPy, which other commands need not wait for.

    return Part(current_course(), part_id)
