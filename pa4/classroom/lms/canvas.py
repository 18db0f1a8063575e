"""Reads Canvas's zip, whose files are called name_LATE_user_upload_file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median_low

from pa4.classroom.lms.items import Item, Sorted, Upload, listing
from pa4.classroom.person import Entry, Person
from pa4.intake.listing import File

TAIL = r"_(?P<upload>\d{1,18})_(?P<file>.+)"
ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]+)" + TAIL)
NAMED = re.compile(r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)" + TAIL)
NUMBERED = re.compile(r"(?P<name>\D*_\d{1,3})(?P<late>_LATE)?_(?P<id>\d+)" + TAIL)  # as team_2


def read(items: Sequence[Item], due: datetime | None) -> Sorted:
    """Canvas tells that an upload is late, and not when it came, so `due` is not needed."""
    files = {item.name: item.file for item in items if item.file}
    names = _parsed(list(files))
    if not _is_canvas(list(names.values()), len(items)):
        return [], list(items)
    owners: dict[str, list[re.Match[str]]] = {}
    for name in names.values():
        owners.setdefault(f"{name['name']}_{name['id']}", []).append(name)
    uploads = [
        Upload(_entry(key, own), listing([_as_sent(files[name.string], name) for name in own]))
        for key, own in owners.items()
    ]
    return uploads, [item for item in items if item.name not in names]


def _as_sent(file: File, name: re.Match[str]) -> File:
    return replace(file.at(name["file"]), uploaded=int(name["upload"]))


def _entry(key: str, names: Sequence[re.Match[str]]) -> Entry:
    last = max(names, key=lambda name: int(name["upload"]))
    is_late = any(name["late"] for name in names)
    entry = Entry(key, (Person(key),), "canvas", upload_id=int(last["upload"]), is_late=is_late)
    if last.re is ANONYMOUS:
        return entry
    person = Person(last["name"], canvas_id=last["id"])
    return replace(entry, people=(person,), account=last["id"], label=last["name"])


def _parsed(texts: Sequence[str]) -> dict[str, re.Match[str]]:
    """Split each file's name into its fields.

    Canvas's names have two numbers in a row, the user's and the upload's. Where there are three,
    either the first ends a group's name or the last begins the file's, and the other names decide.
    """
    names = {t: name for t in texts if (name := ANONYMOUS.fullmatch(t) or NAMED.fullmatch(t))}
    rivals = {t: n for t in names if names[t].re is NAMED and (n := NUMBERED.fullmatch(t))}
    clear = [int(name["upload"]) for text, name in names.items() if text not in rivals]
    usual = median_low(clear) if clear else None
    for text, rival in rivals.items():
        second, third = int(names[text]["upload"]), int(rival["upload"])
        # The uploads to one assignment have numbers that are close together.
        if third >= 100 if usual is None else abs(third - usual) < abs(second - usual):
            names[text] = rival
    return names


def _is_canvas(names: Sequence[re.Match[str]], count: int) -> bool:
    """Whether most names are Canvas's.

    Zips called hw_4_1001_ann.zip and hw_4_1002_bo.zip fit its pattern, but would all be user 4's.
    """
    is_one_id = len({name["id"] for name in names}) == 1
    is_all_zips = len(names) > 1 and all(name["file"].endswith(".zip") for name in names)
    return 2 * len(names) > count and not (is_one_id and is_all_zips)
