"""One check's outcome, and the words in which a student reads it."""

import textwrap
from dataclasses import dataclass, field

import numpy as np

from ..checks import UNREADABLE, Check
from ..code import CallFailed, Code
from ..runtime.replies import Case, Reply, Trouble
from ..runtime.values import printable
from .diagnosis import Diagnosis
from .excusing import Failing

# Their messages are the same whatever was tried.
SELF_EXPLAINING = (Trouble.NOT_STARTED, Trouble.MISSING, Trouble.UNLOADED, Trouble.SYNTAX)
PRINTED = "Your code printed:\n"
SAME_REASON = "This fails for a reason that is given under"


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
    error: str = ""  # what the code raised, without the lines that led there
    case: Case | None = field(default=None, compare=False)  # the one that it failed on

    @property
    def failing(self) -> Failing:
        return Failing(self.tried, self.error or self.message)

    @property
    def fault(self) -> object:
        """Two verdicts that have the same one are known to fail for the same reason."""
        if self.diagnosis and self.diagnosis.is_certain:
            return self.diagnosis.location.text
        if self.trouble is Trouble.RAISED:  # Its message may have the case's own sizes.
            return self.error.partition(":")[0], self.message.rpartition("\n")[2]
        return self.message if self.trouble else None

    @property
    def outcome(self) -> str:
        is_about_case = self.tried and self.trouble not in (*SELF_EXPLAINING, Trouble.UNFINISHED)
        return f"Tried: {self.tried}.\n{self.message}" if is_about_case else self.message

    def paragraphs(self) -> list[str]:
        """What a student reads, the most useful first. There is none for a plain pass."""
        found = self.diagnosis or Diagnosis()
        if self.passed:
            return [f"Forgiven by your course ({id}): {found.hints[id]}" for id in self.forgiven]
        paragraphs = [found.location.text] if found.location.text else []
        paragraphs += (f"Likely cause ({id}): {hint}" for id, hint in found.hints.items())
        paragraphs.append(self.outcome)
        if found.advice:
            paragraphs.append(f"Where to look: {found.advice}")
        if self.printed.strip():
            paragraphs.append(PRINTED + textwrap.indent(self.printed.strip(), "  "))
        return paragraphs

    def explain(self) -> str:
        return "\n\n".join(self.paragraphs())


def run_check(check: Check, code: Code) -> Verdict:
    try:
        with np.errstate(all="ignore"):  # Wrong code may return NaN.
            check.function(code)
    except AssertionError as failure:
        reply = failure.reply if isinstance(failure, CallFailed) else Reply()
        return Verdict(
            passed=False,
            message=printable(failure, 1200) or "The result is not what the task asks for.",
            tried=code.tried,
            printed=code.printed,
            trouble=reply.trouble,
            error=reply.error,
            case=code.case if code.cases else None,
        )
    except UNREADABLE as error:
        message = f"The check could not read what your code returned ({printable(error, 200)})."
        return Verdict(False, message, code.tried, unreadable=True)
    return Verdict(True)


class Teller:
    """Words one task's verdicts in turn. One fault fails many checks, and is told once."""

    def __init__(self) -> None:
        self._first_checks: dict[object, Check] = {}  # by fault
        self._said: set[str] = set()

    def is_repeat(self, check: Check, verdict: Verdict) -> bool:
        return self._first_checks.get(verdict.fault, check) is not check

    def tell(self, check: Check, verdict: Verdict) -> str:
        if verdict.passed:
            return verdict.explain()
        if verdict.fault:
            self._first_checks.setdefault(verdict.fault, check)
        if self.is_repeat(check, verdict):
            first = self._first_checks[verdict.fault]
            is_short = verdict.trouble is Trouble.NOT_STARTED
            return verdict.message if is_short else f'{SAME_REASON} "{first.title}".'
        has_printed = any(each.startswith(PRINTED) for each in self._said)
        new = [
            each
            for each in verdict.paragraphs()
            if each == verdict.outcome or each not in self._said
            if not (has_printed and each.startswith(PRINTED))
        ]
        self._said.update(new)
        return "\n\n".join(new)
