"""Answers questions with a model that was fine-tuned on SQuAD. Nothing is trained here."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from toolbox.batching import sorted_groups
from toolbox.errors import RunError
from toolbox.speed import on_best_device, try_bfloat16

from .borrowed import span_finder
from .heads import SpanPointer
from .padding import padded
from .published import Published

WINDOW = 384  # tokens that the model reads at once
OVERLAP = 128  # tokens that a window shares with the next, so that some window holds each answer
MOST_QUESTION_TOKENS = 64
MOST_ANSWER_TOKENS = 30
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 512, 8192  # A CPU is fastest on what fits its cache.


class Question(NamedTuple):
    text: str
    paragraph: str


class Window(NamedTuple):
    """[CLS] question [SEP] a piece of the paragraph [SEP]"""

    question: Question
    ids: list[int]
    first: int  # the position of the piece's first token
    offsets: list[tuple[int, int]]  # where each of its tokens starts and ends in the paragraph


class Answer(NamedTuple):
    score: float  # the start's logit plus the end's
    window: Window
    start: int  # counted in the window's piece
    end: int

    @property
    def text(self) -> str:
        offsets = self.window.offsets
        return self.window.question.paragraph[offsets[self.start][0] : offsets[self.end][1]]


class Reader:
    def __init__(self, published: Published, device: str = "auto", precision: str = "auto") -> None:
        if "qa_outputs.weight" not in published.weights:
            raise RunError(f"{published.name} has no head for spans. Choose one tuned on SQuAD.")
        if published.architecture.max_positions < WINDOW:
            raise RunError(f"{published.name} reads fewer than {WINDOW} tokens at once.")
        self.tokenizer = published.tokenizer()
        self.markers: list[int] = self.tokenizer.encode("").ids  # [CLS] and [SEP]
        self.model = SpanPointer(published.bert()).eval()
        published.fill(self.model.head, "qa_outputs")
        self.find_span = span_finder()

        trial = [next(self.windows(Question("Who?", text))) for text in ("You.", "It is you.")]
        self.device, _ = on_best_device(device, lambda each: self._try_on(each, trial))
        if precision == "auto":
            self.model.precision = try_bfloat16(self.model, lambda: self.logits(trial).sum())

    def _try_on(self, device: torch.device, windows: Sequence[Window]) -> None:
        self.device = device
        self.model.to(device)
        self.logits(windows)

    def windows(self, question: Question) -> Iterator[Window]:
        """Cut a paragraph that is too long into pieces that overlap."""
        asked, read = self.tokenizer.encode_batch(list(question), add_special_tokens=False)
        cls, sep = self.markers
        opening = [cls, *asked.ids[:MOST_QUESTION_TOKENS], sep]
        ids, offsets, room = read.ids, read.offsets, WINDOW - len(opening) - 1
        for start in range(0, len(ids), room - OVERLAP):
            piece = slice(start, start + room)
            yield Window(question, [*opening, *ids[piece], sep], len(opening), offsets[piece])
            if piece.stop >= len(ids):
                break

    def inputs(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Give the ids and the segment ids, each (B, L)."""
        segments = [[0] * each.first + [1] * (len(each.offsets) + 1) for each in windows]
        return padded([each.ids for each in windows], self.device), padded(segments, self.device)

    def logits(self, windows: Sequence[Window]) -> Tensor:
        logits: Tensor = self.model(*self.inputs(windows))  # (B, L, 2)
        return logits.cpu()

    @torch.inference_mode()
    def answer(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        """Give each question's best span in any window. A paragraph with no token gives none."""
        windows = [window for each in dict.fromkeys(questions) for window in self.windows(each)]
        tokens = sum(len(window.ids) for window in windows)
        best: dict[Question, Answer] = {}
        with tqdm(None, "Reading", tokens, False, unit="token", disable=None) as progress:
            for group in _groups(windows, self.device):
                for window, logits in zip(group, self.logits(group), strict=True):
                    found = self._best_in(window, logits)
                    if found.score >= best.get(window.question, found).score:
                        best[window.question] = found
                    progress.update(len(window.ids))
        return best

    def _best_in(self, window: Window, logits: Tensor) -> Answer:
        starts, ends = logits[window.first : window.first + len(window.offsets)].T
        if not math.isfinite(starts.sum() + ends.sum()):
            raise RunError("Your model's output is not finite. `pytest` shows the line.")
        start, end = self.find_span(starts.softmax(0), ends.softmax(0), MOST_ANSWER_TOKENS - 1)
        return Answer(float(starts[start] + ends[end]), window, start, end)


def _groups(windows: Sequence[Window], device: torch.device) -> Iterator[list[Window]]:
    """Batch windows of like length, so that little is padding."""
    tokens = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
    return sorted_groups(windows, lambda window: len(window.ids), tokens)
