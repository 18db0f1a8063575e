"""Starts and stops workers, from the judge's side."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from pa4.errors import GraderError
from pa4.kit.runtime.values import dumps, loads
from pa4.sandbox import wire
from pa4.sandbox.starting import CAN_FORK, fork_server, run_server
from pa4.spec.settings import Limits

START_SECONDS = 180
MOST_TRACE_BYTES = 16_000


@dataclass(frozen=True)
class Host:
    """What a worker reports of itself, before it has seen any graded code."""

    versions: dict[str, str]
    unconfined: list[str]  # what this host cannot prevent


@dataclass
class Worker:
    channel: socket.socket
    trace: IO[bytes]
    kill: Callable[[], int]

    def stop(self) -> tuple[int, str]:
        """End the worker. Give its exit code, and the stack that a hang or a crash left."""
        with self.channel, self.trace:
            exit_code = self.kill()
            self.trace.seek(0)
            return exit_code, self.trace.read(MOST_TRACE_BYTES).decode(errors="replace")


class Sandbox:
    """Makes workers for the probes of one part. It may be shared between threads."""

    def __init__(
        self,
        folder: Path,
        limits: Limits,
        private: Sequence[Path] = (),
        fork: bool = CAN_FORK,
    ) -> None:
        """Begin to import torch, without waiting for it. Workers may not read `private`."""
        self.limits = limits
        self.host = Host({}, [])
        self._lock = threading.Lock()
        self._is_closed = False
        self._spawned: set[subprocess.Popen[bytes]] = set()
        # Every worker's folder lies in this one, so that none is missed however grading ends.
        self._scratches = Path(tempfile.mkdtemp(prefix="pa4-workers-"))
        self._scratches.chmod(0o711)  # A worker may be another user.
        paths = [folder, self._scratches, *(path.resolve() for path in private)]
        self._paths = list(map(str, paths))  # as the server takes them
        self._server: subprocess.Popen[bytes] | None = None
        if fork:
            server = fork_server()
            self._server, self._control, self._log = server.process, server.control, server.log
            with contextlib.suppress(OSError):  # If it has died, the first worker tells why.
                wire.send(self._control, json.dumps(self._paths).encode())

    def start_worker(self, memory_share: float = 1) -> Worker:
        self._check_open()
        trace = tempfile.TemporaryFile()  # noqa: SIM115
        scratch = tempfile.mkdtemp(prefix="pa4-worker-", dir=self._scratches)
        limits = replace(self.limits, memory_mb=int(memory_share * self.limits.memory_mb))
        setup = {"scratch": scratch, "limits": asdict(limits)}
        try:
            worker = self._fork(setup, trace) if self._server else self._spawn(setup, trace)
            self.host = Host(**loads(wire.receive(worker.channel, START_SECONDS)))
        except (OSError, EOFError) as error:
            shutil.rmtree(scratch, ignore_errors=True)
            log = self._log if self._server else trace
            with trace:
                log.seek(0)
                said = log.read().decode(errors="replace")[-1000:].strip()
            raise GraderError(f"A worker could not start. {said or repr(error)}") from error
        return worker

    def close(self) -> None:
        """Stop any worker that is left, and remove the workers' folders."""
        self._is_closed = True
        if self._server:
            with contextlib.suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)  # The server stops those that it forked.
            self._control.close()
            self._log.close()
            threading.Thread(target=self._server.wait, daemon=True).start()
        for process in list(self._spawned):
            _kill(process)
        with contextlib.suppress(RecursionError):
            shutil.rmtree(self._scratches, ignore_errors=True)

    def _check_open(self) -> None:
        """Raise if the sandbox has been closed.

        Ctrl-C stops every worker. A thread that is still grading must not take that for a crash of
        the student's code.
        """
        if self._is_closed:
            raise GraderError("Grading was stopped.")

    def _ask_server(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> int:
        with self._lock:
            try:
                socket.send_fds(self._control, [b"."], descriptors)
                wire.send(self._control, dumps(request))
                return int(wire.receive(self._control, START_SECONDS))
            except (OSError, EOFError) as error:
                self._check_open()
                self._log.seek(0)
                said = self._log.read().decode(errors="replace")[-1000:].strip()
                raise GraderError(f"The fork server has stopped. {said or repr(error)}") from error

    def _fork(self, setup: dict[str, Any], trace: IO[bytes]) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask_server(setup, [theirs.fileno(), trace.fileno()])
        return Worker(ours, trace, lambda: self._ask_server({"stop": pid}))

    def _spawn(self, setup: dict[str, Any], trace: IO[bytes]) -> Worker:
        token = secrets.token_hex()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
            process = run_server(["spawn", port, *self._paths], trace, stdin=subprocess.PIPE)
            self._spawned.add(process)
            assert process.stdin is not None
            with process.stdin:
                process.stdin.write(dumps({**setup, "token": token}))
            channel = _accept(listener, process, token)

        def kill() -> int:
            self._check_open()
            self._spawned.discard(process)
            exit_code = _kill(process)
            shutil.rmtree(setup["scratch"], ignore_errors=True)
            return exit_code

        return Worker(channel, trace, kill)


def _kill(process: "subprocess.Popen[bytes]") -> int:
    """Kill a process and all that it started. Give its exit code."""
    # Once a process has been waited for, its id may belong to another, which must not be killed.
    if hasattr(os, "killpg") and process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    return process.wait()


def _accept(
    listener: socket.socket, process: "subprocess.Popen[bytes]", token: str
) -> socket.socket:
    """Wait for the connection that proves itself to be our worker's."""
    listener.settimeout(1)
    for _ in range(START_SECONDS):
        if process.poll() is not None:
            break
        with contextlib.suppress(OSError, EOFError, ValueError):
            channel, _ = listener.accept()
            if wire.receive(channel, 5, len(token)) == token.encode():
                channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return channel
            channel.close()
    process.kill()
    raise EOFError("the worker never connected")
