"""Imports the modules in a part's folder, which need not be on Python's path."""

import hashlib
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

SHARED = "shared"  # the folder, beside those of the parts, with what several of them use


Importer = Callable[[Path, str], ModuleType]


def package_for(folder: Path, variant: str = "") -> str:
    """Name the package that a part's folder lies in. Nothing else can have that name."""
    above = bytes(folder.resolve().parent)
    return f"_part_{hashlib.sha256(above + variant.encode()).hexdigest()[:12]}"


def import_from(folder: Path, name: str, variant: str = "") -> ModuleType:
    """Import a module of a part's folder. It can import from the shared folder beside that."""
    package, folder = package_for(folder, variant), folder.resolve()
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(folder.parent)]
    return importlib.import_module(f"{package}.{folder.name}.{name}")


def load_probes(folder: Path) -> dict[str, Callable[..., Any]]:
    """Give every probe under the name that cases use: its file's, a dot, and its own."""
    return {
        f"{path.stem}.{name}": function
        for path in sorted((folder / "probes").glob("*.py"))
        for name, function in vars(import_from(folder, f"probes.{path.stem}")).items()
        if callable(function)
    }
