"""Turns an upload, however messy, into the source files to grade."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from pa4.errors import UserError
from pa4.intake.choosing import Chooser
from pa4.intake.listing import File, Refused, list_path
from pa4.intake.records import Records, read_records
from pa4.intake.report import documents_in, inspect_report
from pa4.intake.rivals import swaps
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part

MOST_NOTES = 12
MOST_RIVALS = 15


@dataclass(frozen=True)
class Submission:
    """An upload once it is taken in: the code to grade, and what was noticed on the way."""

    sources: Mapping[str, str]  # by the paths that the course gives its files
    notes: Sequence[str] = ()  # for the student
    review: Sequence[str] = ()  # flags: why a person should look
    tries_script: bool = False  # whether to run its training script for a few steps
    report: Mapping[str, str] = field(default_factory=dict)  # what shows the experiments were run
    doubts: Sequence[str] = ()  # why a lost point may not be the student's fault
    is_unread: bool = False  # An upload that is refused gets no score, rather than a 0.
    lacks: Sequence[str] = ()  # each definition that has no work, as "FILE:NAME"
    wants: Sequence[str] = ()  # the paths of the helpers and settings that its code names
    spare: Mapping[str, str] = field(default_factory=dict)  # by name, if it lacks some work
    # Where an upload has copies that differ, each other choice among them is a rival.
    choice: Sequence[str] = ()  # the copies that these sources come from
    rivals: Sequence["Submission"] = ()
    is_tie: bool = False  # whether this rival may as well be what the student meant


@dataclass(frozen=True)
class Intake:
    """A submission, and the rest of its upload that a marker needs."""

    submission: Submission
    reports: Sequence[File] = ()  # the files that may be the report, the likeliest first
    records: Records = field(default_factory=Records)


def read_submission(path: Path, part: Part, with_script: bool = False) -> Submission:
    if not path.exists():
        raise UserError(f"There is no folder or file at {path}.")
    with ExitStack() as opened:
        return take_in(lambda: list_path(path.resolve(), opened), part, with_script).submission


def take_in(
    list_files: Callable[[], Sequence[File]], part: Part, with_script: bool = False
) -> Intake:
    """An upload that is refused gives a submission too, which is empty and says why."""
    script = part.report.SCRIPT if with_script and part.report else None
    try:
        chooser = Chooser(list_files(), part)
        first = _submission(chooser, chooser.sources(script))
    except Refused as refusal:
        reason = printable(f"The upload was not graded: {refusal}.", 400)
        advice = "Upload only your code, as UTF-8 files or in a plain zip, and your report."
        if refusal.other_part:
            advice = f"Hand it in there. Staff grade it with --part {refusal.other_part}."
        return Intake(Submission({}, [f"{reason} {advice}"], [reason], is_unread=True))
    records = read_records(chooser.files, part)
    report = inspect_report(chooser.files, records, part)

    def finished(submission: Submission) -> Submission:
        review = [*submission.review, *records.flags()]
        return replace(submission, review=review, tries_script=with_script, report=report)

    def choice_of(each: Chooser) -> list[str]:
        contested = {rival.name for rival in chooser.rivals}
        return [printable(copy, 200) for copy in each.choice(contested)]

    rivals, doubts = [], list(first.doubts)
    others = swaps(chooser.rivals, MOST_RIVALS)
    if len(others) > MOST_RIVALS:
        doubts.append("It has too many copies of the work to try them all.")
    for swap in others[:MOST_RIVALS]:
        other, is_tie = chooser.again(), all(each.is_tie for each in swap)
        try:
            rival = _submission(other, other.sources(script, {r.name: r.file for r in swap}))
        except Refused as refusal:
            doubts.append(printable(f"Another copy was not read: {refusal}.", 400))
        else:
            rivals.append(replace(finished(rival), choice=choice_of(other), is_tie=is_tie))
    submission = replace(finished(first), doubts=doubts, choice=choice_of(chooser), rivals=rivals)
    return Intake(submission, documents_in(chooser.files, part), records)


def _submission(chooser: Chooser, sources: Mapping[str, str]) -> Submission:
    notes, review, doubts = (
        [printable(text, 400) for text in dict.fromkeys(texts)][:MOST_NOTES]
        for texts in (chooser.notes, chooser.review, chooser.doubts)
    )
    spare = chooser.spare() if chooser.lacks else {}
    return Submission(
        sources, notes, review, doubts=doubts, lacks=chooser.lacks, wants=chooser.wants, spare=spare
    )
