"""Starts the server's process. This imports next to nothing, so it can come before all else."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from pa4.spec.layout import PACKAGE

CAN_FORK = sys.platform == "linux"
KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "USERNAME")
SET_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Without this, each thread reserves memory of its own, which counts against the limit.
    "MALLOC_ARENA_MAX": "1",
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TORCHDYNAMO_DISABLE": "1",
    "USER": "student",
}
# The judge's own path, without the working folder, which may be a submission.
BOOT = "import sys; sys.path[:] = {path!r}; from pa4.sandbox.server import main; main()"


class ForkServer:
    """It imports torch at once, and then waits on `control` to hear what it is to serve."""

    def __init__(self) -> None:
        self.control, theirs = socket.socketpair()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            options = {"stdin": subprocess.DEVNULL, "pass_fds": [theirs.fileno()]}
            self.process = run_server(["fork", theirs.fileno()], self.log, **options)


_started_early: list[ForkServer] = []


def start_early() -> None:
    """Have torch imported while a command is still importing its own modules."""
    if CAN_FORK:
        _started_early.append(ForkServer())
        atexit.register(_stop_unused)


def fork_server() -> ForkServer:
    return _started_early.pop() if _started_early else ForkServer()


def _stop_unused() -> None:
    for server in _started_early:
        server.process.kill()
        server.process.wait()


def run_server(
    arguments: Sequence[object], log: IO[bytes], **options: Any
) -> "subprocess.Popen[bytes]":
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    path = [entry for entry in sys.path if entry and Path(entry).resolve() != Path.cwd()]
    boot = BOOT.format(path=[*path, str(PACKAGE.parent)])
    return subprocess.Popen(
        [sys.executable, "-c", boot, *map(str, arguments)],
        env={**kept, **SET_VARIABLES},
        stdout=subprocess.DEVNULL,
        stderr=log,
        start_new_session=True,
        **options,
    )
