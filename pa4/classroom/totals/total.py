"""One student's total in one part, or the reasons why it is held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pa4.classroom.ledger.facts import Comment, Grade, Marks, Ruling
from pa4.classroom.totals.holds import Hold
from pa4.classroom.totals.readings import Reading
from pa4.classroom.totals.shared_runs import SharedRuns
from pa4.classroom.totals.students import Student

Steps = tuple[tuple[str, float], ...]  # how a total is reached, such as ("Autograded", 46)
FLOOR = "A total is at least 0"


@dataclass(frozen=True)
class Total:
    part: str
    student: Student
    status: str
    marks: Marks  # their own row of the sheets
    readings: Sequence[Reading] = ()  # The first is the one that all else here is of.
    ruling: Ruling | None = None  # that chose it
    grade: Grade | None = None
    points: Mapping[str, float] = field(default_factory=dict)  # by rubric line
    comments: Mapping[str, str] = field(default_factory=dict)
    coded: Sequence[Comment] = ()  # the comments that were given by their codes
    handed_in: str = ""  # in ISO form, if it is known
    lateness: str = ""  # such as "2 days 3 hours late"; empty if on time
    extension: str = ""  # such as "until Friday 5 March 2027, 23:59 (UTC)"
    late_penalty: float = 0
    late_step: str = ""  # the name of the step that takes that off
    steps: Steps = ()
    holds: Sequence[Hold] = ()
    slip_days_used: frozenset[int] = frozenset([0])  # each count that the facts allow, so far
    shared_runs: SharedRuns | None = None
    long_shots: Sequence[Reading] = ()  # Unlikely readings. They must be graded too.

    @property
    def reading(self) -> Reading | None:
        return next(iter(self.readings), None)

    @property
    def upload(self) -> str:
        return self.reading.top.entry.key if self.reading else ""

    @property
    def autograded(self) -> float | None:
        return self.grade.score if self.grade else None

    @property
    def is_excused(self) -> bool:
        return self.marks.is_excused and not self.holds

    @property
    def total(self) -> float | None:
        return None if self.holds or self.is_excused else sum_of(self.steps)

    def record_flags(self, with_names: bool = True) -> list[str]:
        """Say why the run records need a look. That takes no point, and holds no total."""
        flags = list(self.reading.with_records.record_flags) if self.reading else []
        if self.shared_runs:
            flags.append(self.shared_runs.in_words(with_names))
        return flags

    @property
    def is_flagged(self) -> bool:
        """Whether it has a total that rests on an upload which a person was asked to look at."""
        if self.total is None or self.marks.override is not None or not self.reading:
            return False
        of_code = self.grade.review if self.grade else ()
        return bool(self.reading.top.flags or of_code or self.record_flags())

    @property
    def pending(self) -> str:
        return "excused" if self.is_excused else "; ".join(hold.words for hold in self.holds)


def sum_of(steps: Steps) -> float:
    return round(float(sum(points for _, points in steps)), 2)
