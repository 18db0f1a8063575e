"""Finds the fastest device and precision on which a model works."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from .errors import RunError

DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISIONS = ("auto", "float32")
Result = TypeVar("Result")


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [name for name in present if present[name]] + ["cpu"]
    if wanted not in ("auto", *available):
        raise RunError(f"--device {wanted} is not available here. Use {' or '.join(available)}.")
    return torch.device(available[0] if wanted == "auto" else wanted)


def on_best_device(
    wanted: str, attempt: Callable[[torch.device], Result]
) -> tuple[torch.device, Result]:
    """Call `attempt` with the wanted device. If that is "auto" and a GPU fails, use the CPU.

    Right code can fail on a GPU: a tensor that is made with no device stays on the CPU.
    """
    device, cpu = choose_device(wanted), torch.device("cpu")
    try:
        return device, attempt(device)
    except (RuntimeError, TypeError) as error:
        if wanted != "auto" or device == cpu:
            raise
        result = attempt(cpu)  # A fault that has nothing to do with the device shows here.
        warn(f"Using the CPU, since this model fails on {device}: {error}")
        warn("A new tensor needs the device of the input. `pytest` shows the line.")
        return cpu, result


def has_native_bfloat16(device: torch.device) -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    cpu_has_it = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and cpu_has_it()


def in_precision(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    """The context for a forward pass in "bfloat16" or "float32"."""
    return torch.autocast(device.type, torch.bfloat16) if precision == "bfloat16" else nullcontext()


def try_bfloat16(model: nn.Module, compute_loss: Callable[[], Tensor]) -> str:
    """Give "bfloat16" if the model's device has it and a trial step survives it, or "float32"."""
    device = next(model.parameters()).device
    if not has_native_bfloat16(device):
        return "float32"
    compute_loss()  # A fault that has nothing to do with precision shows here.
    try:
        with in_precision("bfloat16", device):
            loss = compute_loss()
        loss.backward()
        if not all(p.grad is None or p.grad.isfinite().all() for p in model.parameters()):
            raise RuntimeError("its gradients are not finite")
    except Exception as error:  # Right code can fail here: float32's minimum overflows bfloat16.
        warn(f"Using float32, which is slower, since this model fails in bfloat16: {error}")
        return "float32"
    finally:
        model.zero_grad()
    return "bfloat16"


def query_from_sos(_: nn.Module, args: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A hook that cuts an attention block's `query` down to position 0."""
    if "query" in named:
        return args, {**named, "query": named["query"][:, :1]}
    return (*args[:2], args[2][:, :1], *args[3:]), named


def warn(message: str) -> None:
    print(message, file=sys.stderr)
