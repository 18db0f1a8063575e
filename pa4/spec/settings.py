"""Reads the course file, which holds everything that an instructor changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pa4.errors import UserError
from pa4.spec.declaration import read_declaration
from pa4.spec.layout import COURSE_FILE, JOURNAL
from pa4.spec.toml_file import Table, read_toml

FORMAT = 1
BONUS = "bonus"
VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")


@dataclass(frozen=True)
class Limits:
    call_seconds: float = 10
    task_seconds: float = 60
    memory_mb: int = 256
    processes: int = 64
    file_mb: int = 16
    output_chars: int = 1000


@dataclass(frozen=True)
class Feedback:
    """What students see on Gradescope, and when."""

    public: str = "visible"
    hidden: str = "after_published"
    daily_limit: int = 0
    lines: bool = True  # whether a failure points at the line that caused it


@dataclass(frozen=True)
class Late:
    """What late work costs. By default, nothing."""

    grace_minutes: float = 0
    percent_per_day: float = 0  # of the part's possible points
    cap_percent: float = 100
    slip_days: int = 0  # for each student, over all the parts

    @property
    def deducts(self) -> bool:
        return bool(self.percent_per_day and self.cap_percent)


@dataclass(frozen=True)
class Description:
    """What earns the points of one line of the rubric."""

    students: str = ""
    markers: str = ""


@dataclass(frozen=True)
class Course:
    root: Path
    name: str
    term: str
    due: str
    seed: int
    forgive: tuple[str, ...]
    points: Mapping[str, Mapping[str, float]]  # by part, in their order, then by task
    report: Mapping[str, Mapping[str, float]]  # by part, then by line of the rubric
    limits: Limits
    feedback: Feedback
    title: str = "PA4"
    columns: Mapping[str, str] = field(default_factory=dict)  # by part
    late: Late = Late()
    dues: Mapping[str, str] = field(default_factory=dict)  # by part, where they differ
    variant: Mapping[str, Any] = field(default_factory=dict)
    ai_policy: str = "Ask your instructor before you use one for this assignment."
    give: tuple[str, ...] = ()  # the tasks whose solutions students get
    vouch_for: tuple[str, ...] = ()  # patterns of files that the leak check cannot read
    rubric: Mapping[str, Mapping[str, Description]] = field(default_factory=dict)  # as `report`
    unfilled: tuple[str, ...] = ()  # the parts that have no tasks yet, and so are not in `points`

    @property
    def first_part(self) -> str:
        """The part that a command means when it is given none."""
        return next(iter(self.points))

    def due_for(self, part: str) -> str:
        return self.dues.get(part, self.due)

    def column(self, part: str) -> str:
        """The name of a part's column in the gradebook of Canvas, or of another system."""
        return self.columns.get(part) or f"{self.title} {part}"

    def possible(self, part: str) -> float:
        """A part's autograded and marked points, without the bonus."""
        marked = (most for line, most in self.report.get(part, {}).items() if line != BONUS)
        return round(float(sum(self.points[part].values()) + sum(marked)), 2)


def load_course(root: Path, needs_tasks: bool = True) -> Course:
    """Read the course at `root`, with its parts in the order that they declare."""
    course = read_course_file(root)
    if needs_tasks and not course.points:
        first = "" if course.unfilled else "`pa4 new-part ID`, and then "
        raise UserError(
            f"{root / COURSE_FILE} has no task with points. Run {first}`pa4 new-task ID`."
        )
    for part in course.points:
        if not (folder := root / "autograder" / part).is_dir():
            raise UserError(f"{COURSE_FILE} has a part {part}, but {folder} is missing.")
    order = {part: read_declaration(root / "autograder" / part).order for part in course.points}
    in_order = sorted(order, key=lambda part: order[part])
    return replace(course, points={part: course.points[part] for part in in_order})


