"""Landlock: a worker reads what is on a list, and writes its scratch folder. No more.

The list is the system's libraries, Python's own, and the installed packages other than pa4. No file
of pa4 is on it, so all of ours that a worker needs is imported before the worker is confined.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from py_landlock import AccessFs, Landlock, LandlockError, get_abi_version

SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/usr/share/zoneinfo"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/dev/urandom"),
)
OURS = "*pa4*"  # among installed packages: this one, its records, and what pip leaves of an old one


def libraries(private: Sequence[Path]) -> list[Path]:
    """The folders that hold Python's own library and the installed packages.

    Any other folder on Python's path, such as that of a script, may hold anything.
    """
    own = [Path(prefix, "lib").resolve() for prefix in (sys.prefix, sys.base_prefix)]
    folders = list(own)
    for entry in (Path(entry).resolve() for entry in sys.path if entry):
        is_in_python = any(map(entry.is_relative_to, own))  # That may lie inside the course.
        is_private = any(map(entry.is_relative_to, private))
        if is_in_python or (_holds_packages(entry) and not is_private):
            folders.append(entry)
    return [folder for folder in folders if folder.is_dir()]


def _holds_packages(folder: Path) -> bool:
    return any(not record.match(OURS) for record in folder.glob("*.dist-info"))


def _linked_packages(importable: Sequence[Path], private: Sequence[Path]) -> Iterator[Path]:
    """Yield where packages really are that are installed as links, as Nix and Spack do it."""
    for folder in filter(_holds_packages, importable):
        for link in filter(Path.is_symlink, folder.iterdir()):
            target = link.resolve()
            is_ours = link.match(OURS) or target.match(OURS)
            if not (is_ours or any(map(target.is_relative_to, private))):
                yield target


def _off_the_list(roots: Sequence[Path], importable: Sequence[Path]) -> Iterator[Path]:
    """Yield what lies among the libraries, and may be a copy of the solutions."""
    for folder in importable:
        yield from folder.glob(OURS)
    for root in filter(Path.is_dir, roots):
        for packages in root.glob("python*/*-packages"):
            if packages.resolve() not in importable:  # These belong to another environment.
                yield packages.resolve()


def _around(path: Path, private: Sequence[Path]) -> Iterator[Path]:
    """Yield paths that together cover `path`, less what is private.

    Landlock has no rule that denies, so a private folder is shut by allowing all its neighbours.
    """
    if path in private:
        return
    within = [secret for secret in private if secret.parts[: len(path.parts)] == path.parts]
    if not within:
        yield path
        return
    with suppress(OSError):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _around(child, within)


class Rules:
    def __init__(self, private: Sequence[Path]) -> None:
        try:
            self._version = int(get_abi_version())
        except (LandlockError, OSError):
            self._version = 0
            return
        self._landlock = Landlock(strict=False)
        importable = libraries(private)
        # Python lists a folder to import from it. That shows names, and opens no file.
        self._landlock.add_path_rule(*importable, access=AccessFs.READ_DIR)
        linked = list(_linked_packages(importable, private))
        roots = sorted({*importable, *linked, *(Path(name).resolve() for name in SYSTEM)})
        shut = [*private, *_off_the_list(roots, importable)]
        for path in filter(Path.exists, {each for root in roots for each in _around(root, shut)}):
            access = AccessFs.READ_FILE | AccessFs.EXECUTE
            self._landlock.add_path_rule(
                path, access=access | AccessFs.READ_DIR if path.is_dir() else access
            )
        self._landlock.add_path_rule("/dev/null", access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)

    def enforce(self, scratch: Path) -> int:
        """Give the version of Landlock that is now in force, or 0 for none."""
        if self._version:
            try:
                self._landlock.allow_read("/proc/self").allow_read_write(scratch).apply()
            except (LandlockError, OSError):
                return 0
        return self._version
