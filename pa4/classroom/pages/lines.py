"""The class as a table: a line for each student and upload."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pa4.classroom.book import Book
from pa4.classroom.ledger import statuses
from pa4.classroom.ledger.facts import Grade
from pa4.classroom.person import Person
from pa4.classroom.totals.attempts import folded
from pa4.classroom.totals.readings import Reading
from pa4.classroom.totals.reckoning import Reckoning
from pa4.classroom.totals.total import Total

NO_GRADE = Grade((), "", "", "", statuses.NOT_GRADED)


@dataclass(frozen=True)
class Line:
    person: Person
    status: str
    key: str = ""  # empty for someone who sent nothing
    grade: Grade = NO_GRADE
    flags: Sequence[str] = ()
    lateness: str = ""
    handed_in: str = ""
    source: str = ""
    teammates: Sequence[str] = ()
    is_listed: bool = True
    counts: bool = True  # whether it is the one line that stands for its student
    reading: Reading | None = field(default=None, compare=False)

    @property
    def tasks(self) -> Mapping[str, float]:
        return dict(self.grade.tasks)

    @property
    def mistakes(self) -> list[str]:
        return sorted({name for _, name in self.grade.mistakes})

    @property
    def forgiven(self) -> list[str]:
        return sorted({name for _, name in self.grade.forgiven})

    @property
    def by_task(self) -> set[tuple[str, str]]:
        return {*self.grade.mistakes, *self.grade.forgiven}


def lines_of(book: Book) -> list[Line]:
    reckoning = book.reckoning()
    return [line for total in book.totals for line in _lines(total, reckoning)]


def _lines(total: Total, reckoning: Reckoning) -> Iterator[Line]:
    """Each key shows the attempt that counts, or else its last."""
    student = total.student
    holds = [f"Held: {hold.words}." for hold in total.holds if not hold.is_routine]
    if not student.attempts:
        yield Line(student.person, total.status, flags=holds, is_listed=student.is_listed)
    shown = {folded(each.entry.key): Reading((each,)) for each in student.attempts}
    shown |= {folded(each.top.entry.key): each for each in reversed(total.readings)}
    for _, reading in sorted(shown.items()):
        attempt, grade = reading.top, reckoning.grade_of(reading) or NO_GRADE
        counts = reading == total.reading
        status = grade.status if reading in total.readings else statuses.REPLACED
        owners = reckoning.students.owners[attempt]
        times = reckoning.deadline([attempt]).times_of(attempt)
        flags = [*attempt.entry.review, *attempt.flags, *grade.review]
        if counts:
            flags += [*total.record_flags(), *holds]
        yield Line(
            student.person,
            total.status if counts else status,
            attempt.entry.key,
            grade,
            list(dict.fromkeys(flags)),
            str(reckoning.lateness_of(reading)[0]),
            total.handed_in if counts else "".join(time.isoformat() for time in times[:1]),
            attempt.latest.source,
            [each.person.name for each in owners if each is not student],
            student.is_listed,
            counts,
            reading,
        )