def read_course_file(root: Path) -> Course:
    if (root / JOURNAL).exists():
        raise UserError(f"An upgrade of {root} was interrupted. Run `pa4 upgrade` to finish it.")
    top = read_toml(root / COURSE_FILE, FORMAT)
    top.allow_only(["format", *(each.name for each in fields(Course)[1:-1])])
    points = _read_points(top)
    return Course(
        root=root,
        name=top.words("name"),
        term=top.words("term"),
        due=top.words("due"),
        title=top.words("title", Course.title),
        ai_policy=top.words("ai_policy", "").strip() or Course.ai_policy,
        columns=_read_by_part(top, "columns"),
        dues=_read_by_part(top, "dues"),
        late=_read_late(top.table("late")),
        seed=top.number("seed", low=0, whole=True),
        forgive=top.list_of_words("forgive"),
        give=_read_give(top, points),
        vouch_for=top.list_of_words("vouch_for"),
        points={part: tasks for part, tasks in points.items() if tasks},
        unfilled=tuple(part for part, tasks in points.items() if not tasks),
        rubric=_read_descriptions(top),
        variant=top.table("variant").values,
        report=_read_report(top),
        limits=_read_limits(top.table("limits")),
        feedback=_read_feedback(top.table("feedback")),
    )


def _read_points(top: Table) -> dict[str, dict[str, float]]:
    parts = top.table("points")
    points = {}
    for part in parts.values:
        tasks = parts.table(part)
        points[part] = {task: round(tasks.number(task, low=0.5), 2) for task in tasks.values}
    return points


def _read_give(top: Table, points: Mapping[str, Mapping[str, float]]) -> tuple[str, ...]:
    given = top.list_of_words("give")
    for part, tasks in points.items():
        for task in given:
            if task in tasks:
                top.refuse("give", f"has {task}, which also has points in [points.{part}]")
    return given


def _read_report(top: Table) -> dict[str, dict[str, float]]:
    parts = top.table("report")
    parts.allow_only(top.table("points").values)
    tables = {part: parts.table(part) for part in parts.values}
    return {
        part: {line: round(lines.number(line, low=0.5), 2) for line in lines.values}
        for part, lines in tables.items()
    }


def _read_descriptions(top: Table) -> dict[str, dict[str, Description]]:
    parts, marked = top.table("rubric"), top.table("report")
    parts.allow_only(marked.values)
    found: dict[str, dict[str, Description]] = {}
    for part in parts.values:
        lines = parts.table(part)
        lines.allow_only(marked.table(part).values)
        for line in lines.values:
            table = lines.table(line)
            table.allow_only(each.name for each in fields(Description))
            texts = {reader: table.words(reader).strip() for reader in table.values}
            found.setdefault(part, {})[line] = Description(**texts)
    return found


def _read_by_part(top: Table, key: str) -> dict[str, str]:
    table = top.table(key)
    table.allow_only(top.table("points").values)
    return {part: table.words(part) for part in table.values}


def _read_late(table: Table) -> Late:
    table.allow_only(each.name for each in fields(Late))
    return Late(
        **{name: table.number(name, low=0, whole=name == "slip_days") for name in table.values}
    )


def _read_limits(table: Table) -> Limits:
    table.allow_only(each.name for each in fields(Limits))
    return Limits(
        **{
            name: table.number(name, low=1, whole=not name.endswith("seconds"))
            for name in table.values
        }
    )


def _read_feedback(table: Table) -> Feedback:
    table.allow_only(each.name for each in fields(Feedback))
    public, hidden = (table.get(name, getattr(Feedback, name)) for name in ("public", "hidden"))
    for name, value in (("public", public), ("hidden", hidden)):
        if value not in VISIBILITIES:
            table.refuse(name, f"must be one of {', '.join(VISIBILITIES)}, not {value!r}")
    if VISIBILITIES.index(hidden) < VISIBILITIES.index(public):
        table.refuse("hidden", "cannot be shown before the public checks are")
    daily_limit = table.number("daily_limit", low=0, whole=True, default=0)
    return Feedback(public, hidden, daily_limit, table.truth("lines", default=True))
