"""Keeps what takes seconds to work out, in the user's cache folder."""

import gzip
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from pa4.files import write_whole
from pa4.kit.runtime.values import dumps, loads


def cache_folder() -> Path:
    return Path(os.environ.get("PA4_CACHE") or platformdirs.user_cache_dir("pa4")) / "atlas"


def pack(data: Any, level: int = 9) -> bytes:
    return gzip.compress(dumps(data), level, mtime=0)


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
        data = loads(dumps(work_out()))
        with suppress(OSError):  # Without a cache, grading is only slower.
            write_whole(cache_folder() / name, pack(data, level=1))
    return data
