"""Turns what an earlier pa4 left in a folder of grades into facts."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pa4.classroom.ledger.digests import content_digest, digest
from pa4.classroom.ledger.facts import Change, EarlierGrade, Grade, Report, Roster, Sighting
from pa4.classroom.ledger.grading import NOT_KEPT, with_result
from pa4.classroom.ledger.receiving import definitions_of
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.person import Entry, Person
from pa4.copies.migrations.grades import OldFolder, OldUpload, old_content_digest, stands
from pa4.grading.results_object import from_object
from pa4.intake import Submission
from pa4.spec.part import Part


def adopt(old: OldFolder, ledger: Ledger, part: Part) -> None:
    """Add the facts. The folder is the old one until they are committed."""
    if old.roster:
        ledger.add(Roster(tuple(Person(**person) for person in old.roster), run=1))
    old_content, content = old_content_digest(part), content_digest(part)
    for number, upload in enumerate(old.uploads(), start=1):
        sighting = _sighting(ledger, part, upload, number)
        ledger.add(sighting)
        ledger.run = max(ledger.run, upload.run + 1)
        for earlier in upload.history:
            code = earlier["extra_data"].get("work", "")
            ledger.add(EarlierGrade(sighting.entry.key, _keep(ledger, earlier), code))
        for change in _changes(upload, sighting.entry):
            ledger.add(change)
        if results := upload.results:
            under = content if stands(part, old_content, results) else "an earlier course"
            when = results["extra_data"].get("graded_at", "")
            blank = Grade((sighting.work,), under, "", when, "")
            ledger.add(with_result(blank, from_object(results), _keep(ledger, results)))
    for key, earlier in old.forgotten():
        ledger.add(EarlierGrade(key, _keep(ledger, earlier)))


def entry_of(upload: OldUpload) -> Entry:
    people = tuple(Person(**person) for person in upload.entry["people"])
    return replace(Entry(**upload.entry), people=people)


def _keep(ledger: Ledger, results: Mapping[str, Any]) -> str:
    return ledger.keep(json.dumps(results, indent=2).encode(), ".json")


def _sighting(ledger: Ledger, part: Part, upload: OldUpload, number: int) -> Sighting:
    entry = entry_of(upload)
    work = code = NOT_KEPT + entry.key
    lacks: list[str] = []
    evidence = upload.results["extra_data"]["report"] if upload.results else {}
    if upload.work:
        submission = Submission(**upload.work)
        for definition in () if submission.is_unread else definitions_of(part):
            file = definition.partition(":")[0]
            if submission.sources.get(file, part.starter[file]) == part.starter[file]:
                lacks.append(definition)
        work = ledger.keep_submission(replace(submission, lacks=lacks))
        code, evidence = digest([submission.sources, submission.is_unread]), submission.report
    reports = []
    if upload.report:
        content = upload.report.read_bytes()
        reports.append(Report(upload.report.name, ledger.keep(content, ".pdf"), len(content)))
    return Sighting(
        number,
        entry,
        upload.source,
        0,
        work,
        code,
        tuple(lacks),
        len(lacks) < len(definitions_of(part)),
        tuple(reports),
        tuple(evidence.items()),
        upload.given_time,
        is_adopted=True,
        run=upload.run,
    )


def _changes(upload: OldUpload, entry: Entry) -> Iterator[Change]:
    grades = [*upload.history, *filter(None, [upload.results])]
    for old, new in pairwise(grades):
        before, after = from_object(old), from_object(new)
        if [task.score for task in before.tasks] != [task.score for task in after.tasks]:
            is_same_work = old["extra_data"].get("work") == new["extra_data"].get("work")
            why = "graded again" if is_same_work else "a new upload"
            when = new["extra_data"].get("graded_at", "")
            for place, person in enumerate(entry.people, start=1):
                label = f"upload:{entry.key}" + (f"#{place}" if place > 1 else "")
                yield Change(label, person.name, entry.key, when, why, before.score, after.score)
