"""Finds the figures that a report quotes, and what in the run records gives each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pa4.kit.records import Figure

# A number with decimals, or a percentage. With three digits after a comma it is thousands.
WITH_POINT = r"\d{0,4}\.\d{1,20}"
WITH_COMMA = r"\d{1,4},(?!\d{3}(?!\d))\d{1,4}"
WHOLE_PERCENT = r"\d{1,3}(?=\s?(?:%|per ?cent))"
NUMBER = re.compile(
    rf"(?<![\w.])(?<!\d,)(?:{WITH_POINT}|{WITH_COMMA}|{WHOLE_PERCENT})(?![.,]?\d|e-?\d)"
)
LABEL_BEFORE = re.compile(
    r"(section|figure|fig\.|table|python|torch|cuda|version|§) ?$", re.IGNORECASE
)
SECTION_HEADING = re.compile(r"\d\.\d\.? +[A-Z][^\d]*")
NEARBY_CHARACTERS = 100
LEAST_TICKS = 4


@dataclass(frozen=True)
class Quote:
    number: str  # as the report has it
    page: int
    line: str
    sources: Sequence[str]  # each figure of the run records that it equals, the main ones first


def quotes_in(pages: Sequence[str], figures: Sequence[Figure]) -> Iterator[Quote]:
    by_value = sorted((abs(figure.value), rank) for rank, figure in enumerate(figures))
    values = [value for value, _ in by_value]
    for page, text in enumerate(pages, start=1):
        text = "\n".join(text.splitlines())
        found = list(NUMBER.finditer(text))
        ticks = _ticks([_value(each[0]) for each in found])
        for place, match in enumerate(found):
            before = text[max(match.start() - NEARBY_CHARACTERS, 0) : match.start()]
            after = text[match.end() : match.end() + NEARBY_CHARACTERS]
            line = before.rpartition("\n")[2] + match[0] + after.partition("\n")[0]
            value, rounding = _value(match[0]), _rounding(match[0])
            low, high = (
                bisect_left(values, value - rounding),
                bisect_right(values, value + rounding),
            )
            equal = (figures[rank] for rank in sorted(rank for _, rank in by_value[low:high]))
            fitting = (each for each in equal if _is_in(each.near, f"{before} {after}"))
            sources = list(dict.fromkeys(each.name for each in fitting))
            is_label = LABEL_BEFORE.search(before) or SECTION_HEADING.fullmatch(line.strip())
            is_tick = place in ticks and not _has_words(line)
            if not (is_label or is_tick):
                yield Quote(match[0], page, line.strip(), sources)


def _value(number: str) -> float:
    return float(number.replace(",", "."))


def _rounding(number: str) -> float:
    """Give how far the true value may be from a number with these digits."""
    decimals = len(number.replace(",", ".").partition(".")[2])
    return 0.5 * 10.0**-decimals + 1e-9


def _is_in(word: str, text: str) -> bool:
    whole_word = rf"(?<![^\W\d]){re.escape(word)}(?!\d)"
    return not word or bool(re.search(whole_word, " ".join(text.split()), re.IGNORECASE))


def _has_words(line: str) -> bool:
    return any(character.isalpha() for character in line)


def _ticks(values: Sequence[float]) -> set[int]:
    """Give the places of numbers that go in equal steps, as those along a plot's axis do."""
    places: set[int] = set()
    for start in range(len(values) - LEAST_TICKS + 1):
        window = values[start : start + LEAST_TICKS]
        steps = {round(second - first, 9) for first, second in pairwise(window)}
        if len(steps) == 1 and steps != {0}:
            places.update(range(start, start + LEAST_TICKS))
    return places
