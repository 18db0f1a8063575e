"""A small Transformer encoder, built from scratch.

Axes: B batch, L length, H hidden size, C classes. A mask is boolean, and True means a real token.

From scratch means that your code does not run `nn.MultiheadAttention`, `nn.Transformer*`,
`F.multi_head_attention_forward`, `F.scaled_dot_product_attention` or another library's
Transformer. A task that runs one scores 0. Using them in a self-test of your own is fine.

Keep the given names and signatures. You may add helpers, and arguments that have defaults.
"""

import math

import torch
from torch import Tensor, nn

PAD_ID = 0


class PositionalEmbedding(nn.Module):
    """Sinusoidal position vectors. Nothing is learned."""

    def __init__(self, hidden_size: int, device: torch.device | str | None = None) -> None:
        super().__init__()
        if hidden_size % 2:
            raise ValueError(f"hidden_size must be even, not {hidden_size}")
        self.dim = hidden_size
        self.device = device

    def forward(self, x: Tensor) -> Tensor:
        """Turn each position p into a vector of H numbers. For i from 0 to H/2 - 1:

            PE(p, 2i)   = sin(p / 10000^(2i/H))
            PE(p, 2i+1) = cos(p / 10000^(2i/H))

        All the sines followed by all the cosines is accepted too.

        Steps:
            1. Halve the width: a sine and a cosine share each frequency.
            2. Make the frequencies, which decay exponentially from 1.
            3. Make the phases: every position times every frequency.
            4. Take the sine and the cosine of each phase.
            5. Join them along the last axis.

        Args:
            x: Integer positions (B, L), from 0 to 511, in any order. Rows may differ, and so
                may B and L from call to call. Do not change it.

        Returns:
            float32 (B, L, H), on the device of `x`, within 2e-4 of the formula. H is `self.dim`.
        """
        # BEGIN SOLUTION positions
        half = self.dim // 2
        # Step 2, the frequencies.
        pair_index = torch.arange(half, device=x.device)
        frequencies = torch.exp(-math.log(10000.0) * pair_index / half)  # (H/2,)
        # Step 3, the phases.
        phases = x.unsqueeze(-1) * frequencies  # (B, L, H/2)
        # Step 4, the waves.
        sines = torch.sin(phases)
        cosines = torch.cos(phases)
        # Step 5, joining them.
        pairs = torch.stack([sines, cosines], dim=-1)  # (B, L, H/2, 2)
        return pairs.flatten(start_dim=-2)  # (B, L, H)
        # END SOLUTION


