"""Each student's grade, in short, and the CSV of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pa4.classroom.identity import everyone, keys_of, number_people
from pa4.classroom.person import Entry, Person
from pa4.classroom.store import Store
from pa4.classroom.tables import write_table
from pa4.copies.migrations.grades import is_unread
from pa4.grading.results import Results
from pa4.kit.runtime.replies import Trouble
from pa4.spec.part import Part
from pa4.spec.times import read_time

GRADED, MISSING, FAILED = "graded", "no submission", "grader error"
UNREAD, NO_CODE, NOT_STARTED = "could not be read", "no code", "not started"
BROKEN, HALF_DONE, REPLACED = "does not load", "half done", "replaced"


@dataclass(frozen=True)
class Grade:
    person: Person
    entry: Entry
    status: str
    score: float | None  # None unless graded, so that it never reads as a zero
    tasks: dict[str, float]
    mistakes: list[str]
    forgiven: list[str]
    review: list[str]
    report: dict[str, str]
    by_task: Sequence[tuple[str, str]] = ()  # each mistake, forgiven or not, after its task
    graded_at: str = ""  # in ISO form; empty for a grade from before that was kept
    lateness: str = ""  # such as "2 days 3 hours late"; empty if on time
    is_listed: bool = True  # False for someone whom the roster lacks


def collect(entries: Sequence[Entry], store: Store) -> list[Grade]:
    """Give a grade for each person and upload. The members of a group get the same one."""
    listed = everyone(store.roster())
    grades = []
    for entry in entries:
        results = store.results(entry.key)
        extra = results["extra_data"] if results else {}
        tasks = extra.get("tasks", [])
        status = _status(entry, results)
        named = [(t["id"], n) for t in tasks for n in {*t["mistakes"], *t.get("forgiven", ())}]
        for person in entry.people:
            grade = Grade(
                person,
                entry,
                status=status,
                score=results["score"] if results and status != UNREAD else None,
                tasks={} if status == UNREAD else {task["id"]: task["score"] for task in tasks},
                mistakes=sorted({mistake for task in tasks for mistake in task["mistakes"]}),
                forgiven=sorted({name for task in tasks for name in task.get("forgiven", ())}),
                review=[*entry.review, *extra.get("review", ())],
                report=extra.get("report", {}),
                by_task=named,
                graded_at=extra.get("graded_at", ""),
                is_listed=not listed or not listed.isdisjoint(keys_of(person)),
            )
            grades.append(grade)
    return sorted(
        _with_replaced(grades), key=lambda each: (each.person.name.casefold(), each.entry.key)
    )


def _status(entry: Entry, results: Results | None) -> str:
    if results is None:
        return FAILED if entry.key else MISSING
    extra = results["extra_data"]
    if results["score"] is None or is_unread(results):
        return UNREAD
    troubles = [task["trouble"] for task in extra.get("tasks", ())]
    if Trouble.SYNTAX in troubles:
        return BROKEN
    if Trouble.MISSING in troubles:
        causes = {
            t["output"] for t in results["tests"] if not t["output"].startswith("There is no")
        }
        if any(
            " syntax error" in cause or "git merge" in cause or "import" in cause
            for cause in causes
        ):
            return BROKEN
    if troubles and set(troubles) <= {Trouble.MISSING.value, Trouble.NOT_STARTED.value}:
        return NOT_STARTED if Trouble.NOT_STARTED in troubles else NO_CODE
    return HALF_DONE if Trouble.NOT_STARTED in troubles or Trouble.MISSING in troubles else GRADED


def _with_replaced(grades: Sequence[Grade]) -> Iterator[Grade]:
    """Mark all but a person's latest upload as replaced.

    The times of handing in decide. If one is unknown, the order in which they were graded does.
    """
    by_person: dict[int, list[Grade]] = {}
    for number, grade in zip(number_people([each.person for each in grades]), grades, strict=True):
        by_person.setdefault(number, []).append(grade)
    for rows in by_person.values():
        own = [grade for grade in rows if grade.entry.key] or rows[:1]
        times = [read_time(grade.entry.time) for grade in own]
        order: Sequence[float] = (
            [t.timestamp() for t in times if t] if all(times) else [g.entry.first_run for g in own]
        )
        is_tied = order.count(max(order)) > 1
        for place, grade in zip(order, own, strict=True):
            if place < max(order):
                yield replace(grade, status=REPLACED)
            else:
                tie = [f"{grade.person.name} has more than one upload."] * is_tied
                yield replace(grade, review=[*grade.review, *tie])


def write_csv(part: Part, grades: Sequence[Grade], store: Store) -> None:
    who = ("name", "sid", "email", "canvas_id", "submission", "late", "status")
    rows = (
        [
            *grade.person.cells(),
            grade.entry.key,
            "yes" if grade.lateness else "",
            grade.status,
            *(grade.tasks.get(task) for task in part.suites),
            grade.score,
            " ".join([*grade.mistakes, *(f"forgiven:{name}" for name in grade.forgiven)]),
            " ".join(grade.review),
            grade.lateness,
        ]
        for grade in grades
    )
    write_table(
        store.folder / "grades.csv",
        [*who, *part.suites, "total", "mistakes", "review", "how late"],
        rows,
    )
