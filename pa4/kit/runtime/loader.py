"""Imports a program from text, under private names, and as much of it as will import."""

import ast
import builtins
import importlib.util
import itertools
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import PurePosixPath
from types import CodeType, ModuleType
from typing import Any

from ..source.scopes import bound_by
from ..source.syntax import UNPARSED, PastLimit, mend
from ..source.toplevel import assignments_in, compile_statements, essential, holds
from .limits import LIMIT, is_refusal
from .placeholders import Placeholder
from .quoting import ORIGIN_OPENING, describe_place, is_inside_try, quote

# These only draw or log, and take longer to import than a grade takes.
IDLE_PACKAGES = ("matplotlib", "seaborn", "plotly", "wandb")
USUAL_PACKAGES = ("torch", "numpy", "einops", "tqdm", "scipy", "pandas", "sklearn", "nltk")
GUARD_ADVICE = 'Put code that is not a definition under `if __name__ == "__main__":`.'
COSTS_LITTLE = "That costs only what depends on this statement."
MOST_FAILURES_NOTED = 3
NAMESAKES = "namesakes"  # the folder of a file whose own name has gone to the file that is graded

_program_numbers = itertools.count()


@lru_cache(maxsize=16)
def _compiled(text: str, file: str) -> CodeType:
    """A catalogue's programs take turns in one worker, and differ in only one file."""
    return compile(text, file, "exec", dont_inherit=True)


class NotDefined(Exception):
    """The program lacks something that a task needs."""


class NotLoaded(NotDefined):
    """What a task needs was never defined, because an earlier statement of its file failed."""


class Unavailable(BaseException):
    """Graded code used an import that failed. `except Exception` must not hide that."""


class Uninstalled(Unavailable):
    """That import was of a package which the grader does not have."""


