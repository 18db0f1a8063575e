"""Keeps every name of an earlier release importable from its old place.

Courses, notebooks and scripts that were written against those places go on working. New code
imports from the new ones. Students get this file too, so paths are relative to the package.
"""

import ast
import re
import sys
from collections.abc import Sequence
from dataclasses import make_dataclass
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

ROOT = __package__

# Each module that has moved, by its old path.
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
    "kit.scopes": "kit.student.scopes",
    "kit.standing": "kit.student.standing",
    "kit.diagnosis": "kit.judge.diagnosis",
    "kit.examining": "kit.judge.examining",
    "kit.judging": "kit.judge.judging",
    "kit.recorded": "kit.judge.recorded",
    "kit.calls": "kit.runtime.calls",
    "kit.devices": "kit.runtime.devices",
    "kit.loader": "kit.runtime.loader",
    "kit.placeholders": "kit.runtime.placeholders",
    "kit.replies": "kit.runtime.replies",
    "kit.source": "kit.runtime.source",
    "kit.toplevel": "kit.runtime.toplevel",
    "kit.values": "kit.runtime.values",
}

# Each name that has left its module, by where that module is now.
NAMES = {
    "classroom.people": {
        "COLUMNS": "classroom.roster_file",
        "NOT_PEOPLE": "classroom.roster_file",
    },
    "commands.pytest_run": {"SuiteFile": "kit.student.plugin"},
    "intake.choosing": {
        "COPY_MARKS": "intake.names",
        "MOST_HELPERS": "intake.helpers",
        "MOST_HELPER_MB": "intake.helpers",
    },
    "kit.student.notebook": {
        "DEFINED_NAME": "kit.student.cells",
        "DEFINITIONS": "kit.student.scopes",
        "MOST_CELL_CHARS": "kit.student.cells",
    },
    "kit.checks": {"Case": "kit.runtime.replies"},
    "kit.suite": {"load_probes": "kit.runtime.importing"},
}

# Names that the engine no longer has. Constants keep the values that they were released with.
RETIRED: dict[str, dict[str, Any]] = {
    "classroom.uploads": {
        "CANVAS": (
            re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]+)_\d+_(?P<file>.+)"),
            re.compile(r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_\d+_(?P<file>.+)"),
        )
    },
    "commands.init": {
        "FOLDERS": (
            *("autograder", "solution_src", "starter_src", "handouts", "notebooks"),
            *("data/sample", "examples", "docs"),
        ),
        "IGNORED_BY_GIT": "__pycache__/\nbuild/\nresults/\nruns/\n/data/*\n!/data/sample/\n",
    },
    "intake.choosing": {
        "IMPORT": re.compile(r"\b(?:from +[\w.]{1,200} +)?import +(?:\([\w\s,]{0,2000}|.*)"),
        "WORD": re.compile(r"\w+"),
    },
    "kit.student.notebook": {
        "KEPT": (
            *(ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom),
            *(ast.Assign, ast.AnnAssign, ast.If, ast.Try),
        ),
        "Statement": make_dataclass(
            "Statement",
            ["text", "binds", "uses", ("is_definition", bool, False), ("imports_from", str, "")],
            frozen=True,
        ),
    },
    "release.corpus_files": {
        "CORPUS": "pdtb",
        "FETCH": "Students get the sample, and can fetch GDTB with `python get_data.py gdtb`.",
    },
    "release.student_files": {
        "IMPORTER": ("errors.py", "files.py", "corpora/**/*.py", "corpora/*.sha256"),
    },
    # The plugin now registers these two hooks by itself, so a conftest's copies have nothing to do.
    "kit.student.home_plugin": {
        "pytest_collection_modifyitems": lambda items: None,
        "pytest_terminal_summary": lambda terminalreporter: None,
    },
    "spec.layout": {"DEFAULT_PART": "discourse"},
    "spec.hints": {
        "RENORMALISED_MASK": """
            Hidden scores still take part in your softmax, as when you mask its result and make the
            rest sum to 1 again. A hidden score far above the real ones then leaves them nothing:
            for [1, 1, 40] with the last hidden, they should get 0.5 each. Hide it before any step
            of the softmax.
        """,
        "NO_ATTENTION_RETURNED": """
            You return the first result without the attention weights. Callers unpack two things,
            and the experiments draw the second. See the docstring's Returns.
        """,
        "SWAPPED_RETURN": """
            You return the attention weights first. Callers unpack the pair in the order of the
            docstring's Returns, so they take your weights for the output.
        """,
    },
}

# Keyword arguments that a class no longer needs. It accepts them, and ignores them.
KEYWORDS = {"kit.student.plugin": {"SuiteFile": ("run",), "CheckItem": ("run", "part", "number")}}

# Attributes that have gone to `RecordedPart`. The old class reads them from the same recording.
ATTRIBUTES = {"kit.judge.recorded": {"RecordedAnswers": ("tasks", "starter", "names", "hand_in")}}


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root, _, module = name.partition(".")
        if root != ROOT:
            return None
        if module in MODULES:
            return ModuleSpec(name, _Alias(f"{ROOT}.{MODULES[module]}"))
        has_changed = any(module in table for table in (NAMES, RETIRED, KEYWORDS, ATTRIBUTES))
        spec = PathFinder.find_spec(name, path) if has_changed else None
        if spec and spec.loader:
            spec.loader = _WithOldNames(spec.loader)
        return spec


class _Alias(Loader):
    """Makes the old path give the very module that the new one does."""

    def __init__(self, new_name: str) -> None:
        self._new_name = new_name

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self._new_name)

    def get_code(self, name: str) -> CodeType | None:
        """`python -m` asks for this."""
        spec = find_spec(self._new_name)
        loader: Any = spec and spec.loader
        code: CodeType | None = loader.get_code(self._new_name)
        return code


class _WithOldNames(Loader):
    """Loads a module as usual, and then gives it back what the tables say that it has lost."""

    def __init__(self, usual: Loader) -> None:
        self._usual = usual

    def __getattr__(self, name: str) -> Any:
        """Tracebacks and `python -m` ask a loader for more."""
        return getattr(self._usual, name)

    def exec_module(self, module: ModuleType) -> None:
        self._usual.exec_module(module)
        path = module.__name__.partition(".")[2]

        def old_name(name: str) -> Any:
            if name in NAMES.get(path, ()):
                return getattr(import_module(f"{ROOT}.{NAMES[path][name]}"), name)
            if name in RETIRED.get(path, ()):
                return RETIRED[path][name]
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = old_name
        for owner, keywords in KEYWORDS.get(path, {}).items():
            _ignore_keywords(getattr(module, owner), keywords)
        for owner, attributes in ATTRIBUTES.get(path, {}).items():
            for attribute in attributes:
                setattr(getattr(module, owner), attribute, _from_recording(attribute))


def _ignore_keywords(owner: Any, retired: Sequence[str]) -> None:
    current = owner.__init__

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        current(self, *arguments, **{k: v for k, v in keywords.items() if k not in retired})

    owner.__init__ = __init__


def _from_recording(key: str) -> property:
    return property(lambda answers: answers._record[key])


def install() -> None:
    sys.meta_path.insert(0, _Finder())
