# BEGIN STAFF
"""The bonus studies that change the model. Students who want them write their own."""

import torch
from torch import Tensor, nn

from model import PAD_ID, MiniTransformerEncoder

ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU, "gelu": nn.GELU}


class ResidualEncoder(MiniTransformerEncoder):
    """The encoder with a residual connection and a layer norm around each of its two blocks."""

    def __init__(
        self,
        num_vocab: int,
        output_size: int,
        hidden_size: int,
        heads: int,
        device: torch.device | str | None = None,
        pre_norm: bool = True,
    ) -> None:
        super().__init__(num_vocab, output_size, hidden_size, heads, device)
        self.pre_norm = pre_norm
        self.attention_norm = nn.LayerNorm(hidden_size)
        self.feedforward_norm = nn.LayerNorm(hidden_size)

    def forward(self, input_seq: Tensor) -> tuple[Tensor, Tensor]:
        positions = torch.arange(input_seq.shape[1], device=input_seq.device)
        mask = (input_seq != PAD_ID)[:, None, None, :]  # (B, 1, 1, L)
        x = self.embedding(input_seq) + self.pos_emb(positions.unsqueeze(0))

        if self.pre_norm:
            normed = self.attention_norm(x)
            attended, attention = self.multihead_attn_block(normed, normed, normed, mask)
            x = x + attended
            x = x + self.feedforward_block(self.feedforward_norm(x))
        else:
            attended, attention = self.multihead_attn_block(x, x, x, mask)
            x = self.attention_norm(x + attended)
            x = self.feedforward_norm(x + self.feedforward_block(x))
        return self.fc_out(x), attention


def bonus_encoder(
    plain: MiniTransformerEncoder, residuals: str, activation: str
) -> MiniTransformerEncoder:
    """Give the encoder that the two flags ask for, with the sizes of `plain`."""
    model = plain
    if residuals != "none":
        num_vocab, hidden_size = plain.embedding.weight.shape
        sizes = num_vocab, plain.fc_out.out_features, hidden_size, plain.multihead_attn_block.heads
        model = ResidualEncoder(*sizes, plain.device, pre_norm=residuals == "pre")
    if activation != "elu":
        model.feedforward_block[2] = ACTIVATIONS[activation]()
    return model


# END STAFF
