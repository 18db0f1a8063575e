"""Looks at the copies that nbgrader has made of an earlier build, which students can fetch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pa4.release.leaks import Leak, find_leak
from pa4.release.publishing import COPIES_OF_SOURCES, set_aside
from pa4.spec.part import Part

CODE = (".py", ".ipynb")


def withdraw_leaks(out: Path, parts: Sequence[Part]) -> Iterator[str]:
    """A solution that was given, and no longer is, must not stay in reach."""
    folders = (each for pattern in COPIES_OF_SOURCES for each in out.glob(f"{pattern}/*/"))
    for folder in sorted(folders):
        if leak := _leak_in(folder, parts):
            aside = set_aside(out, [folder.relative_to(out).as_posix()])
            yield (
                f"Warning: {leak.file} gave students {leak.what}, so its folder was moved to "
                f"{aside}. Generate and release {folder.name} again with nbgrader."
            )


def _leak_in(folder: Path, parts: Sequence[Part]) -> Leak | None:
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix in CODE and path.is_file())
    texts = ((str(path), path.read_text(encoding="utf-8", errors="replace")) for path in paths)
    return find_leak(texts, parts)
