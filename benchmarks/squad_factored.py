"""Run `python -m squad.run` with fewer multiplications, to measure the upper rungs on a CPU.

python benchmarks/squad_factored.py train --rung two-gru

Most of a step multiplies BiDAF's [c; a; c ∘ a; c ∘ c'] by the weights of a GRU. Knowing how that
vector is made halves the product, and changes only its rounding. Students' runs cannot do this,
since it goes round their own blend and BiGRU.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

from squad import run, training
from squad.data import Corpus
from squad.engine import Engine
from squad.fused_gru import Recurrence
from squad.model import BiGRU
from squad.reader import Reader
from squad.settings import Config
from toolbox.errors import RunError


class AddContext(torch.autograd.Function):
    """Adds what c and c ∘ c' give. A paragraph has one c', so that scales the weights instead."""

    @staticmethod
    def forward(ctx: Any, products: Tensor, *inputs: Tensor) -> Tensor:
        context, summaries, of_c, of_summary = inputs
        for row, c, summary in zip(products, context, summaries, strict=True):
            row.addmm_(c, of_c.addcmul(of_summary, summary).T)
        ctx.mark_dirty(products)
        ctx.save_for_backward(*inputs)
        return products

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, ...]:
        context, summaries, of_c, of_summary = ctx.saved_tensors
        gradients = [torch.zeros_like(each) for each in ctx.saved_tensors]
        for n, (slope, c, summary) in enumerate(zip(slopes, context, summaries, strict=True)):
            of_weight = slope.T @ c
            gradients[0][n].addmm_(slope, of_c.addcmul(of_summary, summary))
            gradients[2].add_(of_weight)
            gradients[3].addcmul_(of_weight, summary)
            gradients[1][n] = of_weight.mul_(of_summary).sum(dim=0)
        return slopes, *gradients


class Blend(NamedTuple):
    """What `BiDAFAttention` makes `blended` from."""

    context: Tensor  # (B, M, D)
    question: Tensor  # (B, N, D)
    c2q: Tensor  # (B, M, N)
    q2c: Tensor  # (B, M)

    def times(self, weight: Tensor, bias: Tensor) -> Tensor:
        """Give `linear(blended, weight, bias)`."""
        context, question, c2q, q2c = self
        of_c, of_a, of_ca, of_summary = (each.contiguous() for each in weight.chunk(4, dim=1))
        products = linear(context * (c2q @ question), of_ca)
        # The question is short, so multiply it first. A row of c2q sums to 1, which adds the bias.
        products.baddbmm_(c2q, linear(question, of_a, bias))
        summaries = q2c[:, None] @ context  # (B, 1, D)
        return cast(Tensor, AddContext.apply(products, context, summaries, of_c, of_summary))


class FactoredBiGRU(BiGRU):
    def forward(self, inputs: Any, mask: Tensor) -> Tensor:
        if not isinstance(inputs, Blend):
            return super().forward(inputs, mask)
        places = torch.arange(mask.shape[1])
        mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - places, places)
        sources = torch.arange(mask.numel()).view_as(mask).gather(1, mirrored).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, sources).view_as(rows)

        def run_gru(gru: nn.GRU, order: Callable[[Tensor], Tensor]) -> Tensor:
            to_inputs, to_state, input_bias, state_bias = gru.all_weights[0]
            from_inputs = order(inputs.times(to_inputs, input_bias)).transpose(0, 1)
            return order(Recurrence.apply(from_inputs, to_state, state_bias).transpose(0, 1))

        forward_states = run_gru(self.forward_gru, lambda rows: rows)
        return torch.cat([forward_states, run_gru(self.backward_gru, reverse)], dim=2)


def factor(reader: Reader) -> None:
    def unblend(_: nn.Module, args: Any, result: Any) -> tuple[Blend, Tensor, Tensor]:
        (context, question, *_), (_, c2q, q2c) = args, result
        return Blend(context, question, c2q, q2c), c2q, q2c

    reader.attention.register_forward_hook(unblend)
    for module in reader.modules():
        if type(module) is BiGRU:
            module.__class__ = FactoredBiGRU


class FactoredEngine(Engine):
    def __init__(self, config: Config, corpus: Corpus, device: str = "auto") -> None:
        if config.attention != "bidaf" or config.output == "relu":
            raise RunError("Only the rungs from two-gru up give BiDAF's blend to a GRU.")
        super().__init__(config, corpus, "cpu")
        factor(self.reader)

    @property
    def hardware(self) -> str:
        return f"{super().hardware}, factored"


if __name__ == "__main__":
    with patch.object(training, "Engine", FactoredEngine):
        sys.exit(run.main())
