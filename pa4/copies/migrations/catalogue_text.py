"""Writes a catalogue's entries as text, in the plainest form that reads back the same."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pa4.errors import UserError
from pa4.spec.catalogue_file import NO_FORM, Entries, read_entries
from pa4.spec.entries import Edit, Mistake

COMMON = "(common)"  # This stands for the hint that several tasks share under a mistake's id.
WIDTH = 100
INDENT = "    "
GLUE = "\N{NO-BREAK SPACE}"
WRAPPER = textwrap.TextWrapper(WIDTH, "", INDENT, break_long_words=False, break_on_hyphens=False)


def as_catalogue_text(entries: Entries, task: str) -> str:
    lines = [f"# Wrong and right ways to do task {task}. docs/extending.md explains this format."]
    if solution := entries.solution.strip():
        lines += ["solution:", textwrap.indent(solution, INDENT)]
    lines += ["", *(line for each in entries.mistakes for line in _mistake(each)), ""]
    for way in (each for each in entries.right_ways if each.edit):
        name = " ".join(way.name.replace(":", ",").split())
        lines.append(_written(f"{'layout' if way.layout else 'right'} {name}: ", [way.edit]))
    return "\n".join(lines).rstrip() + "\n"


def _mistake(mistake: Mistake) -> Iterator[str]:
    hint = "" if mistake.hint == COMMON else mistake.hint
    # A line that began with a dash would be read as a form.
    words = f"wrong {mistake.id}: {hint}".replace(" - ", f"{GLUE}- ")
    yield WRAPPER.fill(words).replace(GLUE, " ")
    groups: list[list[Edit]] = []
    for way in filter(None, mistake.ways):
        is_alike = groups and len(way) == 1 and list(groups[-1][0]) == list(way)
        if is_alike and _fits(_written("  - ", [*groups[-1], way])):
            groups[-1].append(way)
        else:
            groups.append([way])
    yield from [_written("  - ", group) for group in groups] or [f"  - {NO_FORM}"]


def _written(opening: str, edits: Sequence[Edit]) -> str:
    """Several edits must replace one and the same text."""
    changes = [_change(old, [edit[old] for edit in edits]) for old in edits[0]]
    on_one_line = opening + " AND ".join(changes)
    if _fits(on_one_line):
        return on_one_line
    return opening + "\nAND ".join(changes).replace("\n", f"\n{INDENT}")


def _change(old: str, news: Sequence[str]) -> str:
    befores = [old] if old == old.strip() and "\n" not in old else []
    afters = [[new.replace(old, "$") for new in news], list(news)]
    if any(new != new.strip() for new in news):
        afters = []
    for before in (*befores, _quoted(old)):
        for after in map(" OR ".join, afters):
            change = f"{before} =>\n{after}" if "\n" in after else f"{before} => {after}"
            if _means(change, old, news):
                return change
    return f"{_quoted(old)} => {' OR '.join(map(_quoted, news))}"


def _fits(text: str) -> bool:
    return "\n" not in text and len(text) <= WIDTH


def _means(change: str, old: str, news: Sequence[str]) -> bool:
    """Try it between two other changes, as it may stand in an edit."""
    text = f"wrong it: hint\n  - @ => @\nAND {change}\nAND @@ => @".replace("\n", f"\n{INDENT}")
    with suppress(UserError):
        (mistake,) = read_entries(text, Path(), {}).mistakes
        return list(mistake.ways) == [{"@": "@", old: new, "@@": "@"} for new in news]
    return False


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n")
    return f"`{escaped}`"
