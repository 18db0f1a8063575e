"""Runs your decoder for your `generate`, and keeps its caches from one text to the next."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from .llama import Cache, Decoder

# A long text is read in pieces, since one head has a score for each new token and each key.
MOST_SCORES = 2**18
LONGEST_PIECE = 256
Read = tuple[int, ...]  # To `generate`, the ids that have been read stand for the caches.


class Reader:
    """A `model` for `generate`. What a text shares with the one before it is not read again."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.device = decoder.words.weight.device
        self.caches: dict[int, Cache] = {}
        self._read: Read = ()

    @torch.inference_mode()
    def __call__(self, ids: Sequence[int], cache: Read | None) -> tuple[Tensor, Read]:
        text = (*(cache or ()), *ids)
        *_, last = self.vectors(text, self._shared_with(text[:-1]))
        return self.decoder.logits(last[:, -1])[0].cpu(), text

    def _shared_with(self, text: Read) -> int:
        if text[: len(self._read)] == self._read:
            return len(self._read)
        pairs = enumerate(zip(self._read, text, strict=False))
        return next((place for place, (old, new) in pairs if old != new), len(text))

    def vectors(self, text: Read, start: int = 0) -> Iterator[Tensor]:
        """Yield the decoder's output for each piece of a text, from the token at `start`."""
        # Ctrl-C may have stopped a call when only some of the layers had read its tokens.
        self._read = text[:start]
        for layer, (keys, values) in list(self.caches.items()):
            if not start:
                del self.caches[layer]
            elif keys.shape[2] > start:
                self.caches[layer] = keys[:, :, :start], values[:, :, :start]
        while (done := len(self._read)) < len(text):
            piece = text[done : done + min(LONGEST_PIECE, MOST_SCORES // (done + 1) + 1)]
            vectors = self.decoder(torch.tensor([piece], device=self.device), self.caches)
            self._read += piece
            yield vectors

    @property
    def cache_bytes(self) -> int:
        return sum(each.nbytes for cache in self.caches.values() for each in cache)


class SharedLinear(nn.Linear):
    """On some processors torch multiplies a single vector on one core. This gives each a share."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, bias=False, device="meta")
        self.weight = layer.weight
        shares = math.gcd(torch.get_num_threads(), self.out_features)
        self._shares = self.weight.view(shares, -1, self.in_features).mT

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() != self.in_features:
            return nn.functional.linear(x, self.weight)
        copies = x.reshape(1, 1, -1).expand(len(self._shares), 1, -1)
        return (copies @ self._shares).view(*x.shape[:-1], -1)


def speed_up(decoder: Decoder) -> None:
    """For a decoder on the CPU. Your own code still makes every call."""
    # Once it has freed a block this large, Linux's allocator reuses the smaller ones. Until then it
    # asks the system for each anew, which takes a quarter of the time of reading a long prompt.
    torch.empty(30 * 2**20, dtype=torch.uint8)
    for owner in list(decoder.modules()):
        for name, layer in list(owner.named_children()):
            if type(layer) is nn.Linear and layer.bias is None:
                setattr(owner, name, SharedLinear(layer))
