"""Loads one part's folder: a test file for each task, with its clues and probes."""

import hashlib
import importlib
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from .checks import Check, Task


class SuiteError(Exception):
    """A test file that is not laid out as the grader expects."""


@dataclass(frozen=True)
class Suite:
    """One task's checks, in the order of its test file."""

    task: Task
    checks: tuple[Check, ...]
    clues: ModuleType | None
    path: Path


def module_name(task_id: str) -> str:
    return task_id.replace("-", "_")


def import_from(folder: Path, name: str) -> ModuleType:
    """Import a module of a part's folder, under a package name that nothing else can have."""
    package = f"_part_{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]}"
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(folder.resolve())]
    return importlib.import_module(f"{package}.{name}")


def import_for_task(folder: Path, kind: str, task_id: str) -> ModuleType | None:
    """Import a task's file from a subfolder such as clues/, if it has one there."""
    name = module_name(task_id)
    exists = (folder / kind / f"{name}.py").is_file()
    return import_from(folder, f"{kind}.{name}") if exists else None


def load_suites(folder: Path, task_ids: Iterable[str]) -> dict[str, Suite]:
    return {task_id: _load_suite(folder, task_id) for task_id in task_ids}


def load_probes(folder: Path) -> dict[str, Callable[..., Any]]:
    """Give every probe under the name that cases use, such as "attention.attend"."""
    return {
        f"{path.stem}.{name}": function
        for path in sorted((folder / "probes").glob("*.py"))
        for name, function in vars(import_from(folder, f"probes.{path.stem}")).items()
        if callable(function)
    }


def _load_suite(folder: Path, task_id: str) -> Suite:
    path = folder / f"test_{module_name(task_id)}.py"
    if not path.is_file():
        raise SuiteError(f"The task {task_id} has no test file: {path} does not exist.")
    defined = vars(import_from(folder, path.stem))
    task = defined.get("TASK")
    if not isinstance(task, Task) or task.id != task_id:
        raise SuiteError(f'{path} must define TASK = Task("{task_id}", title, file).')
    for name, value in defined.items():
        if name.startswith("test_") and not isinstance(value, Check):
            raise SuiteError(f"{path}: {name} needs the decorator @check().")
    checks = tuple(value for value in defined.values() if isinstance(value, Check))
    if not checks:
        raise SuiteError(f"{path} has no checks.")
    return Suite(task, checks, import_for_task(folder, "clues", task_id), path)
