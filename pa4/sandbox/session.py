"""Runs cases on one program, in a worker that is replaced whenever it hangs or dies."""

import re
import signal
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping
from typing import Any

from pa4.kit import Case
from pa4.kit.runtime.loader import COSTS_LITTLE, GUARD_ADVICE
from pa4.kit.runtime.quoting import quote
from pa4.kit.runtime.replies import ONLY_EXPLAINING, Reply, Trouble
from pa4.kit.runtime.values import dumps, loads, printable
from pa4.sandbox import wire
from pa4.sandbox.launch import Sandbox, Worker

# A worker whose time is up gets this much longer, to write the stack that shows where it was.
GRACE_SECONDS = 0.25
# A second try waits this many times as long. Its processor time is the same.
SECOND_PATIENCE = 2
# This share of the waiting counts against a task, so that code which sleeps runs out of time, and
# yet a busy host costs nothing.
WAITING_SHARE = 0.2
OUT_OF_TIME = -getattr(signal, "SIGPROF", 1000)  # the exit code of a worker that its timer ends
TWIN_MEMORY_SHARE = 0.5  # Both workers, torch and the judge must fit Gradescope's 768 MB.
MOST_IMPORT_TRIES = 4
MOST_NOTES = 12
FRAME = re.compile(r'^  File "(.+)", line (\d{1,9}) in (.+)$', re.MULTILINE)


