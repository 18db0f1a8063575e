"""Turns a course's catalogues from Python, which 0.1.0 and 0.2.0 allowed, into text.

No merge of lines can cross the two forms, so the instructor's changes are carried over by entry.
"""

import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import TypeVar
from unittest.mock import patch

from pa4.copies.contents import Files, as_text, write_changes
from pa4.copies.merging import Merged
from pa4.copies.migrations.catalogue_text import COMMON, as_catalogue_text
from pa4.copies.migrations.courses import migrated, python_catalogues
from pa4.copies.migrations.own_solutions import your_solution
from pa4.copies.origin import Snapshot
from pa4.errors import UserError
from pa4.kit.runtime.importing import SHARED, import_from
from pa4.spec import hints
from pa4.spec.catalogue import common_hints
from pa4.spec.catalogue_file import SUFFIX, Entries, read_entries
from pa4.spec.entries import Mistake, RightWay

Entry = TypeVar("Entry", Mistake, RightWay)
NO_ENTRIES = Entries([], [], "")


def convert_catalogues(origin: Snapshot, yours: Files, new: Files, merged: Merged) -> None:
    names = python_catalogues(yours)
    for deleted in set(python_catalogues(origin.texts)) - set(names):
        if _as_text_file(deleted) not in yours:
            merged.files.pop(_as_text_file(deleted), None)
    as_it_came = {name: text.encode() for name, text in origin.texts.items()}
    before = _evaluated({**new, **as_it_came}, [name for name in names if name in as_it_came])
    for name, own in _evaluated({**new, **yours}, names).items():
        target, task = _as_text_file(name), PurePosixPath(name).stem.replace("_", "-")
        if target in yours:
            raise UserError(f"{name} and {target} are one task's catalogue. Keep one.")
        merged.files.pop(name, None)
        merged.notes.pop(name, None)
        base, ours = before.get(name, NO_ENTRIES), _read(new, target)
        solution = own.solution if own.solution != base.solution else ours.solution
        if ours.solution and not own.solution:
            solution = your_solution(origin, yours, task, own, ours.solution)
        entries = Entries(
            _carried(base.mistakes, own.mistakes, ours.mistakes, lambda each: each.id),
            _carried(base.right_ways, own.right_ways, ours.right_ways, lambda each: each.name),
            solution,
        )
        text = as_catalogue_text(entries, task)
        if text != as_catalogue_text(ours, task) or target not in new:
            merged.files[target] = text.encode()
            merged.notes[target] = f"takes the place of {name}, with your entries but no comments"


def _as_text_file(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(SUFFIX))


def _carried(
    base: Sequence[Entry], own: Sequence[Entry], ours: Sequence[Entry], key: Callable[[Entry], str]
) -> list[Entry]:
    """Give our entries, with those that the instructor has added, changed or removed."""

    def by_key(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in entries:
            found.setdefault(key(entry), []).append(entry)
        return found

    was, now, result = by_key(base), by_key(own), by_key(ours)
    for name in {**was, **now}:
        if list(map(vars, was.get(name, []))) != list(map(vars, now.get(name, []))):
            result[name] = now.get(name, [])
    return [entry for entries in result.values() for entry in entries]


def _read(files: Files, name: str) -> Entries:
    text = as_text(files.get(name, b"")) or ""
    ids = re.findall(r"^wrong ([^:]+):", text, re.M)
    return read_entries(text, Path(name), dict.fromkeys(ids, COMMON))


def _evaluated(files: Files, names: Collection[str]) -> dict[str, Entries]:
    """Run each of these catalogues, in a scratch copy of the course."""
    found = {}
    with tempfile.TemporaryDirectory() as temporary:
        write_changes(Path(temporary), migrated(files) if names else {})
        for name in names:
            path = Path(temporary, name)
            try:
                with _hints_as_they_were(Path(temporary)):
                    defined = vars(import_from(path.parents[1], f"catalogue.{path.stem}"))
                common = common_hints(path.parents[1])
            except Exception as error:  # It is the instructor's code, and may fail in any way.
                cause = f"{type(error).__name__}: {error}".replace(f"{temporary}/", "")
                raise UserError(f"{name} does not run, so nothing was changed. {cause}") from None
            mistakes = [_with_common_hint(each, common) for each in defined.get("MISTAKES", ())]
            ways, solution = list(defined.get("RIGHT_WAYS", ())), defined.get("SOLUTION", "")
            found[name] = Entries(mistakes, ways, solution)
    return found


def _hints_as_they_were(root: Path) -> AbstractContextManager[object]:
    """In 0.1.0 the engine's module of hints also had those that the course now shares."""
    shared = root / "autograder" / SHARED
    moved = vars(import_from(shared, "hints")) if (shared / "hints.py").is_file() else {}
    return patch.dict(vars(hints), {name: moved[name] for name in moved if name.isupper()})


def _with_common_hint(mistake: Mistake, common: Mapping[str, str]) -> Mistake:
    is_common = mistake.hint.split() == common.get(mistake.id, "").split()
    return Mistake(mistake.id, COMMON if is_common else mistake.hint, *mistake.ways)
