"""One upload's grade. Every view of a grade, Gradescope's object too, is made from this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pa4.kit.runtime.replies import Trouble


@dataclass(frozen=True)
class CheckResult:
    name: str
    title: str
    number: str  # such as "3.2"
    score: float
    most: float
    passed: bool
    is_public: bool
    visibility: str
    output: str = ""
    mistakes: Sequence[str] = ()
    forgiven: Sequence[str] = ()
    lines: Sequence[Mapping[str, Any]] = ()  # the likeliest first
    is_confirmed: bool = False  # whether an edit has confirmed those lines


@dataclass(frozen=True)
class TaskResult:
    id: str
    title: str
    checks: Sequence[CheckResult]
    mistakes: Sequence[str] = ()
    forgiven: Sequence[str] = ()
    trouble: Trouble | None = None
    functions: Sequence[Mapping[str, Any]] = ()  # those that hold its faulty lines

    @property
    def score(self) -> float:
        return score_of(self.checks)

    @property
    def most(self) -> float:
        return most_of(self.checks)


@dataclass(frozen=True)
class Result:
    part: str
    most: float
    seed: int
    tasks: Sequence[TaskResult]
    is_unread: bool = False
    notes: Sequence[str] = ()  # for the student
    review: Sequence[str] = ()  # flags
    report: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    unconfined: Sequence[str] = ()
    seconds: float = 0
    doubts: Sequence[str] = ()  # the flags that say why a lost point may not be the student's fault
    # If another choice among the upload's copies earns other points: each choice, this one first.
    choices: Sequence[tuple[Sequence[str], float]] = ()

    @property
    def checks(self) -> list[CheckResult]:
        return [check for task in self.tasks for check in task.checks]

    @property
    def score(self) -> float | None:
        """An upload that could not be read has no score, rather than a 0."""
        return None if self.is_unread else score_of(self.checks)


def score_of(checks: Iterable[CheckResult]) -> float:
    return round(float(sum(check.score for check in checks)), 2)


def most_of(checks: Iterable[CheckResult]) -> float:
    return round(float(sum(check.most for check in checks)), 2)


def earnings(choices: Iterable[tuple[Sequence[str], float]]) -> str:
    return "; ".join(f"{' with '.join(files)} earns {score:g}" for files, score in choices)
