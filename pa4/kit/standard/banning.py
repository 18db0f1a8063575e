"""Rules out ready-made functions by what runs. An alias hides nothing, and a comment is free."""

import inspect
import pkgutil
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from types import FrameType
from typing import Any

from torch.overrides import TorchFunctionMode

from ..probing import Forbidden, Program, Unusable

TORCH_PREFIXES = ("linalg_", "special_", "fft_")


@contextmanager
def banning(names: Sequence[str], program: Program) -> Iterator[None]:
    """Raise `Forbidden` if the block runs one of these, even if it catches that."""
    if not names:
        yield
        return
    watch, earlier = _Watch(names, program), sys.getprofile()
    unloaded = watch.packages - sys.modules.keys()
    # Watching every call is slow, and a library that is not loaded has none.
    if watch.bans_calls or unloaded != watch.packages:
        threading.setprofile(watch.on_call)
        sys.setprofile(watch.on_call)
    try:
        with watch:
            yield
    finally:
        sys.setprofile(earlier)
        threading.setprofile(None)
        if watch.reached and not isinstance(sys.exc_info()[1], Forbidden):
            raise watch.reached
    for package in sorted(unloaded & sys.modules.keys()):
        watch.watch_package(package)  # The block itself has imported it.


class _Watch(TorchFunctionMode):
    """Sees torch's operations wherever they are called, and all else that graded code calls."""

    def __init__(self, names: Sequence[str], program: Program) -> None:
        super().__init__()
        self.reached: Forbidden | None = None
        self._sources = program.sources
        self._operations: dict[str, str] = {}
        self._classes: dict[type, str] = {}
        self._functions: dict[object, str] = {}  # by their code or, if written in C, their name
        self.packages: set[str] = set()
        self._patterns: list[str] = []  # of torch's operations
        for name in names:
            if name.endswith(".*"):
                self._ban_package(name.removesuffix(".*"))
            elif name.startswith("torch.") and "*" in name:
                self._patterns.append(name.rpartition(".")[2])
            else:
                self._ban(name, _named(name))

    @property
    def bans_calls(self) -> bool:
        return bool(self._classes or self._functions)

    def _ban_package(self, package: str) -> None:
        self.packages.add(package)
        # What torch writes in C does not say which of its modules offers it.
        for each in vars(_named(package)).values() if package.startswith("torch.") else ():
            if inspect.isbuiltin(each):
                self._functions[_in_c(each)] = f"the library {package}"

    def _ban(self, name: str, banned: Any) -> None:
        if name.startswith("torch.") and not inspect.isclass(banned):
            self._operations[_operation(name.rpartition(".")[2])] = name
        if inspect.isclass(banned) and any(map(inspect.isfunction, vars(banned).values())):
            self._classes[banned] = name
        elif inspect.isfunction(function := inspect.unwrap(banned)):
            self._functions[function.__code__] = name
        elif inspect.isbuiltin(banned) or inspect.ismethoddescriptor(banned):
            self._functions[_in_c(banned)] = name
        else:
            raise Unusable(f"{name} cannot be banned, since Python does not report its calls.")

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        operation = _operation(getattr(function, "__name__", ""))
        self._report(self._operations.get(operation))
        if any(fnmatchcase(operation, pattern) for pattern in self._patterns):
            self._report(f"torch's {operation}")
        return function(*args, **(kwargs or {}))

    def on_call(self, frame: FrameType, event: str, callee: Any) -> None:
        if event == "c_call" and frame.f_code.co_filename in self._sources:
            self._report(self._functions.get(_in_c(callee)))
            self.watch_package(_in_c(callee)[0] or type(callee.__self__).__module__)
        elif event == "call" and frame.f_back and frame.f_back.f_code.co_filename in self._sources:
            self._report(self._functions.get(frame.f_code))
            self.watch_package(frame.f_globals.get("__name__", ""))
            owner = frame.f_locals.get("self")
            self._report(next((n for c, n in self._classes.items() if isinstance(owner, c)), None))

    def watch_package(self, module: str) -> None:
        for package in sorted(self.packages):
            if f"{module}.".startswith(f"{package}."):
                self._report(f"the library {package}")

    def _report(self, name: str | None) -> None:
        if name:
            words = f"Your code runs {name}. The task must be written without it, so it scores 0."
            self.reached = Forbidden(words)
            raise self.reached


def _named(name: str) -> Any:
    for whole in (name, f"builtins.{name}"):
        try:
            return pkgutil.resolve_name(whole)
        except (ImportError, AttributeError, ValueError):
            continue
    example = "torch.nn.functional.softmax, collections.Counter or sorted"
    raise Unusable(f"The task bans {name}, which is not here. Write a whole name, as in {example}.")


def _operation(name: str) -> str:
    """Give one name to a function, its method, its in-place form and its overloads."""
    name = name.partition(".")[0].strip("_")
    return next((name.removeprefix(each) for each in TORCH_PREFIXES if name.startswith(each)), name)


def _in_c(function: Any) -> tuple[str, str]:
    return getattr(function, "__module__", None) or "", getattr(function, "__qualname__", "")
