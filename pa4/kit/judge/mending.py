"""Tests a suspect line by experiment: does one small edit of it make the checks pass?

Students are never shown the edit. The search is bounded by a count of calls, so that the same code
always gets the same answer.
"""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..checks import Check
from ..code import BrokenReference, Code
from ..runtime.quoting import is_seen, line_of
from ..runtime.replies import EDITED, LISTED, PEEKED, Case, Reply, Runner, Trouble
from ..runtime.trace import Node
from ..runtime.values import dumps
from ..source.edit import Edit, Place
from ..source.edits import Line, line_at, lines_beside
from ..suite import Suite, code_for
from .answers import Answers
from .dead_ends import DeadEnds
from .tracing.pool import Likeness
from .tracing.search import Search
from .verdicts import run_check

MOST_CALLS = 3000  # for one task
MOST_LINES, MOST_PEEKS = 60, 70
PATIENCE = 40  # An edit that has passed the public checks may run this many times as many lines.
# A worker is replaced after one of these, which is too slow to do for many edits.
COSTLY = (Trouble.TIMEOUT, Trouble.DIED, Trouble.MEMORY)
Edits = tuple[Edit, ...]


class OutOfCalls(Exception):
    """The search has used all that it may."""


class Mend(NamedTuple):
    line: Line
    edit: Edit
    is_doubtful: bool = False  # It passes a few cases, perhaps by luck, and fails a hidden check.


@dataclass(frozen=True)
class Run:
    """The student's own lines that a case runs, and the one that raised."""

    lines: Sequence[Place] = ()
    raised: Place | None = None


