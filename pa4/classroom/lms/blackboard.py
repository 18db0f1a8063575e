"""Reads Blackboard's zip, whose files are called Title_username_attempt_time_file."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from pa4.classroom.lms.items import (
    Item,
    Listing,
    Sorted,
    Upload,
    contents,
    from_attempts,
    listing,
    shared_start,
)
from pa4.classroom.person import Entry, Person
from pa4.intake.listing import File, Refused

# The word before the time is "attempt" in the course's language.
NAME = re.compile(r"(?P<owner>.+?_.+?)_[^\d_]+_(?P<time>\d{4}(-\d\d){5})(\.txt|_(?P<file>.+))")
RECEIPT = re.compile(r"[^:\n]+: (?P<name>.+) \((?P<login>[^()\n]+)\)")  # Name: Ann Lee (alee)
MOST_RECEIPT_MB = 1


def read(items: Sequence[Item], due: datetime | None) -> Sorted:
    attempts: defaultdict[str, list[tuple[datetime, Listing]]] = defaultdict(list)
    signed: dict[str, Person] = {}
    others = []
    for item in items:
        name = NAME.fullmatch(item.name)
        if not (name and item.file and (time := _time(name["time"]))):
            others.append(item)
            continue
        owner = name["owner"]
        attempts[owner].append(
            (time, contents(item, name["file"]) if name["file"] else listing([]))
        )
        if not name["file"] and (person := _signer(item.file, owner)):
            signed[owner] = person

    uploads: list[Upload] = []
    title = _title(attempts, signed)
    for owner, sent in attempts.items():
        login = owner.removeprefix(title)
        person = signed.get(owner, Person(login, login=login))
        entry = Entry(person.login, (person,), "blackboard", person.login, person.login)
        uploads += from_attempts(entry, sent, due)
    return uploads, others


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _signer(receipt: File, owner: str) -> Person | None:
    """Each attempt has a text file, whose first line names the student."""
    try:
        found = RECEIPT.match(receipt.text(MOST_RECEIPT_MB)[:500])
    except Refused:
        return None
    if found and owner.endswith(f"_{found['login']}"):
        return Person(found["name"], login=found["login"])
    return None


def _title(owners: Collection[str], signed: dict[str, Person]) -> str:
    """Find the assignment's title, which comes before each username.

    Both may hold underscores, so the surest sign is an attempt's text file, which names the user.
    """
    for owner, person in signed.items():
        return owner.removesuffix(person.login)
    return shared_start(owners, "_")
