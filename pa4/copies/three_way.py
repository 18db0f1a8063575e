"""Lines up two edited versions of a text against the one that both came from."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Stretch(NamedTuple):
    """The lines that each version has in one part of the text."""

    base: list[str]
    yours: list[str]
    new: list[str]

    def merged(self) -> list[str] | None:
        """Give None if both have changed it, each in their own way."""
        if self.yours == self.base:
            return self.new
        return self.yours if self.new in (self.base, self.yours) else None


def stretches(base: list[str], yours: list[str], new: list[str]) -> Iterator[Stretch]:
    """Cut the text at each line that both have kept."""
    in_yours, in_new = _kept(base, yours), _kept(base, new)
    base_start = your_start = new_start = 0
    for line in sorted(in_yours.keys() & in_new.keys()):
        your_line, new_line = in_yours[line], in_new[line]
        yield Stretch(base[base_start:line], yours[your_start:your_line], new[new_start:new_line])
        yield Stretch([base[line]], [base[line]], [base[line]])
        base_start, your_start, new_start = line + 1, your_line + 1, new_line + 1
    yield Stretch(base[base_start:], yours[your_start:], new[new_start:])


def _kept(base: Sequence[str], edited: Sequence[str]) -> dict[int, int]:
    """Say where each line of `base` that is still there has gone."""
    blocks = SequenceMatcher(None, base, edited, autojunk=False).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}
