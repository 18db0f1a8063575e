"""The `code` argument of a check: its one way to reach the student's code and the reference."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .runtime.replies import Case, Reply, Runner, Trouble

# After one of these, no other call for the task is worth making.
FINAL = (Trouble.MISSING, Trouble.UNLOADED, Trouble.TIMEOUT, Trouble.FORBIDDEN)


class Failure(AssertionError):
    """The code did not do what a check asks. The message is written for the student."""


class CallFailed(Failure):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.explanation)
        self.reply = reply


class BrokenReference(Exception):
    """The reference gave no value for a case, which is never the student's fault."""


class Code:
    """Runs cases for one check. `rng` draws the same numbers whenever that check runs."""

    def __init__(
        self,
        file: str,
        runner: Runner,
        reference: Runner,
        seed: list[int],
        passes: Callable[[str], bool] = lambda task: True,
        seconds: float = math.inf,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.tried = ""
        self.printed = ""
        self.cases: list[Case] = []  # all that the student's code has been given
        self.is_public = True  # If so, the reference may be only a recording of its values.
        self.seconds_left = seconds
        self.held: set[object] = set()  # the `once` functions that this program has passed
        self.relied_on: set[str] = set()  # the tasks that `passes` has said yes to
        self._file = file
        self._runner = runner
        self._reference = reference
        self._passes = passes
        # Every call starts from one seed, so once is enough.
        self._replies: dict[bytes, Reply] = {}

    @property
    def case(self) -> Case:
        """The case that a failure is about."""
        return ([each for each in self.cases if each.tried == self.tried] or self.cases)[-1]

    def run(self, case: Case) -> Any:
        """Give what the probe returns for the student's code. If that raises, the check fails."""
        reply = self.attempt(case)
        if reply.trouble:
            raise CallFailed(reply)
        return reply.value

    def attempt(self, case: Case) -> Reply:
        """Like `run`, but an error in the student's code is handed back to be looked at."""
        self.tried = case.tried
        self.cases.append(case)
        if self.seconds_left <= 0:
            error = "Your code is too slow: its calls have used all the time that one task gets."
            raise CallFailed(Reply(trouble=Trouble.TIMEOUT, error=error))
        if case.encoded not in self._replies:
            self._replies[case.encoded] = self._runner(self._file, case)
            self.seconds_left -= self._replies[case.encoded].seconds
        reply = self._replies[case.encoded]
        self.printed = reply.printed
        if reply.trouble in FINAL:
            raise CallFailed(reply)
        return reply

    def reference(self, case: Case) -> Any:
        """Give what the probe returns for the reference."""
        reply = self._reference(self._file, case)
        if reply.trouble:
            raise BrokenReference(f"the reference failed on {case.tried}: {reply.error}")
        return reply.value

    def of_reference(self) -> "Code":
        """Give a `code` that runs the reference, to see whether that has a property itself."""
        code = copy.copy(self)
        code.run = self.reference  # type: ignore[method-assign]
        return code

    def passes(self, task: str) -> bool:
        """Whether the student passes an earlier task. A public check knows only public ones."""
        if has_passed := self._passes(task):
            self.relied_on.add(task)
        return has_passed


def once(precondition: Callable[[Code], None]) -> Callable[[Code], None]:
    """Skip a function that several checks start with, once it has held for a program."""

    @functools.wraps(precondition)
    def unless_held(code: Code) -> None:
        if precondition not in code.held:
            precondition(code)
            code.held.add(precondition)

    return unless_held
