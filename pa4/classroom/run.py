"""Grades every upload of a class, on all cores, and keeps each grade as soon as it is made."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

from tqdm import tqdm

from pa4.classroom.store import Store
from pa4.classroom.uploads import Upload
from pa4.files import write_whole
from pa4.grading.grader import Grader
from pa4.grading.part import Part
from pa4.grading.results import Results
from pa4.intake import Submission, take_in
from pa4.kit.replies import Trouble
from pa4.kit.values import printable


def fingerprint(part: Part, submission: Submission) -> str:
    """Changes with anything that could change the grade or its feedback."""
    settings = {**asdict(part.course), "root": None}
    inputs = [part.id, part.digest, settings, asdict(submission)]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def unconfined(uploads: Sequence[Upload], store: Store) -> list[str]:
    """What graded code was free to do, in whichever run made each of these grades."""
    stored = filter(None, (store.results(upload.entry.key) for upload in uploads))
    gaps = (gap for results in stored for gap in results["extra_data"].get("unconfined", ()))
    return list(dict.fromkeys(gaps))


def _timed_out(results: Results) -> bool:
    """A busy host can cause that, so such a grade is made again on every run."""
    return any(Trouble.TIMEOUT.value in reason for reason in results["extra_data"]["review"])


def grade_all(
    grader: Grader, uploads: Sequence[Upload], store: Store, jobs: int, with_script: bool = False
) -> Counter[str]:
    """Count the uploads that were "graded", "unchanged", or "failed" by our own fault."""

    def grade(upload: Upload) -> str:
        key = upload.entry.key
        try:
            with ExitStack() as opened:
                submission = take_in(lambda: upload.list_files(opened), grader.part, with_script)
            write_whole(
                store.folder / "work" / f"{key}.json", json.dumps(asdict(submission)).encode()
            )
            stamp, stored = fingerprint(grader.part, submission), store.results(key)
            if stored and stored["extra_data"]["fingerprint"] == stamp and not _timed_out(stored):
                return "unchanged"
            store.results_path(key).unlink(missing_ok=True)
            results = grader.grade(submission)
            results["extra_data"]["fingerprint"] = stamp
            store.save_results(key, results)
        except Exception as error:  # One upload's trouble must not cost the others their grades.
            store.results_path(key).unlink(missing_ok=True)
            upload.entry.review.append(f"The grader failed: {printable(repr(error), 400)}")
            return "failed"
        return "graded"

    pool = ThreadPoolExecutor(jobs)
    try:
        outcomes = pool.map(grade, uploads)
        return Counter(tqdm(outcomes, "Grading", len(uploads), unit="upload", disable=None))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
