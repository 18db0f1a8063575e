"""Reads Moodle's zip, whose folders or files are called Name_participant_assignsubmission_file."""

import re
from collections.abc import Sequence
from datetime import datetime

from pa4.classroom.lms.items import Item, Listing, Sorted, Upload, contents, overlaid
from pa4.classroom.person import Entry, Person

NAME = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z0-9]+(_(?P<file>.*))?")


def read(items: Sequence[Item], due: datetime | None) -> Sorted:
    """The names tell no time, so `due` is not needed."""
    owners: dict[str, tuple[Entry, list[Listing]]] = {}
    others = []
    for item in items:
        if name := NAME.fullmatch(item.name):
            key, people = f"moodle_{name['id']}", (Person(name["name"]),)
            entry = Entry(key, people, "moodle", name["id"], name["name"])
            owners.setdefault(entry.key, (entry, []))[1].append(contents(item, name["file"]))
        else:
            others.append(item)
    return [Upload(entry, overlaid(layers)) for entry, layers in owners.values()], others
