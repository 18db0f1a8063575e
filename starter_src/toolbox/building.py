"""Small aids to building the encoder: a seed, a stand-in for positions, and a first try."""

import random

import numpy as np
import torch
from torch import Tensor, nn

from model import MiniTransformerEncoder

from .errors import task


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


class NoPositions(nn.Module):
    """Stands in for `pos_emb`, and gives every position a vector of zeros."""

    def __init__(self, hidden_size: int, device: torch.device) -> None:
        super().__init__()
        self.dim = hidden_size
        self.device = device

    def forward(self, x: Tensor) -> Tensor:
        return torch.zeros(*x.shape, self.dim, device=self.device)


def try_tasks(model: MiniTransformerEncoder, hidden_size: int, texts: Tensor) -> None:
    """Run the model's parts in the order in which they are best written."""
    tokens = torch.zeros(*texts.shape, hidden_size, device=texts.device)
    model.eval()
    with task("positions"):
        model.pos_emb(torch.zeros_like(texts[:1]))
    with task("attention"):
        model.multihead_attn_block(tokens, tokens, tokens, None)
    with task("encoder"):
        model(texts)
    model.train()
