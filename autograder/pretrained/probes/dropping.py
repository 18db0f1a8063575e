"""Shows what dropout did in a call that drew its own random numbers, however it drew them.

The call is made again in eval mode, with each norm giving what it gave in training. So the two
calls differ only by the dropout since the last norm.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pa4.kit.modules import Arguments
from pa4.kit.probing import snapshot


class WatchedNorms(TorchFunctionMode):
    """Notes what goes into each norm and what comes out. `replayed` results take their place."""

    def __init__(self, replayed: Sequence[Tensor] = ()) -> None:
        super().__init__()
        self.inputs: list[Tensor] = []
        self.results: list[Tensor] = []
        self._replayed = list(replayed)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if getattr(function, "__name__", "") == "layer_norm":
            self.inputs.append((args[0] if args else kwargs["input"]).clone())
            self.results.append(self._replayed.pop(0) if self._replayed else result)
            return self.results[-1].clone()
        return result


def in_both_modes(module: nn.Module, given: Arguments) -> dict[str, Any]:
    def call(training: bool, norms: WatchedNorms) -> dict[str, Any]:
        copies = [None if each is None else each.clone() for each in given.values()]
        with norms:
            returned = module.train(training)(*copies)
        output = returned[0] if isinstance(returned, tuple | list) else returned
        return {"inputs": snapshot(norms.inputs), "output": snapshot(output)}

    norms = WatchedNorms()
    training = call(True, norms)
    resting = call(False, WatchedNorms(norms.results))
    return {"training": training, "eval": resting, "normalised": snapshot(norms.results)}
