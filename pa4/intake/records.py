"""Reads an upload's run records, and has the part's report module check them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pa4.intake.listing import File, Refused
from pa4.kit.records import CheckedRun, Figure
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part

RECORDS = re.compile(r"records?\b[^/]{0,20}\.json", re.IGNORECASE)
MOST_FILES = 100
MOST_RECORDS = 500
MOST_MB = 8
MOST_FLAGS = 5
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
NO_CHECK = CheckedRun("", why_unchecked="this course has no check for them")


@dataclass(frozen=True)
class Run:
    record: Any  # as the student's file has it
    summary: Any  # from the report module's `read_run`
    checked: CheckedRun


@dataclass(frozen=True)
class Records:
    runs: Sequence[Run] = ()
    unusable: int = 0

    @property
    def sound(self) -> list[Run]:
        return [run for run in self.runs if not run.checked.fault]

    def flags(self) -> list[str]:
        faulty = [run.checked for run in self.runs if run.checked.fault]
        flags = [
            printable(
                f"The run record ({each.name}) does not support its score: {each.fault}.", 400
            )
            for each in faulty[:MOST_FLAGS]
        ]
        if len(faulty) > MOST_FLAGS:
            flags.append(
                f"{len(faulty) - MOST_FLAGS} more run records do not support their scores."
            )
        return flags

    def in_words(self) -> str:
        sentences = [f"Found {len(self.runs) or 'no'} run records."]
        reasons = Counter(run.checked.why_unchecked for run in self.sound)
        if checked := reasons.pop("", 0):
            sentences.append(f"The scores of {checked} were worked out again, and are right.")
        if faulty := len(self.runs) - len(self.sound):
            sentences.append(f"Left out, since they do not support their scores: {faulty}.")
        sentences += (f"Unchecked, since {reason}: {count}." for reason, count in reasons.items())
        if self.unusable:
            sentences.append(f"{self.unusable} more are unreadable.")
        return " ".join(sentences)

    def figures(self, part: Part) -> list[Figure]:
        if part.report and hasattr(part.report, "figures"):
            records = [run.record for run in self.sound]
            with suppress(*MALFORMED):
                return list(part.report.figures(records, part.course.root / "data"))
        return []


def read_records(files: Sequence[File], part: Part) -> Records:
    if part.report is None:
        return Records()
    runs: dict[object, Run] = {}
    unusable = 0
    for record in islice(_records(files), MOST_RECORDS):
        try:
            summary, checked = part.report.read_run(record), NO_CHECK
            if hasattr(part.report, "check"):
                checked = part.report.check(record, part.course.root / "data")
            # A run is often there twice: in its own folder, and in the list of all.
            runs[summary, checked] = Run(record, summary, checked)
        except MALFORMED:
            unusable += 1
    return Records(_with_twins_marked(list(runs.values())), unusable)


def _with_twins_marked(runs: Sequence[Run]) -> list[Run]:
    """One run may have been made into several, by changing its settings in the record."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for run in runs:
        for fingerprint in run.checked.fingerprints:
            names[fingerprint].add(run.checked.name)
    marked = []
    for run in runs:
        same = {name for each in run.checked.fingerprints for name in names[each]}
        if (twins := same - {run.checked.name}) and not run.checked.fault:
            fault = f"it has the same id, or the same times, as the record ({min(twins)})"
            marked.append(replace(run, checked=replace(run.checked, fault=fault)))
        else:
            marked.append(run)
    return marked


def _records(files: Sequence[File]) -> Iterator[Any]:
    for file in islice((file for file in files if RECORDS.fullmatch(file.path.name)), MOST_FILES):
        try:
            content = json.loads(file.read(MOST_MB))
        except (Refused, ValueError, RecursionError):
            content = None
        yield from content if isinstance(content, list) else [content]
