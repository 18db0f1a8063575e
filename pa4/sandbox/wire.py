"""Messages on a socket: a length, then that many bytes."""

import socket
import struct
import time

HEADER = struct.Struct("!I")
MOST_REPLY_BYTES = 4 * 2**20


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
    deadline = None if seconds is None else time.monotonic() + seconds
    (size,) = HEADER.unpack(_read(channel, HEADER.size, deadline))
    if size > limit:
        raise ValueError(f"a message of {size} bytes is too long")
    return _read(channel, size, deadline)


def _read(channel: socket.socket, size: int, deadline: float | None) -> bytes:
    data = bytearray()
    while len(data) < size:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        channel.settimeout(left)
        chunk = channel.recv(min(size - len(data), 2**20))
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)