class Program:
    """A set of Python files that import one another, keyed by their relative paths."""

    def __init__(
        self,
        sources: Mapping[str, str],
        skips: Mapping[str, Sequence[int]] | None = None,
        is_confined: bool = False,
    ) -> None:
        """Take the files by their paths. `skips` rescues a file that hangs on import.

        For a file in `skips`, only the definitions and what they need are run, and the statements
        at the given lines are left out.
        """
        self.sources = sources
        self.is_confined = is_confined
        self.notes: list[str] = []  # for the student
        self.mishaps: list[str] = []  # what failed on import, and may work on the student's machine
        self._failures_noted = 0
        self._skips = skips or {}
        self._failures: dict[tuple[str, str], str] = {}  # why a file does not define a name
        self._package = f"_submission{next(_program_numbers)}"
        self._modules: dict[str, ModuleType] = {}
        self._broken: dict[str, str] = {}
        self._imports_running = 0

    def find(self, file: str, name: str) -> Any:
        """Give what a file defines under a name."""
        if file not in self.sources:
            raise NotDefined(f"There is no {file} in the submission.")
        defined = vars(self.load(file))
        if name not in defined:
            if why := self._failures.get((file, name)) or self._broken.get(file):
                raise NotLoaded(why)
            raise NotDefined(f"{file} does not define {name}.")
        return defined[name]

    def load(self, file: str) -> ModuleType:
        """Import a file once. A statement that fails costs only what depends on it."""
        if file in self._modules:
            return self._modules[file]
        module = self._new_module(file)
        try:
            text, code = self._compile(file)
        except PastLimit as limit:
            self._broken[file] = f"{file} {limit}."
            return module
        except UNPARSED as error:
            self._broken[file] = f"{file} cannot be read as Python: {error}"
            return module

        self._imports_running += 1
        try:
            if file in self._skips:
                self._run_apart(file, text, module, after=0)
            elif error_on_import := _run(code, module):
                self._run_apart(
                    file, text, module, _line_in(file, error_on_import), error_on_import
                )
        finally:
            self._imports_running -= 1
        return module

    def _compile(self, file: str) -> tuple[str, CodeType]:
        """Give a file's text without its broken statements, and the code of that."""
        text = self.sources.get(file, "")
        compile_text = partial(_compiled, file=file)
        with suppress(*UNPARSED):
            return text, compile_text(text)
        mended = mend(text, partial(describe_place, self.sources, file), parse=compile_text)
        for line in mended.commands[:1]:
            self._note(f"{file}, line {line}: notebook commands such as !pip were skipped.")
        for broken in mended.breaks[:MOST_FAILURES_NOTED]:
            self._broken.setdefault(file, broken.explanation)
            self._note(f"{broken.explanation}\n{COSTS_LITTLE}")
        return mended.text, compile_text(mended.text)

    def _run_apart(
        self,
        file: str,
        text: str,
        module: ModuleType,
        after: int,
        error: BaseException | None = None,
    ) -> None:
        """Run a statement at a time, from the one after line `after`, where `error` was raised."""
        tree = ast.parse(text, file)
        statements = tree.body
        if file in self._skips:
            used_elsewhere = (other for name, other in self.sources.items() if name != file)
            statements = essential(statements, re.findall(r"\w+", " ".join(used_elsewhere)))
        # On the student's machine nothing after `sys.exit()` runs, so names that were set before
        # one must keep their values.
        final: set[str] = set()
        for statement in statements:
            if any(holds(statement, line) for line in self._skips.get(file, ())):
                why = f"{file} never gets past line {statement.lineno} on import."
                self._failures.update({(file, name): why for name in bound_by(statement)})
                continue
            if statement.lineno > after and not holds(statement, after):
                is_final = final and not final.isdisjoint(bound_by(statement))
                code = compile_statements(file, tree, [] if is_final else [statement])
                error = _run(code, module)
            elif not holds(statement, after):
                continue
            if error:
                if len(pieces := assignments_in(statement)) > 1:
                    for piece in pieces:
                        _run(compile_statements(file, tree, [piece]), module)
                self._record_failure(file, error, bound_by(statement))
                final |= set(vars(module)) if isinstance(error, SystemExit) else set()

    def close(self) -> None:
        for module in self._modules.values():
            sys.modules.pop(module.__name__, None)

    def locate(self, error: BaseException) -> str:
        frames = traceback.walk_tb(error.__traceback__)
        return quote(self.sources, ((frame.f_code.co_filename, line) for frame, line in frames))

    def _new_module(self, file: str) -> ModuleType:
        name = f"{self._package}_{file.removesuffix('.py').replace('/', '_')}"
        module = self._modules[file] = sys.modules[name] = ModuleType(name)
        module.__file__ = file
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        # The files are not on disk, so `inspect` and TorchScript must find their source here.
        linecache.cache[file] = (0, None, self.sources.get(file, "").splitlines(True), file)
        return module

    def _record_failure(self, file: str, error: BaseException, names: Collection[str]) -> None:
        if isinstance(error, KeyboardInterrupt) and not self.locate(error).count("raise"):
            raise error
        cause = f"raised {type(error).__name__}: {str(error)[:200]}"
        if isinstance(error, EOFError):
            cause = "waited for input"
        elif isinstance(error, SystemExit):
            cause = "exited"
        # A NameError may only be the effect of an earlier statement that failed.
        why = self._failures.get((file, getattr(error, "name", "")))
        if why is None:
            # A file that was made from a notebook is one that the student has never seen.
            is_made = ORIGIN_OPENING in self.sources[file]
            where = f"{'your notebook' if is_made else file} {cause}\n{self.locate(error)}"
            advice = "" if is_made else GUARD_ADVICE
            if self.is_confined and is_refusal(error):
                advice = LIMIT
            why = f"On import, {where}\n{advice}"
            if self._failures_noted < MOST_FAILURES_NOTED:
                self._failures_noted += 1
                self._note_mishap(f"{why.strip()}\n{COSTS_LITTLE}")
        self._broken.setdefault(file, why)
        self._failures.update({(file, name): why for name in names})

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _note_mishap(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            self.mishaps.append(note.partition("\n")[0])

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """The `__import__` of the program's files: their own files first, then installed ones."""
        importer = str((globals or {}).get("__file__", ""))
        parts = name.split(".") if name else []
        folder = PurePosixPath(importer).parent
        for _ in range(level - 1):
            folder = folder.parent

        if name == "importlib" and not level:
            return self._importlib(globals)
        installed = level == 0 and _is_installed(parts[0])
        if not installed or self._own_file(folder, parts[:1], exact=True):
            own = self._import_own(folder, parts, fromlist or (), importer)
            if own is not None:
                return own
        if installed and parts[0] in IDLE_PACKAGES and parts[0] not in sys.modules:
            return Placeholder(lambda: None)

        try:
            if level:
                raise ImportError(f"the submission has no file for {'.' * level}{name}")
            return builtins.__import__(name, globals, locals, fromlist or ())
        except (ImportError, OSError):
            # An import inside a `try` is meant to fail at times, so it gets no placeholder.
            if is_inside_try(self.sources.get(importer, ""), sys._getframe(1).f_lineno):
                raise
        self._note_mishap(
            f"{importer} imports {name}, which is not here. That is free if it is unused."
        )
        return self._placeholder(partial(_uninstalled, name))

    def _importlib(self, globals: Mapping[str, Any] | None) -> ModuleType:
        """An importlib that finds the program's own files, and has no need to reload them."""

        def import_module(name: str, package: str | None = None) -> Any:
            bare = name.lstrip(".")
            return self._import(bare, globals, None, ["*"], len(name) - len(bare))

        view = ModuleType("importlib")
        vars(view).update(vars(importlib), import_module=import_module, reload=lambda own: own)
        return view

    def _own_file(self, folder: PurePosixPath, parts: list[str], exact: bool) -> str | None:
        """Find a dotted name's file. Unless `exact`, leading folders may have been left behind."""
        for start in range(1 if exact else len(parts)):
            for base in (folder, PurePosixPath()):
                stem = base.joinpath(*parts[start:])
                for file in (f"{stem}.py", f"{stem}/__init__.py"):
                    if file in self.sources:
                        return file
        # The student's own run may have put any of their folders on `sys.path`.
        elsewhere = (file for file in self.sources if file.endswith(f"/{'/'.join(parts)}.py"))
        return None if exact else min(elsewhere, key=len, default=None)

    def _import_own(
        self, folder: PurePosixPath, parts: list[str], fromlist: Sequence[str], importer: str
    ) -> Any | None:
        file = self._own_file(folder, parts, exact=False)
        if file == importer and f"{NAMESAKES}/{file}" in self.sources:
            file = f"{NAMESAKES}/{file}"
        inner = {name: self._own_file(folder, [*parts, name], exact=False) for name in fromlist}
        if file is None and not any(inner.values()):
            return None
        module = self.load(file) if file else ModuleType("folder")
        for name, inner_file in inner.items():
            if name == "*" or name in vars(module):
                continue
            if inner_file and inner_file != file:
                setattr(module, name, self.load(inner_file))
            elif file in self._broken:
                return self._partial(module, fromlist, f"{file}. {self._broken[file]}")
        if fromlist:
            return module

        # `import a.b` binds `a`, so each outer name has to lead to the next.
        for depth in range(len(parts) - 1, 0, -1):
            outer_file = f"{'/'.join(parts[:depth])}/__init__.py"
            outer = self.load(outer_file)
            setattr(outer, parts[depth], module)
            module = outer
        return module

    def _partial(self, module: ModuleType, names: Sequence[str], why: str) -> ModuleType:
        """Give what a broken file has defined, with placeholders for the names it never reached."""
        view = ModuleType(module.__name__)
        error = partial(Unavailable, f"Graded code uses {why}")
        vars(view).update({name: self._placeholder(error) for name in names}, **vars(module))
        return view

    def _placeholder(self, error: Callable[[], Unavailable]) -> Placeholder:
        """Stand for what could not be imported. Only a use in a graded call is an error."""

        def on_use() -> None:
            if not self._imports_running:
                raise error()

        return Placeholder(on_use)


def _uninstalled(package: str) -> Uninstalled:
    others = (each for each in USUAL_PACKAGES if each != package.partition(".")[0])
    here = ", ".join(filter(_is_installed, others))
    return Uninstalled(
        f"Graded code uses {package}, which is not installed. "
        f"The grader has Python's standard library and {here}."
    )


def _run(code: CodeType, module: ModuleType) -> BaseException | None:
    try:
        exec(code, vars(module))
    except BaseException as error:
        return error
    return None


def _line_in(file: str, error: BaseException) -> int:
    """The line of the top-level statement that an error came out of."""
    frames = traceback.walk_tb(error.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename == file), 0)


def _is_installed(package: str) -> bool:
    """Whether a package is installed. A bare folder on the path, such as starter_src/, is not."""
    if package in sys.stdlib_module_names:
        return True
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError, OSError):
        return False
    return spec is not None and spec.origin is not None
