"""Takes in an export's uploads, and adds each to the ledger as it was seen."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from tqdm import tqdm

from pa4.classroom.ledger.digests import digest
from pa4.classroom.ledger.facts import Dropped, Facts, Report, Sighting, Source, TrainingRun
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.lms.items import Found, Upload
from pa4.classroom.person import BY_HAND
from pa4.intake import Submission, names, take_in
from pa4.intake.listing import File, Refused
from pa4.intake.records import Records
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part

MOST_REPORTS, MOST_REPORT_MB = 10, 50


def live_sightings(facts: Facts) -> list[Sighting]:
    dropped = {number for fact in facts.every(Dropped) for number in fact.sightings}
    return [each for each in facts.every(Sighting) if each.number not in dropped]


def definitions_of(part: Part) -> list[str]:
    """Name all that students write, as `Submission.lacks` does."""
    return [f"{file}:{name}" for file in part.files for name in sorted(part.written_names[file])]


def half_read_sources(facts: Facts) -> list[str]:
    is_read = {source.name: source.is_read for source in facts.every(Source)}
    return [name for name in is_read if not is_read[name]]


def _own_files(submission: Submission, part: Part) -> Iterator[tuple[str, str]]:
    for path, text in {**submission.spare, **submission.sources}.items():
        if text != part.starter_of(path):
            yield names.plain(path), digest(text)


def _runs_in(records: Records) -> Iterator[TrainingRun]:
    for checked in (run.checked for run in records.runs if run.checked.fingerprints):
        yield TrainingRun(printable(checked.name, 100), tuple(map(digest, checked.fingerprints)))


@dataclass(frozen=True)
class Receiver:
    ledger: Ledger
    part: Part
    source: str
    given_time: str = ""
    with_script: bool = False
    repairs: int = 0

    def receive(self, found: Found) -> list[int]:
        """Give the numbers of the sightings. An export's that are known are not added again."""
        # A zip that was read before is as old as it was then, though copying has renewed its date.
        sources = self.ledger.facts.every(Source) if found.content else ()
        as_of = next((s.as_of for s in sources if s.content == found.content), found.made_at)
        # If this is interrupted, no total may be given as if the export had never come.
        self.ledger.add(Source(self.source, False, found.content, as_of))
        self.ledger.commit()
        known = {each: each.number for each in live_sightings(self.ledger.facts)}
        numbers = []
        for upload in tqdm(found.uploads, "Reading", unit="upload", disable=None, delay=1):
            sighting = self._take_in(upload, as_of)
            if sighting not in known or upload.entry.system == BY_HAND:
                known[sighting] = len(self.ledger.facts.every(Sighting)) + 1
                self.ledger.add(replace(sighting, number=known[sighting]))
            numbers.append(known[sighting])
        self.ledger.add(Source(self.source, is_read=True))
        return numbers

    def _take_in(self, upload: Upload, made_at: float) -> Sighting:
        files: list[File] = []
        with ExitStack() as opened:

            def list_files() -> Sequence[File]:
                files[:] = upload.list_files(opened)
                return files

            intake = take_in(list_files, self.part)
            plain = submission = intake.submission
            if self.with_script:
                submission = take_in(list_files, self.part, with_script=True).submission
            reports = tuple(self._keep(intake.reports[:MOST_REPORTS]))
        others = [plain.spare, *(each.sources for each in plain.rivals)]
        return Sighting(
            0,
            upload.entry,
            self.source,
            as_of=made_at or max((file.modified for file in files), default=0),
            work=self.ledger.keep_submission(submission),
            code=digest([plain.sources, plain.is_unread, *filter(None, others)]),
            lacks=tuple(plain.lacks),
            has_code=len(plain.lacks) < len(definitions_of(self.part)),
            reports=reports,
            evidence=tuple(plain.report.items()),
            given_time=self.given_time,
            is_unread=plain.is_unread,
            files=tuple(_own_files(plain, self.part)),
            wants=tuple(dict.fromkeys(map(names.plain, plain.wants))),
            spare=tuple(plain.spare),
            runs=tuple(_runs_in(intake.records)),
            record_flags=tuple(intake.records.flags()),
            figures=self.ledger.keep_figures(intake.records.figures(self.part)),
            repairs=self.repairs,
        )

    def _keep(self, documents: Sequence[File]) -> Iterator[Report]:
        for document in documents:
            try:
                file = self.ledger.keep(document.read(MOST_REPORT_MB), document.suffix)
            except Refused:
                file = ""
            yield Report(str(document.path), file, document.size)
