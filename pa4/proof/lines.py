"""Measures how often the line that a grade shows is the one that an edit changed."""

import difflib
from collections.abc import Collection, Iterable, Sequence

from pa4.kit.judge.verdicts import Verdict
from pa4.kit.source.statements import statements_of

Rank = int | None  # of the first changed line among those shown, from 1


def changed_lines(old: str, new: str) -> set[int]:
    """The lines of the statements in `new` that differ. One that is gone leaves its neighbours."""
    lines: set[int] = set()
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False)
    for change, _, _, start, stop in matcher.get_opcodes():
        if change != "equal":
            lines |= set(range(start + 1, stop + 1)) or {start, start + 1}
    statements = statements_of(new)
    touched = {statements.get(line) for line in lines}
    return {line for line, statement in statements.items() if statement in touched}


def rank(verdicts: Iterable[Verdict], changed: Collection[int]) -> Rank:
    """Read the first lines that a student would meet."""
    shown = (each.diagnosis.location.lines for each in verdicts if each.diagnosis)
    lines = next(filter(None, shown), [])
    return next((n for n, place in enumerate(lines, 1) if place["line"] in changed), None)


def summary(ranks: Sequence[Rank]) -> str:
    first, among = ranks.count(1), len(ranks) - ranks.count(None)
    return (
        f"Of {len(ranks)} wrong programs, the changed line comes first for {first} "
        f"({first / len(ranks):.0%}), and among three for {among} ({among / len(ranks):.0%})."
    )
