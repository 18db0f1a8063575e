"""Joins the sightings of one upload into an attempt. Exports overlap, and are read again."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pa4.classroom.ledger.facts import EarlierGrade, Facts, Rules, Ruling, Sighting
from pa4.classroom.ledger.receiving import live_sightings
from pa4.classroom.person import BY_HAND, Entry


@dataclass(eq=False)
class Attempt:
    """One thing that was handed in, however many exports have shown it."""

    sightings: list[Sighting]
    name: str = ""  # its key, with a number where several have that key
    is_repeat: bool = False  # whether its work was seen before, and other work since
    flags: list[str] = field(default_factory=list)  # of whose it is
    is_group_s: bool = False
    runs_with_newer: set[int] = field(default_factory=set)  # Their --at was for other uploads.
    came_with_others: bool = False  # Its --at may have been meant only for those.
    worksheet_times: list[str] = field(default_factory=list)
    worksheet_run: int = 0  # when the last of those was read
    earlier_worksheet_run: int = 0  # and when the one before it was, if any
    is_draft: bool = False
    ruled_time: Ruling | None = None
    ruled_on_time: Ruling | None = None  # This lifts its penalty, and says nothing of its order.
    ruled_files: Ruling | None = None  # which of its copies are graded
    kept_grades: list[tuple[str, ...]] = field(default_factory=list)  # each by its work
    repairs: list["Attempt"] = field(default_factory=list)  # They have its time and its owners.

    @property
    def pieces(self) -> list["Attempt"]:
        """Give its repairs, the last first, and then itself."""
        return [*self.repairs[::-1], self]

    @property
    def work(self) -> str:
        return self.ruled_files.work[0] if self.ruled_files else self.latest.work

    @property
    def timed_in_run(self) -> int:
        """When staff last ruled on its time, or 0."""
        ruling = self.ruled_on_time or self.ruled_time
        return ruling.run if ruling else 0

    @property
    def is_waived(self) -> bool:
        """Whether staff called it on time, and no time has been given for it since."""
        told = [self.worksheet_run]
        for time in self.given_times:
            told.append(min(each.run for each in self.sightings if each.given_time == time))
        return self.ruled_on_time is not None and self.ruled_on_time.run >= max(told)

    @property
    def is_outdated(self) -> bool:
        """Whether Moodle's worksheet has a new time for it, and no download has come with that."""
        if not self.earlier_worksheet_run or self.timed_in_run >= self.worksheet_run:
            return False
        return all(each.run <= self.earlier_worksheet_run for each in self.sightings)

    def awaits(self, time: str) -> bool:
        return self.is_outdated and self.worksheet_times[-1] == time

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @property
    def latest(self) -> Sighting:
        """The newest export to show it says best what it holds, and whose it is."""
        return max(self.sightings, key=recency)

    @property
    def entry(self) -> Entry:
        return self.latest.entry

    @property
    def is_by_hand(self) -> bool:
        return self.first.entry.system == BY_HAND

    @property
    def given_times(self) -> list[str]:
        """Give each time from an --at. A second may correct the first, or be a slip itself."""
        own = (each for each in self.sightings if each.run not in self.runs_with_newer)
        return list(dict.fromkeys(each.given_time for each in own if each.given_time))


def recency(sighting: Sighting) -> tuple[float, int]:
    return 0 if sighting.entry.system == BY_HAND else sighting.as_of, sighting.number


def channel(sighting: Sighting) -> str:
    """Within one channel, a later export shows what has taken the place of an earlier one's."""
    return sighting.entry.system or f"folder {sighting.source}"


def folded(key: str) -> str:
    return unicodedata.normalize("NFC", key).casefold()


