"""Turns lists of ids into a tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .bert import PAD_ID


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    """Pad the rows on the right, as far as the longest of them."""
    longest = max(map(len, rows))
    return torch.tensor([[*row] + [PAD_ID] * (longest - len(row)) for row in rows], device=device)
