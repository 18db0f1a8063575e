"""Upgrades the course file. It gains our new settings and comments, and keeps every value."""

import difflib
import re
from collections.abc import Iterator

from pa4.copies.merging import merge_texts
from pa4.copies.toml_edits import Settings, settings_of

GRADED = ("points", "report")


def upgrade_course_file(base: str, yours: str, new: str) -> str:
    """Take our changes one by one, and pass over any that would change what the course does."""
    pieces = list(_pieces(yours, merge_texts(base, yours, new, on_conflict_keep_yours=True)))
    before, offered = settings_of(yours), settings_of(new)
    taken = [kept for kept, _ in pieces]
    for place, (_, proposed) in enumerate(pieces):
        attempt = [*taken[:place], proposed, *taken[place + 1 :]]
        if _is_harmless("".join(attempt), before, offered):
            taken = attempt
    return "".join(taken)


def graded_work_on_offer(base: str, yours: str, new: str) -> Iterator[str]:
    """Yield a table for each part that has new tasks, or new lines in its rubric."""
    known = settings_of(base) | settings_of(yours)
    tables: dict[str, list[str]] = {}
    for (*table, key), points in settings_of(new).items():
        if table and table[0] in GRADED and (*table, key) not in known:
            tables.setdefault(".".join(table), []).append(f"{key} = {points}")
    return (f"[{table}] {', '.join(lines)}" for table, lines in tables.items())


def _pieces(yours: str, merged: str) -> Iterator[tuple[str, str]]:
    """Pair each stretch of the file with what we would put there. A new table stands alone."""
    old, new = yours.splitlines(True), merged.splitlines(True)
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        kept, proposed = "".join(old[start:end]), "".join(new[new_start:new_end])
        if kept:
            yield kept, proposed
        else:
            yield from (("", paragraph) for paragraph in re.split(r"(?<=\n\n)", proposed))


def _is_harmless(text: str, before: Settings, offered: Settings) -> bool:
    try:
        after = settings_of(text)
    except ValueError:
        return False
    added = after.keys() - before.keys()
    keeps_values = all(after.get(key) == value for key, value in before.items())
    return keeps_values and all(key in offered and key[0] not in GRADED for key in added)
