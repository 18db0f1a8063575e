"""Has the interface of `MultiHeadSelfAttention` and made-up arithmetic, so it is no solution."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from pa4.kit.probing import Unusable, snapshot


class StandInAttention(nn.Module):
    def __init__(self, embed_size: int, heads: int, *extra: Any, **named: Any) -> None:
        super().__init__()
        self.embed_size = embed_size
        self.heads = heads
        self.head_dim = embed_size // heads
        layers = zip(
            ("values", "keys", "queries", "fc_out"), _unused_layers(embed_size), strict=True
        )
        vars(self).update(layers)  # As plain attributes, which cost the encoder no time.
        self.seen: dict[str, Any] = {}

    def forward(
        self,
        values: Tensor,
        keys: Tensor,
        query: Tensor,
        mask: Tensor | None = None,
        *extra: Any,
        **named: Any,
    ) -> tuple[Tensor, Tensor]:
        given = {"values": values, "keys": keys, "query": query, "mask": mask}
        self.seen.update({name: snapshot(value) for name, value in given.items()})

        # Head h compares one column of the query with another of the keys.
        asked = query[..., : self.heads].transpose(1, 2).unsqueeze(-1)  # (B, heads, L, 1)
        offered = keys[..., -self.heads :].transpose(1, 2).unsqueeze(-2)  # (B, heads, 1, L)
        nearness = 1 / (1 + (asked - offered) ** 2)
        nearness = nearness if mask is None else _masked(nearness, mask, keys)
        weights = nearness / (nearness.sum(dim=-1, keepdim=True) + 1e-9)
        return query.roll(1, dims=-1).tanh() + weights.mean(dim=1) @ values, weights


@cache
def _unused_layers(width: int) -> list[nn.Linear]:
    """Only the first call builds them, so it must not change what the student's code draws."""
    with torch.random.fork_rng(devices=[]):
        return [nn.Linear(width, width) for _ in range(4)]


def _masked(weights: Tensor, mask: Tensor, keys: Tensor) -> Tensor:
    sizes = zip(mask.shape[::-1], weights.shape[::-1], strict=False)
    if any(size not in (1, wanted) for size, wanted in sizes):
        raise Unusable(
            f"The attention block got keys of shape {tuple(keys.shape)} and a mask of shape "
            f"{tuple(mask.shape)}. Those do not go together: it takes (B, L, H) and (B, 1, 1, L)."
        )
    return weights * (mask != 0)
