"""Shuts a worker in, with every layer that the host has, and says what is left open."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

GAPS = {
    "read": "graded code can read the reference, the results and other submissions",
    "write": "graded code can write outside its scratch folder",
    "network": "graded code can open network connections",
    "escape": "graded code can start processes, which may outlive it and take more memory",
    "signal": "graded code can stop other programs",
    "memory": "memory is not limited",
    "processes": "the number of processes is not limited",
}


class Confinement:
    """The limits on a worker. They are prepared before any fork, so that workers start fast."""

    def __init__(self, private: Sequence[Path]) -> None:
        self._private = private
        if sys.platform == "linux":
            from . import filesystem, resources, syscalls, user

            self._rules = filesystem.Rules(private)
            self._filter = syscalls.make_filter()
            self._can_switch_user = user.prepare(filesystem.libraries(private))
            self._tasks_of_user = resources.count_tasks(os.getuid())

    def enter(self, scratch: Path, limits: Mapping[str, Any]) -> list[str]:
        """Confine this process for good, and list what this host could not prevent."""
        if sys.platform == "win32":
            return list(GAPS.values())
        from . import resources

        resources.limit_files(limits["file_mb"])
        closed = self._enter_on_linux(scratch, limits) if sys.platform == "linux" else set()
        return [gap for name, gap in GAPS.items() if name not in closed]

    def _enter_on_linux(self, scratch: Path, limits: Mapping[str, Any]) -> set[str]:
        from . import resources, syscalls, user

        closed = set()
        if resources.limit_memory(limits["memory_mb"]):
            closed.add("memory")
        landlock = self._rules.enforce(scratch)
        if landlock:
            closed |= {"read", "write"}
        if landlock >= 4:
            closed.add("network")
        if landlock >= 6:
            closed.add("signal")

        has_own_user = self._can_switch_user and user.switch(scratch)
        if has_own_user:
            closed.add("signal")
            if not any(os.access(path, os.R_OK) for path in self._private):
                closed.add("read")
        if os.getuid() != 0:  # Root is not held to this limit.
            resources.limit_tasks(
                limits["processes"] + (0 if has_own_user else self._tasks_of_user)
            )
            closed.add("processes")
        if syscalls.enforce(self._filter):
            closed |= {"network", "escape", "signal"}
        return closed
