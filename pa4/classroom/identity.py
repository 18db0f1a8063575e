"""Tells which records are of one person."""

from collections.abc import Hashable, Iterable, Sequence

from pa4.classroom.person import Person


def keys_of(person: Person) -> set[Hashable]:
    """Two records are one person's if they share an id or, having none, have the same name."""
    return {*person.identifiers()} or {("name", person.name)}


def is_same(one: Person, other: Person) -> bool:
    return not keys_of(one).isdisjoint(keys_of(other))


def everyone(people: Iterable[Person]) -> set[Hashable]:
    return {key for person in people for key in keys_of(person)}


def number_people(people: Sequence[Person], uploads: Sequence[str] = ()) -> list[int]:
    """Give each record a number, which is the same for all the records of one person.

    Given the key of each record's upload, namesakes with no id are told apart by that.
    """
    leaders = list(range(len(people)))

    def leader(place: int) -> int:
        while leaders[place] != place:
            place = leaders[place]
        return place

    firsts: dict[Hashable, int] = {}
    for place, person in enumerate(people):
        is_by_upload = uploads and not person.identifiers()
        for key in {(person.name, uploads[place])} if is_by_upload else keys_of(person):
            low, high = sorted((leader(place), leader(firsts.setdefault(key, place))))
            leaders[high] = low
    return [leader(place) for place in range(len(people))]
