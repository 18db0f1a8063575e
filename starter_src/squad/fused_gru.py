"""Runs `nn.GRU` faster on a CPU, with the same weights and the same results.

PyTorch's own GRU records about fifteen small operations for each token, and undoes each of them
on the way back. Here only what depends on the previous state stays inside the loop over tokens.
"""

from typing import Any

import torch
from torch import Tensor, nn


class Recurrence(torch.autograd.Function):
    """From what the inputs give the three gates, (M, B, 3H), to the states, (M, B, H)."""

    @staticmethod
    def forward(ctx: Any, from_inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        length, batch, _ = from_inputs.shape
        size = weight.shape[1]
        gates = weight.new_empty(length, batch, 2 * size).copy_(from_inputs[..., : 2 * size])
        proposals = weight.new_empty(length, batch, size).copy_(from_inputs[..., 2 * size :])
        gates += bias[: 2 * size]
        recalled = bias[2 * size :].repeat(length, batch, 1)
        states = weight.new_zeros(length + 1, batch, size)
        to_gates, to_recalled = (each.T.contiguous() for each in weight.split(2 * size))

        resets, updates = gates.chunk(2, dim=2)
        state = states[0]
        for gate, reset, update, recall, proposal, next_state in zip(
            gates, resets, updates, recalled, proposals, states[1:], strict=True
        ):
            gate.addmm_(state, to_gates).sigmoid_()
            proposal.addcmul_(reset, recall.addmm_(state, to_recalled)).tanh_()
            state = torch.lerp(proposal, state, update, out=next_state)
        ctx.save_for_backward(weight, gates, recalled, proposals, states)
        ctx.dtype = from_inputs.dtype
        return states[1:]

    @staticmethod
    def backward(ctx: Any, of_states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, gates, recalled, proposals, states = ctx.saved_tensors
        length, batch, size = proposals.shape
        (resets, updates), previous = gates.chunk(2, dim=2), states[:-1]

        # A state's slope in each gate's sum is known for all tokens at once.
        sigmoid_slope, tanh_slope = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
        through_proposal = tanh_slope(1 - updates, proposals)
        slopes = proposals.new_empty(length, batch, 3, size)
        sigmoid_slope(through_proposal * recalled, resets, grad_input=slopes[:, :, 0])
        sigmoid_slope(previous - proposals, updates, grad_input=slopes[:, :, 1])
        torch.mul(through_proposal, resets, out=slopes[:, :, 2])

        # Going back, each slope becomes a gradient, and each state's gradient gains the next's.
        totals = torch.cat([torch.zeros_like(of_states[:1]), of_states])
        of_sums = slopes.flatten(2)
        steps = zip(slopes, of_sums, updates, totals[1:], totals[:-1], strict=True)
        for slope, of_sum, update, total, earlier_total in reversed(list(steps)):
            slope.mul_(total.unsqueeze(1))
            earlier_total.addcmul_(total, update).addmm_(of_sum, weight)

        of_bias = of_sums.sum(dim=(0, 1))
        of_sums = of_sums.to(ctx.dtype)
        of_weight = of_sums.flatten(0, 1).T @ previous.flatten(0, 1).to(ctx.dtype)
        of_sums[..., 2 * size :] = through_proposal.mul_(totals[1:])
        return of_sums, of_weight.to(weight.dtype), of_bias


class FusedGRU(nn.GRU):
    """Takes the plain case itself, and leaves any other, such as packed rows, to PyTorch."""

    def forward(self, input: Any, hx: Tensor | None = None) -> Any:
        is_plain = self.batch_first and self.bias and self.num_layers == 1
        is_batch = isinstance(input, Tensor) and input.ndim == 3 and input.is_cpu
        if not (is_plain and is_batch and hx is None) or self.bidirectional:
            return super().forward(input, hx)
        to_inputs, to_state, input_bias, state_bias = self.all_weights[0]
        from_inputs = nn.functional.linear(input, to_inputs, input_bias)
        with torch.autocast("cpu", enabled=False):
            states = Recurrence.apply(from_inputs.transpose(0, 1), to_state, state_bias)
        states = states.transpose(0, 1).to(from_inputs.dtype).contiguous()
        return states, states[None, :, -1]


def fuse_grus(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.GRU:
            module.__class__ = FusedGRU
