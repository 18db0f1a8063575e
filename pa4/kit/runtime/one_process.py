"""Lets code that asks for several processes or cores run in one process.

The grader's worker may start no process, and on macOS and Windows a new one could not import graded
code, which is not on disk. The checks' inputs are small, so no time is lost.
"""

import concurrent.futures
import multiprocessing.pool
import multiprocessing.synchronize
import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from multiprocessing.pool import Pool, ThreadPool
from typing import Any

import torch
from torch.utils.data import dataloader

CORES = 2
STACK_BYTES = 2**20  # Each thread's stack counts against the limit on memory, and 8 MB is usual.
OF_A_THREAD_POOL = (
    *("Process", "_wrap_exception", "_get_sentinels"),
    *("_get_worker_sentinels", "_help_stuff_finish"),
)
LOCKS = ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Event", "Condition")


@cache
def stay_in_one_process() -> None:
    # Workers are forked from this process, and they hang if torch has used several threads here.
    torch.set_num_threads(1)
    if hasattr(os, "register_at_fork"):
        # torch renews its pool on first use after a fork, and fails if two threads do so at once.
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
    for name in ("set_num_threads", "set_num_interop_threads"):
        setattr(torch, name, lambda count: None)
    os.cpu_count = lambda: CORES
    threading.stack_size(STACK_BYTES)

    for name in LOCKS:
        setattr(multiprocessing.synchronize, name, _without_context(getattr(threading, name)))
    _run_pools_on_threads()
    for module in (concurrent.futures, import_module("concurrent.futures.process")):
        vars(module)["ProcessPoolExecutor"] = _Executor
    _replace(dataloader.DataLoader, "_get_iterator", _load_in_this_process)


def _replace(owner: type, name: str, value: Any) -> None:
    setattr(owner, name, value)


def _without_context(lock: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, ctx: lock(*arguments)


def _as_sent(task: Any) -> Any:
    """A process gets a copy of its task, so what it does to its arguments has no effect."""
    return pickle.loads(pickle.dumps(task))


def _run_pools_on_threads() -> None:
    """`ThreadPool` is `Pool` with a few methods replaced, so `Pool` is given those."""
    threaded = vars(ThreadPool)

    def set_up_queues(pool: Any) -> None:
        threaded["_setup_queues"](pool)
        pool._quick_put = lambda task, put=pool._quick_put: put(_as_sent(task))

    for name in OF_A_THREAD_POOL:
        _replace(Pool, name, threaded[name])
    _replace(Pool, "_setup_queues", set_up_queues)


class _Executor(ThreadPoolExecutor):
    """Takes the arguments of `ProcessPoolExecutor`."""

    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: tuple[Any, ...] = (),
        max_tasks_per_child: int | None = None,
    ) -> None:
        super().__init__(CORES, initializer=initializer, initargs=initargs)

    def submit(self, function: Any, /, *arguments: Any, **named: Any) -> "Future[Any]":
        function, arguments, named = _as_sent((function, arguments, named))
        return super().submit(function, *arguments, **named)


def _load_in_this_process(loader: "dataloader.DataLoader[Any]") -> Any:
    vars(loader).update(num_workers=0, timeout=0, persistent_workers=False)
    return dataloader._SingleProcessDataLoaderIter(loader)
