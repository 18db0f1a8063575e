"""Where grading runs as root, gives each worker an unprivileged user of its own."""

import os
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

FIRST_UID, UIDS = 40_000, 20_000  # above people's, and within what a container maps


def prepare(libraries: Sequence[Path]) -> bool:
    """Say whether workers should switch user, after making sure that they could still import."""
    if os.getuid() != 0 or not all(_is_open(path) for path in libraries):
        return False
    # An interpreter under a private home is reached through a descriptor that root has opened.
    detours = {
        str(path): f"/proc/self/fd/{os.open(path, os.O_PATH)}"
        for path in dict.fromkeys(libraries)
        if not all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents)
    }

    def detoured(entry: str) -> str:
        real = os.path.realpath(entry)
        starts = (start for start in detours if f"{real}/".startswith(f"{start}/"))
        return next((detours[start] + real.removeprefix(start) for start in starts), entry)

    if detours:
        packages = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        for search_path in (sys.path, *(package.get("__path__") for package in packages)):
            if isinstance(search_path, list):
                search_path[:] = map(detoured, search_path)
    return True


def _is_open(folder: Path) -> bool:
    return folder.stat().st_mode & 0o005 == 0o005


def switch(scratch: Path) -> bool:
    uid = FIRST_UID + os.getpid() % UIDS
    try:
        os.setgroups([])
        os.setgid(uid)
        os.chown(scratch, uid, uid)
        os.setuid(uid)
    except OSError:
        return False
    return True
