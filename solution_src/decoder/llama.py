"""The layers of a Llama decoder. Published weights fit them exactly.

Axes: B batch, L new tokens, P earlier tokens, H hidden size, D the width of one head.

From scratch means that your code runs no ready-made attention, nor the `transformers` library. Nor
does your `RmsNorm` run torch's own RMS norm. A task that runs one scores 0.

Keep the given names and signatures, since weights are loaded by those names. You may add helpers.
Floats are float32, in and out, and the checks pass contiguous tensors. No call may change its
arguments, or what an earlier call returned.
The formula's gradients must reach every weight, and x. Nothing here has dropout.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

# One layer's memory of the tokens so far: their rotated keys, and their values.
Cache = tuple[Tensor, Tensor]


class RmsNorm(nn.Module):
    def __init__(self, size: int, eps: float) -> None:
        super().__init__()
        self.eps = eps
        self.gain = nn.Parameter(torch.ones(size))

    def forward(self, x: Tensor) -> Tensor:
        """Bring each vector to a standard size. Its mean is not taken away.

        1. Find the mean of the squares of each vector's H numbers.
        2. Add self.eps to that, and divide the vector by the square root of the sum.
        3. Multiply by self.gain.

        Args:
            x: (..., H), with any number of axes before the last. A vector may be all zeros.

        Returns:
            The same shape.
        """
        # BEGIN SOLUTION rms-norm
        # Step 1, the mean square.
        mean_square = (x * x).mean(dim=-1, keepdim=True)
        # Step 2, the division.
        unit = x * torch.rsqrt(mean_square + self.eps)
        # Step 3, the gain.
        return unit * self.gain
        # END SOLUTION


def rope(x: Tensor, positions: Tensor, base: float) -> Tensor:
    """Turn each vector by angles that grow with its position: rotary positions.

    Column i pairs with column i + D/2, for each i below D/2.

    1. At position p, pair i has the angle t = p / base^(2i/D).
    2. Its two numbers (a, b) become (a cos t - b sin t, a sin t + b cos t).
    3. They go back to the columns that they came from.

    Args:
        x: (B, heads, L, D), with D even.
        positions: long (L,), the position of each token. They need not start at 0, or be in order.
        base: Larger bases turn the later pairs more slowly.

    Returns:
        (B, heads, L, D), within 1e-3 of the formula for positions up to 300.
    """
    # BEGIN SOLUTION rope
    half = x.shape[-1] // 2
    # Step 1, the angles.
    speeds = torch.logspace(0, 1 / half - 1, half, base, device=x.device)
    angles = torch.outer(positions, speeds)  # (L, D/2)
    # Step 2, the turn.
    cosines, sines = angles.cos(), angles.sin()
    a, b = x.chunk(2, dim=-1)
    turned = (a * cosines - b * sines, a * sines + b * cosines)
    # Step 3, joining the halves.
    return torch.cat(turned, dim=-1)
    # END SOLUTION


class CausalAttention(nn.Module):
    def __init__(self, size: int, heads: int, kv_heads: int, base: float) -> None:
        super().__init__()
        self.heads = heads
        self.kv_heads = kv_heads
        self.head_size = size // heads
        self.base = base
        self.queries = nn.Linear(size, size, bias=False)
        self.keys = nn.Linear(size, kv_heads * self.head_size, bias=False)
        self.values = nn.Linear(size, kv_heads * self.head_size, bias=False)
        self.output = nn.Linear(size, size, bias=False)

    def forward(self, x: Tensor, cache: Cache | None = None) -> tuple[Tensor, Cache]:
        """Let each of L new tokens attend to itself and to all before it, the P cached ones too.

        1. Project x to queries, keys and values, and split each into heads of D columns that lie
           side by side. There are `heads` of queries, and `kv_heads` of keys and of values.
        2. The new tokens have the positions P to P + L - 1. Turn their queries and their keys by
           calling `rope`, with self.base. The checks put a stand-in under that name.
        3. Put the new keys and values after those of the cache.
        4. Score each query against the keys: their dot product, divided by the square root of D.
           Neighbouring query heads share: head h uses key and value head h // (heads // kv_heads).
        5. Hide from each query all later keys, and take the softmax. Scores may reach a million.
        6. Weigh the values, join the heads in order, and apply self.output.

        Args:
            x: (B, L, H). There is no padding.
            cache: None if P is 0. Otherwise what an earlier call returned: the turned keys and the
                values of the earlier tokens, each (B, kv_heads, P, D).

        Returns:
            The output (B, L, H), and the new cache: keys and values, each (B, kv_heads, P + L, D).
        """
        # BEGIN SOLUTION causal-attention
        batch, length, size = x.shape
        # Step 1, the projections.
        by_head = (batch, length, -1, self.head_size)
        queries = self.queries(x).view(by_head).transpose(1, 2)  # (B, heads, L, D)
        keys = self.keys(x).view(by_head).transpose(1, 2)  # (B, kv_heads, L, D)
        values = self.values(x).view(by_head).transpose(1, 2)
        # Step 2, the positions.
        past = 0 if cache is None else cache[0].shape[2]
        positions = torch.arange(past, past + length, device=x.device)
        queries = rope(queries, positions, self.base)
        keys = rope(keys, positions, self.base)
        # Step 3, the cache.
        if cache is not None:
            keys = torch.cat([cache[0], keys], dim=2)
            values = torch.cat([cache[1], values], dim=2)
        # Step 4, the scores.
        # A group's queries are put one after another, so that its keys need not be copied.
        grouped = queries.reshape(batch, self.kv_heads, -1, self.head_size)
        scores = (grouped / math.sqrt(self.head_size)) @ keys.mT
        scores = scores.view(batch, self.heads, length, past + length)
        # Step 5, the causal mask.
        is_later = torch.arange(past + length, device=x.device) > positions[:, None]
        weights = scores.masked_fill(is_later, -math.inf).softmax(dim=-1)
        # Step 6, the output.
        gathered = weights.view(batch, self.kv_heads, -1, past + length) @ values
        gathered = gathered.view(batch, self.heads, length, self.head_size)
        joined = gathered.transpose(1, 2).reshape(batch, length, size)
        return self.output(joined), (keys, values)
        # END SOLUTION


class DecoderBlock(nn.Module):
    def __init__(
        self, size: int, inner_size: int, heads: int, kv_heads: int, base: float, eps: float
    ) -> None:
        super().__init__()
        self.attention_norm = RmsNorm(size, eps)
        self.attention = CausalAttention(size, heads, kv_heads, base)
        self.feed_norm = RmsNorm(size, eps)
        self.gate = nn.Linear(size, inner_size, bias=False)
        self.up = nn.Linear(size, inner_size, bias=False)
        self.down = nn.Linear(inner_size, size, bias=False)

    def forward(self, x: Tensor, cache: Cache | None = None) -> tuple[Tensor, Cache]:
        """Add two changes to x. Each is worked out from a normalised copy.

        1. h is x plus what self.attention makes of self.attention_norm of x, with the cache.
        2. n is self.feed_norm of h. Multiply SiLU of self.gate of n by self.up of n.
        3. The output is h plus self.down of that product.

        The checks put stand-ins in the place of your norms and your attention.

        Args:
            x: (B, L, H).
            cache: As for the attention.

        Returns:
            The output (B, L, H), and the attention's new cache.
        """
        # BEGIN SOLUTION decoder-block
        # Step 1, the attention.
        attended, new_cache = self.attention(self.attention_norm(x), cache)
        hidden = x + attended
        # Step 2, the gate.
        normalised = self.feed_norm(hidden)
        gated = nn.functional.silu(self.gate(normalised)) * self.up(normalised)
        # Step 3, the second sum.
        return hidden + self.down(gated), new_cache
        # END SOLUTION


@dataclass(frozen=True)
class Sizes:
    """A published model states these in its config.json."""

    vocab_size: int
    size: int
    inner_size: int
    layers: int
    heads: int
    kv_heads: int
    max_length: int
    base: float
    eps: float


class Decoder(nn.Module):
    """This is given. Each token's vector goes through the blocks, and then scores every token."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.words = nn.Embedding(sizes.vocab_size, sizes.size)
        widths = sizes.size, sizes.inner_size, sizes.heads, sizes.kv_heads
        for layer in range(sizes.layers):
            self.add_module(f"block{layer}", DecoderBlock(*widths, sizes.base, sizes.eps))
        self.final_norm = RmsNorm(sizes.size, sizes.eps)
        self.logits = nn.Linear(sizes.size, sizes.vocab_size, bias=False)

    def forward(self, ids: Tensor, caches: dict[int, Cache]) -> Tensor:
        """Give the vectors (B, L, H) that `self.logits` takes. Each layer's cache is replaced."""
        x: Tensor = self.words(ids)
        for layer in range(self.sizes.layers):
            x, caches[layer] = self.get_submodule(f"block{layer}")(x, caches.get(layer))
        vectors: Tensor = self.final_norm(x)
        return vectors
