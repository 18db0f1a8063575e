"""Builds Gradescope's results object, from which every other view of a grade is made."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pa4 import __version__
from pa4.kit.checks import Check
from pa4.kit.judge.judging import Verdict
from pa4.kit.runtime.replies import Trouble
from pa4.kit.suite import Suite
from pa4.sandbox.launch import Host
from pa4.spec.part import Part

Results = dict[str, Any]
FORMAT = 1
MOST_BYTES = 80_000  # before indenting
MOST_FUNCTIONS = 2  # of each task, that are kept to be shown with their faulty line
NOT_FROM_SCRATCH = Verdict(
    passed=False,
    message="Your code runs a ready-made part that the task rules out, so this task scores 0.",
    trouble=Trouble.FORBIDDEN,
)
# The host or our limits can cause the first four, and the last is a matter of integrity.
DOUBTFUL = (Trouble.TIMEOUT, Trouble.DIED, Trouble.MEMORY, Trouble.REFUSED, Trouble.FORBIDDEN)
WHEN_SHOWN = {
    "after_due_date": "You will see them after the due date.",
    "after_published": "You will see them when grades are published.",
    "hidden": "Only staff will see them.",
}


def make_results(
    part: Part,
    verdicts: Mapping[Check, Verdict],
    notes: Sequence[str],
    review: Sequence[str],
    report: Mapping[str, str],
    host: Host,
    seconds: float,
    doubts: Sequence[str] = (),
    is_unread: bool = False,
) -> Results:
    """`doubts` call for a person's look only if a point is lost. An unread upload has no score."""
    verdicts = {} if is_unread else verdicts
    tests: list[dict[str, Any]] = []
    tasks = []
    for number, suite in enumerate(part.suites.values(), start=1):
        ruled = _rule(suite, verdicts)
        own_tests = list(_tests(part, suite, number, ruled))
        tests += own_tests
        if own_tests:
            tasks.append(_summary(suite, own_tests, ruled))
        if len(ruled) == len(suite.checks) and _fits_only_public_cases(own_tests):
            review = [
                *review,
                f"{suite.task.id}: passes its public checks and next to no hidden one.",
            ]
    if not all(verdict.passed for verdict in verdicts.values()):
        review = [*review, *doubts]
    doubtful = (
        f"{suite.task.id}: {verdict.trouble.value}."
        for suite, check in part.checks
        if (verdict := verdicts.get(check)) and verdict.trouble and verdict.trouble in DOUBTFUL
    )
    review = [*review, *dict.fromkeys(doubtful)]
    if any(verdict.unreadable for verdict in verdicts.values()):
        review = [*review, "A check could not read what the code returned."]

    results = {
        "score": None if is_unread else total(tests, "score"),
        "execution_time": round(seconds, 2),
        "output": "",
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "extra_data": {
            "format": FORMAT,
            "part": part.id,
            "max_score": part.total,
            "seed": part.course.seed,
            "versions": {"pa4": __version__, "course": part.digest[:12], **host.versions},
            "tasks": tasks,
            "notes": list(notes),
            "review": list(review),
            "report": dict(report),
            "unconfined": list(host.unconfined),
        },
    }
    results["output"] = "\n\n".join([*notes, *_not_yet_shown(tests), *report_note(report)])
    _shrink(results)
    return results


def report_note(report: Mapping[str, str]) -> Iterator[str]:
    if report:
        opening = "For the report, which a person marks. Nothing here changes this score."
        yield "\n".join([opening, *(f"- {text}" for text in report.values())])


def total(tests: Sequence[Mapping[str, Any]], field: str) -> float:
    return round(float(sum(test[field] for test in tests)), 2)


def _fits_only_public_cases(tests: Sequence[Mapping[str, Any]]) -> bool:
    """A table of the public cases' answers does this, and honest mistakes almost never do."""
    hidden = [test for test in tests if not test["extra_data"]["public"]]
    public = [test for test in tests if test["extra_data"]["public"]]
    has_both = bool(public and hidden) and all(test["status"] == "passed" for test in public)
    return has_both and 4 * total(hidden, "score") <= total(hidden, "max_score")


