"""Remembers the uploads that staff have dropped, where that bears on those that are left."""

from collections import defaultdict
from typing import NamedTuple

from pa4.classroom.ledger.facts import Dropped, Facts, Sighting
from pa4.classroom.totals.attempts import Attempt, is_same_work


class _Drop(NamedTuple):
    sighting: Sighting
    run: int
    is_by_name: bool


class DroppedUploads:
    def __init__(self, facts: Facts) -> None:
        sightings = {each.number: each for each in facts.every(Sighting)}
        self._by_key: defaultdict[str, list[_Drop]] = defaultdict(list)
        for fact in facts.every(Dropped):
            for number in fact.sightings:
                drop = _Drop(sightings[number], fact.run, number in fact.named)
                self._by_key[drop.sighting.entry.key].append(drop)

    def stood_in_place_of(self, attempt: Attempt, run: int) -> bool:
        """Whether at that run a later upload stood in its place, which has been dropped since."""
        return any(
            attempt.first.run < drop.sighting.run <= run < drop.run
            for drop in self._by_key[attempt.entry.key]
            if not is_same_work(attempt, drop.sighting)
        )

    def has_come_back(self, attempt: Attempt) -> bool:
        """Whether staff dropped this very work by name, and a later export still had it."""
        return not attempt.is_by_hand and any(
            drop.run < attempt.first.run and is_same_work(attempt, drop.sighting)
            for drop in self._by_key[attempt.entry.key]
            if drop.is_by_name
        )
