"""Takes the chance out of dropout, so that values in training mode can be compared."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

DROPOUTS = ("dropout", "dropout1d", "dropout2d", "dropout3d")
UNIFORM = ("rand", "rand_like", "uniform")


class FixedDraws(TorchFunctionMode):
    """torch's dropout keeps all if `draw` is low enough. Dropout by hand gets `own_draw`."""

    def __init__(self, draw: float, own_draw: float) -> None:
        super().__init__()
        self._draw, self._own_draw = draw, own_draw
        self.count = 0  # of the numbers that would have been drawn

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        own_name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        name = own_name.removesuffix("_")
        if name in DROPOUTS:
            given = dict(zip(("input", "p", "training", "inplace"), args, strict=False)) | kwargs
            if given.get("training", given.get("train")):
                x, kept = given["input"], 1 - given["p"]
                self.count += x.numel() if name == "dropout" else x.shape[:2].numel()
                factor = 1 / kept if self._draw < kept else 0.0
                return x.mul_(factor) if given.get("inplace") or name != own_name else x * factor
        if name not in (*UNIFORM, "bernoulli"):
            return function(*args, **kwargs)
        # The generator is put back, so that its state shows whether anything else has drawn.
        with torch.random.fork_rng(devices=[]):
            result = function(*args, **kwargs)
        self.count += result.numel()
        if name in UNIFORM:
            result.data.fill_(self._own_draw)
        else:
            chance = args[1] if args[1:] else kwargs.get("p", args[0] if name == own_name else 0.5)
            result.data.copy_(torch.as_tensor(self._own_draw < chance))
        return result
