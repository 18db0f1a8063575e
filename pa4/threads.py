"""Pools of threads in which Python source can be parsed."""

import ast
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_parse = ast.parse
_turn = threading.RLock()


def _parse_in_turn(*args: Any, **named: Any) -> Any:
    with _turn:
        return _parse(*args, **named)


def thread_pool(size: int) -> ThreadPoolExecutor:
    """Python 3.11 keeps one count of depth for all parses, so two at once can raise SystemError.

    The lock goes on `ast.parse` itself, since `traceback` and `inspect` call it too.
    """
    ast.parse = _parse_in_turn
    return ThreadPoolExecutor(size)
