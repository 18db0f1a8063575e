"""Who handed in what, and the roster of those who should have."""

from collections import defaultdict
from collections.abc import Sequence

from pa4.classroom.matching import add_roster
from pa4.classroom.person import Entry, Person
from pa4.classroom.roster_file import read_roster

__all__ = ["Entry", "Person", "add_roster", "flag_repeats", "read_roster"]


def flag_repeats(entries: Sequence[Entry]) -> None:
    """Flag a student who has two uploads. Both are kept, for a person to choose between."""
    owners: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        for identifier in {each for person in entry.people for each in person.identifiers()}:
            owners[identifier].append(entry)
    for (_, value), shared in sorted(owners.items()):
        for entry in shared if len(shared) > 1 else ():
            entry.review.append(f"{value} appears with more than one upload.")
