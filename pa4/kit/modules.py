"""For probes: ways to call a module or a function, for its results and for its gradients."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .probing import Unusable, snapshot

Arguments = Mapping[str, Tensor | None]


def exercise(
    module: Callable[..., Any],
    arguments: Arguments,
    parameters: Mapping[str, Tensor],
    *,
    twice: bool = False,
    training: bool = False,
    signals: Sequence[Tensor] = (),
    earlier: Sequence[Arguments] = (),
    seasoned: bool = False,
) -> dict[str, Any]:
    """Call a module in the way that a case asks for. A `Layer` reads the reply.

    It is called with each of `earlier` first. `signals` are the gradients of its first results, and
    bring back those of the float arguments and of `parameters`. A `seasoned` module has been
    called before in both modes, while its weights were different.
    """
    if seasoned and isinstance(module, nn.Module):
        _season(module, arguments, list(parameters.values()), training)
    if isinstance(module, nn.Module):
        module.train(training)
    for earlier_arguments in earlier:
        module(*earlier_arguments.values())
    floats = _floats(arguments)
    if not signals:
        return call_module(module, {**arguments, **floats}, twice)
    watched = {name: tensor.requires_grad_() for name, tensor in floats.items()}
    return differentiate(module, {**arguments, **floats}, {**watched, **parameters}, signals)


def _season(
    module: nn.Module, arguments: Arguments, weights: Sequence[Tensor], training: bool
) -> None:
    def negate() -> None:
        with torch.no_grad():
            for each in weights:
                each.neg_()

    negate()
    for mode in (not training, training):
        module.train(mode)(*_copies(arguments).values())
    negate()


def call_module(
    module: Callable[..., Any], arguments: Arguments, twice: bool = False
) -> dict[str, Any]:
    """Call a module. A second call gets fresh copies, so that it shows only the module's state."""
    parameters_before = _count_parameters(module) if twice else 0
    given = _copies(arguments)
    result = {"returned": snapshot(module(*given.values()))}
    if twice:
        with _WatchRandomness() as watch:
            result["again"] = snapshot(module(*_copies(arguments).values()))
        result["random_calls"] = sorted(watch.names)
        result["grew"] = _count_parameters(module) > parameters_before
        result["changed"] = [
            name
            for name, value in arguments.items()
            if value is not None and not value.equal(given[name])
        ]
    return result


def differentiate(
    module: Callable[..., Any],
    arguments: Arguments,
    watched: Mapping[str, Tensor],
    signals: Sequence[Tensor],
) -> dict[str, Any]:
    """Give the gradient of each watched tensor, where `signals` are those of the first results."""
    returned = module(*_copies(arguments).values())
    results = returned[: len(signals)] if isinstance(returned, tuple | list) else [returned]
    shapes = [tuple(signal.shape) for signal in signals]
    if [tuple(each.shape) for each in results if isinstance(each, Tensor)] != shapes:
        wanted = " and then one of shape ".join(map(str, shapes))
        raise Unusable(f"No gradient can be checked until it returns a tensor of shape {wanted}.")
    total: Any = sum((each * signal).sum() for each, signal in zip(results, signals, strict=True))
    if total.requires_grad:
        total.backward()
    gradients = {name: snapshot(tensor.grad) for name, tensor in watched.items()}
    return {"returned": snapshot(returned), "gradients": gradients}


def standing_in(module_class: Any, stand_ins: Mapping[str, Any]) -> AbstractContextManager[None]:
    """For a while, give some names another meaning in the file that defines a class."""
    methods = (getattr(module_class, name, None) for name in ("__init__", "forward"))
    files = (getattr(method, "__globals__", {}) for method in methods)
    names: dict[str, Any] = next(
        (f for f in files if f.get("__name__") != nn.Module.__module__), {}
    )
    return rebound(names, stand_ins)


@contextmanager
def rebound(names: dict[str, Any], stand_ins: Mapping[str, Any]) -> Iterator[None]:
    """For a while, give some of a file's names another meaning."""
    own = {name: names[name] for name in stand_ins if name in names}
    names.update(stand_ins)
    try:
        yield
    finally:
        for name in stand_ins:
            del names[name]
        names.update(own)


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


def _count_parameters(module: Callable[..., Any]) -> int:
    return len(list(module.parameters())) if isinstance(module, nn.Module) else 0


def _floats(arguments: Arguments) -> dict[str, Tensor]:
    """Equal ones become one tensor, since code may have a path of its own for that."""
    floats = {n: a for n, a in arguments.items() if a is not None and a.is_floating_point()}
    return {name: next(filter(each.equal, floats.values()), each) for name, each in floats.items()}


def _copies(arguments: Arguments) -> dict[str, Any]:
    """Arguments that are one tensor stay one tensor."""
    clones = {id(value): value.clone() for value in arguments.values() if value is not None}
    return {name: clones.get(id(value)) for name, value in arguments.items()}
