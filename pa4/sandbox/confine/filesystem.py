"""Landlock: a worker reads Python and its libraries, and writes its scratch folder. No more."""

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


def libraries(private: Sequence[Path]) -> list[Path]:
    """The folders that Python imports from. A virtual environment may lie inside the course."""
    prefixes = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
    entries = (Path(entry).resolve() for entry in sys.path if entry)
    allowed = [
        entry
        for entry in entries
        if any(map(entry.is_relative_to, prefixes)) or not any(map(entry.is_relative_to, private))
    ]
    return [path for path in (*(prefix / "lib" for prefix in prefixes), *allowed) if path.is_dir()]


def _around(path: Path, private: Sequence[Path]) -> Iterator[Path]:
    """Yield paths that together cover `path`, less what is private.

    Landlock has no rule that denies, so a private folder is shut by allowing all its neighbours.
    """
    if path in private:
        return
    if not any(secret.is_relative_to(path) for secret in private):
        yield path
        return
    with suppress(OSError):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _around(child, private)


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
        roots = {*importable, *(Path(name).resolve() for name in SYSTEM)}
        for path in (path for root in roots for path in _around(root, private) if path.exists()):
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
