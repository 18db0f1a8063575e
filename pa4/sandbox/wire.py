"""Messages on a socket: a length, then that many bytes.

Each system call hands the interpreter to another of the judge's threads, which costs more than a
small call of graded code does. So an exchange makes as few as it can.
"""

import socket
import struct
import time
from collections.abc import Callable
from typing import Any, TypeVar

HEADER = struct.Struct("!I")
STEP_SECONDS = 0.1
USUAL_REPLY_BYTES = 2**16
MOST_READ_BYTES = 2**20  # at once
MOST_REPLY_BYTES = 4 * 2**20
MOST_REPLY_VALUES = 200_000

Outcome = TypeVar("Outcome")


def send(channel: socket.socket, message: bytes) -> None:
    _set_timeout(channel, None)
    channel.sendall(HEADER.pack(len(message)) + message)


def receive(channel: socket.socket, seconds: float | None = None, limit: int = 2**32) -> bytes:
    """Read one message.

    Raises:
        TimeoutError: It was not whole in time, however it trickled in.
        EOFError: The other end has gone.
        ValueError: It is longer than `limit`.
    """
    patience = Patience(seconds)
    size = _size(patience.read(channel, HEADER.size), limit)
    return patience.read(channel, size)


def exchange(channel: socket.socket, request: bytes, patience: "Patience") -> bytes:
    """Send a request to graded code, and give its reply. This raises as `receive` does."""
    patience.write(channel, HEADER.pack(len(request)) + request)
    start = patience.read(channel, HEADER.size, or_up_to=USUAL_REPLY_BYTES)
    size, reply = _size(start, MOST_REPLY_BYTES), start[HEADER.size :]
    if len(reply) > size:
        raise ValueError("one request got more than one reply")
    reply += patience.read(channel, size - len(reply))
    if size > MOST_REPLY_VALUES and sum(map(reply.count, b",[{")) > MOST_REPLY_VALUES:
        raise ValueError("a few MB of tiny values would take a hundred to hold")
    return reply


class Patience:
    """Measures a wait in short steps.

    If the grader itself is suspended, as by Ctrl-Z, only one step is counted, so the pause does not
    become the student's timeout.
    """

    def __init__(self, seconds: float | None) -> None:
        self.waited = 0.0
        self._seconds = seconds

    def write(self, channel: socket.socket, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            sent = self._wait_for(channel, channel.send, rest)
            rest = rest[sent:]

    def read(self, channel: socket.socket, size: int, or_up_to: int = 0) -> bytes:
        data = bytearray()
        while len(data) < size:
            wanted = min(max(size, or_up_to) - len(data), MOST_READ_BYTES)
            if not (chunk := self._wait_for(channel, channel.recv, wanted)):
                raise EOFError
            data += chunk
        return bytes(data)

    def _wait_for(
        self, channel: socket.socket, transfer: Callable[[Any], Outcome], argument: Any
    ) -> Outcome:
        _set_timeout(channel, None if self._seconds is None else STEP_SECONDS)
        while self._seconds is None or self.waited < self._seconds:
            started = time.monotonic()
            try:
                return transfer(argument)
            except TimeoutError:
                continue
            finally:
                self.waited += min(time.monotonic() - started, 2 * STEP_SECONDS)
        raise TimeoutError


def _size(header: bytes, limit: int) -> int:
    size: int = HEADER.unpack_from(header)[0]
    if size > limit:
        raise ValueError(f"a message of {size} bytes is too long")
    return size


def _set_timeout(channel: socket.socket, seconds: float | None) -> None:
    if channel.gettimeout() != seconds:
        channel.settimeout(seconds)