def _rule(suite: Suite, verdicts: Mapping[Check, Verdict]) -> dict[Check, Verdict]:
    """Give a task's verdicts, public ones first. A ready-made part costs all of them."""
    checks = sorted((c for c in suite.checks if c in verdicts), key=lambda check: not check.public)
    ruled = {check: verdicts[check] for check in checks}
    for check, verdict in ruled.items():
        if verdict.trouble is Trouble.FORBIDDEN:
            for_public = verdict if check.public else NOT_FROM_SCRATCH
            return {each: for_public if each.public else verdict for each in checks}
    return ruled


def _tests(
    part: Part, suite: Suite, task_number: int, verdicts: Mapping[Check, Verdict]
) -> Iterator[dict[str, Any]]:
    feedback = part.course.feedback
    has_printed: set[bool] = set()
    diagnosed = 0
    for number, (check, verdict) in enumerate(verdicts.items(), start=1):
        extra: dict[str, Any] = {"check": check.name, "public": check.public}
        if verdict.forgiven:
            extra["forgiven"] = list(verdict.forgiven)
        elif verdict.diagnosis and verdict.diagnosis.hints:
            # The field holds one id, so two mistakes take turns.
            mistakes = extra["mistakes"] = list(verdict.diagnosis.hints)
            extra["mistake"] = mistakes[diagnosed % len(mistakes)]
            diagnosed += 1
        if not verdict.passed and verdict.diagnosis and verdict.diagnosis.location.lines:
            extra["lines"] = verdict.diagnosis.location.lines
        output = verdict.explain(with_printed=check.public not in has_printed)
        if verdict.printed:
            has_printed.add(check.public)
        yield {
            "name": f"{suite.task.id}: {check.title}",
            "number": f"{task_number}.{number}",
            "score": part.points[check] if verdict.passed else 0.0,
            "max_score": part.points[check],
            "status": "passed" if verdict.passed else "failed",
            "output": output,
            "tags": [suite.task.id],
            "visibility": feedback.public if check.public else feedback.hidden,
            "extra_data": extra,
        }


def _summary(
    suite: Suite, tests: Sequence[Mapping[str, Any]], verdicts: Mapping[Check, Verdict]
) -> dict[str, Any]:
    troubles = [verdict.trouble for verdict in verdicts.values() if verdict.trouble]
    troubles = [each for each in troubles if each not in (Trouble.RAISED, Trouble.UNUSABLE)]
    mistakes = {name for test in tests for name in test["extra_data"].get("mistakes", ())}
    functions = {
        str(function): {**function, "public": check.public}
        for check, verdict in reversed(list(verdicts.items()))
        if not verdict.passed and verdict.diagnosis
        if (function := verdict.diagnosis.location.function)
    }
    return {
        "id": suite.task.id,
        "title": suite.task.title,
        "score": total(tests, "score"),
        "max_score": total(tests, "max_score"),
        "mistakes": sorted(mistakes),
        "forgiven": sorted({name for verdict in verdicts.values() for name in verdict.forgiven}),
        "trouble": troubles[0].value if troubles else None,
        "functions": list(functions.values())[::-1][:MOST_FUNCTIONS],
    }


def _not_yet_shown(tests: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for visibility, when in WHEN_SHOWN.items():
        withheld = [test for test in tests if test["visibility"] == visibility]
        if withheld:
            yield (
                f"{len(withheld)} checks, worth {total(withheld, 'max_score'):g} of the "
                f"{total(tests, 'max_score'):g} points, are not shown yet. {when} "
                "Passing those that you can see does not mean full marks."
            )


def _shrink(results: Results) -> None:
    """Cut the longest texts until the whole is small, however much the code had to say."""
    limit = 4000
    while len(json.dumps(results)) > MOST_BYTES and limit > 20:
        notes = results["extra_data"]["notes"]
        notes[:] = [note[:limit] for note in notes[:20]]
        for task in results["extra_data"]["tasks"] if limit < 1000 else ():
            task["functions"] = []
        for holder in (results, *results["tests"]):
            if len(holder["output"]) > limit:
                holder["output"] = holder["output"][:limit] + " [...]"
        limit //= 2
