"""Runs one probe on a program, and turns whatever happens into a reply."""

import io
import os
import random
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from .devices import watch_devices
from .editing import list_lines, peek, run_edited
from .limits import explain_refusal, is_refusal
from .loader import NotDefined, NotLoaded, Program, Unavailable, Uninstalled
from .one_process import stay_in_one_process
from .quoting import line_of
from .recorder import record
from .replies import (
    EDITED,
    LISTED,
    PEEKED,
    RESEEDED,
    TRACED,
    WATCHED,
    Forbidden,
    Reply,
    Trouble,
    Unusable,
)


class Sink(io.TextIOWrapper):
    """Keeps the start of what is printed, and drops the rest."""

    def __init__(self, limit: int) -> None:
        super().__init__(_Nowhere(), encoding="utf-8")
        self.kept = ""
        self._limit = limit

    def write(self, text: str) -> int:
        if len(self.kept) <= self._limit:
            self.kept += text[: self._limit + 1]
        return len(text)

    def close(self) -> None:
        """Stay open: a logger made on import keeps writing here."""


class _Nowhere(io.BytesIO):
    def write(self, data: Any) -> int:
        return len(data)

    def close(self) -> None:
        """Stay open, even when a wrapper of the student's is collected."""


def prepare_probes(probes: dict[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    """Get ready before any graded code is loaded, and add the probes that explain a failure."""
    stay_in_one_process()
    # Grading is on the CPU, so code that picks the best device must find no other.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    torch.backends.mps.is_available = lambda: False  # type: ignore[assignment]
    for name, probe in probes.items():
        if name.endswith(".warm_up"):
            probe()
    watchers: dict[str, Callable[..., Any]] = {
        TRACED: record,
        WATCHED: watch_devices,
        RESEEDED: _reseeded,
    }
    probes |= {
        prefix + name: partial(watcher, probe)
        for prefix, watcher in watchers.items()
        for name, probe in probes.items()
    }
    editors: dict[str, Callable[..., Any]] = {EDITED: run_edited, LISTED: list_lines, PEEKED: peek}
    return probes | {name: partial(editor, probes) for name, editor in editors.items()}


def call_bare(program: Program, probe: Callable[..., Any], inputs: dict[str, Any]) -> Any:
    """Run a probe from a known state. What it prints is shown, and what it raises is raised."""
    torch.set_default_dtype(torch.float32)
    torch.set_grad_enabled(True)
    # An earlier call may have set a default device, which torch keeps as a mode until it is
    # removed.
    if torch._C._len_torch_function_stack():
        torch.set_default_device(None)
    _seed(0)
    return probe(program, **as_tensors(inputs))


def _seed(number: int) -> None:
    torch.default_generator.manual_seed(number)
    np.random.seed(number)
    random.seed(number)


def _reseeded(probe: Callable[..., Any], program: Program, **inputs: Any) -> Any:
    _seed(1)
    return probe(program, **inputs)


def call(program: Program, probe: Callable[..., Any], inputs: dict[str, Any], limit: int) -> Reply:
    """At most `limit` printed characters are kept."""
    sink = Sink(limit)
    try:
        with redirect_stdout(sink), redirect_stderr(sink):
            reply = Reply(call_bare(program, probe, inputs))
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and not _is_raised_by(program, error):
            raise
        trouble, text = _classify(program, error)
        where = "" if trouble in (Trouble.NOT_STARTED, Trouble.SYNTAX) else program.locate(error)
        reply = Reply(trouble=trouble, error=text, where=where)
    return replace(reply, printed=sink.kept)


def as_tensors(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value.copy())
    if isinstance(value, dict):
        return {key: as_tensors(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_tensors(item) for item in value]
    return value


def _classify(program: Program, error: BaseException) -> tuple[Trouble, str]:
    message = str(error)[:400]
    # torch raises NotImplementedError too, for a dtype that an operation lacks.
    if isinstance(error, NotImplementedError) and _is_raised_by(program, error):
        return Trouble.NOT_STARTED, "This task is not started."
    if isinstance(error, SyntaxError) and error.filename is None:  # `mend` has put it there.
        return Trouble.SYNTAX, message
    if isinstance(error, NotLoaded):
        return Trouble.UNLOADED, str(error)
    if isinstance(error, NotDefined):
        return Trouble.MISSING, str(error)
    if isinstance(error, Forbidden):
        return Trouble.FORBIDDEN, message
    if isinstance(error, Uninstalled):
        return Trouble.UNINSTALLED, str(error)
    if isinstance(error, Unusable | Unavailable):
        return Trouble.UNUSABLE, str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in message:
        return Trouble.MEMORY, "Your code asked for more memory than a call may use."
    if program.is_confined and is_refusal(error):
        return Trouble.REFUSED, explain_refusal(error)
    if isinstance(error, SystemExit):
        return Trouble.UNUSABLE, "Your code exited the program in the middle of a call."
    if isinstance(error, EOFError):
        return Trouble.UNUSABLE, "Your code waited for input, and nobody is there to type it."
    return Trouble.RAISED, f"{type(error).__name__}: {message}".rstrip(": ")


def _is_raised_by(program: Program, error: BaseException) -> bool:
    """Whether the error comes from a `raise` statement of the program's own."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    file = frame.f_code.co_filename
    return file in program.sources and "raise" in line_of(program.sources, file, line)
