"""Why a total is not given, and what settles it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from pa4.classroom.ledger import statuses
from pa4.classroom.ledger.facts import Choice
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.lateness import Deadline, Lateness
from pa4.classroom.totals.readings import Reading, as_ruled, emails_on_top
from pa4.classroom.totals.students import Student
from pa4.grading.result import earnings


class Why(Enum):
    STALE = auto()
    NO_GRADE = auto()  # Nothing was handed in, or it could not be graded.
    DRAFT = auto()
    WHOSE_UPLOAD = auto()
    WHICH_UPLOAD = auto()
    WHICH_FILES = auto()
    DOUBT = auto()
    TIME = auto()
    SLIP_DAYS = auto()
    UNMARKED = auto()
    GROUP_DISAGREES = auto()
    NEW_REPORT = auto()
    NEW_RUBRIC = auto()
    ADJUSTMENT = auto()
    OVERRIDE = auto()
    ROW_GONE = auto()


@dataclass(frozen=True)
class Hold:
    why: Why
    words: str
    advice: str = ""
    rulings: tuple[tuple[str, ...], ...] = ()  # the flags of `pa4 rule` for each way to settle it
    emails: tuple[Attempt, ...] = ()  # that lie on top, where the doubt is about what is below them

    @property
    def is_routine(self) -> bool:
        """Every class has these while it is marked, and its tables show them anyway."""
        return self.why in (Why.UNMARKED, Why.NO_GRADE)


KEEP = (("--keep-marks",),)
ROW_GONE = Hold(Why.ROW_GONE, "their row is gone from the sheets", "`pa4 sheet` puts it back.")
UPLOAD_AFTER_OVERRIDE = Hold(
    Why.OVERRIDE,
    "the override was typed when they had no upload",
    "Drop it from the sheet, or keep it with:",
    KEEP,
)
NEWER_THAN_OVERRIDE = Hold(
    Why.OVERRIDE,
    "an upload has come since the override",
    "Change or drop it in the sheet, or keep it with:",
    KEEP,
)
NOT_DOWNLOADED = Hold(
    Why.WHOSE_UPLOAD,
    "Moodle has an upload that is not here",
    "Grade a newer download, or type an override.",
)
SLIP_DAYS_UNKNOWN = Hold(
    Why.SLIP_DAYS,
    "it is not known how many slip days an earlier part used",
    "Merge this folder together with that of every part that is due earlier, each with the roster, "
    "and settle their holds. Take any part that you do not set out of the course file.",
)


def other_scale(before: float, now: float) -> Hold:
    words = f"the override was typed out of {before:g}, and the part is now out of {now:g}"
    return Hold(Why.NEW_RUBRIC, words, "Change it in the sheet, or keep it with:", KEEP)


def which_upload(
    readings: Sequence[Reading], attempts: Sequence[Attempt], deadline: Deadline
) -> Hold:
    emails = emails_on_top(readings)
    readings = [Reading(each.layers[len(emails) :]) for each in readings]
    rulings = []
    for reading in readings:
        top = reading.top
        others = [each for each in attempts if each is not top and each not in emails]
        # An email lies over what came before it without being told to.
        is_plain = not reading.layers[1:] or reading in as_ruled(top, False, others, deadline)
        flags = [] if is_plain else ["--over"]
        flags += ["--with-emails"] if emails else []
        rulings.append(("--count", top.name, *flags))
    words = "more than one upload"
    if len({reading.top for reading in readings}) == 1:
        words = "the last upload has only part of the work"
    advice = "Say which counts:"
    if any("--over" in ruling for ruling in rulings):
        advice = "Say which counts. With --over, another upload supplies what it lacks:"
    return Hold(Why.WHICH_UPLOAD, words, advice, tuple(dict.fromkeys(rulings)), emails)


def which_files(choices: Sequence[Choice]) -> Hold:
    rulings = (tuple(word for file in each.files for word in ("--use", file)) for each in choices)
    advice = f"{earnings((each.files, each.score) for each in choices)}. Say which counts:"
    return Hold(Why.WHICH_FILES, "copies in the upload earn different points", advice, (*rulings,))


def in_doubt(doubts: Sequence[str]) -> Hold:
    advice = (
        f"{' '.join(doubts)} Add a mended copy with --repairs, or type an override. Or let the "
        "grade stand, with any adjustment:"
    )
    words = "the lost points may not be the student's fault"
    return Hold(Why.DOUBT, words, advice, (("--keep-grade",),))


def whose_upload(attempt: Attempt, words: str) -> Hold:
    rulings = (("--owns", attempt.name), ("--disowns", attempt.name))
    return Hold(Why.WHOSE_UPLOAD, words, "Say whether it is:", rulings)


def whose_extension(mover: Student, attempt: Attempt) -> Hold:
    words = f"{mover.person.name} has an extension, and changed groups since the upload"
    advice = (
        f"Say whether they worked on it, with `pa4 rule DIR {mover.label} --owns {attempt.name}`, "
        "or else `--disowns`."
    )
    return Hold(Why.WHOSE_UPLOAD, words, advice)


def changed_in_moodle(attempt: Attempt) -> Hold:
    advice = "Grade a newer download. If its files are the same, give the time of those:"
    return replace(
        NOT_DOWNLOADED, advice=advice, rulings=(("--at", "TIME", "--upload", attempt.name),)
    )


def partly_excused(excused: Attempt, origin: Attempt) -> Hold:
    words = f"{excused.name} was ruled on time, and has a file that came late in {origin.name}"
    advice = "Rule that one on time too, or give the time that is to be charged:"
    rulings = ("--on-time", "--upload", origin.name), ("--at", "TIME", "--upload", excused.name)
    return Hold(Why.TIME, words, advice, rulings)


def draft(attempt: Attempt) -> Hold:
    advice = "Count it all the same, or else type an override:"
    return Hold(Why.DRAFT, statuses.DRAFT, advice, (("--count", attempt.name),))


def unknown_time(attempt: Attempt, lateness: Sequence[Lateness]) -> Hold:
    words = "it is not known when it was handed in"
    if len(lateness) > 1:
        words = "the sources disagree on when it was handed in"
    elif lateness[0].is_late:
        words = "late by an unknown time"
    which = ("--upload", attempt.name)
    return Hold(
        Why.TIME, words, "Give its time:", (("--at", "TIME", *which), ("--on-time", *which))
    )
