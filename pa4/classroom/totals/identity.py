"""Tells which records are of one person."""

from collections.abc import Collection, Hashable, Sequence

from pa4.classroom.person import Person


def keys_of(person: Person) -> set[Hashable]:
    """Two records are one person's if they share an id or, having none, have the same name."""
    return {*person.identifiers()} or {("name", person.name)}


def number_people(records: Sequence[Collection[Hashable]]) -> list[int]:
    """Take each record's keys. Give it a number that is the same for all of one person's."""
    leaders = list(range(len(records)))

    def leader(place: int) -> int:
        while leaders[place] != place:
            place = leaders[place]
        return place

    firsts: dict[Hashable, int] = {}
    for place, keys in enumerate(records):
        for key in keys:
            low, high = sorted((leader(place), leader(firsts.setdefault(key, place))))
            leaders[high] = low
    return [leader(place) for place in range(len(records))]
