"""Shows a results object as text."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pa4.grading.results import Results, report_note, total

WIDTH = 100
FAILURES_IN_FULL = 3


def render(results: Results) -> str:
    """The staff's view: every failure, then the score table."""
    extra = results["extra_data"]
    blocks = [_wrap(f"Note: {note}", "") for note in extra["notes"]]
    blocks += _feedback(results["tests"])
    blocks += (_wrap(note, "") for note in report_note(extra["report"]))
    return "\n\n".join([*blocks, "\n".join([*score_table(results), *staff_notes(results)])])


def render_for_student(results: Results) -> str:
    """What Gradescope shows a student before the due date."""
    shown = [test for test in results["tests"] if test["visibility"] == "visible"]
    blocks = [_wrap(results["output"], ""), *_feedback(shown)]
    if shown:
        blocks.append(f"Checks shown: {_out_of(shown)}")
    return "\n\n".join(filter(None, blocks))


def score_table(results: Results) -> Iterator[str]:
    if results["score"] is None:
        yield "No score."
        return
    rows = []
    for task in results["extra_data"]["tasks"]:
        remarks = filter(None, [task["trouble"], *task["mistakes"]])
        rows.append((task["id"], task["score"], task["max_score"], ", ".join(remarks)))
    rows.append(("Total", results["score"], total(results["tests"], "max_score"), ""))
    width = max(len(name) for name, *_ in rows)
    for name, score, most, remark in rows:
        yield f"{name:<{width}}  {score:>5g} / {most:<4g}  {remark}".rstrip()


def staff_notes(results: Results) -> Iterator[str]:
    extra = results["extra_data"]
    for reason in extra["review"]:
        yield f"Needs a person's look: {reason}"
    for gap in extra["unconfined"]:
        yield f"Not confined on this host: {gap}"


def _feedback(tests: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for task_id in dict.fromkeys(test["tags"][0] for test in tests):
        own = [test for test in tests if test["tags"][0] == task_id]
        lines = [f"== {task_id}: {_out_of(own)}"]
        outputs = {test["output"] for test in own}
        if len(outputs) == 1:
            lines.append(_wrap(outputs.pop() or "Every check passes.", "  "))
        else:
            lines += _failures([test for test in own if test["output"]])
        yield "\n".join(lines)


def _failures(tests: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Say each thing once. One slip fails many checks, so only the first few are spelled out."""
    said: set[str] = set()
    for index, test in enumerate(tests):
        title = test["name"].partition(": ")[2]
        mark = "FAIL" if test["status"] == "failed" else "note"
        hidden = "" if test["extra_data"]["public"] else ", hidden"
        yield f"  {mark} {test['number']} {title} ({_out_of([test])}{hidden})"
        if index >= FAILURES_IN_FULL and test["extra_data"].keys() & {"mistake", "lines"}:
            continue
        for paragraph in test["output"].split("\n\n"):
            if paragraph not in said:
                said.add(paragraph)
                yield _wrap(paragraph, " " * 7)


def _out_of(tests: Sequence[Mapping[str, Any]]) -> str:
    return f"{total(tests, 'score'):g} / {total(tests, 'max_score'):g}"


def _wrap(text: str, indent: str) -> str:
    """Indented lines are code or aligned tokens, and stay whole."""
    return "\n".join(
        indent + line
        if line.startswith(" ")
        else textwrap.fill(
            line, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )
        for line in text.split("\n")
    )
