"""Blocks with the right interfaces and made-up arithmetic, to test the encoder's wiring alone.

They are not solutions. Each notes what it was given, so that feedback can point to it.
"""

from typing import Any

import torch
from torch import Tensor, nn

from pa4.kit.probing import snapshot


class StandInPositions(nn.Module):
    def __init__(self, hidden_size: int, device: Any = None, *extra: Any, **named: Any) -> None:
        super().__init__()
        self.dim = hidden_size
        self.device = device
        self.stride = 7
        self.seen: dict[str, Any] = {}

    def forward(self, x: Tensor, *extra: Any, **named: Any) -> Tensor:
        self.seen["positions"] = snapshot(x)
        columns = torch.arange(self.dim)
        return ((x.unsqueeze(-1) + 3) * (self.stride * columns + 5) % 67 / 33 - 1).float()
