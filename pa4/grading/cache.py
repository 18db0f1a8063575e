"""Keeps what takes seconds to work out, in the user's cache folder."""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import platformdirs

from pa4.files import write_whole
from pa4.kit.runtime.values import dumps, loads
from pa4.spec.inputs import digests, files_below
from pa4.spec.layout import PACKAGE

LIBRARIES = ("torch", "numpy", "matplotlib", "nbgrader", "pypandoc_binary", "typst")


def cache_folder() -> Path:
    return Path(os.environ.get("PA4_CACHE") or platformdirs.user_cache_dir("pa4")) / "computed"


def pack(data: Any) -> bytes:
    return gzip.compress(dumps(data), compresslevel=6, mtime=0)


def read_packed(path: Path) -> Any:
    """Give None for a file that is missing or damaged."""
    try:
        return loads(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        return None


def remember(name: str, work_out: Callable[[], Any]) -> Any:
    """Give the plain data that is kept under a name, working it out if none is."""
    data = read_packed(cache_folder() / name)
    if data is None:
        data = work_out()
        try:
            text = dumps(data)
        except TypeError:
            return data  # Only plain data can be kept.
        with suppress(OSError):  # Without a cache, grading is only slower.
            write_whole(cache_folder() / name, gzip.compress(text, compresslevel=1))
        data = loads(text)  # as it will be next time
    return data


def reuse(kind: str, inputs: Any, work_out: Callable[[], Any]) -> Any:
    """Like `remember`, under a name that changes with the inputs, the engine and its libraries."""
    key = hashlib.sha256(dumps([_engine(), inputs])).hexdigest()
    return remember(f"{kind}.{key[:24]}.gz", work_out)


@cache
def _engine() -> str:
    rooms = (path for path in sorted(PACKAGE.iterdir()) if path.name != "course")
    paths = [*sorted(PACKAGE.glob("*.py")), *files_below(*rooms)]
    versions = {}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return hashlib.sha256(dumps([sys.version, versions, digests(PACKAGE, paths)])).hexdigest()
