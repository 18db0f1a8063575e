"""Imports a course's own modules, such as its checks, as they are in its variant."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from pa4.kit.runtime.importing import import_from, package_for
from pa4.spec.variants import Respelling


def import_respelled(respelling: Respelling, folder: Path, name: str) -> ModuleType:
    if respelling.key:
        _finder().respellings[package_for(folder, respelling.key)] = respelling
    return import_from(folder, name, respelling.key)


class _Loader(SourceFileLoader):
    respelling: Respelling

    def get_code(self, name: str) -> CodeType:
        """Python's stored bytecode is that of the default variant, so it is never used."""
        return compile(self.respelling(Path(self.path)), self.path, "exec", dont_inherit=True)


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.respellings: dict[str, Respelling] = {}  # by package

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        respelling = self.respellings.get(name.partition(".")[0])
        spec = PathFinder.find_spec(name, path) if respelling else None
        if respelling and spec and spec.origin:
            spec.loader = loader = _Loader(name, spec.origin)
            loader.respelling = respelling
        return spec


@cache
def _finder() -> _Finder:
    sys.meta_path.insert(0, finder := _Finder())
    return finder
