"""Turns an upload, however messy, into the source files to grade."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pa4.errors import UserError
from pa4.intake.choosing import Chooser
from pa4.intake.listing import File, Refused, list_path
from pa4.intake.report import inspect_report, other_documents, reports_in
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part

MOST_NOTES = 12


@dataclass(frozen=True)
class Submission:
    """An upload once it is taken in: the code to grade, and what was noticed on the way."""

    sources: Mapping[str, str]  # by the paths that the course gives its files
    notes: Sequence[str] = ()  # for the student
    review: Sequence[str] = ()  # flags: why a person should look
    tries_script: bool = False  # whether to run its training script for a few steps
    report: Mapping[str, str] = field(default_factory=dict)  # what shows the experiments were run
    doubts: Sequence[str] = ()  # flags that are raised only if a point is lost
    is_unread: bool = False  # An upload that is refused gets no score, rather than a 0.
    lacks: Sequence[str] = ()  # each definition that has no work, as "FILE:NAME"


def read_submission(path: Path, part: Part, with_script: bool = False) -> Submission:
    if not path.exists():
        raise UserError(f"There is no folder or file at {path}.")
    with ExitStack() as opened:
        return take_in(lambda: list_path(path.resolve(), opened), part, with_script)


def take_in(
    list_files: Callable[[], Sequence[File]],
    part: Part,
    with_script: bool = False,
    reports: list[File] | None = None,
) -> Submission:
    """An upload that is refused gives a submission too, which is empty and says why.

    `reports` gains the files that may be the report, the likeliest first.
    """
    try:
        chooser = Chooser(list_files(), part)
        sources = chooser.sources(part.report.SCRIPT if with_script and part.report else None)
    except Refused as refusal:
        reason = printable(f"The upload was not graded: {refusal}.", 400)
        advice = "Upload only your code, as UTF-8 files or in a plain zip, and your report."
        if refusal.other_part:
            advice = f"Hand it in there. Staff grade it with --part {refusal.other_part}."
        return Submission({}, [f"{reason} {advice}"], [reason], is_unread=True)
    notes, review, doubts = (
        [printable(text, 400) for text in dict.fromkeys(texts)][:MOST_NOTES]
        for texts in (chooser.notes, chooser.review, chooser.doubts)
    )
    if reports is not None:
        reports += reports_in(chooser.files) or other_documents(chooser.files)
    report = inspect_report(chooser.files, part)
    return Submission(sources, notes, review, with_script, report, doubts, lacks=chooser.lacks)
