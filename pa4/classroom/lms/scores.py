"""Reads the CSV that Gradescope's "Download Grades" gives, with a column for each question."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pa4.classroom.person import Person
from pa4.classroom.tables import Row, heading, read_table
from pa4.errors import UserError
from pa4.spec.times import read_time

QUESTION = re.compile(
    r"(?P<number>\d+(?:\.\d+)*)\s*(?::\s*(?P<title>.*?))?\s*\(\s*(?P<most>\d+(?:[.,]\d+)?)\s*pts?\s*\)",
    re.IGNORECASE | re.DOTALL,
)
SCORE = re.compile(r"[-+]?\d{1,4}(?:[.,]\d{1,20})?")
GRADED, STATUSES = "graded", ("graded", "ungraded", "missing")


@dataclass(frozen=True)
class Question:
    number: str
    title: str
    most: float

    @property
    def is_autograder(self) -> bool:
        return heading(self.title) == "autograder"

    def __str__(self) -> str:
        return f"{self.number}{': ' if self.title else ''}{self.title} ({self.most:g} pts)"


@dataclass(frozen=True)
class Scored:
    line: int
    person: Person
    status: str
    submission: str  # its id
    is_only_submission: bool
    time: datetime | None
    is_late: bool
    scores: Mapping[Question, float]  # empty until every question is graded


def is_header(names: Collection[str]) -> bool:
    return {"total_score", "status"} <= {*names}


def read_scores(path: Path) -> tuple[list[Question], list[Scored]]:
    rows = read_table(path, is_header, "Total Score and Status")
    columns = {
        name: Question(found["number"], found["title"] or "", _number(found["most"]))
        for row in rows[:1]
        for name in row.written
        if (found := QUESTION.fullmatch(name))
    }
    if not columns:
        raise UserError(f"{path} has no row with a question such as `2: Analysis (20.0 pts)`.")
    scored, problems = [], []
    for row in rows:
        try:
            scored.append(_scored(row, columns))
        except ValueError as error:
            problems.append(f"{path}, line {row.line}: {error}.")
    if problems:
        raise UserError("\n".join(problems))
    return list(columns.values()), scored


def _scored(row: Row, columns: Mapping[str, Question]) -> Scored:
    cells, status = row.cells, row.cells["status"].casefold()
    if status not in STATUSES:
        raise ValueError(f"Status is {cells['status']!r}, not Graded, Ungraded or Missing")
    names = (cells.get("first_name", ""), cells.get("last_name", ""))
    name = cells.get("name") or " ".join(names).strip()
    scores = {}
    if status == GRADED:
        scores = {each: _score(column, row.written[column]) for column, each in columns.items()}
        _refuse_wrong_sum(list(scores.values()), _score("Total Score", cells["total_score"]))
    return Scored(
        row.line,
        Person(name, cells.get("sid", ""), cells.get("email", "")),
        status,
        cells.get("submission_id", ""),
        is_only_submission=cells.get("submission_count") == "1",
        time=read_time(cells.get("submission_time", "")),
        is_late=bool(re.search("[1-9]", cells.get("lateness_h_m_s", ""))),
        scores=scores,
    )


def _score(name: str, text: str) -> float:
    text = text.replace("−", "-")
    if not SCORE.fullmatch(text):
        raise ValueError(f"it is Graded, and {name!r} is {text!r}, which is no score")
    return _number(text)


def _refuse_wrong_sum(scores: Sequence[float], total: float) -> None:
    if abs(sum(scores) - total) > 0.01 * len(scores):
        raise ValueError(
            f"its questions add up to {sum(scores):g}, and its Total Score is {total:g}. The file "
            "may have been edited or cut short, so download it again"
        )


def _number(text: str) -> float:
    return float(text.replace(",", "."))
