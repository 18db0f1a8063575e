"""Each student's grade, in short, and the CSV of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from pa4.classroom.people import Entry, Person
from pa4.classroom.store import Store
from pa4.grading.part import Part
from pa4.tables import write_table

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
    """Give a grade for each person. The members of a group get the same one."""
    grades = []
    for entry in entries:
        results = store.results(entry.key)
        extra = results["extra_data"] if results else {}
        tasks = extra.get("tasks", [])
        status = FAILED if entry.key else MISSING
        if results:
            status = UNREAD if results["score"] is None else GRADED
        for person in entry.people:
            grade = Grade(
                person,
                entry,
                status=status,
                score=results["score"] if results else None,
                tasks={task["id"]: task["score"] for task in tasks},
                mistakes=sorted({mistake for task in tasks for mistake in task["mistakes"]}),
                forgiven=sorted({name for task in tasks for name in task.get("forgiven", ())}),
                review=[*entry.review, *extra.get("review", ())],
                report=extra.get("report", {}),
                by_task=[
                    (task["id"], name)
                    for task in tasks
                    for name in {*task["mistakes"], *task.get("forgiven", ())}
                ],
            )
            grades.append(grade)
    return sorted(grades, key=lambda grade: (grade.person.name.casefold(), grade.entry.key))


def write_csv(part: Part, grades: Sequence[Grade], store: Store) -> None:
    who = ("name", "sid", "email", "canvas_id", "submission", "late", "status")
    rows = (
        [
            *vars(grade.person).values(),
            grade.entry.key,
            "yes" if grade.entry.late else "",
            grade.status,
            *(grade.tasks.get(task) for task in part.suites),
            grade.score,
            " ".join([*grade.mistakes, *(f"forgiven:{name}" for name in grade.forgiven)]),
            " ".join(grade.review),
        ]
        for grade in grades
    )
    write_table(
        store.folder / "grades.csv", [*who, *part.suites, "total", "mistakes", "review"], rows
    )
