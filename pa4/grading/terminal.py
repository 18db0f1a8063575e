"""Shows a grade as text."""

import textwrap
from collections.abc import Iterator, Sequence

from pa4.grading.result import CheckResult, Result, most_of, score_of
from pa4.grading.results_object import opening, report_note
from pa4.kit.judge.verdicts import SAME_REASON

WIDTH = 100
FAILURES_IN_FULL = 2


def render(result: Result) -> str:
    """The staff's view: every failure, then the score table."""
    blocks = [_wrap(f"Note: {note}", "") for note in result.notes]
    blocks += (_feedback(task.id, task.checks) for task in result.tasks)
    blocks += (_wrap(note, "") for note in report_note(result.report))
    return "\n\n".join([*blocks, "\n".join([*score_table(result), *staff_notes(result)])])


def render_for_student(result: Result) -> str:
    """What Gradescope shows a student before the due date."""
    blocks, shown = [_wrap(opening(result), "")], []
    for task in result.tasks:
        if own := [check for check in task.checks if check.visibility == "visible"]:
            blocks.append(_feedback(task.id, own))
            shown += own
    if shown:
        blocks.append(f"Checks shown: {_out_of(shown)}")
    return "\n\n".join(filter(None, blocks))


def score_table(result: Result) -> Iterator[str]:
    if result.score is None:
        yield "No score."
        return
    rows = []
    for task in result.tasks:
        remarks = [task.trouble.value, *task.mistakes] if task.trouble else task.mistakes
        rows.append((task.id, task.score, task.most, ", ".join(remarks)))
    rows.append(("Total", result.score, most_of(result.checks), ""))
    width = max(len(name) for name, *_ in rows)
    for name, score, most, remark in rows:
        yield f"{name:<{width}}  {score:>5g} / {most:<4g}  {remark}".rstrip()


def staff_notes(result: Result) -> Iterator[str]:
    for reason in result.review:
        yield f"Needs a person's look: {reason}"
    for gap in result.unconfined:
        yield f"Not confined on this host: {gap}"


def _feedback(task_id: str, checks: Sequence[CheckResult]) -> str:
    lines = [f"== {task_id}: {_out_of(checks)}"]
    outputs = {check.output for check in checks}
    if len(outputs) == 1:
        lines.append(_wrap(outputs.pop() or "Every check passes.", "  "))
    else:
        lines += _failures([check for check in checks if check.output])
    return "\n".join(lines)


def _failures(checks: Sequence[CheckResult]) -> Iterator[str]:
    """One slip fails many checks, so only the first few are spelled out."""
    repeats = [check for check in checks if check.output.startswith(SAME_REASON)]
    lines_shown = []
    for index, check in enumerate(each for each in checks if each not in repeats):
        mark = "note" if check.passed else "FAIL"
        hidden = "" if check.is_public else ", hidden"
        yield f"  {mark} {check.number} {check.title} ({_out_of([check])}{hidden})"
        is_explained = (check.mistakes or check.lines) and check.lines in lines_shown
        lines_shown.append(check.lines)
        if index < FAILURES_IN_FULL or not is_explained:
            yield from (_wrap(each, " " * 7) for each in check.output.split("\n\n"))
    if repeats:
        numbers = ", ".join(check.number for check in repeats)
        yield _wrap(f"FAIL for a reason that is given above: {numbers} ({_out_of(repeats)})", "  ")


def _out_of(checks: Sequence[CheckResult]) -> str:
    return f"{score_of(checks):g} / {most_of(checks):g}"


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
