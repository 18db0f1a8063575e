"""Tasks and their checks."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .code import Code, Failure

# A check raises one of these when wrong code returns something that it did not expect.
UNREADABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Task:
    """One thing that students write, and the file that they write it in."""

    id: str
    title: str
    file: str
    traced: bool = True  # False where right solutions share no intermediate numbers

    def standard_checks(self) -> Iterable["Check"]:
        """Give the checks that come with this kind of task. A plain one has only its file's."""
        return ()

    def standard_clues(self) -> Callable[[Code], list[Any]] | None:
        """Give what tells its mistakes apart, if it has no file in clues/."""
        return None


@dataclass(frozen=True)
class Check:
    """One scored test. Its weight is its share of the task's points."""

    function: Callable[[Code], None]
    weight: float
    public: bool

    def __post_init__(self) -> None:
        if not self.weight > 0:
            raise ValueError(f"a check's weight must be above 0, not {self.weight}")

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def title(self) -> str:
        return (self.function.__doc__ or self.name).strip().splitlines()[0].rstrip(".")


def check(
    weight: float = 1, public: bool = False, needs: Callable[[Code], None] | None = None
) -> Callable[[Callable[[Code], None]], Check]:
    """Make a function a check. The first line of its docstring is the title that students see.

    Students can read and run a public check. The others are hidden. `needs` runs first, and fails
    the check if it does not hold.
    """

    def decorate(function: Callable[[Code], None]) -> Check:
        @functools.wraps(function)
        def run(code: Code) -> None:
            if needs:
                needs(code)
            function(code)

        return Check(run, weight, public)

    return decorate


def expect(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)
