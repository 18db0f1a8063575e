"""Finds, on a CPU, the line that would stop right code on a GPU.

The inputs, the parameters and the buffers are taken to be on the GPU. A tensor that is made with
no device would stay on the CPU, and an operation on one of each would fail.
"""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .contents import tensors_in
from .loader import Program
from .quoting import describe_place, is_seen, line_of

MOVES = ("to", "type_as")
# These take tensors from both devices, or only look at the second one.
TOLERANT = ("__setitem__", "copy_", "_pack_padded_sequence", "_pad_packed_sequence", "gru", "lstm")
LIKE_FIRST = ("expand_as", "view_as", "reshape_as")


def watch_devices(probe: Callable[..., Any], program: Program, **inputs: Any) -> str:
    """Run a probe, and give a note about the first tensor that is left on the CPU, if any."""
    watch = _Watch(program.sources, has_inputs=Tensor in map(type, inputs.values()))
    hook = nn.modules.module.register_module_buffer_registration_hook(watch.on_buffer)
    with hook, watch, suppress(Exception):
        probe(program, **inputs)
    if watch.culprit is None or not is_seen(program.sources, *watch.culprit):
        return ""
    return (
        f"{describe_place(program.sources, *watch.culprit)}:  "
        f"{line_of(program.sources, *watch.culprit)[:110]}\n"
        "This makes a tensor on the CPU, whatever device your inputs are on, so it would fail on a "
        "GPU. That costs nothing here. A new tensor needs the device of the ones that it meets."
    )


class _Watch(TorchFunctionMode):
    def __init__(self, sources: Mapping[str, str], has_inputs: bool) -> None:
        super().__init__()
        self.has_inputs = has_inputs  # If so, a result belongs on their device.
        self.culprit: tuple[str, int] | None = None
        self._sources = sources
        self._on_cpu: dict[int, tuple[Tensor, tuple[str, int]]] = {}  # with the line that made it

    def on_buffer(self, module: nn.Module, name: str, buffer: Tensor | None) -> None:
        self._on_cpu.pop(id(buffer), None)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        name, operands = getattr(function, "__name__", ""), [*tensors_in((*args, *kwargs.values()))]
        origins = [self._on_cpu[id(each)][1] for each in operands if id(each) in self._on_cpu]
        is_placed = kwargs.get("device") is not None or (name in MOVES and _names_device(args[1:]))
        if is_placed:
            self._on_cpu.pop(id(result), None)
        elif not operands or name == "cpu":
            if isinstance(result, Tensor) and (place := self._students_line()):
                # On a CPU, `.cpu()` gives the same object, and here the two have to differ.
                result = result.view_as(result) if operands else result
                self._on_cpu[id(result)] = result, place
        elif origins:
            self._carry(name, operands, result, origins[0])
        return result

    def _carry(
        self, name: str, operands: list[Tensor], result: Any, origin: tuple[str, int]
    ) -> None:
        # A single number goes with any device, and so do indices.
        left = [each for each in operands if id(each) in self._on_cpu and each.ndim]
        moved = [each for each in operands if id(each) not in self._on_cpu]
        follows_first = name in (*TOLERANT, *LIKE_FIRST, "__getitem__")
        if follows_first and id(operands[0]) not in self._on_cpu:
            return
        if not moved or name in (*TOLERANT, *LIKE_FIRST):
            for tensor in tensors_in(result):
                self._on_cpu[id(tensor)] = tensor, origin
        elif left and self.culprit is None:
            self.culprit = self._on_cpu[id(left[0])][1]
        is_returned = name == "numpy" and left and self._students_line() is None
        if is_returned and left[0].is_floating_point() and self.has_inputs:
            self.culprit = self.culprit or origin

    def _students_line(self) -> tuple[str, int] | None:
        """Give the student's line behind this operation, unless a probe or a new layer asks."""
        frame: FrameType | None = sys._getframe(2)
        while frame:
            code = frame.f_code
            if code.co_filename in self._sources:
                return code.co_filename, frame.f_lineno
            is_ours = frame.f_globals.get("__name__", "").startswith("_part_")
            if code.co_name == "__init__" or (is_ours and code.co_name != "__torch_function__"):
                return None
            frame = frame.f_back
        return None


def _names_device(args: Any) -> bool:
    return any(not isinstance(each, torch.dtype | None) for each in args[:1])
