"""Says whose grade has changed since the last command, by how much, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pa4.classroom.ledger.facts import Change, Facts, Outcome
from pa4.classroom.totals.holds import Why
from pa4.classroom.totals.students import Students
from pa4.classroom.totals.total import FLOOR, Total

LATE = "late penalty"
FREE = (LATE, 0)  # as with slip days


def changes(
    facts: Facts, students: Students, totals: Sequence[Total], when: str
) -> Iterator[Outcome | Change]:
    """Yield the facts that record them. A first grade, or a first total, is no change."""
    before = {students.labelled(each.student): each for each in facts.every(Outcome)}
    for total in totals:
        if any(hold.why is Why.STALE for hold in total.holds):
            continue
        old = before.get(total.student) or Outcome(total.student.label)
        new = outcome_of(total)
        if new.total is None:  # The next total is told against the last one that was given.
            new = replace(new, last_total=old.last_total, steps=old.steps, codes=old.codes)
        else:
            new = replace(new, last_total=new.total)
        if new == old:
            continue
        yield new
        is_regraded = old.upload and _by_task(old, new)
        was = old.last_total
        if is_regraded or (was is not None and new.total not in (old.total, was)):
            yield Change(
                new.student,
                total.student.person.name,
                new.upload,
                when,
                _why(old, new, total),
                old.autograded,
                new.autograded,
                was,
                new.total,
            )


def outcome_of(total: Total) -> Outcome:
    codes = tuple((each.code, each.points) for each in total.coded if each.code)
    # The step for lateness says how late, so under that name it would never be the same step twice.
    names = {total.late_step: LATE, FLOOR: "points added to reach zero"}
    steps = tuple((names.get(name, name), points) for name, points in total.steps)
    outcome = Outcome(total.student.label, total=total.total, steps=steps, codes=codes)
    if not (total.reading and (grade := total.grade)):
        return outcome
    return replace(
        outcome,
        upload=total.upload,
        work=grade.work,
        content=grade.content,
        autograded=grade.score,
        tasks=grade.tasks,
    )


def _why(old: Outcome, new: Outcome, total: Total) -> str:
    reasons = []
    if tasks := _by_task(old, new):
        causes = [_why_other_work(old, total)] if old.work != new.work else []
        if old.content and new.content and old.content != new.content:
            causes.append("the course changed")
        reasons.append(
            f"{' and '.join(causes) or 'graded again, with the same code and course'}: {tasks}"
        )
    if old.last_total is not None and new.total is None:
        reasons.append(total.pending if total.is_excused else f"held: {total.pending}")
    elif old.last_total is not None and not old.steps:
        reasons.append("an earlier pa4 gave the old total")
    elif old.last_total is not None and total.marks.override is not None:
        reasons.append("staff set the total")
    elif old.last_total is not None:
        before, after = ([step for step in each.steps if step != FREE] for each in (old, new))
        # A change of the autograded points has been told by task, unless it came during a hold.
        first = 1 if tasks else 0
        if steps := _differences(before[first:], after[first:]):
            opening = "since the last total that was given: " if old.total is None else ""
            reasons.append(opening + steps)
        reasons += _repriced(old, new)
    return "; ".join(reasons)


def _why_other_work(old: Outcome, total: Total) -> str:
    layers = total.reading.layers if total.reading else ()
    if any(each.ruled_files and each.ruled_files.run > old.run for each in layers):
        return "staff chose among the copies in the upload"
    if any(repair.latest.run > old.run for each in layers for repair in each.repairs):
        return "staff repaired the upload"
    if total.ruling and total.ruling.run > old.run:
        return "staff chose another upload"
    if total.reading is None:
        return "the upload no longer counts for them"
    if any(each.first.run > old.run for each in layers):
        return "a new upload"
    if total.reading.top.latest.run > old.run and total.upload == old.upload:
        return "another copy of the upload"
    is_still_theirs = any(each.work in old.work[:1] for each in total.student.attempts)
    return (
        "another upload counts" if is_still_theirs or not old.work else "an earlier upload counts"
    )


def _repriced(old: Outcome, new: Outcome) -> Iterator[str]:
    before = dict(old.codes)
    for code, points in dict(new.codes).items():
        if before.get(code, points) != points:
            yield f"the code {code} went from {before[code]:g} to {points:g} points"


def _by_task(old: Outcome, new: Outcome) -> str:
    return _differences(old.tasks, new.tasks)


def _differences(old: Sequence[tuple[str, float]], new: Sequence[tuple[str, float]]) -> str:
    before, after = ({name: f"{points:g}" for name, points in each} for each in (old, new))
    differing = (name for name in before | after if before.get(name) != after.get(name))
    return ", ".join(f"{n} {before.get(n, 'none')} to {after.get(n, 'none')}" for n in differing)
