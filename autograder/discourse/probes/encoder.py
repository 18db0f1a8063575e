"""Calls `MiniTransformerEncoder`, around stand-ins or around the student's own blocks."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from pa4.kit.modules import call_module, exercise, standing_in
from pa4.kit.probing import Program, inject

from ...shared.scratch import from_scratch
from ...shared.stand_ins import StandInAttention
from .stand_ins import StandInPositions

Weights = dict[str, Sequence[Tensor]]
STAND_INS = {"PositionalEmbedding": StandInPositions, "MultiHeadSelfAttention": StandInAttention}
CPU = torch.device("cpu")


def classify(
    program: Program,
    heads: int,
    weights: Weights,
    ids: Tensor,
    replace_positions: bool = False,
    **how: Any,
) -> dict[str, Any]:
    """Classify `ids` around stand-ins. `replace_positions` swaps pos_emb after a first call."""
    encoder = _around_stand_ins(program, heads, weights)
    parameters = inject(encoder, weights)
    with from_scratch():
        if replace_positions:
            encoder.eval()(ids.clone())
            encoder.pos_emb = StandInPositions(encoder.pos_emb.dim, CPU)
            encoder.pos_emb.stride = 11
        return exercise(encoder, {"input_seq": ids}, parameters, **how)


def trace(program: Program, heads: int, weights: Weights, ids: Tensor) -> dict[str, Any]:
    """Give what the stand-ins were handed, even if the encoder then raised."""
    encoder = _around_stand_ins(program, heads, weights)
    inject(encoder, weights)
    with from_scratch(), suppress(Exception):
        encoder.eval()(ids)
    return {**encoder.pos_emb.seen, **encoder.multihead_attn_block.seen}


def assemble(
    program: Program,
    heads: int,
    weights: Weights,
    ids: Tensor,
    attention_weights: Weights,
    columns: Tensor | None = None,
) -> dict[str, Any]:
    """Classify with the program's own blocks. `columns` reorders the position vectors."""
    encoder = program.find("model.py", "MiniTransformerEncoder")(*_sizes(weights), heads, CPU)
    inject(encoder, weights)
    inject(encoder.multihead_attn_block, attention_weights)
    if columns is not None:
        encoder.pos_emb.register_forward_hook(lambda module, inputs, out: out[..., columns])
    with from_scratch():
        return call_module(encoder.eval(), {"input_seq": ids})


def _sizes(weights: Weights) -> tuple[int, int, int]:
    num_vocab, hidden_size = weights["embedding"][0].shape
    return num_vocab, len(weights["fc_out"][0]), hidden_size


def _around_stand_ins(program: Program, heads: int, weights: Weights) -> Any:
    """Build the encoder without building the student's blocks, which may be broken or absent."""
    encoder_class = program.find("model.py", "MiniTransformerEncoder")
    num_vocab, classes, hidden_size = _sizes(weights)
    encoder: nn.Module | None = None
    with standing_in(encoder_class, STAND_INS), suppress(AttributeError, TypeError):
        encoder = encoder_class(num_vocab, classes, hidden_size, heads, CPU)
    if encoder is None:  # Its __init__ needs more of the blocks than a stand-in has.
        encoder = encoder_class(num_vocab, classes, hidden_size, heads, CPU)
    positions, attention = (getattr(encoder, n, None) for n in ("pos_emb", "multihead_attn_block"))
    if type(positions) is not StandInPositions or type(attention) is not StandInAttention:
        encoder.pos_emb = StandInPositions(hidden_size, CPU)
        encoder.multihead_attn_block = StandInAttention(hidden_size, heads)
    return encoder
