"""Notices when work that staff had mended gives way to work that earns less."""

from collections.abc import Iterator, Mapping

from pa4.classroom.ledger.facts import Grade, Sighting
from pa4.classroom.ledger.grading import Work
from pa4.classroom.totals.readings import Reading
from pa4.classroom.totals.students import Student


def lost_mends(student: Student, reading: Reading, grades: Mapping[Work, Grade]) -> Iterator[str]:
    """Yield a sentence for each that earned more than this reading, which must have a grade."""
    for work, words in dict(_mends(student, reading)).items():
        earned = grades[work].score if work in grades else None
        if earned and earned > (grades[reading.work].score or 0):
            yield f"{words} That earned {earned:g} points, and no longer counts."


def _mends(student: Student, reading: Reading) -> Iterator[tuple[Work, str]]:
    """Yield the work of each repaired attempt, and of each copy that staff seem to have edited."""
    for attempt in student.attempts:
        if attempt.repairs and attempt not in reading.layers:
            yield Reading((attempt,)).work, f"Staff repaired {attempt.name}."
        for copy in attempt.sightings:
            if any(_is_edited(copy, layer.latest) for layer in reading.layers if not layer.repairs):
                yield (copy.work,), f"The copy of this upload in {copy.source} has other code."


def _is_edited(copy: Sighting, other: Sighting) -> bool:
    """A system that numbers or times its uploads never changes one."""
    first, second = ((each.key, each.upload_id, each.time) for each in (copy.entry, other.entry))
    is_one_upload = first == second and bool(copy.entry.upload_id or copy.entry.time)
    return is_one_upload and copy.files != other.files
