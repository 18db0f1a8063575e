"""Messages on a socket: a length, then that many bytes."""

import socket
import struct
import time
from contextlib import suppress

HEADER = struct.Struct("!I")
STEP_SECONDS = 0.1
MOST_REPLY_BYTES = 4 * 2**20
MOST_REPLY_VALUES = 200_000


def send(channel: socket.socket, message: bytes, seconds: float | None = None) -> None:
    channel.settimeout(seconds)
    channel.sendall(HEADER.pack(len(message)) + message)


def receive(channel: socket.socket, seconds: float | None = None, limit: int = 2**32) -> bytes:
    """Read one message.

    Raises:
        TimeoutError: It was not whole in time, however it trickled in.
        EOFError: The other end has gone.
        ValueError: It is longer than `limit`.
    """
    return receive_within(channel, Patience(seconds), limit)


class Patience:
    """Measures a wait in short steps.

    If the grader itself is suspended, as by Ctrl-Z, only one step is counted, so the pause does not
    become the student's timeout.
    """

    def __init__(self, seconds: float | None) -> None:
        self.waited = 0.0
        self._seconds = seconds

    def read(self, channel: socket.socket, size: int) -> bytes:
        data = bytearray()
        channel.settimeout(None if self._seconds is None else STEP_SECONDS)
        while len(data) < size:
            if self._seconds is not None and self.waited >= self._seconds:
                raise TimeoutError
            started = time.monotonic()
            with suppress(TimeoutError):
                if not (chunk := channel.recv(min(size - len(data), 2**20))):
                    raise EOFError
                data += chunk
            self.waited += min(time.monotonic() - started, 2 * STEP_SECONDS)
        return bytes(data)


def receive_within(channel: socket.socket, patience: Patience, limit: int) -> bytes:
    (size,) = HEADER.unpack(patience.read(channel, HEADER.size))
    if size > limit:
        raise ValueError(f"a message of {size} bytes is too long")
    return patience.read(channel, size)


def has_too_many_values(message: bytes) -> bool:
    """Judge a JSON reply by its punctuation, before it is parsed. A short one needs no count."""
    is_long = len(message) > MOST_REPLY_VALUES
    return is_long and sum(map(message.count, b",[{")) > MOST_REPLY_VALUES
