"""Calls what squad/model.py defines. `how` is for `exercise`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from pa4.kit.modules import exercise, standing_in
from pa4.kit.probing import Program, Unusable, inject

from . import stand_ins
from .stand_ins import StandInGRU

FILE = "squad/model.py"
Tensors = dict[str, Tensor]
Weights = dict[str, Sequence[Tensor]]


def softmax(program: Program, given: Tensors, dim: int | None, **how: Any) -> dict[str, Any]:
    function = program.find(FILE, "masked_softmax")
    options = {} if dim is None else {"dim": dim}
    return exercise(lambda logits, mask: function(logits, mask, **options), given, {}, **how)


def basic(program: Program, given: Tensors, own: bool = False, **how: Any) -> dict[str, Any]:
    """With `own`, here and below, the program's own pieces are used, and no stand-ins."""
    module_class = program.find(FILE, "BasicAttention")
    with standing_in(module_class, {} if own else _softmax_stand_in(program)):
        return exercise(module_class(), given, {}, **how)


def bidaf(
    program: Program, given: Tensors, w_sim: Tensor, own: bool = False, **how: Any
) -> dict[str, Any]:
    module_class = program.find(FILE, "BiDAFAttention")
    with standing_in(module_class, {} if own else _softmax_stand_in(program)):
        module = module_class(len(w_sim) // 3)
        parameter = getattr(module, "w_sim", None)
        if not isinstance(parameter, nn.Parameter) or parameter.shape != w_sim.shape:
            raise Unusable("Keep `self.w_sim` as the starter gives it, since the checks set it.")
        parameter.data.copy_(w_sim)
        return exercise(module, given, {"w_sim": parameter}, **how)


def gru(program: Program, given: Tensors, weights: Weights, **how: Any) -> dict[str, Any]:
    sizes = given["inputs"].shape[-1], weights["forward"][1].shape[1]
    module = program.find(FILE, "BiGRU")(*sizes)
    return exercise(module, given, _inject_grus(module, weights), **how)


def output(
    program: Program,
    given: Tensors,
    shared: bool | None,
    layers: Weights,
    grus: Mapping[str, Weights],
    own: bool = False,
    **how: Any,
) -> dict[str, Any]:
    module_class = program.find(FILE, "SpanOutput")
    sizes = given["blended"].shape[-1], layers["start_layer"][0].shape[1] // 2
    with standing_in(module_class, {} if own else {"BiGRU": StandInGRU}):
        module = module_class(*sizes, **({} if shared is None else {"shared": shared}))
    parameters = inject(module, layers)
    weight_sets: set[int] = set()
    for name, weights in grus.items():
        part = getattr(module, name, None)
        if isinstance(part, StandInGRU):
            found = inject(part, {"mix": weights["mix"]})
        elif isinstance(part, nn.Module):
            found = _inject_grus(part, weights)
        elif part is None and shared is not False and weight_sets:
            continue  # One GRU that serves both ends needs no second name.
        else:
            raise Unusable(f"Set `self.{name}` to a BiGRU, since the checks set its weights.")
        parameters[f"the weights of {name}"] = first = next(iter(found.values()))
        weight_sets.add(id(first))
    with standing_in(module_class, {} if own else _softmax_stand_in(program)):
        return {**exercise(module, given, parameters, **how), "grus": len(weight_sets)}


def warm_up() -> None:
    """Make each worker's first call cheaper, by paying torch's set-up costs once."""
    states, _ = nn.GRU(2, 2)(torch.ones(2, 1, 2))
    (states.double().exp() @ states.mT.double()).log_softmax(dim=0)


def _softmax_stand_in(program: Program) -> dict[str, Any]:
    """Any stand-in would show how to write it, so the checks at home use the student's own."""
    own = vars(program.load(FILE)).get("masked_softmax")
    softmax = _once_written(own)
    # BEGIN STAFF
    softmax = stand_ins.rough_softmax(lambda: own)
    # END STAFF
    return {"masked_softmax": softmax}


def _once_written(own: Any) -> Callable[..., Any]:
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return own(*arguments, **named)
        except NotImplementedError:
            raise Unusable("Write masked_softmax first. The checks at home use your own.") from None

    return call


def _inject_grus(module: nn.Module, weights: Weights) -> Tensors:
    """Set the two given GRUs, or a bidirectional one that takes their place."""
    for each in module.modules():
        if isinstance(each, nn.GRU) and each.bidirectional:
            both = {"gru": [*weights["forward"], *weights["backward"]]}
            with suppress(Unusable):
                return inject(nn.ModuleDict({"gru": each}), both)
    return inject(module, {f"{way}_gru": weights[way] for way in ("forward", "backward")})
