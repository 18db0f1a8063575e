"""Calls `MultiHeadSelfAttention`."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from pa4.kit.modules import call_module, differentiate
from pa4.kit.probing import Program, inject

from ...shared.scratch import from_scratch


def attend(
    program: Program,
    heads: int,
    weights: dict[str, Sequence[Tensor]],
    values: Tensor,
    keys: Tensor,
    query: Tensor,
    mask: Tensor | None,
    twice: bool = False,
    training: bool = False,
    signal: Tensor | None = None,
    earlier: Sequence[Sequence[Any]] = (),
) -> dict[str, Any]:
    """Call the module with these weights, after it has been called with each of `earlier`.

    With a `signal`, the gradient of the output, the gradients come back too.
    """
    module = program.find("model.py", "MultiHeadSelfAttention")(query.shape[-1], heads)
    parameters = inject(module, weights)
    module.train(training)

    # Equal inputs are one tensor, as in the encoder: code may have a path of its own for that.
    keys = query if keys.equal(query) else keys
    values = next((other for other in (keys, query) if other.equal(values)), values)
    inputs = {"values": values, "keys": keys, "query": query}
    with from_scratch():
        for earlier_arguments in earlier:
            module(*earlier_arguments)
        if signal is None:
            return call_module(module, {**inputs, "mask": mask}, twice)
        watched = {name: tensor.requires_grad_() for name, tensor in inputs.items()} | parameters
        return differentiate(module, {**inputs, "mask": mask}, watched, [signal])
