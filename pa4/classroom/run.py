"""Grades every upload of a class, on all cores, and keeps each grade as soon as it is made."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import datetime

from tqdm import tqdm

from pa4.classroom.items import Upload, listing
from pa4.classroom.person import Entry
from pa4.classroom.staleness import content_digest, work_digest
from pa4.classroom.store import Store
from pa4.files import write_whole
from pa4.grading.grader import Grader
from pa4.grading.results import Results
from pa4.intake import Submission, take_in
from pa4.intake.listing import File, Refused
from pa4.kit.runtime.replies import Trouble
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.threads import thread_pool

MOST_REPORT_MB = 50


def fingerprint(part: Part, submission: Submission) -> str:
    """Digest all that could change a grade or its feedback, so that a rerun can skip the rest."""
    course = asdict(part.course)
    settings = [
        course[name] for name in ("seed", "forgive", "points", "report", "limits", "feedback")
    ]
    inputs = [part.id, part.digest, settings, asdict(submission)]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def unconfined(uploads: Sequence[Upload], store: Store) -> list[str]:
    """List what the host could not keep graded code from doing, when these grades were made."""
    stored = filter(None, (store.results(upload.entry.key) for upload in uploads))
    gaps = (gap for results in stored for gap in results["extra_data"].get("unconfined", ()))
    return list(dict.fromkeys(gaps))


def _timed_out(results: Results) -> bool:
    """Whether a grade had a timeout. A busy host can cause one, so it is graded again every run."""
    return any(Trouble.TIMEOUT.value in reason for reason in results["extra_data"]["review"])


def stored_uploads(entries: Sequence[Entry], store: Store) -> list[Upload]:
    """Give the uploads of earlier runs, so that a change of the course regrades them too."""
    return [
        Upload(entry, listing([]), work[0])
        for entry in entries
        if (work := store.work(entry.key)) and work[1] == entry.run
    ]


def is_superseded(upload: Upload, before: Entry, part: Part, store: Store) -> bool:
    """Whether an old export brings back work that an upload from elsewhere has since replaced."""
    earlier = {results["extra_data"].get("work") for results in store.history(before.key)}
    if before.source == upload.entry.source or not earlier or not (work := store.work(before.key)):
        return False
    with ExitStack() as opened:
        digest = work_digest(take_in(lambda: upload.list_files(opened), part))
    return digest in earlier - {work_digest(work[0])}


def _take_in(upload: Upload, part: Part, store: Store, with_script: bool) -> Submission:
    key = upload.entry.key
    with ExitStack() as opened:
        pdfs: list[File] = []
        submission = take_in(lambda: upload.list_files(opened), part, with_script, pdfs)
        store.report_path(key).unlink(missing_ok=True)
        with suppress(Refused):
            for pdf in pdfs[:1]:
                write_whole(store.report_path(key), pdf.read(MOST_REPORT_MB))
    store.save_work(key, submission, upload.entry.run)
    return submission


def grade_all(
    grader: Grader, uploads: Sequence[Upload], store: Store, jobs: int, with_script: bool = False
) -> Counter[str]:
    """Count the uploads that were "graded", "unchanged", or "failed" by our own fault."""

    content = content_digest(grader.part)

    def grade(upload: Upload) -> str:
        entry = upload.entry
        try:
            submission = upload.stored or _take_in(upload, grader.part, store, with_script)
            stamp, stored = fingerprint(grader.part, submission), store.results(entry.key)
            if stored and stored["extra_data"]["fingerprint"] == stamp and not _timed_out(stored):
                return "unchanged"
            results = grader.grade(submission)
            results["extra_data"] |= {
                "fingerprint": stamp,
                "content": content,
                "work": work_digest(submission),
                "graded_at": datetime.now().astimezone().isoformat(timespec="seconds"),
            }
            store.save_results(entry.key, results)
        except Exception as error:  # One upload's trouble must not cost the others their grades.
            store.forget(entry.key)
            entry.review.append(f"The grader failed: {printable(repr(error), 400)}")
            return "failed"
        return "graded"

    pool = thread_pool(jobs)
    try:
        outcomes = pool.map(grade, uploads)
        return Counter(tqdm(outcomes, "Grading", len(uploads), unit="upload", disable=None))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
