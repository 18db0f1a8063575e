"""Notices when work that staff had mended gives way to work that lacks the mend."""

from collections.abc import Iterator, Mapping

from pa4.classroom.ledger.facts import Grade, Sighting
from pa4.classroom.ledger.grading import Work
from pa4.classroom.totals.readings import Reading
from pa4.classroom.totals.students import Student


def lost_mends(student: Student, reading: Reading, grades: Mapping[Work, Grade]) -> Iterator[str]:
    """Yield a sentence for each that did better in some task. The reading must have a grade."""
    now = dict(grades[reading.work].tasks)
    for work, words in dict(_mends(student, reading)).items():
        before = grades[work].tasks if work in grades else ()
        if tasks := [task for task, points in before if points > now.get(task, points)]:
            yield f"{words} That earned more for {' and '.join(tasks)}, and no longer counts."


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
