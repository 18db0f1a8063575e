"""Makes each worker's first call cheaper, by paying torch's set-up costs once."""

import torch
from torch import nn

from ...shared.scratch import norm_from_scratch, set_the_watch


def warm_up() -> None:
    set_the_watch()
    with norm_from_scratch():
        layers = nn.Sequential(nn.Embedding(4, 4), nn.Linear(4, 4), nn.GELU(), nn.LayerNorm(4))
    layers(torch.arange(4))
    # The first optimiser imports much of torch, which takes seconds.
    torch.optim.SGD(layers.parameters(), lr=1).step()
