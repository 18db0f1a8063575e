"""The from-scratch rule, judged by what runs. Names in comments and self-tests are free.

The watch is in PyTorch's dispatcher, which every call passes through, whatever its alias or thread,
and from TorchScript too. Other operations do not pay for it.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import FrameType
from typing import Any

import torch
from torch import nn

from pa4.kit.probing import Forbidden

READY_MADE_OPERATION = re.compile(
    r"aten::_?(scaled_dot_product\w*|\w*multi_head_attention|transformer_encoder_layer_fwd)"
)
READY_MADE_NORM = re.compile(
    r"aten::_?(native_|fused_)?(layer|group|instance|batch|rms)_norm(?!\w*backward)\w*(.no_stats)?"
)
READY_MADE_LIBRARY = "transformers"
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
        with _watching_the_library():
            yield
    except Forbidden:
        reached.clear()  # This one goes on as it is, since its traceback has the student's line.
        raise
    finally:
        hook.remove()
        _watches.pop()
        if reached:
            raise _forbidden(reached[0])


@contextmanager
def norm_from_scratch() -> Iterator[None]:
    """Like `from_scratch`, and torch's norms count too. They are untouched outside the block."""
    library = _watch_operations(READY_MADE_NORM)
    try:
        with from_scratch():
            yield
    finally:
        library._destroy()


def refuse_ready_made(module: object) -> None:
    """Call this before a stand-in takes the place of a module that would have run."""
    with from_scratch():
        _watch_module(module, ())


@contextmanager
def _watching_the_library() -> Iterator[None]:
    """Its functions may never reach torch. Only code that has imported it pays for this watch."""
    was_imported, earlier = READY_MADE_LIBRARY in sys.modules, sys.getprofile()
    if was_imported:
        sys.setprofile(_watch_call)
    try:
        yield
    finally:
        if was_imported:
            sys.setprofile(earlier)
        elif READY_MADE_LIBRARY in sys.modules:
            _report(READY_MADE_LIBRARY)


def _watch_call(frame: FrameType, event: str, argument: object) -> None:
    if event == "call" and frame.f_globals.get("__name__", "").startswith(f"{READY_MADE_LIBRARY}."):
        _report(READY_MADE_LIBRARY)


def _forbidden(name: str) -> Forbidden:
    return Forbidden(
        f"Your code runs {name}. The task must be written from scratch, so it scores 0."
    )


def _report(name: str) -> None:
    if _watches:
        _watches[-1].append(name)
        raise _forbidden(name)


def _watch_module(module: object, inputs: object) -> None:
    kind = type(module)
    if not kind.__module__.startswith(OWN_MODULES) and READY_MADE_CLASS.search(kind.__name__):
        _report(kind.__name__)


def _watch_operation(operation: Any, is_composite: bool, *args: Any, **kwargs: Any) -> Any:
    _report(operation.__name__.partition(".")[0])
    if is_composite:
        return operation.decompose(*args, **kwargs)
    # A notebook may run its checks, and then train on a GPU in the same process.
    backend = torch._C._dispatch_key_for_device(args[0].device.type)
    return operation._op_dk(getattr(torch._C.DispatchKey, backend), *args, **kwargs)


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
    return _watch_operations(READY_MADE_OPERATION)


@cache
def _operations(pattern: re.Pattern[str]) -> list[str]:
    return list(filter(pattern.fullmatch, torch._C._dispatch_get_all_op_names()))


def _watch_operations(pattern: re.Pattern[str]) -> Any:
    library = torch.library.Library("aten", "IMPL")
    for name in _operations(pattern):
        is_composite = torch._C._dispatch_has_kernel_for_dispatch_key(
            name, "CompositeImplicitAutograd"
        )
        name = name.removeprefix("aten::")
        packet, _, overload = name.partition(".")
        operation = getattr(getattr(torch.ops.aten, packet), overload or "default")
        for key in ("AutogradCPU", "CPU") if is_composite else ("BackendSelect",):
            library.impl(name, partial(_watch_operation, operation, is_composite), key)
    return library