class MultiHeadSelfAttention(nn.Module):
    """Scaled dot-product attention, in several heads."""

    def __init__(self, embed_size: int, heads: int) -> None:
        super().__init__()
        if embed_size % heads:
            raise ValueError(f"{heads} heads cannot share a width of {embed_size} equally")
        self.embed_size = embed_size
        self.heads = heads
        self.head_dim = embed_size // heads
        self.values = nn.Linear(embed_size, embed_size)
        self.keys = nn.Linear(embed_size, embed_size)
        self.queries = nn.Linear(embed_size, embed_size)
        self.fc_out = nn.Linear(embed_size, embed_size)

    def forward(
        self, values: Tensor, keys: Tensor, query: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Let each query gather from the values. In each head:

            attention = softmax(Q Kᵀ / √head_dim)        gathered = attention V

        Steps:
            1. Project each input with its own layer.
            2. Split H into heads: head 0 takes the first `head_dim` columns, and so on.
            3. Score every query against every key, and scale the scores.
            4. Hide the padded keys, so that they end with a weight of 0.
            5. Turn each query's scores into weights that sum to 1, however large the scores.
            6. Take the weighted sum of the values.
            7. Put each token's heads side by side again, and apply `fc_out`.

        The three inputs may differ, and none of the arguments may be changed. In eval mode, the
        same call gives the same result. Gradients must reach the inputs and the four layers, and
        be finite. The results at padded queries are never scored.

        Args:
            values: (B, Lk, H).
            keys: (B, Lk, H).
            query: (B, Lq, H). Lq may differ from Lk when there is no mask.
            mask: None, or (B, 1, 1, Lk), False at padded keys. Every row has a real key.

        Returns:
            The output (B, Lq, H) and the attention weights (B, heads, Lq, Lk), both float32.
        """
        # BEGIN SOLUTION attention
        batch, query_len, _ = query.shape
        key_len = keys.shape[1]

        # Step 1, the projections.
        q = self.queries(query)
        k = self.keys(keys)
        v = self.values(values)

        # Step 2, the split into heads.
        # (B, L, H) -> (B, L, heads, head_dim) -> (B, heads, L, head_dim)
        q = q.reshape(batch, query_len, self.heads, self.head_dim).transpose(1, 2)
        k = k.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)
        v = v.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)

        # Step 3, the scores.
        scores = q @ k.transpose(-2, -1)  # (B, heads, Lq, Lk)
        scores = scores / math.sqrt(self.head_dim)
        # Step 4, hiding the padding.
        if mask is not None:
            scores = scores.masked_fill(~mask, -math.inf)
        # Step 5, the weights.
        attention = torch.softmax(scores, dim=-1)

        # Step 6, the weighted sum.
        gathered = attention @ v  # (B, heads, Lq, head_dim)
        # Step 7, joining the heads.
        merged = gathered.transpose(1, 2).reshape(batch, query_len, self.embed_size)
        out = self.fc_out(merged)
        return out, attention
        # END SOLUTION


class MiniTransformerEncoder(nn.Module):
    """One Transformer layer that gives class scores for every token."""

    def __init__(
        self,
        num_vocab: int,
        output_size: int,
        hidden_size: int,
        heads: int,
        device: torch.device | str | None = None,
    ) -> None:
        super().__init__()
        self.device = device
        self.embedding = nn.Embedding(num_vocab, hidden_size)
        with torch.no_grad():
            self.embedding.weight.mul_(0.001)
        self.pos_emb: nn.Module = PositionalEmbedding(hidden_size, device)
        self.multihead_attn_block = MultiHeadSelfAttention(hidden_size, heads)
        self.feedforward_block = nn.Sequential(
            nn.Linear(hidden_size, hidden_size),
            nn.LayerNorm(hidden_size),
            nn.ELU(),
            nn.Linear(hidden_size, hidden_size),
        )
        self.fc_out = nn.Linear(hidden_size, output_size)

    def forward(self, input_seq: Tensor) -> tuple[Tensor, Tensor]:
        """Score every class at every token. Training reads position 0, the [SOS] token.

        Steps:
            1. Embed the ids.
            2. Add `self.pos_emb` of the positions 0 to L-1. Call it on every pass: an
               experiment replaces it.
            3. Build the mask that the attention block expects. It hides id 0, wherever it is.
            4. Let the sequence attend to itself.
            5. Apply the feed-forward block, then `fc_out`.

        There is no residual connection, extra norm or embedding scale here, and no softmax at
        the end. Put such ideas behind arguments that default to off. In eval mode, the same
        call gives the same result, and gradients must reach every layer. This task is graded
        with stand-ins for the two blocks above, so a slip in those is not charged again.

        Args:
            input_seq: Token ids (B, L). B may be 1. Do not change it.

        Returns:
            The logits (B, L, C) and the attention block's weights (B, heads, L, L), both float32.
        """
        # BEGIN SOLUTION encoder
        batch, length = input_seq.shape
        # Step 2, the positions.
        positions = torch.arange(length, device=input_seq.device).unsqueeze(0)  # (1, L)
        # Step 3, the mask.
        mask = (input_seq != PAD_ID).reshape(batch, 1, 1, length)

        # Step 1, the words.
        words = self.embedding(input_seq)  # (B, L, H)
        # Step 2, the positions.
        tokens = words + self.pos_emb(positions)
        # Step 4, the attention.
        attended, attention = self.multihead_attn_block(tokens, tokens, tokens, mask)
        # Step 5, the last layers.
        hidden = self.feedforward_block(attended)
        logits = self.fc_out(hidden)  # (B, L, C)
        return logits, attention
        # END SOLUTION
