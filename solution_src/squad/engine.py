"""Runs a reader on examples: on the best device, and in the fastest precision that it survives."""

import platform
import sys
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.functional import nll_loss
from tqdm import tqdm

from .batches import make_batch, scoring_groups
from .data import Corpus, Example
from .errors import RunError
from .fused_gru import fuse_grus
from .reader import Reader, Reading
from .settings import Config
from .spans import best_span


class Engine:
    def __init__(self, config: Config, corpus: Corpus, device: str = "auto") -> None:
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        if not present.get(device, True):
            raise RunError(f"--device {device} is not available here.")
        best = next((name for name in present if present[name]), "cpu")
        self.device = torch.device(best if device == "auto" else device)
        self.config = config
        self.vectors = corpus.vectors(config.vector_size)
        torch.manual_seed(config.seed)
        self.reader = Reader(self.vectors.table, config).to(self.device)
        fuse_grus(self.reader)
        self.in_bfloat16 = False
        if device == "auto" and self.device.type != "cpu":
            self._try_device(corpus.dev[:2])

    def _try_device(self, examples: Sequence[Example]) -> None:
        """Right code can fail on a GPU: a tensor that is made with no device stays on the CPU."""
        try:
            self.read(examples)
        except (RuntimeError, TypeError) as error:
            failed, self.device = self.device, torch.device("cpu")
            self.reader.to(self.device)
            self.read(examples)  # A fault that has nothing to do with the device shows here.
            print(f"Using the CPU, since this reader fails on {failed}: {error}", file=sys.stderr)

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
        self.loss(examples)  # A fault that has nothing to do with precision shows here.
        is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        self.in_bfloat16 = is_native and self.device.type == "cpu"
        try:
            self.loss(examples).backward()
            torch.nn.utils.clip_grad_norm_(self.reader.parameters(), 1, error_if_nonfinite=True)
        except (RuntimeError, TypeError):
            print("Using float32, which is slower: this reader fails in bfloat16.", file=sys.stderr)
            self.in_bfloat16 = False
        self.reader.zero_grad()

    def read(self, examples: Sequence[Example]) -> Reading:
        batch = make_batch(examples, self.vectors.ids, self.config).to(self.device)
        # Only training is rounded, so that a saved reader gives the answers that were scored.
        is_rounded = self.in_bfloat16 and self.reader.training
        with torch.autocast("cpu", torch.bfloat16) if is_rounded else nullcontext():
            reading: Reading = self.reader(batch)
        return reading

    def loss(self, examples: Sequence[Example]) -> Tensor:
        reading = self.read(examples)
        starts, ends = torch.tensor([each.span for each in examples], device=self.device).T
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
