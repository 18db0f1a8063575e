"""The from-scratch rule, judged by what runs. Names in comments and self-tests are free."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from pa4.kit.probing import Forbidden

READY_MADE_FUNCTION = re.compile(
    r"scaled_dot_product|multi_head_attention|transformer_encoder_layer|(flash|flex)_attention"
)
READY_MADE_CLASS = re.compile(r"Attention|Transformer|Bert|GPT|EncoderLayer|MHA")
OWN_MODULES = ("_submission", "_part_")

# While graded code runs, the last list here collects the ready-made parts that it reaches.
_watches: list[list[str]] = []


@contextmanager
def from_scratch() -> Iterator[None]:
    """Raise `Forbidden` if the block runs a ready-made Transformer, even if it catches that."""
    reached: list[str] = []
    _watches.append(reached)
    hook = nn.modules.module.register_module_forward_pre_hook(_watch_module)
    try:
        with _WatchFunctions():
            yield
    finally:
        hook.remove()
        _watches.pop()
    if reached:
        raise _forbidden(reached[0])


def _forbidden(name: str) -> Forbidden:
    return Forbidden(
        f"Your code runs {name}. The task must be written from scratch, so it scores 0."
    )


def _report(name: str) -> None:
    if _watches:
        _watches[-1].append(name)
        raise _forbidden(name)


def _watch_module(module: nn.Module, inputs: object) -> None:
    kind = type(module)
    if not kind.__module__.startswith(OWN_MODULES) and READY_MADE_CLASS.search(kind.__name__):
        _report(kind.__name__)


@cache
def _is_ready_made(function_name: str) -> bool:
    return bool(READY_MADE_FUNCTION.search(function_name))


class _WatchFunctions(TorchFunctionMode):
    """Sees every torch function that this thread calls, under whatever name."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if _is_ready_made(name):
            _report(name)
        return function(*args, **(kwargs or {}))


def _watched(function: Callable[..., Any]) -> Callable[..., Any]:
    def watched(*args: Any, **kwargs: Any) -> Any:
        _report(function.__name__)
        return function(*args, **kwargs)

    return watched


def warm_up() -> None:
    """Watch the usual two functions in other threads too. This runs before any submission."""
    for name in ("scaled_dot_product_attention", "multi_head_attention_forward"):
        setattr(torch.nn.functional, name, _watched(getattr(torch.nn.functional, name)))
