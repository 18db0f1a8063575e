"""Makes each worker's first call cheaper, by paying torch's set-up costs once."""

import torch
from torch import nn

from pa4.kit.probing import snapshot

from ...shared.scratch import set_the_watch


def warm_up() -> None:
    set_the_watch()
    layers = nn.Sequential(nn.Embedding(4, 4), nn.Linear(4, 4), nn.LayerNorm(4), nn.ELU())
    vectors = layers(torch.arange(4).unsqueeze(0))
    # These only wake torch's kernels, and compute nothing that a task needs.
    for kernel in (torch.sin, nn.Softmax2d()):
        snapshot(kernel(vectors))
    snapshot(vectors @ vectors)
    snapshot(vectors.where(vectors > 0, 0))