class Session:
    """Runs cases on one program in a worker. Graded code can forge a reply, so none is trusted."""

    def __init__(
        self, sandbox: Sandbox, sources: Mapping[str, str], memory_share: float = 1
    ) -> None:
        self._sandbox = sandbox
        self._memory_share = memory_share
        self._worker: Worker | None = None
        self._sent: Mapping[str, str] = {}  # the files that the worker has
        self._twin: Session | None = None
        self.switch(sources)

    @property
    def twin(self) -> "Session":
        """The same program in a second worker, for the calls that only explain a failure.

        Whatever those do to the program's state, time or memory, the calls that earn points never
        see it. The worker is started by its first call.
        """
        if self._twin is None:
            self._twin = Session(self._sandbox, self.sources, TWIN_MEMORY_SHARE)
            self._twin._skips = ChainMap({}, self._skips)  # It need not wait for the same hangs.
        return self._twin

    def switch(self, sources: Mapping[str, str]) -> None:
        """Take another program in the same worker, which saves starting one.

        The programs could interfere with each other, so this is only for those that staff wrote.
        """
        self.sources = sources
        self.notes: list[str] = []  # for the student
        self.mishaps: list[str] = []  # what failed on import, and may work on the student's machine
        self.flags: list[str] = []  # why a person should look
        self._skips: MutableMapping[str, list[int]] = {}
        self._imported: set[str] = set()
        self._hopeless: dict[str, Reply] = {}
        self._stack: list[tuple[str, int, str]] = []

    def __call__(self, file: str, case: Case) -> Reply:
        """Run a case. A busy host can cause a timeout, so one counts only if it happens again."""
        reply = self._call(file, case, patience=1)
        if reply.trouble is Trouble.TIMEOUT and not case.probe.startswith(ONLY_EXPLAINING):
            reply = self._call(file, case, SECOND_PATIENCE)
        return reply

    def close(self) -> None:
        if self._twin:
            self._twin.close()
        if self._worker:
            self._stop()

    def _call(self, file: str, case: Case, patience: float) -> Reply:
        if file not in self._imported and file not in self._hopeless:
            self._import(file)
        return self._hopeless.get(file) or self._exchange(case.encoded, patience)

    def _import(self, file: str) -> None:
        """Import a file. If that hangs or crashes, run only what its definitions need.

        If it is one of those statements that does so again, leave that out too.
        """
        for attempt in range(MOST_IMPORT_TRIES):
            program = {} if self._imported else self._new_program()
            patience = SECOND_PATIENCE if attempt else 1
            reply = self._exchange(dumps({**program, "import": file}), patience)
            if not reply.trouble:
                self._imported.add(file)
                match reply.value:
                    case [list(notes), list(mishaps)]:
                        _keep(notes, self.notes)
                        _keep(mishaps, self.mishaps)
                return
            problem = f"While {file} was being imported: {reply.explanation}\n{GUARD_ADVICE}"
            self.flags.append(f"Importing {file}: {reply.trouble.value}.")
            _keep([f"{problem} {COSTS_LITTLE}"], self.notes)
            statements = [(name, line) for name, line, scope in self._stack if scope == "<module>"]
            name, line = statements[-1] if statements else (file, 0)
            self._skips[name] = [*self._skips[name], line] if name in self._skips else []
        self._hopeless[file] = Reply(trouble=Trouble.UNLOADED, error=problem)

    def _new_program(self) -> dict[str, Any]:
        """None stands for a file that the worker has, since a catalogue's programs share most."""
        sent, self._sent = self._sent, self.sources
        files = {n: None if sent.get(n) == text else text for n, text in self.sources.items()}
        return {"sources": files, "skips": dict(self._skips)}

    def _exchange(self, request: bytes, patience: float = 1) -> Reply:
        self._worker = self._worker or self._sandbox.start_worker(self._memory_share)
        seconds = self._sandbox.limits.call_seconds
        clock = wire.Patience(patience * seconds + GRACE_SECONDS)
        try:
            message = wire.exchange(self._worker.channel, request, clock)
            reply = self._read(loads(message), clock.waited)
        except (EOFError, OSError) as failure:
            exit_code = self._stop()
            if isinstance(failure, TimeoutError) or exit_code == OUT_OF_TIME:
                error = f"Your code was still running after {seconds:g} seconds, and was stopped."
                return Reply(trouble=Trouble.TIMEOUT, error=error, where=self._where())
            error = f"Your code ended the Python process ({_describe_exit(exit_code)})."
            return Reply(trouble=Trouble.DIED, error=error, where=self._where())
        except ValueError:
            self._stop()
            error = "Your code sent back something too large, or garbled, for the checks to read."
            return Reply(trouble=Trouble.DIED, error=error)
        if reply.trouble is Trouble.MEMORY:
            # The worker may still hold that memory, which would fail the next task too.
            self._stop()
        return reply

    def _read(self, fields: Any, waited: float) -> Reply:
        if not isinstance(fields, dict) or not isinstance(fields.get("trouble"), str | None):
            raise ValueError("not a reply")
        used = fields.get("seconds")
        used = min(used, waited) if isinstance(used, float) and used >= 0 else waited
        return Reply(
            seconds=max(used, waited * WAITING_SHARE),
            value=fields.get("value"),
            trouble=Trouble(fields["trouble"]) if fields.get("trouble") else None,
            error=printable(fields.get("error", ""), 700),
            where=printable(fields.get("where", ""), 500),
            printed=printable(fields.get("printed", ""), self._sandbox.limits.output_chars),
        )

    def _stop(self) -> int:
        assert self._worker is not None
        worker, self._worker = self._worker, None
        self._imported.clear()
        self._sent = {}
        exit_code, trace = worker.stop()
        latest = trace.rpartition("Current thread")[2]
        frames = reversed(FRAME.findall(latest))  # The trace has the innermost first.
        self._stack = [(f, int(line), scope) for f, line, scope in frames if f in self.sources]
        return exit_code

    def _where(self) -> str:
        return printable(quote(self.sources, (frame[:2] for frame in self._stack)), 500)


def _keep(notes: Iterable[object], kept: list[str]) -> None:
    for note in notes:
        text = printable(note, 700)
        if text not in kept and len(kept) < MOST_NOTES:
            kept.append(text)


def _describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return signal.strsignal(-exit_code) or f"signal {-exit_code}"
    return f"exit code {exit_code}"
