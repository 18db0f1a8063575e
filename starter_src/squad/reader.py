"""The whole reader: embed, encode, attend, and point at the answer. Every rung is this model."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .batches import Batch
from .corpus import FEATURES
from .model import BasicAttention, BiDAFAttention, BiGRU, SpanOutput, masked_softmax
from .settings import Config

LETTER_SIZE, LETTER_FILTERS, LETTER_WINDOW = 16, 64, 5


class Reading(NamedTuple):
    start: Tensor  # (B, M), log-probabilities
    end: Tensor
    c2q: Tensor  # (B, M, N)
    q2c: Tensor | None  # (B, M), from BiDAF only


class WordEmbedding(nn.Module):
    """Frozen word vectors, with a learned change to the first few and a CNN over the spelling."""

    table: Tensor

    def __init__(self, table: Tensor, config: Config) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)  # The corpus keeps it.
        self.size = table.shape[1]
        self.changes = self.letters = None
        if config.tuned_words:
            self.changes = nn.Embedding(config.tuned_words + 1, self.size, padding_idx=0)
            nn.init.zeros_(self.changes.weight)
        if config.characters:
            self.letters = nn.Embedding(256, LETTER_SIZE, padding_idx=0)
            self.filters = nn.Conv1d(LETTER_SIZE, LETTER_FILTERS, LETTER_WINDOW, padding="same")
            self.size += LETTER_FILTERS

    def forward(self, words: Tensor, spellings: Tensor) -> Tensor:
        vectors = self.table[words]  # (U, E)
        if self.changes is not None:
            vectors = vectors + self.changes(words * (words < self.changes.num_embeddings))
        if self.letters is not None:
            found = self.filters(self.letters(spellings).transpose(1, 2))  # (U, filters, bytes)
            vectors = torch.cat([vectors, found.amax(dim=2).tanh()], dim=1)
        return vectors


class AlignedQuestion(nn.Module):
    """Gives each paragraph word a mix of the question's words, by likeness (Chen et al., 2017)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(size, size), nn.ReLU())
        self.attention = BasicAttention()

    def forward(self, context: Tensor, question: Tensor, question_mask: Tensor) -> Tensor:
        # Your attention does the work. The words ride along behind their projections, and the
        # zeros keep them out of the comparison.
        asking = nn.functional.pad(self.project(context), (0, context.shape[2]))
        offered = torch.cat([self.project(question), question], dim=2)
        blended: Tensor = self.attention(asking, offered, question_mask)[0]
        return blended[:, :, -question.shape[2] :]


class SelfAttention(nn.Module):
    """Lets each paragraph token gather from any other, however far (Clark and Gardner, 2018)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project = nn.Linear(size, size, bias=False)
        self.attention = BasicAttention()
        self.blend = nn.Linear(3 * size, size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        size = states.shape[2]
        blended, _ = self.attention(self.project(states) / math.sqrt(size), states, mask)
        gathered = blended[:, :, -size:]  # (B, M, D)
        return torch.relu(self.blend(torch.cat([states, gathered, states * gathered], dim=2)))


class ReluOutput(nn.Module):
    """The output layer of the lower rungs, which looks at each token alone."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(input_size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, 2)
        )

    def forward(self, blended: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        logits = self.layers(blended).float().mT  # (B, 2, M)
        return masked_softmax(logits, mask[:, None, :], -1).clamp_min(1e-30).log().unbind(dim=1)


class Reader(nn.Module):
    def __init__(self, table: Tensor, config: Config) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.embedding = WordEmbedding(table, config)
        size, hidden = self.embedding.size, config.hidden_size
        self.aligned = AlignedQuestion(size) if config.aligned else None
        self.encoder = BiGRU(size + size * config.aligned + FEATURES * config.features, hidden)

        is_bidaf = config.attention == "bidaf"
        self.attention = BiDAFAttention(2 * hidden) if is_bidaf else BasicAttention()
        if isinstance(self.attention, BiDAFAttention):
            # Begin with the dot product. From small weights, matching words takes epochs to learn.
            nn.init.ones_(self.attention.w_sim[4 * hidden :])
        sizes = [(8 if is_bidaf else 4) * hidden] + [2 * hidden] * config.extra_layers
        self.extra_layers = nn.ModuleList(BiGRU(each, hidden) for each in sizes[:-1])
        self.self_attention = SelfAttention(sizes[-1]) if config.self_attention else None
        self.output: nn.Module
        if config.output == "relu":
            self.output = ReluOutput(sizes[-1], hidden)
        else:
            self.output = SpanOutput(sizes[-1], hidden, shared=config.output == "shared-gru")

    def forward(self, batch: Batch) -> Reading:
        context_mask, question_mask = batch.context != 0, batch.question != 0
        words = self.embedding(batch.words, batch.spellings)  # (U, E)
        context = self.drop(nn.functional.embedding(batch.context, words))  # (B, M, E)
        question = self.drop(nn.functional.embedding(batch.question, words))  # (B, N, E)

        of_context, of_question = [batch.context_features], [batch.question_features]
        if self.aligned is not None:
            of_context.append(self.aligned(context, question, question_mask))
            of_question.append(question)
        context = self.encode(self.encoder, [context, *of_context], context_mask)  # (B, M, D)
        question = self.encode(self.encoder, [question, *of_question], question_mask)

        q2c = None
        if isinstance(self.attention, BiDAFAttention):
            blended, c2q, q2c = self.attention(context, question, context_mask, question_mask)
        else:
            blended, c2q = self.attention(context, question, question_mask)
        for layer in self.extra_layers:
            blended = self.encode(layer, [blended], context_mask)
        if self.self_attention is not None:
            blended = blended + self.drop(self.self_attention(blended, context_mask))
        start, end = self.output(blended, context_mask)
        return Reading(start.float(), end.float(), c2q, q2c)

    def encode(self, gru: nn.Module, inputs: list[Tensor], mask: Tensor) -> Tensor:
        joined = torch.cat(inputs, dim=2) if len(inputs) > 1 else inputs[0]
        return self.drop(gru(joined, mask))

    def drop(self, rows: Tensor) -> Tensor:
        """Drop the same columns at every token of a row, which suits a GRU and is far cheaper."""
        if not (self.training and self.dropout):
            return rows
        return rows * nn.functional.dropout(torch.ones_like(rows[:, :1]), self.dropout)
