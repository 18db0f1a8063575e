"""What a part's report module says of run records. No point depends on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckedRun:
    name: str  # tells it from the student's other runs
    # What no other run can have, even with the same code and seed, such as a random id.
    fingerprints: tuple[str, ...] = ()
    fault: str = ""  # how the record contradicts itself or the corpus
    why_unchecked: str = ""  # why its scores could not be worked out again


@dataclass(frozen=True)
class Figure:
    """A number that a report may quote."""

    value: float
    name: str
    # There are so many minor figures that any number would match one by chance. So each of those
    # counts only where this word stands near the number.
    near: str = ""
