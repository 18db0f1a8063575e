"""The from-scratch rule, judged by what runs. Names in comments and self-tests are free.

The watch is in PyTorch's dispatcher, which every call passes through, whatever its alias or thread,
and from TorchScript too. Other operations do not pay for it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import nn

from pa4.kit.probing import Forbidden

READY_MADE_OPERATION = re.compile(
    r"aten::_?(scaled_dot_product\w*|\w*multi_head_attention|transformer_encoder_layer_fwd)"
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


def _watch_operation(operation: Any, is_composite: bool, *args: Any, **kwargs: Any) -> Any:
    _report(operation.__name__.partition(".")[0])
    if is_composite:
        return operation.decompose(*args, **kwargs)
    return operation._op_dk(torch._C.DispatchKey.CPU, *args, **kwargs)


def _watched(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def watched(*args: Any, **kwargs: Any) -> Any:
        _report(name)
        return function(*args, **kwargs)

    return watched


@cache
def set_the_watch() -> Any:
    """A part calls this before any submission runs. It lasts as long as the library is kept."""
    # These two are written in Python, out of operations that are all allowed.
    name = "multi_head_attention_forward"
    setattr(nn.functional, name, _watched(getattr(nn.functional, name), name))
    if flex := getattr(torch._higher_order_ops, "flex_attention", None):
        type(flex).__call__ = _watched(type(flex).__call__, "flex_attention")

    library = torch.library.Library("aten", "IMPL")
    for name in filter(READY_MADE_OPERATION.fullmatch, torch._C._dispatch_get_all_op_names()):
        is_composite = torch._C._dispatch_has_kernel_for_dispatch_key(
            name, "CompositeImplicitAutograd"
        )
        name = name.removeprefix("aten::")
        watch = partial(_watch_operation, getattr(torch.ops.aten, name).default, is_composite)
        for key in ("AutogradCPU", "CPU") if is_composite else ("BackendSelect",):
            library.impl(name, watch, key)
    return library
