"""Runs checks on one program, a check at a time, and diagnoses the tasks that fail."""

import math
import textwrap
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from .checks import Case, Check, Failure
from .code import FINAL, BrokenReference, CallFailed, Code
from .diagnosis import Behaviour, Diagnosis, name_mistakes, observe
from .replies import Reply, Runner, Trouble
from .suite import Suite
from .values import printable

PUBLIC_SEED = 0
UNDIAGNOSED = (*FINAL, Trouble.NOT_STARTED, Trouble.DIED, Trouble.MEMORY)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    message: str = ""
    tried: str = ""
    printed: str = ""
    trouble: Trouble | None = None
    unreadable: bool = False  # the check itself stumbled on what came back
    forgiven: tuple[str, ...] = ()
    diagnosis: Diagnosis | None = None

    def explain(self, with_printed: bool = True, with_diagnosis: bool = True) -> str:
        """The paragraphs that a student reads. There are none for a plain pass."""
        found = self.diagnosis or Diagnosis()
        if self.passed:
            notes = (f"Forgiven by your course ({id}): {found.hints[id]}" for id in self.forgiven)
            return "\n\n".join(notes)
        if self.trouble in (Trouble.NOT_STARTED, Trouble.MISSING):
            return self.message
        found = found if with_diagnosis else Diagnosis()
        paragraphs = [f"Likely cause ({id}): {hint}" for id, hint in found.hints.items()]
        paragraphs.append(f"Tried: {self.tried}.\n{self.message}" if self.tried else self.message)
        if found.advice:
            paragraphs.append(f"Where to look: {found.advice}")
        if with_printed and self.printed.strip():
            paragraphs.append("Your code printed:\n" + textwrap.indent(self.printed.strip(), "  "))
        return "\n\n".join(paragraphs)


class Answers(Protocol):
    """What is known of right and wrong code. It is live for staff, and recorded for students."""

    seed: int
    forgiven: Sequence[str]

    def reference(self, file: str, case: Case) -> Reply: ...

    def atlas(self, task_id: str, mistakes: int) -> Sequence[Behaviour]: ...

    def hints(self, task_id: str) -> Mapping[str, str]: ...

    def vouch_for(self, suite: Suite, check: Check) -> None:
        """Raise unless the reference passes this check."""

    def excuses(self, suite: Suite, check: Check, runner: Runner, mistakes: Sequence[str]) -> bool:
        """Whether these mistakes are all that keeps `runner` from passing this check."""


def code_for(
    suite: Suite,
    check: Check | None,
    runner: Runner,
    reference: Runner,
    seed: int = PUBLIC_SEED,
    passes: Callable[[str], bool] = lambda task: True,
    seconds: float = math.inf,
) -> Code:
    """Make the `code` of a check or, for None, of a diagnosis. Only hidden checks get `seed`."""
    name = zlib.crc32(f"{suite.task.id} {check.name if check else ''}".encode())
    entropy = [name, 1, seed] if check and not check.public else [name, PUBLIC_SEED]
    return Code(suite.task, runner, reference, entropy, passes, seconds)


def run_check(check: Check, code: Code) -> Verdict:
    try:
        with np.errstate(all="ignore"):  # Wrong code may return NaN.
            check.function(code)
    except AssertionError as failure:
        return Verdict(
            passed=False,
            message=printable(failure, 1200) or "The result is not what the task asks for.",
            tried=code.tried,
            printed=code.printed,
            trouble=failure.reply.trouble if isinstance(failure, CallFailed) else None,
        )
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        message = f"The check could not read what your code returned ({printable(error, 200)})."
        return Verdict(False, message, code.tried, unreadable=True)
    return Verdict(True)


class Judge:
    """The verdicts on one program. Ask for public checks first, so that they see nothing hidden."""

    def __init__(
        self,
        suites: Mapping[str, Suite],
        runner: Runner,
        answers: Answers,
        task_seconds: float = math.inf,
        diagnose: bool = True,
    ) -> None:
        self._suites = suites
        self._runner = runner
        self._answers = answers
        self._task_seconds = task_seconds
        self._seconds_left = dict.fromkeys(suites, task_seconds)
        self._held: set[object] = set()
        self._stopped: dict[str, Verdict] = {}
        self._verdicts: dict[Check, Verdict] = {}
        self._diagnoses = {} if diagnose else dict.fromkeys(suites, Diagnosis())

    def verdict(self, suite: Suite, check: Check) -> Verdict:
        if check not in self._verdicts:
            self._verdicts[check] = self._stopped.get(suite.task.id) or self._judge(suite, check)
        return self._verdicts[check]

    def _judge(self, suite: Suite, check: Check) -> Verdict:
        task_id, answers = suite.task.id, self._answers

        def passes(other_id: str) -> bool:
            if check.public:
                raise BrokenReference(f"{check.name} is public, so it cannot use code.passes")
            other = self._suites[other_id]
            verdicts = (self.verdict(other, each) for each in other.checks)
            return all(verdict.passed and not verdict.forgiven for verdict in verdicts)

        seconds = self._seconds_left[task_id]
        code = code_for(
            suite, check, self._runner, answers.reference, answers.seed, passes, seconds
        )
        code.held = self._held
        verdict = run_check(check, code)
        self._seconds_left[task_id] = code.seconds_left
        if verdict.passed:
            return verdict
        if verdict.trouble in FINAL:
            self._stopped[task_id] = verdict
        if verdict.trouble in UNDIAGNOSED:
            return verdict

        answers.vouch_for(suite, check)
        diagnosis = self._diagnose(suite)
        forgiven = tuple(name for name in diagnosis.hints if name in answers.forgiven)
        if forgiven and answers.excuses(suite, check, self._runner, forgiven):
            return Verdict(True, forgiven=forgiven, diagnosis=diagnosis)
        return replace(verdict, diagnosis=diagnosis)

    def _diagnose(self, suite: Suite) -> Diagnosis:
        if suite.task.id not in self._diagnoses:
            try:
                with np.errstate(all="ignore"):
                    diagnosis = self._examine(suite)
            except (Failure, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                diagnosis = Diagnosis()  # The check's own message stands, and no points change.
            self._diagnoses[suite.task.id] = diagnosis
        return self._diagnoses[suite.task.id]

    def _examine(self, suite: Suite) -> Diagnosis:
        if suite.clues is None:
            return Diagnosis()
        task_id, answers = suite.task.id, self._answers
        code = code_for(
            suite, None, self._runner, answers.reference, seconds=self._task_seconds / 4
        )
        seen = observe(suite.clues, code)
        names = name_mistakes(seen, lambda n: answers.atlas(task_id, n), suite.clues.TOLERANCE)
        hints = answers.hints(task_id)
        if names:
            return Diagnosis({name: hints[name] for name in names})
        return Diagnosis(advice=printable(suite.clues.advice(code), 1200))
