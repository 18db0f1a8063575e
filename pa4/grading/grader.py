"""Grades submissions of one part. torch is imported once, however many there are."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pa4.errors import GraderError
from pa4.grading.answers import LiveAnswers
from pa4.grading.cache import cache_folder
from pa4.grading.other_variants import OtherVariants
from pa4.grading.result import Result, earnings
from pa4.grading.results_object import ResultsObject, as_object
from pa4.grading.scoring import make_result
from pa4.intake import Submission
from pa4.kit.checks import Check
from pa4.kit.code import BrokenReference
from pa4.kit.judge.examining import Examiner
from pa4.kit.judge.judging import Judge
from pa4.kit.judge.verdicts import Verdict
from pa4.kit.runtime.replies import Trouble
from pa4.kit.suite import Suite
from pa4.sandbox.launch import Sandbox
from pa4.sandbox.session import Session
from pa4.spec.layout import PACKAGE, bundled_root
from pa4.spec.part import Part
from pa4.threads import thread_pool

# Code that fails in one of these ways may be right, and lack only what the student's machine has.
MAY_WORK_AT_HOME = {
    Trouble.RAISED,
    Trouble.UNUSABLE,
    Trouble.MISSING,
    Trouble.UNLOADED,
    Trouble.UNINSTALLED,
}


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Grader:
    """Threads may share one. Graded code cannot read the course, or the paths in `private`."""

    def __init__(self, part: Part, private: Sequence[Path] = (), staff_workers: int = 1) -> None:
        part.check_catalogues()
        self.part = part
        secrets = [part.course.root, bundled_root(), PACKAGE, cache_folder(), *private]
        self.sandbox = Sandbox(part.folder, part.course.limits, secrets)
        self.answers = LiveAnswers(part, self.sandbox, staff_workers)
        self.other_variants = OtherVariants(part, self.answers)

    def grade(self, submission: Submission) -> ResultsObject:
        """Give the grade as Gradescope's object, for a script."""
        return as_object(self.assess(submission))

    def assess(self, submission: Submission) -> Result:
        with closing(Grading(self, submission)) as grading:
            for suite, check in () if submission.is_unread else self.part.checks:
                grading.verdict(suite, check)
            if submission.tries_script:
                grading.try_script()
            return grading.result()

    def assess_alone(self, submission: Submission) -> Result:
        """Like `assess`, but sooner where no other upload is keeping the cores busy."""
        self.answers.known_mistakes.load()
        is_over = threading.Event()
        with thread_pool(1) as pool:
            pool.submit(self.answers.work_ahead, lambda: not is_over.is_set())
            try:
                return self.assess(submission)
            finally:
                is_over.set()

    def judge(self, session: Session, answers: LiveAnswers, explains: bool = True) -> Judge:
        """Make the judge of one program. One that `explains` also names mistakes and lines."""
        seconds = self.part.course.limits.task_seconds
        examiner = Examiner(session.twin, answers, session.sources, self.part.starter, seconds / 4)
        return Judge(self.part.suites, session, answers, seconds, examiner if explains else None)

    def close(self) -> None:
        self.answers.close()
        self.sandbox.close()


# Gives a part's one grader, which starts when it is first needed.
GraderOf = Callable[[str], Grader]


