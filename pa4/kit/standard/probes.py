"""Calls the function or the module of a standard task, in the way that a case asks for."""

import copy
import inspect
import random
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..modules import rebound, standing_in
from ..probing import Program, Unusable, snapshot
from ..runtime.contents import tensors_in
from ..runtime.importing import load_probes
from ..runtime.values import dumps
from .arguments import as_sent
from .banning import banning
from .draws import FixedDraws
from .task import PROBE

Arguments = Mapping[str, Any]


def probes_of(folder: Path) -> dict[str, Callable[..., Any]]:
    """Give the probes in a part's folder, and the one that its standard tasks use."""
    return {PROBE: call, **load_probes(folder)}


def call(
    program: Program,
    file: str,
    name: str,
    given: Arguments | None,
    banned: Sequence[str] = (),
    init: Arguments | None = None,
    training: bool = False,
    stand_ins: Arguments | None = None,
    supplied: Arguments | None = None,
    **how: Any,
) -> dict[str, Any]:
    """With `init`, the name is a module's class. With nothing `given`, it is only built.

    An author's own probe may add `stand_ins`, which take the place of those names in the student's
    file, and `supplied`, which are last arguments that are not plain data, such as functions.
    """
    callee = program.find(file, name)
    weights: dict[str, Tensor] = {}
    with banning(banned, program), _standing_in(callee, stand_ins or {}):
        if init is not None:
            callee = _apply(callee, as_sent(init))
            if not isinstance(callee, nn.Module):
                raise Unusable(f"{name} must be a subclass of nn.Module.")
            weights = _set_weights(callee.train(training))
        if supplied:
            callee = _with_arguments(callee, supplied)
        reply = {} if given is None else _exercise(callee, as_sent(given), weights, **how)
    return reply | {"weights": {key: list(each.shape) for key, each in weights.items()}}


def _standing_in(callee: Any, stand_ins: Arguments) -> AbstractContextManager[None]:
    if inspect.isclass(callee):
        return standing_in(callee, stand_ins)
    return rebound(getattr(inspect.unwrap(callee), "__globals__", {}), stand_ins)


def _with_arguments(callee: Callable[..., Any], supplied: Arguments) -> Callable[..., Any]:
    def with_the_rest(**given: Any) -> Any:
        return _apply(callee, {**given, **supplied})

    return with_the_rest


def _exercise(
    callee: Callable[..., Any],
    given: Arguments,
    weights: Mapping[str, Tensor],
    earlier: Arguments | None = None,
    watched: Sequence[str] | None = None,
    real: Tensor | None = None,
    draws: Sequence[float] = (),
    raises: str = "",
    repeats: int = 0,
) -> dict[str, Any]:
    """`earlier` are the arguments of a call to make first. `watched` asks for a backward pass."""
    if raises:
        return {"has_raised": _has_raised(callee, given, raises)}
    if repeats:
        return {"variances": snapshot(_variances(callee, given, repeats))}
    if watched is not None:
        return _differentiate(callee, given, watched, weights, real)
    first = None if earlier is None else _apply(callee, as_sent(earlier))
    first_as_returned, chance, own = _bytes(first), _state_of_chance(), copy.deepcopy(given)
    with FixedDraws(*draws) if draws else nullcontext() as fixed:
        returned = _apply(callee, own)
    return {
        "returned": snapshot(returned),
        "changed": [name for name in given if _bytes(own[name]) != _bytes(given[name])],
        "is_overwritten": _bytes(first) != first_as_returned,
        "is_random": _state_of_chance() != chance,
        "drawn": fixed.count if fixed else 0,
    }


def _apply(callee: Callable[..., Any], arguments: Arguments) -> Any:
    """Pass the arguments by name, or in their order if the student has renamed one."""
    signature = inspect.signature(callee.forward if isinstance(callee, nn.Module) else callee)
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    if signature.parameters.keys() >= arguments.keys() or kinds == {inspect.Parameter.VAR_KEYWORD}:
        return callee(**arguments)
    return callee(*arguments.values())


def _has_raised(callee: Callable[..., Any], given: Arguments, error: str) -> bool:
    try:
        _apply(callee, given)
    except Exception as raised:
        kinds = [kind.__name__ for kind in type(raised).__mro__]
        if error not in kinds or "NotImplementedError" in kinds:
            raise
        return True
    return False


@torch.no_grad()
def _variances(callee: Callable[..., Any], given: Arguments, repeats: int) -> list[Tensor]:
    """Give how much each number of the result varies between calls, and each sum of a vector."""
    results = [next(tensors_in(_apply(callee, copy.deepcopy(given)))) for _ in range(repeats)]
    stacked = torch.stack([torch.atleast_1d(each).float() for each in results])
    return [stacked.var(dim=0), stacked.sum(dim=-1).var(dim=0)]


def _differentiate(
    callee: Callable[..., Any],
    given: Arguments,
    watched: Sequence[str],
    weights: Mapping[str, Tensor],
    real: Tensor | None,
) -> dict[str, Any]:
    tensors = {name: given[name] for name in watched if isinstance(given[name], Tensor)}
    leaves = {name: x.requires_grad_() for name, x in tensors.items() if x.is_floating_point()}
    # A leaf cannot be changed in place, and code that tries has a check of its own to fail.
    returned = _apply(callee, {**given, **{name: x.clone() for name, x in leaves.items()}})
    results = [returned[key] for key in sorted(returned)] if type(returned) is dict else returned
    for number, result in enumerate(tensors_in(results)):
        if result.requires_grad:
            signal = _noise(f"result {number}", result.shape) * result.isfinite()
            if real is not None and result.shape[:2] == real.shape:
                signal[~real] = 0
            # Passing the signal to `backward` would import much of torch, which is slow.
            (result * signal).sum().backward(retain_graph=True)
    leaves |= {f"self.{name}": weight for name, weight in weights.items()}
    gradients = {
        name: torch.zeros_like(leaf) if leaf.grad is None else leaf.grad.to_dense()
        for name, leaf in leaves.items()
    }
    return {"returned": snapshot(returned), "gradients": snapshot(gradients)}


def _set_weights(module: nn.Module) -> dict[str, Tensor]:
    """Give each weight values that follow from its name, at a size that keeps results near 1."""
    weights: dict[str, Tensor] = dict(module.named_parameters(remove_duplicate=False))
    for name, weight in sorted(weights.items()):
        scale = weight[0].numel() ** -0.5 if weight.ndim > 1 and weight.numel() else 0.7
        weight.data.copy_(scale * _noise(name, weight.shape))
    return weights


def _noise(name: str, shape: Sequence[int]) -> Tensor:
    """NumPy's legacy generator gives the same numbers in every version, on every machine."""
    generator = np.random.RandomState(zlib.crc32(name.encode()))
    return torch.from_numpy(np.asarray(generator.standard_normal(tuple(shape)), np.float32))


def _bytes(value: Any) -> bytes:
    return dumps(snapshot(value))


def _state_of_chance() -> object:
    numpy = np.random.get_state(legacy=False)["state"]
    return (
        bytes(torch.get_rng_state().numpy()),
        random.getstate(),
        bytes(numpy["key"]),
        numpy["pos"],
    )
