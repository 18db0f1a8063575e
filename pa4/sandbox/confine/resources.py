"""Limits on a worker's memory, processes and files."""

import os
import resource
from contextlib import suppress
from pathlib import Path

MB = 2**20
LIBRARY_ROOM = 768 * MB  # Importing SciPy or pandas maps much that is never read.


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))


def limit_files(megabytes: int) -> None:
    _lower(resource.RLIMIT_FSIZE, megabytes * MB)
    _lower(resource.RLIMIT_CORE, 0)


def limit_memory(megabytes: int) -> bool:
    """Allow this much beyond what Python and torch hold now. Give whether that worked."""
    with suppress(OSError):  # If the host runs out after all, the worker is the one to go.
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        pages = Path("/proc/self/statm").read_text().split()
    except OSError:
        return False
    mapped, data = (int(pages[field]) * resource.getpagesize() for field in (0, 5))
    _lower(resource.RLIMIT_DATA, (data or mapped) + megabytes * MB)
    _lower(resource.RLIMIT_AS, mapped + megabytes * MB + LIBRARY_ROOM)
    return True


def count_tasks(uid: int) -> int:
    """Count a user's threads, which the kernel counts against the limit on processes."""
    count = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if process.stat().st_uid == uid:
                count += len(list((process / "task").iterdir()))
    return count + 2 * (os.cpu_count() or 1)  # and the workers and judges still to start


def limit_tasks(count: int) -> None:
    _lower(resource.RLIMIT_NPROC, count)
