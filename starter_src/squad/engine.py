"""Runs a reader on examples: on the best device, and in the fastest precision that it survives."""

import platform
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import nll_loss
from tqdm import tqdm

from toolbox import speed

from .batches import Batch, make_batch, scoring_groups
from .data import Corpus, Example
from .fused_gru import fuse_grus
from .reader import Reader, Reading
from .settings import Config
from .spans import best_span
from .stock import Stock


class Engine:
    def __init__(self, config: Config, corpus: Corpus, device: str = "auto") -> None:
        self.config = config
        self.vectors = corpus.vectors(config.vector_size)
        torch.manual_seed(config.seed)
        self.reader = Reader(self.vectors.table, config)
        fuse_grus(self.reader)
        self.in_bfloat16 = False
        self.stock: Stock | None = None
        speed.on_best_device(device, lambda chosen: self._move_to(chosen, corpus.dev[:2]))

    def _move_to(self, device: torch.device, trial: Sequence[Example]) -> None:
        self.device = device
        self.reader.to(device)
        if device.type != "cpu":
            self.read(trial)

    @property
    def hardware(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        precision = "bfloat16" if self.in_bfloat16 else "float32"
        return (
            f"{platform.machine()} {self.device}, threads: {torch.get_num_threads()}, {precision}"
        )

    def try_bfloat16(self, examples: Sequence[Example]) -> None:
        """Right code can fail in it: a fill of float32's minimum overflows."""
        self.reader.train()
        if self.device.type == "cpu":
            precision = speed.try_bfloat16(self.reader, lambda: self.loss(examples))
            self.in_bfloat16 = precision == "bfloat16"

    def expect(self, examples: Sequence[Example]) -> None:
        """Get ready to read these many times."""
        if self.device.type == "cuda" and self.stock is None:
            self.stock = Stock(examples, self.vectors.ids, self.config, self.device)

    def batch(self, examples: Sequence[Example]) -> Batch:
        if self.stock and self.stock.holds(examples):
            return self.stock.batch(examples)
        return make_batch(examples, self.vectors.ids, self.config).to(self.device)

    def read(self, examples: Sequence[Example]) -> Reading:
        return self._read(self.batch(examples))

    def _read(self, batch: Batch) -> Reading:
        # Only training is rounded, so that a saved reader gives the answers that were scored.
        is_rounded = self.in_bfloat16 and self.reader.training
        with speed.in_precision("bfloat16" if is_rounded else "float32", self.device):
            reading: Reading = self.reader(batch)
        return reading

    def loss(self, examples: Sequence[Example]) -> Tensor:
        batch = self.batch(examples)
        reading, (starts, ends) = self._read(batch), batch.spans.T
        return nll_loss(reading.start, starts) + nll_loss(reading.end, ends)

    @torch.no_grad()
    def answer(self, examples: Sequence[Example]) -> dict[str, str]:
        """Give each question's answer, by its id, in the words of its paragraph."""
        self.reader.eval()
        answers = dict.fromkeys((example.id for example in examples), "")
        for group in tqdm(list(scoring_groups(examples)), "Answering", leave=False, disable=None):
            reading = self.read(group)
            p_start, p_end = reading.start.exp().cpu(), reading.end.exp().cpu()
            starts, ends = p_start.argmax(dim=1), p_end.argmax(dim=1)
            if self.config.joint_span:
                starts, ends = best_span(p_start, p_end, self.config.max_span)
            for example, start, end in zip(group, starts, ends, strict=True):
                answers[example.id] = example.paragraph.cut(int(start), int(end))
        return answers
