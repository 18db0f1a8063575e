"""Pools of threads in which Python source can be parsed."""

import ast
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# These versions keep one count of depth for all parses, so two at once can raise SystemError. It is
# CPython's gh-106905. Debian 12 has such a Python.
PARSES_CLASH = (3, 11, 0) <= sys.version_info < (3, 11, 8)

_parse = ast.parse
_turn = threading.RLock()


def _parse_in_turn(*args: Any, **named: Any) -> Any:
    with _turn:
        return _parse(*args, **named)


def thread_pool(size: int) -> ThreadPoolExecutor:
    if PARSES_CLASH:
        # A lock around our own parses would not do, since `traceback` and `inspect` parse too.
        ast.parse = _parse_in_turn
    return ThreadPoolExecutor(size)
