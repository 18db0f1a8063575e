"""Adds a run's uploads to those that the class has, and says whose they are."""

import re
from collections.abc import Sequence

from pa4.classroom.identity import everyone, keys_of
from pa4.classroom.matching import add_roster
from pa4.classroom.person import Entry, Person

# These notes are worked out afresh whenever the class changes.
PASSING = re.compile(r"in the roster\.$|more than one upload\.$|^The grader failed")


def enrol(stored: Sequence[Entry], new: Sequence[Entry], roster: Sequence[Person]) -> list[Entry]:
    """A new upload takes the place of a stored one with its key, and leaves the others alone."""
    earlier = {entry.key.casefold(): entry for entry in stored if entry.key}
    known_as = {}
    for entry in new:
        if before := earlier.pop(entry.key.casefold(), None):
            entry.key, known_as[before.key] = before.key, before.people
    kept = list(earlier.values())
    for entry in kept:
        entry.review = [note for note in entry.review if not PASSING.search(note)]

    # Without a roster, those who are already known by an id stand in for one.
    people = [
        person
        for entry in stored
        for person in entry.people
        if person.identifiers() or not entry.key
    ]
    known = list(roster or dict.fromkeys(people))
    # Uploads of different runs may well be one student's, so each run is matched by itself.
    runs: dict[int, list[Entry]] = {}
    for entry in (*kept, *new) if known else ():
        runs.setdefault(entry.first_run, []).append(entry)
    for entries in runs.values():
        add_roster(entries, known)
    # Someone who has left the roster keeps the ids that an earlier one gave them.
    for entry in new:
        if not any(person.identifiers() for person in entry.people) and any(
            note.endswith("is not in the roster.") for note in entry.review
        ):
            entry.people = known_as.get(entry.key, entry.people)
    for entry in () if roster else (*kept, *new):
        entry.review = [note for note in entry.review if not PASSING.search(note)]

    present = everyone(person for entry in (*kept, *new) for person in entry.people)
    absent = [Entry("", [person]) for person in known if present.isdisjoint(keys_of(person))]
    return [*kept, *new, *absent]
