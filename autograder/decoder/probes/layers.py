"""Calls the two layers that use other tasks. Stand-ins with made-up arithmetic take their place."""

from typing import Any

import torch
from torch import Tensor, nn

from pa4.kit.probing import Program, Unusable
from pa4.kit.standard import probes

Cache = tuple[Tensor, Tensor]


def attend(program: Program, **inputs: Any) -> dict[str, Any]:
    calls = []

    def rope(x: Tensor, positions: Tensor, base: float) -> Tensor:
        calls.append(base)
        if x.ndim != 4 or getattr(positions, "shape", None) != x.shape[2:3]:
            shapes = [tuple(getattr(each, "shape", ())) for each in (x, positions)]
            raise Unusable(f"rope takes (B, heads, L, D) and (L,), and got the shapes {shapes}.")
        share = (positions[:, None] * 7 + round(base) % 13 + torch.arange(x.shape[-1])) % 11 / 11
        return x * (1.2 - share) + x.roll(1, dims=-1) * share

    reply = probes.call(program, stand_ins={"rope": rope}, **inputs)
    if "returned" in reply and not calls:
        raise Unusable("Your forward never calls `rope`. Step 2 needs it, under that name.")
    return reply


def transform(program: Program, **inputs: Any) -> dict[str, Any]:
    stand_ins = {"RmsNorm": StandInNorm, "CausalAttention": StandInAttention}
    return probes.call(program, stand_ins=stand_ins, **inputs)


class StandInNorm(nn.Module):
    def __init__(self, size: int, *others: Any, **named: Any) -> None:
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(size))

    def forward(self, x: Tensor) -> Tensor:
        return 1.5 * (x + self.shift).atan()


class StandInAttention(nn.Module):
    def __init__(self, size: int, heads: int, *others: Any, **named: Any) -> None:
        super().__init__()
        self.head_size = size // heads

    def forward(self, x: Tensor, cache: Cache | None = None) -> tuple[Tensor, Cache]:
        new = x[:, None, :, : self.head_size]
        keys, values = (0 * new, new) if cache is None else cache
        earlier = keys.mean((1, 2, 3)) - values[:, 0, 0, 0]
        output = (x.flip(-1).cumsum(dim=1) + earlier[:, None, None]).sin()
        return output, (new.cos(), new.tanh())
