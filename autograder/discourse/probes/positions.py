"""Calls `PositionalEmbedding`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pa4.kit.probing import Program, snapshot

from ...shared.scratch import from_scratch


def embed(
    program: Program,
    hidden_size: int,
    positions: Tensor,
    earlier: Sequence[Tensor] = (),
    device: str | None = "cpu",
    training: bool = False,
) -> dict[str, Any]:
    """Embed `positions`, with a module that has already embedded each of `earlier`."""
    module_class = program.find("model.py", "PositionalEmbedding")
    module = (
        module_class(hidden_size, torch.device(device)) if device else module_class(hidden_size)
    )
    module.train(training)
    original = positions.clone()
    with from_scratch():
        for other_positions in earlier:
            module(other_positions)
        vectors = module(positions)
    return {
        "vectors": snapshot(vectors),
        "learned": isinstance(vectors, Tensor) and vectors.requires_grad,
        "changed": not positions.equal(original),
    }
