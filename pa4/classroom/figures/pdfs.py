"""Reads students' PDFs in another process, so that none can hang or crash a command."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

WORKER = Path(__file__).with_name("pdf_worker.py")
MOST_SECONDS = 5


class NotRead(Exception):
    """The message continues "not read, since "."""


class PdfReader:
    """One process reads them all, until a PDF ends it."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[str] | None = None

    def pages(self, path: Path) -> list[str]:
        if self._worker is None:
            pipe, command = subprocess.PIPE, [sys.executable, str(WORKER)]
            self._worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        worker = self._worker
        assert worker.stdin and worker.stdout
        timer = threading.Timer(MOST_SECONDS, worker.kill)
        timer.start()
        try:
            print(json.dumps(str(path)), file=worker.stdin, flush=True)
            reply = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self.close()
            raise NotRead("reading it took too long, or too much memory") from None
        finally:
            timer.cancel()
        if isinstance(reply, str):
            raise NotRead(reply)
        return list(reply)

    def close(self) -> None:
        if self._worker:
            with suppress(OSError), self._worker:
                self._worker.kill()
        self._worker = None
