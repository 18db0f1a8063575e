import nltk  # noqa: F401
import torch
from torch import nn

print("model.py is loading")


class PositionalEmbedding(nn.Module):
    def __init__(self, hidden_size, device=None):
        super().__init__()
        self.dim = hidden_size
        self.device = device

    def forward(self, x):
        wavelengths = 10000 ** (torch.arange(0, self.dim, 2, device=x.device) / self.dim)
        angles = x[..., None] / wavelengths
        return torch.cat([angles.sin(), angles.cos()], dim=-1)


class MultiHeadSelfAttention(nn.Module):
    def __init__(self, embed_size, heads):
        super().__init__()
        self.embed_size = embed_size
        self.heads = heads
        self.head_dim = embed_size // heads
        self.values = nn.Linear(embed_size, embed_size)
        self.keys = nn.Linear(embed_size, embed_size)
        self.queries = nn.Linear(embed_size, embed_size)
        self.fc_out = nn.Linear(embed_size, embed_size)

    def forward(self, values, keys, query, mask):
        raise NotImplementedError


class MiniTransformerEncoder(nn.Module):
    def __init__(self, num_vocab, output_size, hidden_size, heads, device=None):
        super().__init__()
        self.device = device
        self.embedding = nn.Embedding(num_vocab, hidden_size)
        self.embedding.weight.data *= 0.001
        self.pos_emb = PositionalEmbedding(hidden_size, device)
        self.multihead_attn_block = MultiHeadSelfAttention(hidden_size, heads)
        self.feedforward_block = nn.Sequential(
            nn.Linear(hidden_size, hidden_size),
            nn.LayerNorm(hidden_size),
            nn.ELU(),
            nn.Linear(hidden_size, hidden_size),
        )
        self.fc_out = nn.Linear(hidden_size, output_size)

    def forward(self, input_seq):
        raise NotImplementedError