def attempts_of(facts: Facts) -> list[Attempt]:
    """Give the attempts in the order in which they were first seen, each with its repairs."""
    unkept = {(folded(each.key), each.code) for each in facts.every(EarlierGrade)}
    by_id: defaultdict[object, list[Attempt]] = defaultdict(list)
    attempts = []
    for sighting in live_sightings(facts):
        entry = sighting.entry
        own_time = "" if entry.system == "gradescope" else entry.time  # Its key is its id.
        identity = folded(entry.key), entry.system, entry.upload_id, own_time, sighting.repairs
        earlier = by_id[identity]
        if attempt := _seen_before(sighting, earlier):
            attempt.sightings.append(sighting)
        else:
            is_repeat = any(is_same_work(each, sighting) for each in earlier)
            is_repeat |= not sighting.is_adopted and (folded(entry.key), sighting.code) in unkept
            earlier.append(Attempt([sighting], is_repeat=is_repeat))
            attempts.append(earlier[-1])
    _name(attempts)
    _leave_times_to_newcomers(attempts, facts.every(Sighting))
    by_sighting = {each.number: attempt for attempt in attempts for each in attempt.sightings}
    for ruling in facts.every(Ruling):
        ruled = by_sighting.get(ruling.sighting)
        if ruled and ruling.rules is Rules.TIME:
            ruled.ruled_time, ruled.ruled_on_time = ruling, None
        elif ruled and ruling.rules is Rules.ON_TIME:
            ruled.ruled_on_time = ruling
        elif ruled and ruling.rules is Rules.USE:
            ruled.ruled_files = ruling
        elif ruled and ruling.rules is Rules.KEEP_GRADE:
            ruled.kept_grades.append(ruling.work)
    for repair in attempts:
        if repaired := by_sighting.get(repair.first.repairs):
            repaired.repairs.append(repair)
    return [each for each in attempts if not each.first.repairs]


def _seen_before(sighting: Sighting, earlier: Sequence[Attempt]) -> Attempt | None:
    """`earlier` have its key, and whatever id and time its system gives."""
    if not earlier or sighting.entry.time or sighting.entry.system == "gradescope":
        return next(iter(earlier), None)
    if sighting.entry.system == BY_HAND:
        # After other work, the same files are a return to them, unless their time is the same too.
        rerun = (each for each in earlier if sighting.given_time in each.given_times)
        return next((each for each in (*rerun, earlier[-1]) if is_same_work(each, sighting)), None)
    in_channel = [
        (seen, attempt)
        for attempt in earlier
        for seen in attempt.sightings
        if channel(seen) == channel(sighting)
    ]
    in_channel.sort(key=lambda pair: recency(pair[0]))
    for seen, attempt in reversed(in_channel):
        is_last = seen is in_channel[-1][0]
        # Files that nobody has touched are the same, though a new course may read them anew.
        is_untouched = seen.as_of == sighting.as_of and seen.source == sighting.source
        if is_untouched and is_last and seen.reports == sighting.reports:
            return attempt
        if (is_last or sighting.as_of <= seen.as_of) and is_same_work(attempt, sighting):
            return attempt
    return earlier[-1] if is_same_work(earlier[-1], sighting) else None


def is_same_work(attempt: Attempt, sighting: Sighting) -> bool:
    seen = attempt.latest
    before, now = ({report.file for report in each.reports} for each in (seen, sighting))
    return seen.code == sighting.code and (before <= now if seen.is_adopted else before == now)


def _leave_times_to_newcomers(attempts: Sequence[Attempt], every: Sequence[Sighting]) -> None:
    """A whole folder's --at is for the uploads that came into it last, even if since dropped."""
    seen_again = {each.number for attempt in attempts for each in attempt.sightings[1:]}
    arrivals: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for sighting in (each for each in every if each.number not in seen_again):
        arrivals[sighting.source][sighting.run] += 1
    for attempt in (each for each in attempts if not each.is_by_hand):
        attempt.came_with_others = arrivals[attempt.first.source][attempt.first.run] > 1
        for sighting in attempt.sightings:
            if any(attempt.first.run < run <= sighting.run for run in arrivals[sighting.source]):
                attempt.runs_with_newer.add(sighting.run)


def _name(attempts: Sequence[Attempt]) -> None:
    totals = Counter(folded(each.entry.key) for each in attempts)
    so_far: Counter[str] = Counter()
    for attempt in attempts:
        key = folded(attempt.entry.key)
        so_far[key] += 1
        attempt.name = attempt.entry.key + (f"@{so_far[key]}" if totals[key] > 1 else "")
