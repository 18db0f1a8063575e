"""Writes a corpus's files into a folder: all of them or none, and over nothing."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from pa4.errors import UserError


def write_folder(out: Path, files: Mapping[str, bytes]) -> None:
    """Put `files` in `out`. Files that are there already stay as they are, or it is an error."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. --out takes a folder.")
    present = [name for name in files if (out / name).exists()]
    clashes = [name for name in present if not _holds(out / name, files[name])]
    if clashes:
        raise UserError(
            f"{out} already holds a different {', '.join(clashes)}. Nothing was changed. "
            "Move the old files away, or choose another folder with --out."
        )
    missing = [name for name in files if name not in present]

    # A rename is atomic only within a file system, so the files are staged next to their place.
    nearby = out if out.is_dir() else out.parent
    nearby.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=nearby) as scratch:
        staged = Path(scratch, "corpus")  # Unlike `scratch`, this gets the usual permissions.
        staged.mkdir()
        for name in missing:
            (staged / name).write_bytes(files[name])
        if out.is_dir():
            _move_all(missing, staged, out)
        else:
            staged.rename(out)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _move_all(names: list[str], source: Path, target: Path) -> None:
    try:
        for name in names:
            (source / name).rename(target / name)
    except BaseException:
        for name in names:
            (target / name).unlink(missing_ok=True)
        raise
