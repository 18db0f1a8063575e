"""All that the judge needs to know about right and wrong code."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

from ..checks import Check
from ..runtime.replies import Case, Reply, Runner
from ..suite import Suite
from .diagnosis import Behaviour
from .excusing import Failing
from .tracing.naming import MarkedForm
from .tracing.pool import Pool


class Answers(Protocol):
    """There are two kinds, so that one judge serves both the grader and the checks at home.

    `LiveAnswers`, which only staff have, runs the reference and the catalogue. `RecordedAnswers`
    reads what those gave on the public cases when the release was built.
    """

    seed: int
    shows_lines: bool

    @abstractmethod
    def reference(self, file: str, case: Case) -> Reply:
        """Give what the reference returns on a case."""

    @abstractmethod
    def behaviours(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        """Give the behaviour of the known programs that have this many mistakes."""

    @abstractmethod
    def pool(self, task_id: str, case: Case) -> Pool | None:
        """Give all that right solutions compute on a case, if that is known."""

    @abstractmethod
    def marks(self, task_id: str, case: Case) -> Sequence[MarkedForm]:
        """Give the values by which each known mistake shows in a trace of this case."""

    @abstractmethod
    def hints(self, task_id: str) -> Mapping[str, str]:
        """Give what a student is told about each known mistake, by its id."""

    @abstractmethod
    def vouch_for(self, suite: Suite, check: Check) -> None:
        """Raise unless the reference passes this check."""

    @abstractmethod
    def excuses(
        self, suite: Suite, check: Check, runner: Runner, failing: Failing
    ) -> tuple[str, ...]:
        """Give the forgiven mistakes that are all that makes `runner` fail a check, if any are."""
