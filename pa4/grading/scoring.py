"""Turns an upload's verdicts into its points and flags."""

from collections.abc import Iterator, Mapping, Sequence

from pa4 import __version__
from pa4.grading.result import CheckResult, Result, TaskResult, most_of, score_of
from pa4.kit.checks import Check
from pa4.kit.judge.verdicts import Teller, Verdict
from pa4.kit.runtime.replies import Trouble
from pa4.kit.suite import Suite
from pa4.sandbox.launch import Host
from pa4.spec.part import Part

MOST_FUNCTIONS = 2  # of each task, that are kept to be shown with their faulty line
NOT_FROM_SCRATCH = Verdict(
    passed=False,
    message="Your code runs a ready-made part that the task rules out, so this task scores 0.",
    trouble=Trouble.FORBIDDEN,
)
# The host or our limits can cause the first four, and the last is a matter of integrity.
DOUBTFUL = (Trouble.TIMEOUT, Trouble.DIED, Trouble.MEMORY, Trouble.REFUSED, Trouble.FORBIDDEN)


def make_result(
    part: Part,
    verdicts: Mapping[Check, Verdict],
    notes: Sequence[str],
    review: Sequence[str],
    report: Mapping[str, str],
    host: Host,
    seconds: float,
    doubts: Sequence[str] = (),
    is_unread: bool = False,
) -> Result:
    """`doubts` count only if a point is lost."""
    verdicts = {} if is_unread else verdicts
    tasks, flags = [], list(review)
    for number, suite in enumerate(part.suites.values(), start=1):
        ruled = _rule(suite, verdicts)
        if checks := list(_checks(part, number, ruled)):
            tasks.append(_task(suite, checks, ruled))
        if len(ruled) == len(suite.checks) and _fits_only_public_cases(checks):
            flags.append(f"{suite.task.id}: passes its public checks and next to no hidden one.")
    troubles = {
        f"{suite.task.id}: {verdict.trouble.value}.": verdict.trouble
        for suite, check in part.checks
        if (verdict := verdicts.get(check)) and verdict.trouble and verdict.trouble in DOUBTFUL
    }
    doubts = [] if all(verdict.passed for verdict in verdicts.values()) else list(doubts)
    if any(verdict.unreadable for verdict in verdicts.values()):
        doubts.append("A check could not read what the code returned.")
    flags += [*doubts, *troubles]
    doubts += (flag for flag, trouble in troubles.items() if trouble is Trouble.REFUSED)
    return Result(
        part.id,
        part.total,
        part.course.seed,
        tasks,
        is_unread,
        notes,
        flags,
        report,
        versions={"pa4": __version__, "course": part.digest[:12], **host.versions},
        unconfined=host.unconfined,
        seconds=round(seconds, 2),
        doubts=doubts,
    )


def _fits_only_public_cases(checks: Sequence[CheckResult]) -> bool:
    """A table of the public cases' answers does this, and honest mistakes almost never do."""
    hidden = [check for check in checks if not check.is_public]
    public = [check for check in checks if check.is_public]
    has_both = bool(public and hidden) and all(check.passed for check in public)
    passed = sum(check.passed for check in hidden)
    return has_both and 4 * score_of(hidden) <= most_of(hidden) and 3 * passed <= len(hidden)


def _rule(suite: Suite, verdicts: Mapping[Check, Verdict]) -> dict[Check, Verdict]:
    """Give a task's verdicts, public ones first. A ready-made part costs all of them."""
    checks = sorted((c for c in suite.checks if c in verdicts), key=lambda check: not check.public)
    ruled = {check: verdicts[check] for check in checks}
    for check, verdict in ruled.items():
        if verdict.trouble is Trouble.FORBIDDEN:
            for_public = verdict if check.public else NOT_FROM_SCRATCH
            return {each: for_public if each.public else verdict for each in checks}
    return ruled


def _checks(
    part: Part, task_number: int, verdicts: Mapping[Check, Verdict]
) -> Iterator[CheckResult]:
    feedback = part.course.feedback
    # A hidden check may refer to a public one only where students are sure to see that.
    tellers = {True: Teller(), False: Teller()}
    if feedback.public in ("visible", feedback.hidden):
        tellers[False] = tellers[True]
    for number, (check, verdict) in enumerate(verdicts.items(), start=1):
        diagnosis = verdict.diagnosis
        yield CheckResult(
            check.name,
            check.title,
            number=f"{task_number}.{number}",
            score=part.points[check] if verdict.passed else 0.0,
            most=part.points[check],
            passed=verdict.passed,
            is_public=check.public,
            visibility=feedback.public if check.public else feedback.hidden,
            output=tellers[check.public].tell(check, verdict),
            mistakes=list(diagnosis.hints) if diagnosis and not verdict.forgiven else (),
            forgiven=verdict.forgiven,
            lines=diagnosis.location.lines if diagnosis and not verdict.passed else (),
            is_confirmed=bool(diagnosis and diagnosis.location.is_confirmed),
        )


def _task(
    suite: Suite, checks: Sequence[CheckResult], verdicts: Mapping[Check, Verdict]
) -> TaskResult:
    troubles = [verdict.trouble for verdict in verdicts.values() if verdict.trouble]
    troubles = [each for each in troubles if each not in (Trouble.RAISED, Trouble.UNUSABLE)]
    functions = {
        str(function): {**function, "public": check.public}
        for check, verdict in reversed(list(verdicts.items()))
        if not verdict.passed and verdict.diagnosis
        if (function := verdict.diagnosis.location.function)
    }
    return TaskResult(
        suite.task.id,
        suite.task.title,
        checks,
        mistakes=sorted({name for check in checks for name in check.mistakes}),
        forgiven=sorted({name for check in checks for name in check.forgiven}),
        trouble=troubles[0] if troubles else None,
        functions=list(functions.values())[::-1][:MOST_FUNCTIONS],
    )