class Grading:
    """One submission on its way to a grade, a check at a time."""

    def __init__(self, grader: Grader, submission: Submission) -> None:
        self._grader = grader
        self._submission = submission
        self._session = Session(grader.sandbox, submission.sources)
        self._judge = grader.judge(self._session, grader.answers)
        self._verdicts: dict[Check, Verdict] = {}
        self._report = dict(submission.report)
        self._import_notes: list[str] = []
        self._import_mishaps: list[str] = []
        self._device_notes: list[str] = []
        self._variant_notes: dict[str, str] = {}  # by task
        self._variant_flags: list[str] = []
        self._has_seen_hidden = False
        self._started = time.monotonic()

    def verdict(self, suite: Suite, check: Check) -> Verdict:
        if not check.public and not self._has_seen_hidden:
            self._device_notes = self._judge.device_notes()
        try:
            self._verdicts[check] = self._judge.verdict(suite, check)
        except BrokenReference as error:
            raise GraderError(f"In {suite.path.name}, {check.name}: {error}") from None
        # Notes are visible, so none is taken from code that has met a hidden case.
        self._has_seen_hidden |= not check.public
        if not self._has_seen_hidden:
            self._import_notes = list(self._session.notes)
            self._import_mishaps = list(self._session.mishaps)
            self._look_for_another_variant(suite, self._verdicts[check])
        return self._verdicts[check]

    def _look_for_another_variant(self, suite: Suite, verdict: Verdict) -> None:
        """Look once for each task, when its values first turn out to be wrong."""
        task_id, others = suite.task.id, self._grader.other_variants
        if verdict.passed or verdict.trouble or task_id in self._variant_notes:
            return
        self._variant_notes[task_id] = ""
        if other := others.passed_by(task_id, self._session.twin):
            places = verdict.diagnosis.location.lines if verdict.diagnosis else []
            traced = [place["line"] for place in places]
            self._variant_notes[task_id] = others.note(other, self._submission.sources, traced)
            self._variant_flags.append(
                f"{task_id}: right for another variant, {other.setting.name} = {other.value!r}."
            )

    def try_script(self) -> None:
        """Run the training script in a new worker, which has seen no hidden case."""
        report = self._grader.part.report
        if report is not None:
            case = report.trial()
            with closing(Session(self._grader.sandbox, self._submission.sources)) as session:
                reply = session(report.SCRIPT, case)
            outcome = "it ran" if reply.value is True else reply.explanation or reply.printed[-300:]
            self._report["script"] = f"Tried {case.tried}: {outcome.strip() or 'it failed'}"

    def result(self) -> Result:
        """The grade over the checks that have run."""
        submission = self._submission
        doubts = list(submission.doubts)
        troubles = {verdict.trouble for verdict in self._verdicts.values()}
        if troubles & MAY_WORK_AT_HOME:
            doubts += self._import_mishaps
        if Trouble.UNINSTALLED in troubles:
            doubts.append("Graded code uses a package that is not installed.")
        result = make_result(
            self._grader.part,
            self._verdicts,
            notes=[
                *submission.notes,
                *self._import_notes,
                *self._device_notes,
                *filter(None, self._variant_notes.values()),
            ],
            review=[*submission.review, *dict.fromkeys(self._session.flags), *self._variant_flags],
            doubts=doubts,
            is_unread=submission.is_unread,
            report=self._report,
            host=self._grader.sandbox.host,
            seconds=time.monotonic() - self._started,
        )
        return self._beside_rivals(result)

    def _beside_rivals(self, result: Result) -> Result:
        """Flag a grade if a rival earns more, or has as good a claim and earns less."""
        own, rivals = result.score or 0, self._submission.rivals
        if all(check.passed for check in result.checks):
            rivals = [rival for rival in rivals if rival.is_tie]
        # However many copies there are, together they get the time of one task.
        deadline = time.monotonic() + self._grader.part.course.limits.task_seconds
        choices: list[tuple[Sequence[str], float]] = []
        doubts = []
        for rival in rivals:
            score = self._score_of(rival, deadline)
            if score is None:
                doubts.append(f"There was no time to try {' with '.join(rival.choice)}.")
                break
            is_news = score not in (own, *(known for _, known in choices))
            if is_news and (score > own or rival.is_tie):
                choices.append((rival.choice, score))
        flags = []
        if choices:
            choices.insert(0, (self._submission.choice, own))
            flags.append(f"Its copies differ, and the first was graded: {earnings(choices)}.")
        return replace(
            result,
            review=[*result.review, *doubts, *flags],
            doubts=[*result.doubts, *doubts],
            choices=choices,
        )

    def _score_of(self, rival: Submission, deadline: float) -> float | None:
        """Give what another choice of files earns on the same checks, or None if time runs out."""
        part, verdicts = self._grader.part, {}
        with closing(Session(self._grader.sandbox, rival.sources)) as session:
            judge = self._grader.judge(session, self._grader.answers, explains=False)
            for suite, check in part.checks:
                if time.monotonic() > deadline:
                    return None
                if check in self._verdicts:
                    verdicts[check] = judge.verdict(suite, check)
        return make_result(part, verdicts, (), (), {}, self._grader.sandbox.host, 0).score

    def close(self) -> None:
        self._session.close()
