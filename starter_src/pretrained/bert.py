"""BERT's encoder, built on your `MultiHeadSelfAttention`. Published weights fit it exactly.

Axes: B batch, L length, H hidden size. A mask is boolean, and True means a real token.

From scratch means that your code does not run `nn.Transformer*`, a ready-made attention or the
`transformers` library. Nor does your `LayerNorm` run `nn.LayerNorm`, `F.layer_norm`, or torch's
group, instance, batch or RMS norm. A task that runs one scores 0. A self-test of your own may.

Keep the given names and signatures, since the published weights are loaded by those names. You
may add helpers, and arguments that have defaults. No `forward` may change its arguments, the
module's weights or mode, or what an earlier call returned. The formula's gradients must reach every
weight, and every float argument. Dropout draws anew for each number, each time that it is applied.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model import MultiHeadSelfAttention

PAD_ID = 0


@dataclass(frozen=True)
class Architecture:
    """The sizes of a model. A published one states them in its config.json."""

    vocab_size: int
    hidden_size: int
    layers: int
    heads: int
    inner_size: int  # of a block's feed-forward layer
    max_positions: int = 512
    segments: int = 2  # DistilBERT has 0
    dropout: float = 0.1
    eps: float = 1e-12


class LayerNorm(nn.Module):
    """Gives each token's vector a mean of 0 and a variance of 1, then a learned gain and bias."""

    def __init__(self, size: int, eps: float = 1e-12) -> None:
        super().__init__()
        self.eps = eps
        self.gain = nn.Parameter(torch.ones(size))
        self.bias = nn.Parameter(torch.zeros(size))

    def forward(self, x: Tensor) -> Tensor:
        """Normalise over the last axis, where ∘ is elementwise:

            y = gain ∘ (x - mean) / √(variance + eps) + bias

        Steps:
            1. Subtract each vector's mean.
            2. Find each vector's variance. It is the biased one: divide by H, and not by H - 1.
            3. Divide by the root. `self.eps` goes inside it.
            4. Apply `self.gain` and `self.bias`.

        Args:
            x: (..., H), with one axis or more. A vector's numbers may all be equal, or lie close
                together around a mean of up to 100. The gradients must be finite there too.

        Returns:
            float32, in the shape of `x`.
        """
        # TODO (task layer-norm): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task layer-norm is not started: write LayerNorm.forward in pretrained/bert.py."
        )


class Embeddings(nn.Module):
    """Tells the model which word each token is, where it stands, and which text it belongs to."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        size, segments = architecture.hidden_size, architecture.segments
        self.words = nn.Embedding(architecture.vocab_size, size)
        self.positions = nn.Embedding(architecture.max_positions, size)
        self.segments = nn.Embedding(segments, size) if segments else None
        self.norm = LayerNorm(size, architecture.eps)
        self.dropout = nn.Dropout(architecture.dropout)

    def forward(self, ids: Tensor, segment_ids: Tensor) -> Tensor:
        """Add up three learned vectors for each token. Nothing is scaled, and nothing is masked.

        Steps:
            1. Look up the ids in `self.words`. Id 0 is read, and learns, like any other.
            2. Add `self.positions` of the positions 0 to L-1, padded or not.
            3. Add `self.segments` of the segment ids. DistilBERT has no segments: where
               `self.segments` is None, ignore `segment_ids`.
            4. Apply `self.norm`.
            5. Apply `self.dropout`, which does nothing in eval mode.

        This task is graded with a stand-in for `LayerNorm`, so a slip there is not charged again.

        Args:
            ids: Token ids (B, L). B may be 1, and L is at most `max_positions`.
            segment_ids: (B, L), 0 in the first text of a pair and 1 in the second.

        Returns:
            float32 (B, L, H).
        """
        # TODO (task embeddings): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task embeddings is not started: write Embeddings.forward in pretrained/bert.py."
        )


class Block(nn.Module):
    """One layer of the Transformer: tokens first gather from each other, then think alone."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        size = architecture.hidden_size
        self.attention = MultiHeadSelfAttention(size, architecture.heads)
        self.attention_norm = LayerNorm(size, architecture.eps)
        self.expand = nn.Linear(size, architecture.inner_size)
        self.contract = nn.Linear(architecture.inner_size, size)
        self.output_norm = LayerNorm(size, architecture.eps)
        self.dropout = nn.Dropout(architecture.dropout)

    def forward(self, x: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each half adds its result to its own input, which is a residual connection:

            h   = attention_norm(x + dropout(attention(x)))
            out = output_norm(h + dropout(contract(GELU(expand(h)))))

        Steps:
            1. Let `x` attend to itself, under the mask, with `self.attention`.
            2. Apply dropout, add `x`, and normalise. The norm comes after the sum.
            3. Expand, apply GELU, and contract. It is the exact GELU, which torch's gives by
               default, and not the approximation with tanh.
            4. Apply dropout, add the result of step 2, and normalise.

        Dropout does nothing in eval mode, and is applied in those two places only, each with draws
        of its own. The results at padded tokens are never scored. This task is graded with
        stand-ins for the attention and the norms, so a slip in those is not charged again.

        Args:
            x: (B, L, H).
            mask: None, or (B, 1, 1, L), False at padding. Every row has a real token.

        Returns:
            The output (B, L, H) and the attention weights (B, heads, L, L), both float32.
        """
        # TODO (task block): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task block is not started: write Block.forward in pretrained/bert.py."
        )


class Bert(nn.Module):
    """The embeddings, and a stack of blocks."""

    def __init__(self, architecture: Architecture) -> None:
        """Also set `self.blocks`, an `nn.ModuleList` of `architecture.layers` blocks.

        Each is a `Block(architecture)` with weights of its own.
        """
        super().__init__()
        self.architecture = architecture
        self.embeddings = Embeddings(architecture)
        # TODO (task stack): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task stack is not started: write Bert.__init__ in pretrained/bert.py."
        )

    def forward(self, ids: Tensor, segment_ids: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Give each token a vector that depends on its whole row.

        Steps:
            1. Build the mask that a block expects. It hides id 0, wherever it is.
            2. Embed the ids.
            3. Run the blocks in order. Each reads the output of the one before, and each gets
               the mask. Keep every block's attention weights.

        Nothing follows the last block. The results at padded tokens are never scored. This task
        is graded with stand-ins for `Embeddings` and `Block`, so a slip there is not charged again.

        Args:
            ids: Token ids (B, L). B may be 1, and every row has a real token.
            segment_ids: (B, L).

        Returns:
            The last block's output (B, L, H), and a new list of the blocks' attention weights,
            each (B, heads, L, L), the first block's first. A tuple is accepted too, and so is one
            tensor (layers, B, heads, L, L).
        """
        # TODO (task stack): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task stack is not started: write Bert.forward in pretrained/bert.py."
        )
