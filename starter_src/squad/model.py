"""The parts of the reader. reader.py puts them together.

Axes: B batch, M paragraph length, N question length, D twice a GRU's hidden size. Any of them may
be 1. A mask is boolean, and True means a real token. Real tokens come first, and every row has one.

These hold for every task here:
- What you return at real positions depends on neither the content nor the amount of padding.
- No argument is changed. In eval mode, the same call gives the same result.
- Results are float32. Gradients reach the inputs and the parameters, and are finite.

Keep the given names and signatures. You may add helpers, and arguments that have defaults.
"""

import math

import torch
from torch import Tensor, nn


def masked_softmax(logits: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    """Turn logits into probabilities along `dim`, giving none to what the mask hides.

    Args:
        logits: Of any shape. They may be in the thousands, and must not overflow.
        mask: Broadcasts to the shape of `logits`, and may hide entries anywhere. It leaves a
            real entry in every row along `dim`.
        dim: The axis along which the result sums to 1.

    Returns:
        Probabilities of the shape of `logits`, with 0 at the hidden entries.
    """
    # TODO (task basic-attention): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task basic-attention is not started: write masked_softmax in squad/model.py."
    )


class BasicAttention(nn.Module):
    """Each paragraph token gathers from the question. Nothing is learned."""

    def forward(
        self, context: Tensor, question: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For paragraph token c_i and the real question tokens q_j:

            weights_ij = softmax over j of c_i · q_j        a_i = Σ_j weights_ij q_j

        The dot products are not scaled.

        Args:
            context: (B, M, D).
            question: (B, N, D).
            question_mask: (B, N).

        Returns:
            `blended` (B, M, 2D), where blended_i = [c_i; a_i], and the weights (B, M, N).
        """
        # TODO (task basic-attention): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task basic-attention is not started: write BasicAttention.forward in squad/model.py."
        )


class BiDAFAttention(nn.Module):
    """Attention from the paragraph to the question, and back (Seo et al., 2017)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        bound = 1 / math.sqrt(3 * size)
        self.w_sim = nn.Parameter(torch.empty(3 * size).uniform_(-bound, bound))

    def forward(
        self, context: Tensor, question: Tensor, context_mask: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Blend each paragraph token with what the question says about it. ∘ is elementwise.

        Steps:
            1. Similarity: S_ij = w_simᵀ [c_i; q_j; c_i ∘ q_j]. Building every such vector
               is right but slow: `w_sim` has three thirds, and S is a sum of three terms.
            2. c2q is the softmax of S over the real question tokens, and a_i = Σ_j c2q_ij q_j.
            3. m_i is the largest S_ij among the real question tokens.
            4. q2c is the softmax of m over the real paragraph tokens, and c' = Σ_i q2c_i c_i.
            5. blended_i = [c_i; a_i; c_i ∘ a_i; c_i ∘ c'].

        Similarities may be in the hundreds, above or below 0. This task is graded with a
        stand-in for `masked_softmax`, so a slip there is not charged again. The checks at home
        use your own, so write that first.

        Args:
            context: (B, M, D), where D is `self.size`.
            question: (B, N, D).
            context_mask: (B, M).
            question_mask: (B, N).

        Returns:
            `blended` (B, M, 4D), c2q (B, M, N) and q2c (B, M).
        """
        # TODO (task bidaf): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task bidaf is not started: write BiDAFAttention.forward in squad/model.py."
        )


class BiGRU(nn.Module):
    """Reads each row in both directions, and never reads its padding into a real token's state.

    If you would rather pack the rows, you may replace the two GRUs below with one that is
    bidirectional. Packing is slower on a CPU.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forward_gru = nn.GRU(input_size, hidden_size, batch_first=True)
        self.backward_gru = nn.GRU(input_size, hidden_size, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Give each token the state of both GRUs. Both start from zeros.

        Steps:
            1. Run `forward_gru` over the rows. Padding comes last, so it does no harm here.
            2. Reverse each row's real tokens, and leave its padding at the end.
            3. Run `backward_gru` over those rows.
            4. Put its states back in the tokens' own order.
            5. Join the two, the forward state first.

        Args:
            inputs: (B, M, input_size). The rows are in no order of length, and even the longest
                may be padded.
            mask: (B, M).

        Returns:
            (B, M, D). Padded positions may hold any finite values.
        """
        # TODO (task modeling): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task modeling is not started: write BiGRU.forward in squad/model.py."
        )


class SpanOutput(nn.Module):
    """Says how likely each paragraph token is to start the answer, and to end it."""

    def __init__(self, input_size: int, hidden_size: int, shared: bool = True) -> None:
        """Also set `self.start_gru` and `self.end_gru`, each a `BiGRU(input_size, hidden_size)`.

        If `shared`, they are one and the same module, so that start and end train one set of
        weights. If not, each has its own.
        """
        super().__init__()
        self.shared = shared
        self.start_layer = nn.Linear(2 * hidden_size, 1)
        self.end_layer = nn.Linear(2 * hidden_size, 1)
        # TODO (task modeling): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task modeling is not started: write SpanOutput.__init__ in squad/model.py."
        )

    def forward(self, blended: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Do this for the start, with `start_gru` and `start_layer`, and likewise for the end:

            1. Run the GRU over `blended`. A shared one needs to run only once.
            2. Turn each token's state into one logit, with the layer.
            3. Take the log-softmax over the real tokens.

        Logits may be hundreds apart, and a real token's result must still be right: neither
        -inf nor clamped. This is graded with a stand-in for `BiGRU`.

        Args:
            blended: (B, M, input_size).
            mask: (B, M).

        Returns:
            The log-probabilities of the start and of the end, each (B, M). At padding they are
            -inf, or so low that their probability is 0.
        """
        # TODO (task modeling): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task modeling is not started: write SpanOutput.forward in squad/model.py."
        )
