"""Notices when work that staff had mended gives way to work that earns less."""

from collections.abc import Iterator

from pa4.classroom.ledger.facts import Facts, Grade, Sighting
from pa4.classroom.totals.readings import Reading
from pa4.classroom.totals.students import Student


class LostMends:
    def __init__(self, facts: Facts) -> None:
        grades = facts.every(Grade)
        self._last_scores = {work: each.score or 0 for each in grades for work in each.work}

    def doubts(self, student: Student, reading: Reading, score: float) -> list[str]:
        return [
            f"{words} That earned {self._last_scores[work]:g} points, and no longer counts."
            for work, words in dict(_mends(student, reading)).items()
            if work not in reading.work and self._last_scores.get(work, 0) > score
        ]


def _mends(student: Student, reading: Reading) -> Iterator[tuple[str, str]]:
    """Yield the work of each repair, and of each copy that staff seem to have edited."""
    for attempt in student.attempts:
        for repair in attempt.repairs if attempt not in reading.layers else ():
            yield repair.work, f"Staff repaired {attempt.name}."
        for copy in attempt.sightings:
            if any(_is_edited(copy, layer.latest) for layer in reading.layers if not layer.repairs):
                yield copy.work, f"The copy of this upload in {copy.source} has other code."


def _is_edited(copy: Sighting, other: Sighting) -> bool:
    """A system that numbers or times its uploads never changes one."""
    first, second = ((each.key, each.upload_id, each.time) for each in (copy.entry, other.entry))
    is_one_upload = first == second and bool(copy.entry.upload_id or copy.entry.time)
    return is_one_upload and copy.files != other.files
