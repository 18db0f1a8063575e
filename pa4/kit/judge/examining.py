"""Works out why a check failed: the line, from a trace, and the name, from the catalogue."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..checks import UNREADABLE, Failure
from ..code import BrokenReference, Code, code_for
from ..runtime.replies import Case, Runner
from ..runtime.values import printable
from ..suite import Suite
from .answers import Answers
from .diagnosis import Diagnosis, explanations, name_mistakes, observe, sketch_clues, tolerance_of
from .tracing.locating import Location, Untraceable, find_faults, locate, locate_blame, take_trace
from .tracing.naming import evident, first_on_the_path
from .tracing.search import Search

MOST_TRACES = 4  # of one task's failed cases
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
    sketch_clues(suite.clues, code)
    return list({case.encoded: case for case in code.cases}.values())[:MOST_STUDY_CASES]


@dataclass
class _Notes:
    """What is known so far of one task."""

    names: list[str] = field(default_factory=list)
    advice: str = ""
    locations: dict[tuple[str, str], Location] = field(default_factory=dict)
    traces_left: int = MOST_TRACES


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
        seconds: float = math.inf,
    ) -> None:
        self._runner = runner
        self._answers = answers
        self._sources = sources
        self._seconds = seconds
        self._notes: dict[str, _Notes] = {}
        self._can_trace = True

    def diagnose(self, suite: Suite, failed: Code, error: str) -> Diagnosis:
        """Explain the last case of a failed check. `error` is what the code raised there."""
        is_first = suite.task.id not in self._notes
        notes = self._notes.setdefault(suite.task.id, _Notes())
        location = Location()
        with np.errstate(all="ignore"):
            try:
                with suppress(*STUMBLES):
                    if is_first:
                        self._study(suite, notes)
                with suppress(*STUMBLES):
                    location = self._locate(suite, notes, failed.case, error)
            except Untraceable:
                # Each further try would wait for the same timeout, so tracing ends here.
                self._can_trace = False
        hints = self._answers.hints(suite.task.id)
        named = {name: hints[name] for name in sorted(notes.names) if name in hints}
        location = location if self._answers.shows_lines else Location()
        return Diagnosis(named, "" if named or location.text else notes.advice, location)

    def _study(self, suite: Suite, notes: _Notes) -> None:
        """Try to name the task's mistakes. Only public cases are run, so no name leaks a case."""
        task_id, answers = suite.task.id, self._answers
        is_explained = False
        if suite.clues:
            code = code_for(suite, None, self._runner, answers.reference, seconds=self._seconds)
            seen, atlas = observe(suite.clues, code), partial(answers.atlas, task_id)
            is_explained = bool(explanations(seen, atlas, tolerance_of(suite.clues)))
            notes.names = name_mistakes(seen, atlas, tolerance_of(suite.clues))
            if not notes.names and hasattr(suite.clues, "advice"):
                notes.advice = printable(suite.clues.advice(code), 1200)
        if self._can_trace and suite.task.traced and not is_explained:
            for case in study_cases(suite, answers.reference):
                forms = answers.marks(task_id, case)
                if forms and (pool := answers.pool(task_id, case)):
                    nodes = take_trace(self._runner, suite.task.file, case, self._sources)
                    if name := first_on_the_path(Search(nodes, pool), forms):
                        notes.names.append(name)
                        return

    def _locate(self, suite: Suite, notes: _Notes, case: Case, error: str) -> Location:
        """Find the faulty line of a failed case.

        A trace is slow, and one mistake fails many checks. So a line that has been found is reused
        for every later failure with the same probe and the same error.
        """
        key = case.probe, error.rpartition("\n")[2]
        is_worth_it = self._can_trace and notes.traces_left and (suite.task.traced or error)
        if key not in notes.locations and is_worth_it:
            notes.traces_left -= 1
            if not error and (location := self._ask_the_clues(suite, case)).text:
                notes.locations[key] = location
            elif (pool := self._answers.pool(suite.task.id, case)) is not None:
                nodes = take_trace(self._runner, suite.task.file, case, self._sources)
                search = Search(nodes, pool)
                findings = find_faults(search, trusts_values=suite.task.traced)
                known = self._answers.hints(suite.task.id)
                notes.names += evident(search, findings, suite.task.id, known)
                if (location := locate(search, findings, self._sources)).text:
                    notes.locations[key] = location
        return notes.locations.get(key) or next(iter(notes.locations.values()), Location())

    def _ask_the_clues(self, suite: Suite, case: Case) -> Location:
        if suite.clues is None or not hasattr(suite.clues, "blame"):
            return Location()
        code = code_for(suite, None, self._runner, self._answers.reference, seconds=self._seconds)
        blame = suite.clues.blame(code, case)
        return locate_blame(blame, self._sources) if blame else Location()
