"""Rewrites the imports of a course's own code, from where things were to where they are.

This works on text and not on a syntax tree, since a merged file may hold conflict markers.
"""

import re
from pathlib import PurePosixPath

# Each module that has moved, by its old path below `pa4`, which students know as `checks`.
MODULES = {
    "cli": "commands.cli",
    "gradescope": "commands.gradescope",
    "nbgrader_points": "commands.nbgrader_points",
    "nbgrader_steps": "commands.nbgrader_steps",
    "plugin": "commands.plugin",
    "grading.pytest_run": "commands.pytest_run",
    "tables": "classroom.tables",
    "layout": "spec.layout",
    "settings": "spec.settings",
    "starter": "spec.starter",
    "times": "spec.times",
    "grading.catalogue": "spec.catalogue",
    "grading.hints": "spec.hints",
    "grading.part": "spec.part",
    "kit.cells": "kit.student.cells",
    "kit.home": "kit.student.home",
    "kit.home_plugin": "kit.student.home_plugin",
    "kit.in_notebook": "kit.student.in_notebook",
    "kit.live": "kit.student.live",
    "kit.notebook": "kit.student.notebook",
    "kit.packing": "intake.packing",
    "kit.scopes": "kit.source.scopes",
    "kit.standing": "kit.student.needs",
    "kit.diagnosis": "kit.judge.diagnosis",
    "kit.examining": "kit.judge.examining",
    "kit.judging": "kit.judge.judging",
    "kit.recorded": "kit.judge.recorded",
    "kit.calls": "kit.runtime.calls",
    "kit.devices": "kit.runtime.devices",
    "kit.loader": "kit.runtime.loader",
    "kit.placeholders": "kit.runtime.placeholders",
    "kit.replies": "kit.runtime.replies",
    "kit.toplevel": "kit.source.toplevel",
    "kit.values": "kit.runtime.values",
}

# The module that now has a name, by the name's old path. `shared` is the course's own folder.
NAMES = {
    "classroom.people.Entry": "classroom.person",
    "classroom.people.Person": "classroom.person",
    "classroom.people.read_roster": "classroom.lms.roster",
    "kit.checks.Case": "kit",
    "kit.checks.Failure": "kit",
    "kit.suite.load_probes": "kit.runtime.importing",
    "spec.hints.NO_ATTENTION_RETURNED": "shared.hints",
    "spec.hints.RENORMALISED_MASK": "shared.hints",
    "spec.hints.SWAPPED_RETURN": "shared.hints",
}
OLD_PATH = re.compile(rf"(?<![\w.])(pa4|checks)\.({'|'.join(map(re.escape, MODULES))})\b")
FROM_IMPORT = re.compile(
    r"^(?P<indent>[ \t]*)from (?P<module>[\w.]+) import (?P<names>\([^)]*\)|[\w, ]*\w)", re.M
)


def with_new_imports(file: str, text: str) -> str:
    """Give the text of a file, which is named by its path in the course."""
    text = OLD_PATH.sub(lambda found: f"{found[1]}.{MODULES[found[2]]}", text)
    return FROM_IMPORT.sub(lambda found: _rewritten(file, found), text)


def _rewritten(file: str, statement: re.Match[str]) -> str:
    listed = re.sub(r"#.*|[()]", "", statement["names"]).split(",")
    by_module: dict[str, list[str]] = {}
    for entry in filter(None, map(str.strip, listed)):
        module = _module_of(file, statement["module"], entry.split()[0])
        by_module.setdefault(module, []).append(entry)
    if list(by_module) == [statement["module"]]:
        return statement[0]
    return "\n".join(
        f"{statement['indent']}from {module} import {', '.join(entries)}"
        for module, entries in by_module.items()
    )


def _module_of(file: str, module: str, name: str) -> str:
    """Say which module has a name that `file` imports from `module`."""
    package, _, below = module.partition(".")
    if package not in ("pa4", "checks"):
        return module
    path = f"{below}.{name}".lstrip(".")
    if path in MODULES:  # The name is itself a module, as in `from pa4 import settings`.
        return f"{package}.{MODULES[path].rpartition('.')[0]}"
    if path not in NAMES:
        return module
    if NAMES[path].startswith("shared."):
        levels_below_autograder = len(PurePosixPath(file).parts) - 1
        return "." * levels_below_autograder + NAMES[path]
    return f"{package}.{NAMES[path]}"
