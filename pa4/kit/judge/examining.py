"""Works out why a check failed: the line, from a trace, and the name, from the catalogue."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from ..checks import UNREADABLE, Check
from ..code import BrokenReference, Code, Failure
from ..runtime.replies import Case, Runner
from ..runtime.values import printable
from ..suite import Suite, code_for
from .answers import Answers
from .diagnosis import (
    Behaviour,
    Diagnosis,
    explanations,
    name_mistakes,
    observe,
    summarise_clues,
    tolerance_of,
)
from .finding import LineFinder
from .mending import Mender
from .tracing.locating import Location, Untraceable, take_trace
from .tracing.naming import first_on_the_path
from .tracing.search import Search
from .unfinished import has_work_beside_a_gap
from .verdicts import Verdict

MOST_STUDY_CASES = 6
# Wrong code can make the diagnosis itself raise. That must not stop the grade, so these errors only
# leave the student with less feedback.
STUMBLES = (Failure, BrokenReference, RecursionError, SyntaxError, *UNREADABLE)


def public_cases(suite: Suite, reference: Runner) -> list[Case]:
    """The cases that a task's public checks give to right code."""
    cases = []
    for check in suite.checks:
        if check.public:
            code = code_for(suite, check, reference, reference)
            check.function(code)
            cases += code.cases
    return list({case.encoded: case for case in cases}.values())


def study_cases(suite: Suite, reference: Runner) -> list[Case]:
    """The few public cases on which the marks of every known mistake are kept."""
    if suite.clues is None:
        return public_cases(suite, reference)[:MOST_STUDY_CASES]
    code = code_for(suite, None, reference, reference)
    summarise_clues(suite.clues, code)
    return list({case.encoded: case for case in code.cases}.values())[:MOST_STUDY_CASES]


@dataclass
class _Notes:
    """What is known so far of one task."""

    finder: LineFinder
    names: list[str] = field(default_factory=list)
    advice: str = ""


class Examiner:
    """Diagnoses the failed checks of one program.

    What it finds for one check is reused for the task's later ones. Public checks must therefore
    come first, or their feedback could quote a hidden case.
    """

    def __init__(
        self,
        runner: Runner,
        answers: Answers,
        sources: Mapping[str, str],
        starter: Mapping[str, str],
        seconds: float = math.inf,
    ) -> None:
        """The `runner` must be one whose state no verdict depends on."""
        self._runner = runner
        self._answers = answers
        self._sources = sources
        self._starter = starter
        self._seconds = seconds
        self._notes: dict[str, _Notes] = {}
        self._progress: dict[str, str] = {}
        self._can_trace = True

    def diagnose(self, suite: Suite, check: Check, failed: Code, verdict: Verdict) -> Diagnosis:
        """Explain the last case of a failed check."""
        is_first = suite.task.id not in self._notes
        if is_first:
            self._notes[suite.task.id] = _Notes(self._finder(suite))
        notes = self._notes[suite.task.id]
        location, is_certain = Location(), False
        with np.errstate(all="ignore"):
            seen = self._observe(suite, notes) if is_first else None
            try:
                with suppress(*STUMBLES):
                    if self._can_trace:
                        location, is_certain = notes.finder.locate(check, failed, verdict)
            except Untraceable:
                # Each further try would wait for the same timeout, so tracing ends here.
                self._can_trace = False
            if is_first:
                self._name(suite, notes, seen)
        hints = self._answers.hints(suite.task.id)
        names = sorted({*notes.names, *notes.finder.evident})
        named = {name: hints[name] for name in names if name in hints}
        if not self._answers.shows_lines:
            location, is_certain = Location(), False
        is_explained = named or (location.text and suite.task.traced)
        return Diagnosis(named, "" if is_explained else notes.advice, location, is_certain)

    def progress(self, suite: Suite, failed: Code) -> str:
        """Say how far a task gets before the starter's `raise`, or nothing if it is not begun."""
        task = suite.task
        if task.id not in self._progress:
            self._progress[task.id] = ""
            if has_work_beside_a_gap(self._sources[task.file], self._starter.get(task.file, "")):
                with np.errstate(all="ignore"), suppress(*STUMBLES, Untraceable):
                    self._progress[task.id] = self._finder(suite).progress(failed.case)
        return self._progress[task.id]

    def _finder(self, suite: Suite) -> LineFinder:
        answers, sources, seconds = self._answers, self._sources, self._seconds
        mender = Mender(suite, self._runner, answers, sources, self._starter, seconds)
        return LineFinder(suite, mender, answers, sources, seconds)

    def _observe(self, suite: Suite, notes: _Notes) -> Behaviour | None:
        """Run the task's clues. They are public cases only, so no name leaks a hidden one."""
        with suppress(*STUMBLES):
            if suite.clues:
                seen = observe(suite.clues, self._code(suite))
                is_explained = self._match(suite, notes, seen, with_pairs=False)
                notes.finder.has_one_mistake = is_explained and len(notes.names) == 1
                return seen
        return None

    def _name(self, suite: Suite, notes: _Notes, seen: Behaviour | None) -> None:
        """Pairs and marks are for code with two faults, which one edit would not have mended."""
        with suppress(*STUMBLES):
            with_pairs = not notes.finder.is_mended_by_one_edit
            is_explained = seen is not None and self._match(suite, notes, seen, with_pairs)
            if not notes.names and suite.clues and hasattr(suite.clues, "advice"):
                notes.advice = printable(suite.clues.advice(self._code(suite)), 1200)
            has_values = seen is not None and seen.summaries[0] is not None
            is_settled = is_explained or (has_values and not with_pairs)
            if self._can_trace and suite.task.traced and not is_settled:
                try:
                    notes.names += filter(None, [self._name_by_marks(suite)])
                except Untraceable:
                    self._can_trace = False

    def _match(self, suite: Suite, notes: _Notes, seen: Behaviour, with_pairs: bool) -> bool:
        """Name the known mistakes that behave as `seen`, and say whether they explain it all."""

        def behaviours(mistakes: int) -> Sequence[Behaviour]:
            is_wanted = mistakes == 1 or with_pairs
            return self._answers.behaviours(suite.task.id, mistakes) if is_wanted else ()

        assert suite.clues is not None
        notes.names = name_mistakes(seen, behaviours, tolerance_of(suite.clues))
        return bool(explanations(seen, behaviours, tolerance_of(suite.clues)))

    def _name_by_marks(self, suite: Suite) -> str | None:
        task_id, answers = suite.task.id, self._answers
        for case in study_cases(suite, answers.reference):
            forms = answers.marks(task_id, case)
            if forms and (pool := answers.pool(task_id, case)):
                nodes = take_trace(self._runner, suite.task.file, case, self._sources)
                if name := first_on_the_path(Search(nodes, pool), forms):
                    return name
        return None

    def _code(self, suite: Suite) -> Code:
        return code_for(suite, None, self._runner, self._answers.reference, seconds=self._seconds)
