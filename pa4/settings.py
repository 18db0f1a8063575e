"""Reads the course file, which holds everything that an instructor changes."""

import math
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NoReturn

from pa4.errors import UserError
from pa4.layout import COURSE_FILE

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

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
class Course:
    root: Path
    name: str
    term: str
    due: str
    seed: int
    forgive: tuple[str, ...]
    points: Mapping[str, Mapping[str, float]]  # by part, then by task
    report: Mapping[str, Mapping[str, float]]  # by part, then by line of the rubric
    limits: Limits
    feedback: Feedback
    title: str = "PA4"
    columns: Mapping[str, str] = field(default_factory=dict)  # by part
    late: Late = Late()
    dues: Mapping[str, str] = field(default_factory=dict)  # by part, where they differ

    def due_for(self, part: str) -> str:
        return self.dues.get(part, self.due)

    def column(self, part: str) -> str:
        """The name of a part's column in the gradebook of Canvas, or of another system."""
        return self.columns.get(part) or f"{self.title} {part}"

    def possible(self, part: str) -> float:
        """A part's autograded and marked points, without the bonus."""
        marked = (most for line, most in self.report.get(part, {}).items() if line != BONUS)
        return round(float(sum(self.points[part].values()) + sum(marked)), 2)


def load_course(root: Path) -> Course:
    path = root / COURSE_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
        top = _Table(path, text, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None

    if top.number("format", low=1, whole=True) > FORMAT:
        top.refuse("format", "is from a later version of pa4. Upgrade pa4")
    top.allow_only(["format", *(each.name for each in fields(Course)[1:])])
    forgive = top.get("forgive", [])
    if not isinstance(forgive, list) or not all(isinstance(name, str) for name in forgive):
        top.refuse("forgive", 'must be a list of ids, such as ["half-dim-minus-one"]')
    return Course(
        root=root,
        name=top.words("name"),
        term=top.words("term"),
        due=top.words("due"),
        title=top.words("title") if "title" in top.values else Course.title,
        columns=_read_by_part(top, "columns"),
        dues=_read_by_part(top, "dues"),
        late=_read_late(top.table("late")),
        seed=top.number("seed", low=0, whole=True),
        forgive=tuple(forgive),
        points=_read_points(top),
        report=_read_report(top),
        limits=_read_limits(top.table("limits")),
        feedback=_read_feedback(top.table("feedback")),
    )


def _read_points(top: "_Table") -> dict[str, dict[str, float]]:
    parts = top.table("points")
    if not parts.values:
        top.refuse("points", "needs a table for a part, such as [points.discourse]")
    points = {}
    for part in parts.values:
        tasks = parts.table(part)
        if not tasks.values:
            parts.refuse(part, "has no tasks")
        points[part] = {task: round(tasks.number(task, low=0.5), 2) for task in tasks.values}
    return points


def _read_report(top: "_Table") -> dict[str, dict[str, float]]:
    parts = top.table("report")
    parts.allow_only(top.table("points").values)
    tables = {part: parts.table(part) for part in parts.values}
    return {
        part: {line: round(lines.number(line, low=0.5), 2) for line in lines.values}
        for part, lines in tables.items()
    }


def _read_by_part(top: "_Table", key: str) -> dict[str, str]:
    table = top.table(key)
    table.allow_only(top.table("points").values)
    return {part: table.words(part) for part in table.values}


def _read_late(table: "_Table") -> Late:
    table.allow_only(each.name for each in fields(Late))
    return Late(
        **{name: table.number(name, low=0, whole=name == "slip_days") for name in table.values}
    )


def _read_limits(table: "_Table") -> Limits:
    table.allow_only(each.name for each in fields(Limits))
    return Limits(
        **{
            name: table.number(name, low=1, whole=not name.endswith("seconds"))
            for name in table.values
        }
    )


def _read_feedback(table: "_Table") -> Feedback:
    table.allow_only(each.name for each in fields(Feedback))
    public, hidden = (table.get(name, getattr(Feedback, name)) for name in ("public", "hidden"))
    for name, value in (("public", public), ("hidden", hidden)):
        if value not in VISIBILITIES:
            table.refuse(name, f"must be one of {', '.join(VISIBILITIES)}, not {value!r}")
    if VISIBILITIES.index(hidden) < VISIBILITIES.index(public):
        table.refuse("hidden", "cannot be shown before the public checks are")
    lines = table.get("lines", True)
    if not isinstance(lines, bool):
        table.refuse("lines", f"must be true or false, not {lines!r}")
    daily_limit = table.number("daily_limit", low=0, whole=True, default=0)
    return Feedback(public, hidden, daily_limit, lines)


@dataclass(frozen=True)
class _Table:
    """One table of the file. Its errors name the line."""

    path: Path
    text: str
    values: Mapping[str, Any]
    prefix: str = ""

    def refuse(self, key: str, problem: str) -> NoReturn:
        start = max(self.text.find(f"[{self.prefix[:-1]}"), 0) if self.prefix else 0
        pattern = re.compile(rf"^[ \t]*(\[[\w.]*)?\"?{re.escape(key)}\"?[ \t]*[=\].]", re.MULTILINE)
        found = pattern.search(self.text, start)
        line = ", line " + str(self.text.count("\n", 0, found.start()) + 1) if found else ""
        raise UserError(f"{self.path}{line}: {self.prefix}{key} {problem}.")

    def allow_only(self, keys: Iterable[str]) -> None:
        known = list(keys)
        for key in self.values:
            if key not in known:
                self.refuse(key, f"is not a setting. Here they are: {', '.join(known)}")

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self.values and default is None:
            for other in self.values:
                if other.lower() == key:
                    self.refuse(other, f"must be spelled {key}")
            self.refuse(key, "is missing")
        return self.values.get(key, default)

    def table(self, key: str) -> "_Table":
        values = self.get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, f"must be a table, as in [{self.prefix}{key}]")
        return _Table(self.path, self.text, values, f"{self.prefix}{key}.")

    def words(self, key: str) -> str:
        """Text. A bare date, as in `due = 2027-03-01`, will do too."""
        value = self.get(key)
        if isinstance(value, list | dict | bool):
            self.refuse(key, "must be text in quotes")
        return str(value)

    def number(self, key: str, low: float, whole: bool = False, default: Any = None) -> Any:
        value = self.get(key, default)
        if type(value) not in ((int,) if whole else (int, float)) or not low <= value < math.inf:
            kind = "a whole number" if whole else "a number"
            self.refuse(key, f"must be {kind} from {low} up, not {value!r}")
        return value
