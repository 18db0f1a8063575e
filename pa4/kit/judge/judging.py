"""Runs checks on one program, a check at a time."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ..checks import Check
from ..code import FINAL
from ..runtime.replies import WATCHED, Case, Runner, Trouble
from ..runtime.values import printable
from ..suite import Suite, code_for
from .answers import Answers
from .diagnosis import Diagnosis
from .examining import Examiner
from .verdicts import Verdict, run_check

UNDIAGNOSED = (
    *FINAL,
    Trouble.NOT_STARTED,
    Trouble.UNFINISHED,
    Trouble.DIED,
    Trouble.MEMORY,
    Trouble.REFUSED,
    Trouble.SYNTAX,
)


class Judge:
    """Gives the verdicts on one program, and remembers them.

    Ask for the public checks first. Their feedback is visible, so it must be written before the
    program has met any hidden case.
    """

    def __init__(
        self,
        suites: Mapping[str, Suite],
        runner: Runner,
        answers: Answers,
        task_seconds: float = math.inf,
        examiner: Examiner | None = None,
    ) -> None:
        """The `examiner` explains failures. It has no say in whether a check passes."""
        self._suites = suites
        self._runner = runner
        self._answers = answers
        self._seconds_left = dict.fromkeys(suites, task_seconds)
        self._held: set[object] = set()
        self._sound_cases: dict[tuple[str, str], Case] = {}  # the first passed, for each probe
        self._device_notes: dict[tuple[str, str], str] = {}
        self._stopped: dict[str, Verdict] = {}
        self._verdicts: dict[Check, Verdict] = {}
        self._examiner = examiner

    def verdict(self, suite: Suite, check: Check) -> Verdict:
        if check not in self._verdicts:
            self._verdicts[check] = self._stopped.get(suite.task.id) or self._judge(suite, check)
        return self._verdicts[check]

    def device_notes(self) -> list[str]:
        """Point at what would fail on a GPU, in the tasks whose checks have all passed so far."""
        notes = []
        for (task_id, probe), case in self._sound_cases.items():
            suite = self._suites[task_id]
            verdicts = (self._verdicts.get(check) for check in suite.checks)
            if suite.task.traced and all(each.passed for each in verdicts if each):
                if (task_id, probe) not in self._device_notes:
                    note = self._runner(suite.task.file, case.but("", WATCHED + probe)).value
                    self._device_notes[task_id, probe] = printable(note or "", 500)
                notes.append(self._device_notes[task_id, probe])
        return list(dict.fromkeys(filter(None, notes)))

    def _judge(self, suite: Suite, check: Check) -> Verdict:
        task_id, answers = suite.task.id, self._answers

        def passes(other_id: str) -> bool:
            other = self._suites.get(other_id)
            if other is None:
                return False
            visible = (each for each in other.checks if each.public or not check.public)
            verdicts = (self.verdict(other, each) for each in visible)
            return all(verdict.passed and not verdict.forgiven for verdict in verdicts)

        seconds = self._seconds_left[task_id]
        code = code_for(
            suite, check, self._runner, answers.reference, answers.seed, passes, seconds
        )
        code.held = self._held
        verdict = run_check(check, code)
        self._seconds_left[task_id] = code.seconds_left
        if verdict.passed:
            if check.public and code.cases:
                self._sound_cases.setdefault((task_id, code.cases[0].probe), code.cases[0])
            return verdict
        if verdict.trouble in FINAL:
            self._stopped[task_id] = verdict
        if verdict.trouble is Trouble.NOT_STARTED and self._examiner:
            if progress := self._examiner.progress(suite, code):
                verdict = replace(verdict, trouble=Trouble.UNFINISHED, message=progress)
        if verdict.trouble in UNDIAGNOSED:
            return verdict

        answers.vouch_for(suite, check)
        failing = verdict.failing._replace(relied_on=frozenset(code.relied_on))
        if forgiven := answers.excuses(suite, check, self._runner, failing):
            hints = {name: answers.hints(task_id)[name] for name in forgiven}
            return Verdict(True, forgiven=forgiven, diagnosis=Diagnosis(hints))
        if self._examiner is None:
            return verdict
        diagnosis = self._examiner.diagnose(suite, check, code, verdict)
        return replace(verdict, diagnosis=diagnosis)
