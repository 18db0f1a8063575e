"""Turns an upload into the source files to grade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pa4.errors import UserError
from pa4.grading.part import Part


@dataclass(frozen=True)
class Submission:
    sources: Mapping[str, str]  # by paths such as "model.py"
    notes: Sequence[str] = ()  # for the student
    review: Sequence[str] = ()  # why a person should look


def read_submission(path: Path, part: Part) -> Submission:
    if not path.is_dir():
        raise UserError(f"There is no folder at {path}.")
    return Submission(
        {
            file.relative_to(path).as_posix(): file.read_text("utf-8-sig", errors="replace")
            for file in sorted(path.rglob("*.py"))
            if not file.is_symlink()
        }
    )
