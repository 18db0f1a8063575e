"""Gradescope's results object, in which a grade leaves pa4 and is stored."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pa4.grading.result import CheckResult, Result, TaskResult, most_of
from pa4.kit.runtime.replies import Trouble

ResultsObject = dict[str, Any]
FORMAT = 1
MOST_BYTES = 80_000  # before indenting
WHEN_SHOWN = {
    "after_due_date": "You will see them after the due date.",
    "after_published": "You will see them when grades are published.",
    "hidden": "Only staff will see them.",
}


def as_object(result: Result) -> ResultsObject:
    results = {
        "score": result.score,
        "execution_time": result.seconds,
        "output": opening(result),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": [test for task in result.tasks for test in _tests(task)],
        "extra_data": {
            "format": FORMAT,
            "part": result.part,
            "max_score": result.most,
            "seed": result.seed,
            "versions": dict(result.versions),
            "tasks": [_summary(task) for task in result.tasks],
            "notes": list(result.notes),
            "review": list(result.review),
            "doubts": list(result.doubts),
            "choices": [{"files": list(files), "score": n} for files, n in result.choices],
            "report": dict(result.report),
            "unconfined": list(result.unconfined),
        },
    }
    _shrink(results)
    return results


def from_object(results: Mapping[str, Any]) -> Result:
    extra = results["extra_data"]
    tasks = [
        TaskResult(
            task["id"],
            task["title"],
            [_check(test) for test in results["tests"] if task["id"] in test["tags"]],
            task["mistakes"],
            task["forgiven"],
            Trouble(task["trouble"]) if task["trouble"] else None,
            task["functions"],
        )
        for task in extra["tasks"]
    ]
    return Result(
        extra["part"],
        extra["max_score"],
        extra["seed"],
        tasks,
        is_unread=results["score"] is None,
        notes=extra["notes"],
        review=extra["review"],
        doubts=extra.get("doubts", ()),
        choices=[(each["files"], each["score"]) for each in extra.get("choices", ())],
        report=extra["report"],
        versions=extra["versions"],
        unconfined=extra["unconfined"],
        seconds=results["execution_time"],
    )


def opening(result: Result) -> str:
    """What a student reads above the checks."""
    return "\n\n".join([*result.notes, *_not_yet_shown(result), *report_note(result.report)])


def report_note(report: Mapping[str, str]) -> Iterator[str]:
    if report:
        first = "For the report, which a person marks. Nothing here changes this score."
        yield "\n".join([first, *(f"- {text}" for text in report.values())])


def _not_yet_shown(result: Result) -> Iterator[str]:
    for visibility, when in WHEN_SHOWN.items():
        if withheld := [check for check in result.checks if check.visibility == visibility]:
            yield (
                f"{len(withheld)} checks, worth {most_of(withheld):g} of the "
                f"{most_of(result.checks):g} points, are not shown yet. {when} "
                "Passing those that you can see does not mean full marks."
            )


def _tests(task: TaskResult) -> Iterator[dict[str, Any]]:
    diagnosed = 0
    for check in task.checks:
        extra: dict[str, Any] = {"check": check.name, "public": check.is_public}
        if check.forgiven:
            extra["forgiven"] = list(check.forgiven)
        if check.mistakes:
            extra["mistakes"] = list(check.mistakes)
            # This field holds one id, so two mistakes take turns.
            extra["mistake"] = check.mistakes[diagnosed % len(check.mistakes)]
            diagnosed += 1
        if check.lines:
            extra["lines"], extra["confirmed"] = list(check.lines), check.is_confirmed
        yield {
            "name": f"{task.id}: {check.title}",
            "number": check.number,
            "score": check.score,
            "max_score": check.most,
            "status": "passed" if check.passed else "failed",
            "output": check.output,
            "tags": [task.id],
            "visibility": check.visibility,
            "extra_data": extra,
        }


def _check(test: Mapping[str, Any]) -> CheckResult:
    extra = test["extra_data"]
    return CheckResult(
        extra["check"],
        test["name"].partition(": ")[2],
        test["number"],
        test["score"],
        test["max_score"],
        passed=test["status"] == "passed",
        is_public=extra["public"],
        visibility=test["visibility"],
        output=test["output"],
        mistakes=extra.get("mistakes", ()),
        forgiven=extra.get("forgiven", ()),
        lines=extra.get("lines", ()),
        is_confirmed=extra.get("confirmed", False),
    )


def _summary(task: TaskResult) -> dict[str, Any]:
    return {
        "id": task.id,
        "title": task.title,
        "score": task.score,
        "max_score": task.most,
        "mistakes": list(task.mistakes),
        "forgiven": list(task.forgiven),
        "trouble": task.trouble.value if task.trouble else None,
        "functions": list(task.functions),
    }


def _shrink(results: ResultsObject) -> None:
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
