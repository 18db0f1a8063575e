"""Looks at what one call leaves behind for the next, and at the random numbers that it draws."""

import random
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pa4.kit.following import Visit, following
from pa4.kit.modules import Arguments
from pa4.kit.probing import Program, snapshot

DRAWS = ("dropout", "dropout_", "rand", "rand_like", "uniform_", "bernoulli", "bernoulli_")


class CountedDraws(TorchFunctionMode):
    """Counts random numbers. Those from a state that a generator has had before are not new."""

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self._states: set[bytes] = set()

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") not in DRAWS:
            return function(*args, **kwargs)
        generator = kwargs.get("generator") or torch.default_generator
        before = _bytes(generator.get_state())
        result = function(*args, **kwargs)
        if before != _bytes(generator.get_state()) and before not in self._states:
            self._states.add(before)
            self.count += result.numel()
        return result


def two_calls(
    program: Program,
    module: nn.Module,
    given: Arguments,
    later: Arguments,
    training: bool = False,
    follow: bool = False,
) -> dict[str, Any]:
    """Say what changed that should not, and how many new random numbers the second call drew.

    With `follow`, also give the lines that did each of those things.
    """
    module.train(training)
    results: list[Any] = []
    pieces, draws = list(module.modules()), CountedDraws()

    def read() -> dict[str, Any]:
        return {
            "result": _bytes(results),
            "weights": [(_bytes(each), each.requires_grad) for each in module.parameters()],
            "mode": all(each.training == training for each in pieces),
            "chance": random.getstate(),
            "drawn": draws.count,
        }

    start, visits = read(), list[Visit]()
    with draws, following(program, read) if follow else nullcontext(visits) as visits:
        results.append(module(*given.values()))
        returned, between = snapshot(results[0]), read()
        module(*later.values())
    before, end = start | {"result": between["result"]}, read()
    return {
        "returned": returned,
        "changed": [name for name in ("result", "weights", "mode") if end[name] != before[name]],
        "drawn": end["drawn"] - between["drawn"] + (end["chance"] != between["chance"]),
        "lines": [_entry(visit) for visit in visits if visit.after],
    }


def _entry(visit: Visit) -> dict[str, Any]:
    changed = [name for name, value in visit.after.items() if value != visit.before[name]]
    return {
        "place": list(visit.place),
        "changed": changed + ["seed"] * bool(visit.calls & {"manual_seed", "set_rng_state"}),
        "drawn": visit.after["drawn"] - visit.before["drawn"],
    }


def _bytes(value: Any) -> bytes:
    if isinstance(value, list | tuple):
        return b",".join(map(_bytes, value))
    return value.numpy(force=True).tobytes() if isinstance(value, Tensor) else b""
