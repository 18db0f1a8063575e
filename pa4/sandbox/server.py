"""Imports torch and the probes once, then forks a worker for each request.

It starts as a new interpreter with a bare environment, so no worker inherits the reference, the
suites or a secret. Where there is no safe fork, it is started for each worker and becomes it.
"""

import contextlib
import gc
import json
import os
import pkgutil
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from pa4.sandbox import wire

Serve = Callable[[socket.socket, int, dict[str, Any]], NoReturn]


def main() -> None:
    mode, address, *paths = sys.argv[1:]
    gc.disable()  # Collecting while torch is imported costs a fifth of the time, and frees nothing.
    import_module("torch")
    if mode == "fork":
        control = socket.socket(fileno=int(address))
        paths = json.loads(wire.receive(control))
    folder, scratches, *private = paths
    serve = _prepare(Path(folder), [Path(path) for path in private])
    gc.freeze()
    gc.enable()
    if mode == "fork":
        _fork_on_request(control, serve)
        # The judge removes these folders too, but it cannot if it was killed.
        _remove(scratches)
    else:
        _become_worker(int(address), serve)
    os._exit(0)  # Unloading torch is slow, and of no use.


def _prepare(folder: Path, private: list[Path]) -> Serve:
    from pa4 import kit
    from pa4.kit.runtime.calls import prepare_probes
    from pa4.kit.standard.probes import probes_of
    from pa4.sandbox.confine import Confinement
    from pa4.sandbox.worker import serve

    # A probe may import any of these in a call, when their files can no longer be read.
    for module in pkgutil.iter_modules(kit.__path__):
        if not module.ispkg:
            import_module(f"{kit.__name__}.{module.name}")
    return partial(serve, prepare_probes(probes_of(folder)), Confinement(private))


def _become_worker(port: int, serve: Serve) -> None:
    from pa4.kit.runtime.values import loads

    setup = loads(sys.stdin.buffer.read())
    channel = socket.create_connection(("127.0.0.1", port))
    wire.send(channel, setup.pop("token").encode())
    serve(channel, os.dup(sys.stderr.fileno()), setup)


def _fork_on_request(control: socket.socket, serve: Serve) -> None:
    """Fork and stop workers for the judge. However the judge ends, its workers end too."""
    from pa4.kit.runtime.values import dumps, loads

    scratches: dict[int, str] = {}
    with contextlib.suppress(EOFError, OSError):
        while True:
            _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
            request: dict[str, Any] = loads(wire.receive(control))
            if "stop" in request:
                wire.send(control, dumps(_stop(request["stop"], scratches.pop(request["stop"]))))
                continue
            pid = os.fork()
            if pid == 0:
                control.close()
                os.setsid()
                serve(socket.socket(fileno=descriptors[0]), descriptors[1], request)
            scratches[pid] = request["scratch"]
            for descriptor in descriptors:
                os.close(descriptor)
            wire.send(control, dumps(pid))
    for pid, scratch in scratches.items():
        _stop(pid, scratch)


def _stop(pid: int, scratch: str) -> int:
    """Kill a worker and all that it started. Give its exit code."""
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    _, status = os.waitpid(pid, 0)
    _remove(scratch)
    return os.waitstatus_to_exitcode(status)


def _remove(folder: str) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
