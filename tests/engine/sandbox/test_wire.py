"""One exchange with a worker, however the other end writes and reads."""

import socket
import threading
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pa4.sandbox import wire


def framed(message):
    return len(message).to_bytes(4, "big") + message


def exchange_with(pieces, request=b"a request", seconds=30):
    """Give the reply of a worker that sends these pieces, and the request that it read."""
    ours, theirs = socket.socketpair()
    read = []

    def work():
        with theirs, theirs.makefile("rb") as file, suppress(OSError):
            read.append(file.read(len(framed(request))))
            for piece in pieces:
                theirs.sendall(piece)

    worker = threading.Thread(target=work)
    worker.start()
    try:
        with ours:
            return wire.exchange(ours, request, wire.Patience(seconds)), read[0]
    finally:
        worker.join()


SIZES = st.sampled_from([0, 1, 2**16 - 5, 2**16 - 4, 2**16 - 3, 2**20 + 7]) | st.integers(0, 300)


@given(SIZES, SIZES, st.lists(st.integers(0, 12) | SIZES, max_size=4), st.randoms())
def test_both_messages_arrive_whole_however_they_are_cut(asked, answered, cuts, rng):
    request, reply = ((rng.randbytes(251) * 4200)[:size] for size in (asked, answered))
    reply = reply.translate(None, b",[{")
    data, cuts = framed(reply), sorted(cuts)
    pieces = [data[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    assert exchange_with(pieces, request) == (reply, framed(request))


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        (framed(b"one") + framed(b"another"), ValueError),
        ((wire.MOST_REPLY_BYTES + 1).to_bytes(4, "big"), ValueError),
        (framed(b"[" + b"0," * wire.MOST_REPLY_VALUES + b"0]"), ValueError),
        (framed(b"cut short")[:-1], EOFError),
        (b"\0\0", EOFError),
    ],
    ids=["two replies", "too long", "too many values", "cut short", "half a length"],
)
def test_a_bad_reply_is_refused(sent, error):
    with pytest.raises(error):
        exchange_with([sent])


@pytest.mark.parametrize("size", [10, 2**23], ids=["never answers", "never reads"])
def test_a_worker_that_does_nothing_runs_out_of_time(size):
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(TimeoutError):
        wire.exchange(ours, bytes(size), wire.Patience(0.2))
