"""The commands that measure: a text's perplexity, and what the cache saves and costs."""

import math
import time
from pathlib import Path
from typing import NamedTuple

import torch
from tqdm import tqdm

from .predicting import next_token_loss
from .reading import Reader

WINDOW = 1024  # A longer text is scored in windows, each with no memory of the one before.
REPEATS = 3


@torch.inference_mode()
def perplexity(reader: Reader, ids: list[int]) -> float:
    """Every token but the first is predicted once. Windows share a token for that."""
    stride = min(WINDOW, reader.decoder.sizes.max_length) - 1
    total = 0.0
    for first in tqdm(range(0, len(ids) - 1, stride), unit="window", disable=None, leave=False):
        window, done = ids[first : first + stride + 1], 0
        for vectors in reader.vectors(tuple(window[:-1])):
            # Logits are large, so a piece is scored at a time, with one more place for its target.
            count = vectors.shape[1]
            logits = reader.decoder.logits(torch.cat([vectors, vectors[:, -1:]], dim=1)).cpu()
            piece = torch.tensor([window[done : done + count + 1]])
            total += count * float(next_token_loss(logits, piece, torch.ones_like(piece).bool()))
            done += count
    return math.exp(total / (len(ids) - 1))


class Cost(NamedTuple):
    """Of making one more token, after a text of this length."""

    length: int
    seconds_with: float
    seconds_without: float
    megabytes: float


def cache_costs(reader: Reader, longest: int) -> list[Cost]:
    """The ids are random, since the cost does not depend on them."""
    chance = torch.Generator().manual_seed(0)
    text = torch.randint(reader.decoder.sizes.vocab_size, (longest,), generator=chance).tolist()
    lengths = sorted({max(2, longest * eighths // 8) for eighths in (0, 1, 2, 4, 6, 8)})
    costs = []
    for length in tqdm(lengths, unit="length", disable=None, leave=False):
        # Other programs can only slow a step down, so the quickest of a few is the truest.
        without = min(_seconds(Reader(reader.decoder), text[:length]) for _ in range(REPEATS))
        fresh = Reader(reader.decoder)
        fresh(text[:length], None)
        with_cache = min(_seconds(fresh, text[:length]) for _ in range(REPEATS))
        costs.append(Cost(length, with_cache, without, fresh.cache_bytes / 1e6))
    return costs


def _seconds(reader: Reader, text: list[int]) -> float:
    """A reader that has met this text reads only its last token again."""
    started = time.perf_counter()
    reader(text, None)
    return time.perf_counter() - started


def draw_costs(costs: list[Cost], group: int, path: Path) -> None:
    """`group` is how many query heads share a key head."""
    from matplotlib.figure import Figure

    lengths = [cost.length for cost in costs]
    figure = Figure((8, 3), layout="constrained")
    times, sizes = figure.subplots(1, 2)
    times.plot(lengths, [cost.seconds_without for cost in costs], "s--", label="Without the cache")
    times.plot(lengths, [cost.seconds_with for cost in costs], "o-", label="With the cache")
    times.set(ylabel="Seconds for the next token", yscale="log")
    ungrouped = [group * cost.megabytes for cost in costs]
    sizes.plot(lengths, ungrouped, "s--", label="If no heads were shared")
    sizes.plot(lengths, [cost.megabytes for cost in costs], "o-", label="As it is")
    sizes.set(ylabel="The cache, in MB")
    for axes in (times, sizes):
        axes.set(xlabel="Tokens so far")
        axes.grid(alpha=0.3)
        axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)
