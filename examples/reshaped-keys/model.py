import torch
from torch import nn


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
        B, h, d, L = len(query), self.heads, self.head_dim, keys.size(1)
        q = self.queries(query).view(B, -1, h, d).transpose(1, 2)
        k = self.keys(keys).view(B, L, h, d).transpose(1, 2)
        v = self.values(values).view(B, L, h, d).transpose(1, 2)
        e = q @ k.reshape(B, h, d, L)
        e = e / d**0.5
        if mask is not None:
            e = e.masked_fill(mask == 0, -1e9)
        weights = e.softmax(dim=-1)
        out = (weights @ v).transpose(1, 2).reshape(B, -1, h * d)
        return self.fc_out(out), weights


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
        places = torch.arange(input_seq.size(1), device=input_seq.device).expand_as(input_seq)
        x = self.embedding(input_seq) + self.pos_emb(places)
        mask = (input_seq != 0)[:, None, None, :]
        x, attention = self.multihead_attn_block(x, x, x, mask)
        return self.fc_out(self.feedforward_block(x)), attention
