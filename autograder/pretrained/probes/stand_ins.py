"""Pieces that stand in for a student's own, so that a slip is charged once. None is a solution."""

from typing import Any

import torch
from torch import Tensor, nn

from ...shared.stand_ins import StandInAttention


class StandInNorm(nn.Module):
    """This is torch's own norm, which the task layer-norm rules out."""

    def __init__(self, size: int, eps: float = 1e-12, *extra: Any, **named: Any) -> None:
        super().__init__()
        self.eps = eps
        self.gain = nn.Parameter(torch.ones(size))
        self.bias = nn.Parameter(torch.zeros(size))

    def forward(self, x: Tensor, *extra: Any, **named: Any) -> Tensor:
        gain, bias = self.gain.to(x.dtype), self.bias.to(x.dtype)
        return nn.functional.layer_norm(x, gain.shape, gain, bias, self.eps)


class StandInEmbeddings(nn.Module):
    """Has the interface of `Embeddings`, and made-up arithmetic."""

    def __init__(self, architecture: Any, *extra: Any, **named: Any) -> None:
        super().__init__()
        size, segments = architecture.hidden_size, architecture.segments
        self.words = nn.Embedding(architecture.vocab_size, size)
        # These are unused here, but code around it may look at them.
        self.positions = nn.Embedding(architecture.max_positions, size)
        self.segments = nn.Embedding(segments, size) if segments else None
        self.norm, self.dropout = StandInNorm(size), nn.Dropout(architecture.dropout)

    def forward(self, ids: Tensor, segment_ids: Tensor, *extra: Any, **named: Any) -> Tensor:
        places = torch.ones_like(ids).cumsum(dim=-1)
        vectors: Tensor = self.words(ids)
        return vectors + (vectors.flip(-1) + (places + 2.5 * segment_ids)[..., None]).sin()


class StandInBlock(nn.Module):
    """Has the interface of `Block`, and made-up arithmetic."""

    def __init__(self, architecture: Any, *extra: Any, **named: Any) -> None:
        super().__init__()
        self.architecture = architecture
        self.attention = StandInAttention(architecture.hidden_size, architecture.heads)
        self.mix = nn.Linear(architecture.hidden_size, architecture.hidden_size)

    def forward(
        self, x: Tensor, mask: Tensor | None = None, *extra: Any, **named: Any
    ) -> tuple[Tensor, Tensor]:
        gathered, shares = self.attention(x, x, x, mask)
        return self.mix(gathered), shares


class StandInClassifier(nn.Module):
    """A model to train. It draws no random numbers, and yet its two modes differ."""

    def __init__(self, vocab_size: int, size: int, classes: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocab_size, size)
        self.middle = nn.Linear(size, size)
        self.head = nn.Linear(size, classes)

    def forward(self, ids: Tensor, segment_ids: Tensor) -> Tensor:
        vectors = self.middle(self.words(ids) + segment_ids[..., None]).tanh()
        logits: Tensor = self.head(vectors.mean(dim=1) * (2 if self.training else 1))
        return logits
