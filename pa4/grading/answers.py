"""What right and wrong code return, worked out by running the reference and the catalogue."""

import copy
import threading
from collections.abc import Mapping, Sequence

from pa4.errors import GraderError
from pa4.grading.atlas import Atlas
from pa4.grading.pools import Pools
from pa4.kit.checks import Check
from pa4.kit.code import BrokenReference, code_for
from pa4.kit.judge.answers import Answers
from pa4.kit.judge.diagnosis import Behaviour
from pa4.kit.judge.judging import Verdict, run_check
from pa4.kit.judge.recorded import case_key
from pa4.kit.judge.tracing.naming import MarkedForm
from pa4.kit.judge.tracing.pool import Pool
from pa4.kit.runtime.replies import Case, Reply, Runner
from pa4.kit.suite import Suite
from pa4.sandbox.launch import Sandbox
from pa4.sandbox.session import Session
from pa4.spec.part import Part


class LiveAnswers(Answers):
    """Runs staff code in one worker of its own, which every thread of a class shares."""

    def __init__(self, part: Part, sandbox: Sandbox) -> None:
        self.seed = part.course.seed
        self.forgiven: Sequence[str] = part.course.forgive
        self._part = part
        self._session = Session(sandbox, part.reference)
        self._lock = threading.Lock()
        self._expected: dict[bytes, Reply] = {}
        self._vouched: set[tuple[Check, int]] = set()
        self.shows_lines = part.course.feedback.lines
        self.pools = Pools(part, self.runner_for)
        self.pages = Atlas(part, self.runner_for, self.reference, self.pools)

    def close(self) -> None:
        self._session.close()

    def strict(self, seed: int | None = None) -> "LiveAnswers":
        """Give a view that forgives nothing, and shares what has been worked out."""
        view = copy.copy(self)
        view.forgiven, view.seed = (), self.seed if seed is None else seed
        return view

    def runner_for(self, sources: Mapping[str, str]) -> Runner:
        def run(file: str, case: Case) -> Reply:
            with self._lock:
                if self._session.sources is not sources:
                    self._session.switch(sources)
                return self._session(file, case)

        return run

    def reference(self, file: str, case: Case) -> Reply:
        if case.encoded not in self._expected:
            reply = self.runner_for(self._part.reference)(file, case)
            if reply.trouble:
                return reply
            self._expected[case.encoded] = reply
        return self._expected[case.encoded]

    def atlas(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        return self.pages.page(task_id, mistakes)

    def pool(self, task_id: str, case: Case) -> Pool | None:
        return self.pools.pool(task_id, case)

    def marks(self, task_id: str, case: Case) -> Sequence[MarkedForm]:
        return self.pages.marks(task_id).get(case_key(case), ())

    def hints(self, task_id: str) -> Mapping[str, str]:
        return {mistake.id: mistake.hint for mistake in self._part.catalogues[task_id].mistakes}

    def vouch_for(self, suite: Suite, check: Check) -> None:
        if (check, self.seed) not in self._vouched:
            code = code_for(suite, check, self.reference, self.reference, self.seed)
            verdict = run_check(check, code)
            if not verdict.passed:
                raise GraderError(f"The reference fails {check.name}: {verdict.message}")
            self._vouched.add((check, self.seed))

    def excuses(self, suite: Suite, check: Check, runner: Runner, mistakes: Sequence[str]) -> bool:
        """Hold the code against a solution with those mistakes made in it."""
        for variant in self._part.catalogues[suite.task.id].combinations(len(mistakes), mistakes):
            flawed = self.runner_for(variant.sources)
            theirs = self._compare(suite, check, runner, flawed)
            if theirs.passed:
                return True
            # The mistake itself may break a property, or crash. The code may then fail there too.
            own = self._compare(suite, check, flawed, flawed)
            if not own.passed and own.tried == theirs.tried:
                return True
        return False

    def _compare(self, suite: Suite, check: Check, runner: Runner, reference: Runner) -> Verdict:
        code = code_for(suite, check, runner, reference, self.seed, passes=lambda task: False)
        try:
            return run_check(check, code)
        except BrokenReference:
            return Verdict(False, tried=code.tried)
