"""Grades stored work on all cores, and keeps each grade as soon as it is made."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from tqdm import tqdm

from pa4.classroom.ledger.digests import content_digest, fingerprint
from pa4.classroom.ledger.facts import Choice, Grade
from pa4.classroom.ledger.layering import submission_of
from pa4.classroom.ledger.statuses import FAILED, status_of
from pa4.classroom.ledger.store import Ledger
from pa4.grading.grader import Grader
from pa4.grading.result import Result
from pa4.grading.results_object import as_object
from pa4.kit.runtime.replies import Trouble
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.threads import thread_pool

Work = tuple[str, ...]  # files of submissions, the uppermost first
NOT_KEPT = "not kept:"  # begins the name of work that the first version of pa4 graded


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def is_kept(work: Work) -> bool:
    return not any(name.startswith(NOT_KEPT) for name in work)


def outdated(ledger: Ledger, part: Part, works: Iterable[Work]) -> list[Work]:
    """The host can cause a timeout or a doubt, so such a grade is made again in every run."""
    content, stamp = content_digest(part), fingerprint(part)
    latest = {each.work: each for each in ledger.facts.every(Grade) if each.content == content}

    def stands(grade: Grade | None) -> bool:
        if grade is None or grade.error or grade.timed_out or grade.doubts:
            return False
        return grade.fingerprint == stamp and ledger.path_of(grade.results).is_file()

    return [work for work in works if is_kept(work) and not stands(latest.get(work))]


def grade_all(grader: Grader, ledger: Ledger, works: Sequence[Work], jobs: int) -> Iterator[Grade]:
    part = grader.part
    content, stamp = content_digest(part), fingerprint(part)

    def grade(work: Work) -> Grade:
        blank = Grade(work, content, stamp, now(), FAILED)
        try:
            result = grader.assess(submission_of(ledger, work, part))
        except Exception as error:  # One upload's trouble must not cost the others their grades.
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            return replace(blank, error=printable(cause, 400).rstrip("."))
        results = as_object(result)
        results["extra_data"]["graded_at"] = blank.graded_at
        return with_result(
            blank, result, ledger.keep(json.dumps(results, separators=(",", ":")).encode(), ".json")
        )

    pool = thread_pool(jobs)
    try:
        for made in tqdm(
            pool.map(grade, works), "Grading", len(works), unit="upload", disable=None
        ):
            ledger.add(made)
            ledger.commit()
            yield made
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def with_result(grade: Grade, result: Result, file: str) -> Grade:
    tasks = () if result.is_unread else result.tasks
    return replace(
        grade,
        status=status_of(result),
        results=file,
        score=result.score,
        tasks=tuple((task.id, task.score) for task in tasks),
        mistakes=tuple((task.id, name) for task in tasks for name in task.mistakes),
        forgiven=tuple((task.id, name) for task in tasks for name in task.forgiven),
        review=tuple(result.review),
        script=result.report.get("script", ""),
        unconfined=tuple(result.unconfined),
        timed_out=any(Trouble.TIMEOUT.value in reason for reason in result.review),
        doubts=tuple(result.doubts),
        choices=tuple(Choice(tuple(files), score) for files, score in result.choices),
    )
