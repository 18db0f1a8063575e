import ast
import gc
import time

from pa4.threads import thread_pool

SOURCE = "x = [1, 2, (3, y)]\n" * 300


def parse_at_depth(depth):
    return parse_at_depth(depth - 1) if depth else len(ast.parse(SOURCE).body)


def test_threads_can_parse_at_once():
    def let_another_thread_run(*_):
        time.sleep(0.0001)

    gc.callbacks.append(let_another_thread_run)  # As a finalizer can, in the middle of a parse.
    try:
        with thread_pool(4) as pool:
            assert list(pool.map(parse_at_depth, range(16))) == [300] * 16
    finally:
        gc.callbacks.remove(let_another_thread_run)
