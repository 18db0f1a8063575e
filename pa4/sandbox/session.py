"""Runs cases on one program, in a worker that is replaced whenever it hangs or dies."""

import re
import signal
import time
from collections.abc import Mapping
from typing import Any

from pa4.kit import Case
from pa4.kit.loader import GUARD_ADVICE
from pa4.kit.replies import Reply, Trouble
from pa4.kit.source import quote
from pa4.kit.values import dumps, loads, printable
from pa4.sandbox import wire
from pa4.sandbox.launch import Sandbox, Worker

GRACE_SECONDS = 0.25  # for the worker to write its stack, once its time is up
MOST_IMPORT_TRIES = 3
MOST_NOTES = 12
FRAME = re.compile(r'^  File "(.+)", line (\d{1,9}) in (.+)$', re.MULTILINE)


class Session:
    """A `Runner` for one program. Nothing that the worker says is trusted."""

    def __init__(self, sandbox: Sandbox, sources: Mapping[str, str]) -> None:
        self._sandbox = sandbox
        self._worker: Worker | None = None
        self.switch(sources)

    def switch(self, sources: Mapping[str, str]) -> None:
        """Take another program in the same worker. Only for programs that staff wrote."""
        self.sources = sources
        self.notes: list[str] = []
        self._stops: dict[str, int] = {}
        self._imported: set[str] = set()
        self._hopeless: dict[str, Reply] = {}
        self._stack: list[tuple[str, int, str]] = []

    def __call__(self, file: str, case: Case) -> Reply:
        if file not in self._imported and file not in self._hopeless:
            self._import(file)
        return self._hopeless.get(file) or self._exchange(case.encoded)

    def close(self) -> None:
        if self._worker:
            self._stop()

    def _import(self, file: str) -> None:
        """Import a file. If that hangs or crashes, try again without the statement that did."""
        for _ in range(MOST_IMPORT_TRIES):
            program = {} if self._imported else {"sources": self.sources, "stops": self._stops}
            reply = self._exchange(dumps({**program, "import": file}))
            if not reply.trouble:
                self._imported.add(file)
                for note in reply.value if isinstance(reply.value, list) else ():
                    self._note(note)
                return
            problem = f"While {file} was being imported: {reply.explanation}\n{GUARD_ADVICE}"
            statements = [(name, line) for name, line, scope in self._stack if scope == "<module>"]
            if not statements:
                break
            self._stops.update(statements[-1:])
            self._note(f"{problem} What it had defined by then was graded.")
        self._hopeless[file] = Reply(trouble=Trouble.MISSING, error=problem)

    def _note(self, note: object) -> None:
        text = printable(note, 700)
        if text not in self.notes and len(self.notes) < MOST_NOTES:
            self.notes.append(text)

    def _exchange(self, request: bytes) -> Reply:
        self._worker = self._worker or self._sandbox.start_worker()
        seconds, started = self._sandbox.limits.call_seconds, time.monotonic()
        try:
            wire.send(self._worker.channel, request, seconds)
            message = wire.receive(
                self._worker.channel, seconds + GRACE_SECONDS, wire.MOST_REPLY_BYTES
            )
            reply = self._read(loads(message))
        except (EOFError, OSError):
            is_late = time.monotonic() - started >= seconds
            exit_code = self._stop()
            if is_late:
                error = f"Your code was still running after {seconds:g} seconds, and was stopped."
                return Reply(trouble=Trouble.TIMEOUT, error=error, where=self._where())
            error = f"Your code ended the Python process ({_describe_exit(exit_code)})."
            return Reply(trouble=Trouble.DIED, error=error, where=self._where())
        except ValueError:
            self._stop()
            error = "Your code sent back something too large, or garbled, for the checks to read."
            return Reply(trouble=Trouble.DIED, error=error)
        if reply.trouble is Trouble.MEMORY:
            self._stop()  # What it still holds must not cost another task.
        return reply

    def _read(self, fields: Any) -> Reply:
        if not isinstance(fields, dict) or not isinstance(fields.get("trouble"), str | None):
            raise ValueError("not a reply")
        return Reply(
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
        exit_code, trace = worker.stop()
        frames = reversed(FRAME.findall(trace))  # The trace has the innermost first.
        self._stack = [(f, int(line), scope) for f, line, scope in frames if f in self.sources]
        return exit_code

    def _where(self) -> str:
        return printable(quote(self.sources, (frame[:2] for frame in self._stack)), 500)


def _describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return signal.strsignal(-exit_code) or f"signal {-exit_code}"
    return f"exit code {exit_code}"
