"""The three-way merge of an instructor's files ("yours") with newer ones ("new")."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pa4.copies.contents import Files, as_text, saved_like
from pa4.copies.origin import Snapshot, digest, is_corpus
from pa4.copies.three_way import stretches

MARKER = re.compile(r"(<{7}|\|{7}|>{7}) .*|={7}")
COMMENT = re.compile(r"\s*(#|$)")


@dataclass
class Merged:
    files: dict[str, bytes] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # for the files that both sides changed


def merge_files(base: Snapshot, yours: Files, new: Files) -> Merged:
    """Merge two courses. A text in which they clash gets conflict markers."""
    merged = Merged()
    deleted = _folders(base.names) - _folders({*yours})
    for name in sorted({*yours, *new}):
        if name not in yours and _folders({name}) & deleted:
            continue  # Whoever deletes a whole folder does not want what we add to it either.
        content, note = _merge_file(base, name, yours.get(name), new.get(name))
        if content is not None:
            merged.files[name] = content
        if note:
            merged.notes[name] = note
    return merged


def merge_texts(base: str, yours: str, new: str, on_conflict_keep_yours: bool = False) -> str:
    lines: list[str] = []
    for stretch in stretches(_lines(base), _lines(yours), _lines(new)):
        if (merged := stretch.merged()) is not None:
            lines += merged
            continue
        as_it_came, your_lines, new_lines = stretch
        if woven := _with_our_comments(as_it_came, your_lines, new_lines):
            lines += woven
        elif on_conflict_keep_yours:
            lines += your_lines
        else:
            lines += ["<<<<<<< yours\n", *your_lines, "||||||| as it came\n", *as_it_came]
            lines += ["=======\n", *new_lines, ">>>>>>> new\n"]
    return "".join(lines)


def markers(content: bytes, before: bytes = b"") -> Iterator[int]:
    """Yield the line of each conflict marker. A line that `before` had too is not one of ours."""
    own = set((as_text(before) or "").split("\n"))
    for number, line in enumerate((as_text(content) or "").split("\n"), start=1):
        if MARKER.fullmatch(line) and line not in own:
            yield number


def _merge_file(
    base: Snapshot, name: str, yours: bytes | None, new: bytes | None
) -> tuple[bytes | None, str]:
    if base.holds(name, new) or digest(yours) == digest(new):
        return yours, ""
    your_text, new_text = as_text(yours or b""), as_text(new or b"")
    if base.holds(name, yours):
        if yours and new and your_text is not None and new_text is not None:
            return saved_like(yours, new_text), ""
        return new, ""
    if yours is None:
        return None, "changed in pa4, and stays deleted"
    if is_corpus(name):
        return yours, "changed on both sides, and is a corpus, so yours is kept"
    if your_text is None or new_text is None:
        return yours, "changed on both sides, and is not UTF-8 text, so yours is kept"
    if new is None:
        whole = "".join(_lines(your_text))
        text = f"<<<<<<< yours\n{whole}=======\n>>>>>>> new: pa4 no longer has this file\n"
        return saved_like(yours, text), "has your edits, but is gone from pa4"
    text = merge_texts(base.texts.get(name, ""), your_text, new_text)
    return saved_like(yours, text), "has both your edits and ours"


def _with_our_comments(base: list[str], yours: list[str], new: list[str]) -> list[str] | None:
    """It is no conflict if we only added comments, and it is clear where they belong in yours."""
    kept = [n for n, line in enumerate(new) if line in base or not COMMENT.match(line)]
    if not base or [new[n] for n in kept] != base:
        return None
    if kept[-1] - kept[0] + 1 == len(base):
        return [*new[: kept[0]], *yours, *new[kept[-1] + 1 :]]
    if len(yours) == len(base):
        edited = dict(zip(kept, yours, strict=True))
        return [edited.get(n, line) for n, line in enumerate(new)]
    return None


def _lines(text: str) -> list[str]:
    """The last line gets an end too, or else a marker could be joined to it."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _folders(names: set[str]) -> set[PurePosixPath]:
    return {folder for name in names for folder in PurePosixPath(name).parents}
