"""Two ways to call a module that returns a pair: for its results, and for its gradients."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pa4.kit.probing import Unusable, snapshot

from .scratch import from_scratch


def call_module(module: nn.Module, arguments: dict[str, Any], twice: bool) -> dict[str, Any]:
    """Call a module. A second call gets fresh copies, so that it shows only the module's state."""
    parameters_before = len(list(module.parameters())) if twice else 0
    given = _copies(arguments)
    with from_scratch():
        returned = module(*given.values())
    result = {"returned": snapshot(returned)}
    if twice:
        with from_scratch(), _WatchRandomness() as watch:
            result["again"] = snapshot(module(*_copies(arguments).values()))
        result["random_calls"] = sorted(watch.names)
        result["grew"] = len(list(module.parameters())) > parameters_before
        result["changed"] = [
            name
            for name, value in arguments.items()
            if value is not None and not value.equal(given[name])
        ]
    return result


def differentiate(
    module: nn.Module, arguments: dict[str, Any], watched: dict[str, Tensor], signal: Tensor
) -> dict[str, Any]:
    """Give the gradient of each watched tensor, where `signal` is that of the first result."""
    with from_scratch():
        returned = module(*_copies(arguments).values())
    first = returned[0] if isinstance(returned, tuple | list) and returned else returned
    if not isinstance(first, Tensor) or first.shape != signal.shape:
        raise Unusable(f"Gradients need a first result of shape {tuple(signal.shape)}.")
    if first.requires_grad:
        (first * signal).sum().backward()
    gradients = {name: snapshot(tensor.grad) for name, tensor in watched.items()}
    return {"returned": snapshot(returned), "gradients": gradients}


def warm_up() -> None:
    """Make each worker's first call cheaper, by paying torch's set-up costs once."""
    layers = nn.Sequential(nn.Embedding(4, 4), nn.Linear(4, 4), nn.LayerNorm(4), nn.ELU())
    vectors = layers(torch.arange(4).unsqueeze(0))
    snapshot((vectors @ vectors.mT).masked_fill(vectors > 0, 0).softmax(dim=-1).sin())


class _WatchRandomness(TorchFunctionMode):
    """Notes the torch functions that draw random numbers, to tell dropout from a new layer."""

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        before = torch.get_rng_state()
        result = function(*args, **(kwargs or {}))
        if not before.equal(torch.get_rng_state()):
            self.names.add(getattr(function, "__name__", ""))
        return result


def _copies(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments that are one tensor stay one tensor."""
    clones = {id(value): value.clone() for value in arguments.values() if value is not None}
    return {name: clones.get(id(value)) for name, value in arguments.items()}