class Mender:
    """Tries edits on one task of one program."""

    def __init__(
        self,
        suite: Suite,
        runner: Runner,
        answers: Answers,
        sources: Mapping[str, str],
        starter: Mapping[str, str],
        seconds: float,
    ) -> None:
        self._suite, self._runner, self._answers = suite, runner, answers
        self._sources, self._starter = sources, starter
        self._calls_left, self._seconds_left = MOST_CALLS, seconds
        self._held: dict[Edits, set[object]] = {}
        self._dead_ends: defaultdict[object, DeadEnds] = defaultdict(DeadEnds)
        self.relied_on: set[str] = set()  # the tasks that the student is known to pass

    def runner_with(self, edits: Edits) -> Runner:
        if not edits:
            return self._runner
        return lambda file, case: self._runner(
            file, _Wrapped(EDITED, edits, case, patience=PATIENCE)
        )

    def run_of(self, case: Case, edits: Edits = ()) -> Run:
        """Graded code could have forged the reply, so only lines of its own files are kept."""
        reply = self._runner(self._suite.task.file, _Wrapped(LISTED, edits, case))
        if reply.trouble:
            return Run()
        lines, raised = (self._own(reply.value[name][:2000]) for name in ("lines", "raised"))
        return Run([place for place in lines if not self.is_given(place)], next(iter(raised), None))

    def _own(self, places: Iterable[Sequence[Any]]) -> list[Place]:
        found = ((file, int(line)) for file, line in places if file in self._sources)
        return [place for place in found if place[1] > 0 and is_seen(self._sources, *place)]

    def is_given(self, place: Place) -> bool:
        """Whether the starter has this line, in a function of the same name."""
        starter = self._starter.get(place[0], "")
        return line_of(self._sources, *place) in lines_beside(self._sources, place, starter)

    def failure(self, check: Check, edits: Edits) -> tuple[Code, str] | None:
        """Give the run of a check that still fails with these edits, and what the code raised."""
        code = self._code(check, self.runner_with(edits))
        code.held = self._held.setdefault(edits, set())
        verdict = run_check(check, code)
        return None if verdict.passed else (code, verdict.message if verdict.trouble else "")

    def lines_at(self, places: Iterable[Place]) -> list[Line]:
        lines = filter(None, (line_at(self._sources, place) for place in places))
        own = {line.place: line for line in lines if not self.is_given(line.place)}
        return list(own.values())[:MOST_LINES]

    def first_mend(
        self, failed: Check, tries: Iterable[Mend], base: Edits, calls: int, near: list[Mend]
    ) -> Mend | None:
        """Find an edit that passes the failed check and every public one.

        `near` gains those that pass only some. At most about so many `calls` are made.

        A few public cases can be passed by luck, so an edit that passes the hidden ones too is
        better. One that does not may still mend one of two faults, and serves if no other is found.
        """
        checks = [failed, *(c for c in self._suite.checks if c.public and c is not failed)]
        hidden = [c for c in self._suite.checks if not c.public and c is not failed]
        has_few_cases = self._suite.task.standard_clues() is not None
        enough, second_best = self._calls_left - calls, None
        for mend in tries:
            if self._calls_left <= enough:
                break
            if any(mend.edit.covers(each.span[0]) for each in base if each.file == mend.edit.file):
                continue
            edits, held = (*base, mend.edit), set[object]()
            if stopper := next((c for c in checks if not self._passes(c, edits, held)), None):
                if stopper is not checks[0]:
                    near.append(mend)
                    # A check that has stopped one edit is the likeliest to stop the next.
                    checks.sort(key=lambda each: each is not stopper)
                continue
            if failed.public and not has_few_cases:
                return mend
            failing = [c for c in hidden if not self._passes(c, edits, held, PATIENCE)]
            if not failing:
                return mend
            # An edit that only hides a symptom may spoil a check that passed.
            if second_best is None and not any(self._passes(c, base, set()) for c in failing):
                if not has_few_cases:
                    return mend
                second_best = mend._replace(is_doubtful=True)
        return second_best

    def count_passed(self, edits: Edits) -> int:
        held: set[object] = set()
        return sum(self._passes(each, edits, held) for each in self._suite.checks if each.public)

    def puts_right(self, line: Line, case: Case, search: Search, base: Edits) -> Iterator[Mend]:
        """Yield the edits after which a line makes a right value that the program lacked."""
        had = {known for node in search.nodes for known in search.equals(node)}
        changes = (each for each in line.edits() if not each.added)
        for edit in itertools.islice(changes, MOST_PEEKS if line.assigned else 0):
            peek = _Wrapped(PEEKED, (*base, edit), case, names=line.assigned)
            for values in self._counted(self._suite.task.file, peek).value or ():
                if isinstance(values, np.ndarray) and values.size:
                    node = Node(0, "", [], [], str(values.dtype), True, values.shape, values)
                    match = search.pool.match(node)
                    is_new = match.likeness is Likeness.SAME and had.isdisjoint(match.known)
                    if is_new and match.is_distinctive:
                        yield Mend(line, edit)
                        break

    def _passes(self, check: Check, edits: Edits, held: set[object], patience: int = 1) -> bool:
        replies: dict[Case, Reply] = {}

        def reply_to(case: Case) -> Reply:
            known = (reply for each, reply in replies.items() if each.encoded == case.encoded)
            reply = next(known, None)
            if reply is None:
                edited = _Wrapped(EDITED, edits, case, patience=patience)
                reply = self._counted(self._suite.task.file, edited)
                replies[case] = reply
            return reply

        dead_ends = self._dead_ends[check, frozenset(held), frozenset(self.relied_on)]
        if dead_ends.are_reached(reply_to):
            return False
        code = self._code(check, lambda file, case: reply_to(case))
        code.held = held
        # At home, no value may have been recorded for a case that this edit led to.
        with suppress(BrokenReference):
            if run_check(check, code).passed:
                return True
        dead_ends.add(replies.items())
        return False

    def _code(self, check: Check, runner: Runner) -> Code:
        answers, passes = self._answers, self.relied_on.__contains__
        return code_for(self._suite, check, runner, answers.reference, answers.seed, passes)

    def _counted(self, file: str, case: Case) -> Reply:
        if self._calls_left <= 0 or self._seconds_left <= 0:
            raise OutOfCalls
        started = time.monotonic()
        reply = self._runner(file, case)
        self._seconds_left -= time.monotonic() - started
        self._calls_left -= MOST_CALLS // 3 if reply.trouble in COSTLY else 1
        return reply


class _Wrapped(Case):
    """A case for one of the probes that edit the code, and then run another case."""

    def __init__(self, probe: str, edits: Edits, inner: Case, **more: Any) -> None:
        super().__init__(probe, inner.tried, edits=edits, **more)
        self._inner = inner

    @cached_property
    def encoded(self) -> bytes:
        """Hundreds of edits share the inner case, whose tensors are slow to encode."""
        opening = dumps({"probe": self.probe, "inputs": self.inputs}).removesuffix(b"}}")
        return opening + b',"case":' + self._inner.encoded + b"}}"
