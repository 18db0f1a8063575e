"""Says which of a student's attempts is the later, where the facts tell."""

from collections.abc import Sequence
from datetime import datetime

from pa4.classroom.ledger.facts import Extension
from pa4.classroom.totals.attempts import Attempt, channel, recency
from pa4.classroom.totals.lateness import Deadline
from pa4.spec.times import read_time


def last_of(attempts: Sequence[Attempt], deadline: Deadline) -> list[Attempt]:
    """Give each attempt that may be the last, the one that was seen latest first."""
    last = [
        one
        for one in attempts
        if not any(is_before(one, other, deadline) for other in attempts if other is not one)
    ]
    return (last or list(attempts))[::-1]


def meant_by(row: Extension, attempts: Sequence[Attempt], deadline: Deadline) -> list[Attempt]:
    """Give the attempt whose time staff typed under `handed in`, or each that it may be.

    That is the last one that was there by then, or else the first to come.
    """
    run = max(row.since_run, min(each.first.run for each in attempts))
    there = [each for each in attempts if each.first.run <= run]
    exported = [each for each in attempts if not each.is_by_hand]
    if any(not (each.entry.time or each.worksheet_times) for each in exported):
        there = [each for each in there if each in exported]  # The column is there for those.
    there = [each for each in there if not (each.is_by_hand and each.given_times)]

    # A time before the due time is not that of a late upload, if it can be another's.
    time = read_time(row.handed_in)
    if time and deadline.usual and time <= deadline.usual:
        there = [each for each in there if not each.entry.is_late] or there
    return last_of(there, deadline)


def is_before(one: Attempt, other: Attempt, deadline: Deadline) -> bool:
    """False does not mean after: the order may be unknown."""
    ranks = _rank_in_system(one), _rank_in_system(other)
    if one.entry.system == other.entry.system and all(ranks) and ranks[0] != ranks[1]:
        return ranks[0] < ranks[1] and not _may_be_chosen_over(one, other)
    if (one.is_by_hand or other.is_by_hand) and is_in_same_minute(one, other, deadline):
        return _came_after(other, one, deadline)
    (start, end), (other_start, other_end) = deadline.span_of(one), deadline.span_of(other)
    if _are_both_gradescope_s(one, other) and end != other_end:
        return end < other_start and not _may_be_chosen_over(one, other)
    if (start, end) != (other_start, other_end) and (end <= other_start or other_end <= start):
        return end <= other_start
    return _came_after(other, one, deadline)


def minutes(times: Sequence[datetime]) -> set[float]:
    """Staff read and type times without their seconds."""
    return {time.timestamp() // 60 for time in times}


def is_in_same_minute(one: Attempt, other: Attempt, deadline: Deadline) -> bool:
    first, second = (minutes(deadline.times_of(each)) for each in (one, other))
    return len(first) == 1 and first == second


def _rank_in_system(attempt: Attempt) -> str:
    """Canvas numbers its uploads. Times that have no zone can still be compared with each other."""
    entry = attempt.entry
    if entry.upload_id:
        return f"{entry.upload_id:020}"
    return "" if entry.system == "gradescope" else entry.time


def _are_both_gradescope_s(one: Attempt, other: Attempt) -> bool:
    return one.entry.system == other.entry.system == "gradescope"


def _may_be_chosen_over(earlier: Attempt, later: Attempt) -> bool:
    """Whether a newer export shows the earlier attempt in the later one's place.

    Staff can activate an earlier upload on Gradescope, and a student can attach an old file again
    on Canvas. But an old export that was copied looks new too, so this settles nothing.
    """
    if recency(earlier.latest) < recency(later.latest):
        return False
    is_seen_again = earlier.entry.system == "canvas" and earlier.first.run < later.first.run
    return _are_both_gradescope_s(earlier, later) or is_seen_again


def _came_after(new: Attempt, old: Attempt, deadline: Deadline) -> bool:
    """With no times to go by, say whether the way in which an attempt arrived shows it is newer."""
    if new.first.run <= old.first.run or (new.is_by_hand and len(old.worksheet_times) > 1):
        return False
    if len(old.given_times) > 1 or len(new.given_times) > 1:
        return False  # It was sent twice, or its time was corrected, and the other lies between.
    if new.is_by_hand:
        # Staff add it to what is there. With a time, they speak of when it came and not of order.
        if old.is_by_hand:
            return bool(deadline.times_of(old)) or not deadline.times_of(new)
        is_whole = not new.latest.lacks and (new.latest.reports or not old.latest.reports)
        return not (is_whole and old.entry.system and deadline.times_of(new))
    if new.first.as_of < old.first.as_of:
        return False
    if channel(new.first) == channel(old.first):
        return recency(new.latest) > recency(old.latest)
    is_old_work = new.is_repeat or (new.entry.key != old.entry.key and old.is_by_hand)
    return not new.entry.system and not is_old_work
