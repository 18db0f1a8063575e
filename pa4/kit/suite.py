"""Loads one part's folder: a test file for each task, with its clues and probes."""

import math
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from .checks import Check, Task
from .code import Code
from .runtime.importing import Importer, import_from
from .runtime.replies import Runner

PUBLIC_SEED = 0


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


def import_for_task(
    folder: Path, kind: str, task_id: str, importer: Importer = import_from
) -> ModuleType | None:
    """Import a task's file from a subfolder such as clues/, if it has one there."""
    name = module_name(task_id)
    exists = (folder / kind / f"{name}.py").is_file()
    return importer(folder, f"{kind}.{name}") if exists else None


def load_suites(
    folder: Path, task_ids: Iterable[str], importer: Importer = import_from
) -> dict[str, Suite]:
    return {task_id: _load_suite(folder, task_id, importer) for task_id in task_ids}


def _refuse_misspelt(folder: Path, name: str) -> None:
    """A task's catalogue and clues are optional, so one under another spelling would go unseen."""
    for path in (*folder.glob("catalogue/*.*"), *folder.glob("clues/*.*")):
        if path.stem != name == module_name(path.stem.lower()):
            raise SuiteError(f"{path} would be ignored. Rename it to {name}{path.suffix}.")


def _load_suite(folder: Path, task_id: str, importer: Importer) -> Suite:
    _refuse_misspelt(folder, module_name(task_id))
    path = folder / f"test_{module_name(task_id)}.py"
    if not path.is_file():
        raise SuiteError(f"The task {task_id} has no test file: {path} does not exist.")
    defined = vars(importer(folder, path.stem))
    task = defined.get("TASK")
    if not isinstance(task, Task) or task.id != task_id:
        raise SuiteError(f'{path} must define TASK = Task("{task_id}", title, file).')
    for name, value in defined.items():
        if name.startswith("test_") and not isinstance(value, Check):
            raise SuiteError(f"{path}: {name} needs the decorator @check() or @TASK.cases().")
    own = [value for value in defined.values() if isinstance(value, Check)]
    replaced = {check.name for check in own}
    checks = (*(check for check in task.standard_checks() if check.name not in replaced), *own)
    if not checks:
        raise SuiteError(f"{path} has no checks.")
    clues = import_for_task(folder, "clues", task_id, importer)
    if clues and not callable(getattr(clues, "clues", None)):
        raise SuiteError(
            f"{clues.__file__} must define clues(code), which gives a list of the values that "
            "tell one mistake from another. A task can also do without this file."
        )
    if clues is None and (standard := task.standard_clues()):
        clues = ModuleType("clues")
        vars(clues)["clues"] = standard
    return Suite(task, checks, clues, path)


def code_for(
    suite: Suite,
    check: Check | None,
    runner: Runner,
    reference: Runner,
    seed: int = PUBLIC_SEED,
    passes: Callable[[str], bool] = lambda task: True,
    seconds: float = math.inf,
) -> Code:
    """Make the `code` of a check or, for None, of a diagnosis. Only hidden checks get `seed`."""
    name = zlib.crc32(f"{suite.task.id} {check.name if check else ''}".encode())
    entropy = [name, 1, seed] if check and not check.public else [name, PUBLIC_SEED]
    code = Code(suite.task.file, runner, reference, entropy, passes, seconds)
    code.is_public = check is None or check.public
    return code
