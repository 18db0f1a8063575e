"""Reads Brightspace's zip, whose folders or files are called user-folder - Name - time - file."""

import re
from collections.abc import Sequence
from datetime import datetime

from pa4.classroom.lms.items import Item, Listing, Sorted, contents, from_attempts
from pa4.classroom.person import Entry, Person

NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>[\w ,.]+? \d{4})"
    r" (?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(\s(?P<half>[AP]M))?( - (?P<file>.+))?"
)
DATES = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")


def read(items: Sequence[Item], due: datetime | None) -> Sorted:
    owners: dict[str, tuple[Entry, list[tuple[datetime, Listing]]]] = {}
    others = []
    for item in items:
        if (name := NAME.fullmatch(item.name)) and (time := _time(name)):
            owner = name["name"].partition(" - ")[0]  # A group's name comes before its sender's.
            key, people = f"brightspace_{name['id']}", (Person(name["name"]),)
            entry = Entry(key, people, "brightspace", name["id"], owner)
            attempt = (time, contents(item, name["file"]))
            owners.setdefault(entry.key, (entry, []))[1].append(attempt)
        else:
            others.append(item)
    by_owner = (from_attempts(entry, attempts, due) for entry, attempts in owners.values())
    return [upload for uploads in by_owner for upload in uploads], others


def _time(name: re.Match[str]) -> datetime | None:
    # The hour is set apart, or 105 would be read as 10:05.
    text = f"{re.sub('[,.]', '', name['date'])} {name['hour']}:{name['minute']}{name['half'] or ''}"
    for date in DATES:
        try:
            return datetime.strptime(text, f"{date} {'%I:%M%p' if name['half'] else '%H:%M'}")
        except ValueError:
            continue
    return None
