"""The process that runs graded code. It is given inputs, and never an expected value."""

import faulthandler
import gc
import os
import pdb
import platform
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import torch

from pa4.kit.runtime.calls import Sink, call
from pa4.kit.runtime.loader import Program
from pa4.kit.runtime.replies import TRACED
from pa4.kit.runtime.values import dumps, loads
from pa4.sandbox import wire
from pa4.sandbox.confine import Confinement

Probes = Mapping[str, Callable[..., Any]]
_exit = os._exit


def serve(
    probes: Probes,
    confinement: Confinement,
    channel: socket.socket,
    trace: int,
    setup: dict[str, Any],
) -> NoReturn:
    """Answer requests until the judge hangs up. A hang or a crash leaves its stack in `trace`."""
    try:
        _settle_in(setup["scratch"], trace)
        gaps = confinement.enter(Path(setup["scratch"]), setup["limits"])
        versions = {"python": platform.python_version(), "torch": torch.__version__}
        wire.send(channel, dumps({"versions": versions, "unconfined": gaps}))
        _answer_requests(channel, trace, probes, setup["limits"])
    finally:
        _exit(0)


def _settle_in(scratch: str, trace: int) -> None:
    os.chdir(scratch)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = scratch
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in (0, 1, 2):
        os.dup2(nowhere, standard_stream)
    sys.stdout = sys.stderr = Sink(0)
    sys.argv = ["submission"]
    faulthandler.enable(trace)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, trace, chain=True)
        faulthandler.register(signal.SIGALRM, trace)

    # A `breakpoint()` that the student forgot would wait for input for ever, so it does nothing.
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None
    os._exit = partial(_exit_politely, os.getpid())


def _exit_politely(worker_pid: int, status: int) -> NoReturn:
    """In the worker itself, make `os._exit` an error like any other, with a line to point to."""
    if os.getpid() == worker_pid:
        raise SystemExit(status)
    _exit(status)


def _end_after(seconds: float, trace: int) -> None:
    """Write the stack and die after this much processor time. 0 calls that off.

    Code that only waits uses none. Its stack is written too, and the judge stops it.
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, 0.9 * seconds)
    elif seconds:
        faulthandler.dump_traceback_later(0.9 * seconds, file=trace)
    else:
        faulthandler.cancel_dump_traceback_later()


def _write_settings(sources: Mapping[str, str]) -> None:
    """Put the small data files on disk, since graded code opens them by their paths."""
    for path in (Path(name) for name in sources if not name.endswith(".py")):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(sources[path.as_posix()], encoding="utf-8")


def _answer_requests(
    channel: socket.socket, trace: int, probes: Probes, limits: dict[str, Any]
) -> None:
    program = Program({})
    own_pid = os.getpid()
    while True:
        request = loads(wire.receive(channel))
        if "sources" in request:
            program.close()
            sources = {
                name: program.sources[name] if text is None else text
                for name, text in request["sources"].items()
            }
            _write_settings(sources)
            program = Program(sources, request["skips"], is_confined=True)
        # A trace is thousands of objects that all stay alive, so collecting would only waste time.
        is_trace = request.get("probe", "").startswith(TRACED)
        with _without_collecting() if is_trace else nullcontext():
            answer = _answer(request, program, probes, limits, trace)
        if os.getpid() != own_pid:
            return  # Graded code forked, and only the original may answer.
        wire.send(channel, answer)


def _answer(
    request: dict[str, Any], program: Program, probes: Probes, limits: dict[str, Any], trace: int
) -> bytes:
    started = time.process_time()
    _end_after(limits["call_seconds"], trace)
    if "import" in request:
        program.load(request["import"])
        reply: dict[str, Any] = {"value": [program.notes, program.mishaps]}
    else:
        probe = probes[request["probe"]]
        reply = vars(call(program, probe, request["inputs"], limits["output_chars"]))
    _end_after(0, trace)
    return dumps({**reply, "seconds": time.process_time() - started})


@contextmanager
def _without_collecting() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
