"""Calls `generate` with a made-up model, which notes what it is given."""

import zlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from pa4.kit.probing import Program, Unusable
from pa4.kit.standard import probes

VOCAB_SIZE = 300  # Up to 256, equal ints are one object, so `is` would pass for `==`.
COMMON_TOKENS = 47
MOST_CALLS = 200


class Memory:
    """The stand-in's cache."""

    def __init__(self, ids: list[int]) -> None:
        self.ids = ids


class StandIn:
    """Its next token depends on all that it has read. `choose` takes the lowest logit."""

    def __init__(self, end_id: int) -> None:
        self._end_id = end_id
        self.fed: list[list[int]] = []
        self.drawn: list[int] = []

    def model(self, ids: list[int], cache: Memory | None) -> tuple[Tensor, Memory]:
        if not isinstance(ids, list | tuple) or {type(each) for each in ids} != {int}:
            raise Unusable(f"The model takes a list of one or more ids, and got {ids!r:.60}.")
        if not isinstance(cache, Memory | None):
            raise Unusable(f"The model takes None or a cache of its own, and got {cache!r:.60}.")
        self.fed.append(list(ids))
        self._refuse_endless()
        read = [*(cache.ids if cache else ()), *ids]
        token = 3 + zlib.crc32(repr(read).encode()) % COMMON_TOKENS
        if len(read) % 8 == 6 and self._end_id:
            token = 0  # It is a token like any other.
        logits = torch.linspace(0, 1, VOCAB_SIZE)
        logits[token if len(read) % 8 else self._end_id] = -1
        return logits, Memory(read)

    def choose(self, logits: Tensor) -> int:
        if not isinstance(logits, Tensor) or logits.shape != (VOCAB_SIZE,):
            raise Unusable("`choose` takes the logits (V,), just as the model returned them.")
        self.drawn.append(int(logits.argmin()))
        self._refuse_endless()
        return self.drawn[-1]

    def _refuse_endless(self) -> None:
        if len(self.fed) + len(self.drawn) > MOST_CALLS:
            raise Unusable(f"Your loop was still going after {MOST_CALLS} calls.")


def generate(program: Program, given: Mapping[str, Any], **inputs: Any) -> dict[str, Any]:
    stand_in = StandIn(given["end_id"])
    supplied = {"model": stand_in.model, "choose": stand_in.choose}
    reply = probes.call(program, given=given, supplied=supplied, **inputs)
    # Right code may also give the model the last token, whose logits it then has no use for.
    is_spare = stand_in.fed[len(stand_in.drawn) :] == [stand_in.drawn[-1:]]
    fed = stand_in.fed[:-1] if is_spare else stand_in.fed
    return reply | {"noted": {"fed": fed, "drawn": stand_in.drawn}}
