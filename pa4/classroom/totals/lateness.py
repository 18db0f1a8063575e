"""Works out how late an attempt may be, and what that costs. An unknown time is not on time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from pa4.classroom.ledger.facts import Extension
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.wording import counted
from pa4.spec.layout import COURSE_FILE
from pa4.spec.settings import Course
from pa4.spec.times import LOOKS_LIKE_A_TIME, in_words, read_time, require_time

DAY = timedelta(days=1)
NEVER = 10_000  # days, which cost the most that lateness can


def due_time(course: Course, part: str) -> datetime | None:
    """Give None for text such as "To be announced". What is nearly a time is refused."""
    text = course.due_for(part)
    if course.late.deducts or LOOKS_LIKE_A_TIME.search(text):
        return require_time(text, f"In {COURSE_FILE}, due")
    return None


def in_order_of_due(course: Course) -> list[str]:
    """Slip days are spent in this order. It is the course's own, unless every part has a time."""
    dues = {part: time for part in course.points if (time := read_time(course.due_for(part)))}
    return (
        sorted(dues, key=dues.__getitem__) if len(dues) == len(course.points) else [*course.points]
    )


@dataclass(frozen=True)
class Lateness:
    by: timedelta | None = timedelta(0)  # None if that is not known
    is_late: bool = False

    @property
    def days(self) -> int:
        """Count the days late. A day that is begun counts in full."""
        return math.ceil((self.by or timedelta(0)) / DAY)

    def __str__(self) -> str:
        if not self.by:
            return "late, by a time that the export does not give" if self.is_late else ""
        hours, minutes = divmod(math.ceil(self.by.total_seconds() / 60), 60)
        parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
        return " ".join(counted(n, unit) for n, unit in parts if n) + " late"


def too_late(course: Course, by: timedelta) -> Lateness:
    """Give the lateness of an upload that came this long after its due time."""
    return Lateness(by, True) if by > timedelta(minutes=course.late.grace_minutes) else Lateness()


def _time_between(due: datetime, time: datetime) -> timedelta:
    """When the clocks go back a day has 25 hours, and its last hour begins no second late day."""
    elapsed = time - due.astimezone(timezone.utc)
    on_the_clock = time.astimezone(due.tzinfo) - due
    return min(elapsed, on_the_clock) if elapsed > DAY else elapsed


@dataclass(frozen=True)
class Charge:
    """What lateness costs: first slip days, and then points."""

    slip_days: int
    points: float

    def in_words(self, lateness: Lateness) -> str:
        """Give the name of its step in a total, or nothing for work that is on time."""
        if not lateness.is_late:
            return "late" if self.points else ""
        if self.slip_days:
            return f"{lateness}, with {counted(self.slip_days, 'slip day')} used"
        return str(lateness)


def charge_for(course: Course, part: str, days_late: int, slip_days_spent: int) -> Charge:
    """`slip_days_spent` is how many the student has used on earlier parts."""
    slip_days = min(days_late, course.late.slip_days - slip_days_spent)
    return Charge(slip_days, _penalty(course, part, days_late - slip_days))


def _penalty(course: Course, part: str, days: int) -> float:
    percent = min(days * course.late.percent_per_day, course.late.cap_percent)
    return round(course.possible(part) * percent / 100, 2)


@dataclass(frozen=True)
class Deadline:
    """When some people's work is due. The members of a group share the latest of their times."""

    course: Course
    part: str
    extensions: Sequence[Extension] = ()
    stated: Callable[[Attempt], Sequence[Extension]] = lambda attempt: ()  # rows with its time

    @property
    def usual(self) -> datetime | None:
        return read_time(self.course.due_for(self.part))

    def times_of(self, attempt: Attempt) -> list[datetime]:
        """Give each time that is claimed for an attempt. The default zone is the due time's."""
        own = [attempt.entry.time] if attempt.entry.time else attempt.given_times
        texts = attempt.worksheet_times or own
        if attempt.ruled_time:
            texts = [attempt.ruled_time.time]
        texts = [row.handed_in for row in self.stated(attempt)] or texts
        zone = self.usual.tzinfo if self.usual else None
        return list(filter(None, (read_time(text, zone) for text in texts)))

    def span_of(self, attempt: Attempt) -> tuple[float, float]:
        """Give the earliest and the latest that an attempt can have come in."""
        due, is_late = self.extended(), self._is_late(attempt)
        if times := [time.timestamp() for time in self.times_of(attempt)]:
            if due is None or is_late in (None, max(times) > due.timestamp()):
                return min(times), max(times)
        if self.usual and due and is_late is not None:
            return (self.usual.timestamp(), math.inf) if is_late else (-math.inf, due.timestamp())
        return -math.inf, math.inf

    def lateness_of(self, attempt: Attempt) -> list[Lateness]:
        """Give each lateness that the facts allow."""
        is_timed_since = any(attempt.timed_in_run <= row.since_run for row in self.stated(attempt))
        if attempt.is_waived and not is_timed_since:
            return [Lateness()]
        is_late, times = self._is_late(attempt), self.times_of(attempt)
        if times or attempt.entry.time:
            due_time(self.course, self.part)  # A time must not be compared with a doubtful one.
        due = self.extended()
        if not (times and due):
            is_on_time = is_late is False or attempt.ruled_on_time
            return [Lateness() if is_on_time else Lateness(None, bool(is_late))]
        found = [too_late(self.course, _time_between(due, time)) for time in times]
        # A time that came after a ruling of "on time" may correct it, or only add to it.
        if is_late is False or attempt.ruled_on_time:
            return [Lateness(), *found]
        if is_late and self.usual and max(times) <= self.usual:
            return [Lateness(None, True)]
        return found

    def possible_days(self, lateness: Lateness) -> set[int]:
        """Give enough of the days late that the facts allow to show whether it matters which."""
        if lateness.by is not None:
            return {lateness.days}
        may_be_free = not lateness.is_late or self.course.late.grace_minutes or self.is_extended
        return {*range(0 if may_be_free else 1, self.course.late.slip_days + 2), NEVER}

    @property
    def is_extended(self) -> bool:
        return self.extended() != self.usual

    def extended(self) -> datetime | None:
        """An extension never brings a due time forward, though it may be meant for another part."""
        times = [self.usual, *(read_time(each.until) for each in self.extensions)]
        if self.usual:
            times += (self.usual + each.days * DAY for each in self.extensions)
        return max(filter(None, times), default=None)

    def extension_in_words(self) -> str:
        due = self.extended()
        return f"until {in_words(due.isoformat())}" if due and self.is_extended else ""

    def _is_late(self, attempt: Attempt) -> bool | None:
        """Give what its system says, unless staff have said better."""
        if self.stated(attempt):
            # If it was never called late, a late time may be meant for an upload still to be read.
            was_never_late = all(each.entry.is_late is False for each in attempt.sightings)
            return False if was_never_late else None
        return None if attempt.ruled_time else attempt.entry.is_late
