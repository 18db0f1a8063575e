"""Tells an error that the grader's confinement caused from one of the code's own."""

import errno
import re
import socket

REFUSALS = (errno.EPERM, errno.EACCES, errno.EFBIG, errno.EAGAIN, errno.EMFILE, errno.ENOENT)
# Python's threads and torch's own files report a refusal as a RuntimeError, with no number.
IN_WORDS = re.compile(r"can't start new thread|Permission denied|Operation not permitted")
MOST_CAUSES = 10
LIMIT = (
    "That is a limit of the grader, and your code may be right. Here it cannot start a process, "
    "use the network, open files other than its own small ones, or run very many threads."
)


def is_refusal(error: BaseException) -> bool:
    """A library may wrap the refusal in an error of its own, so the causes count too."""
    cause: BaseException | None = error
    for _ in range(MOST_CAUSES):
        if cause is None:
            break
        if isinstance(cause, socket.gaierror):
            return True
        if isinstance(cause, OSError) and cause.errno in REFUSALS:
            return True
        if isinstance(cause, RuntimeError) and IN_WORDS.search(str(cause)):
            return True
        cause = cause.__cause__ or cause.__context__
    return False


def explain_refusal(error: BaseException) -> str:
    return f"Your code was stopped by {type(error).__name__}: {str(error)[:200]}\n{LIMIT}"
