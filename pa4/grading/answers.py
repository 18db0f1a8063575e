"""What right and wrong code return, worked out by running the reference and the catalogue."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import cycle, takewhile
from threading import Lock, local

from pa4.errors import GraderError
from pa4.grading.known_mistakes import KnownMistakes
from pa4.grading.pools import Pools
from pa4.kit.checks import Check
from pa4.kit.code import BrokenReference
from pa4.kit.judge.answers import Answers
from pa4.kit.judge.diagnosis import Behaviour
from pa4.kit.judge.excusing import Failing, symptoms_of
from pa4.kit.judge.recorded import case_key
from pa4.kit.judge.tracing.naming import MarkedForm
from pa4.kit.judge.tracing.pool import Pool
from pa4.kit.judge.verdicts import Verdict, run_check
from pa4.kit.runtime.replies import Case, Reply, Runner
from pa4.kit.runtime.values import Opaque, dumps, loads, opaque_in
from pa4.kit.suite import Suite, code_for
from pa4.sandbox.launch import Sandbox
from pa4.sandbox.session import Session
from pa4.spec.catalogue import Variant
from pa4.spec.part import Part

MOST_FORGIVEN_AT_ONCE = 3  # in one check
CANNOT_COMPARE = (
    "\nIt returns {}, which cannot be compared, and so is equal to nothing. Have the probe turn it "
    "into numbers, text, tensors, or lists, sets and dicts of those."
)


class LiveAnswers(Answers):
    """Runs staff code in workers of its own. A class needs one, which all its threads share."""

    def __init__(self, part: Part, sandbox: Sandbox, workers: int = 1) -> None:
        self.seed = part.course.seed
        self.forgiven: Sequence[str] = part.course.forgive
        self._part = part
        self._sessions = [(Session(sandbox, part.reference), Lock()) for _ in range(workers)]
        self._turns, self._thread = cycle(self._sessions), local()
        self._expected: dict[bytes, Reply] = {}
        self._vouched: set[tuple[Check, int]] = set()
        self._forgiven_programs: dict[object, list[Variant]] = {}
        self._known_verdicts: dict[object, tuple[Verdict, Verdict]] = {}
        self.shows_lines = part.course.feedback.lines
        self.pools = Pools(part, self.runner_for)
        self.known_mistakes = KnownMistakes(part, self.runner_for, self.reference, self.pools)

    def close(self) -> None:
        for session, _ in self._sessions:
            session.close()

    def work_ahead(self, is_wanted: Callable[[], bool]) -> None:
        """Run the checks on the reference, so that a grade on another core need not wait for it."""
        for suite, check in takewhile(lambda _: is_wanted(), self._part.checks):
            with suppress(GraderError, BrokenReference):  # The grade tells of it, if it matters.
                self.vouch_for(suite, check)

    def strict(self, seed: int | None = None) -> "LiveAnswers":
        """Give a view that forgives nothing, and shares what has been worked out."""
        view = copy.copy(self)
        view.forgiven, view.seed = (), self.seed if seed is None else seed
        return view

    def runner_for(self, sources: Mapping[str, str]) -> Runner:
        def run(file: str, case: Case) -> Reply:
            # A thread keeps to one worker, which then seldom has to load a program again.
            if not hasattr(self._thread, "turn"):
                self._thread.turn = next(self._turns)
            session, lock = self._thread.turn
            with lock:
                if session.sources is not sources:
                    session.switch(sources)
                reply: Reply = session(file, case)
            return reply

        return run

    def reference(self, file: str, case: Case) -> Reply:
        if case.encoded not in self._expected:
            reply = self.runner_for(self._part.reference)(file, case)
            if reply.trouble:
                return reply
            self._expected[case.encoded] = reply
        return self._expected[case.encoded]

    def behaviours(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        return self.known_mistakes.behaviours(task_id, mistakes)

    def pool(self, task_id: str, case: Case) -> Pool | None:
        return self.pools.pool(task_id, case)

    def marks(self, task_id: str, case: Case) -> Sequence[MarkedForm]:
        return self.known_mistakes.marks(task_id).get(case_key(case), ())

    def hints(self, task_id: str) -> Mapping[str, str]:
        return {mistake.id: mistake.hint for mistake in self._part.catalogues[task_id].mistakes}

    def vouch_for(self, suite: Suite, check: Check) -> None:
        if (check, self.seed) in self._vouched:
            return
        uncomparable: list[Opaque] = []

        def copy_of_reference(file: str, case: Case) -> Reply:
            """A copy, since in a list Python takes any one object to be equal to itself."""
            reply = self.reference(file, case)
            uncomparable.extend(filter(None, [opaque_in(reply.value)]))
            return replace(reply, value=loads(dumps(reply.value)))

        verdict = run_check(
            check, code_for(suite, check, copy_of_reference, self.reference, self.seed)
        )
        if not verdict.passed:
            why = "".join(CANNOT_COMPARE.format(each.description) for each in uncomparable[-1:])
            raise GraderError(f"The reference fails {check.name}: {verdict.message}{why}")
        self._vouched.add((check, self.seed))

    def forgiven_programs(self, task_id: str) -> list[Variant]:
        """Give the solutions that have only forgiven mistakes, those with the fewest first."""
        if not self.forgiven:
            return []
        key = task_id, tuple(self.forgiven)
        if key not in self._forgiven_programs:
            catalogue, counts = self._part.catalogues[task_id], range(1, MOST_FORGIVEN_AT_ONCE + 1)
            self._forgiven_programs[key] = [
                program
                for count in counts
                for program in catalogue.combinations(count, self.forgiven)
            ]
        return self._forgiven_programs[key]

    def excuses(
        self, suite: Suite, check: Check, runner: Runner, failing: Failing
    ) -> tuple[str, ...]:
        """Compare the code with each solution that has forgiven mistakes made in it."""
        symptoms = cache(lambda: symptoms_of(suite, runner, self.reference))

        def judged(code_runner: Runner, reference: Runner) -> Verdict:
            passes = failing.relied_on.__contains__
            code = code_for(suite, check, code_runner, reference, self.seed, passes)
            try:
                return run_check(check, code)
            except BrokenReference:
                return Verdict(False, tried=code.tried)

        for program in self.forgiven_programs(suite.task.id):
            flawed = self.runner_for(program.sources)
            key = check, self.seed, failing.relied_on, program.sources[suite.task.file]
            if key not in self._known_verdicts:
                self._known_verdicts[key] = judged(flawed, self.reference), judged(flawed, flawed)
            as_graded, against_itself = self._known_verdicts[key]
            if as_graded.passed or as_graded.tried != failing.tried:
                continue
            against_it = judged(runner, flawed)
            if against_itself.passed:
                is_excused = against_it.passed
            else:  # The mistake breaks a property, or crashes. The code may then do just the same.
                has_it = failing.is_like(as_graded.failing) or symptoms() >= set(program.mistakes)
                is_excused = has_it and (
                    against_it.passed or against_it.tried == against_itself.tried
                )
            if is_excused:
                return program.mistakes
        return ()
