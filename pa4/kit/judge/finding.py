"""Finds the faulty lines of one task: the trace suspects a line, and an edit confirms it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..checks import Check
from ..code import Code
from ..runtime.replies import Case, Trouble
from ..runtime.trace import RETURN
from ..source.edit import Edit, Place
from ..source.edits import Line
from ..source.mends import TIERS
from ..suite import Suite, code_for
from .answers import Answers
from .mending import Edits, Mend, Mender, OutOfCalls
from .slips import find_slip
from .tracing.findings import Finding
from .tracing.locating import Location, find_faults, locate, locate_blame, shown, take_trace
from .tracing.naming import evident
from .tracing.search import Search
from .tracing.wording import point_at, sentences_of, suspect
from .unfinished import describe_progress
from .verdicts import Verdict

MOST_SEARCHES = 4  # of one task's failed cases
# For one fault, for another behind it, and for one that no trace has narrowed down. Nearly every
# edit that mends a suspect line is found within these.
FIRST_CALLS, SECOND_CALLS, BLIND_CALLS = 130, 80, 500
# A task with no catalogue, or with only the standard clues, knows few right solutions. Its trace
# then suspects any other style, so every line is tried.
UNAIDED_CALLS = 2500
MOST_FIRST_STEPS = 2  # edits that mend only some, from which a second is looked for
MOST_WEIGHED = 3
MOST_FEEDING = 2
CONFIRMED = "Confirmed: {} makes {} pass."
FIRST_OF_TWO = "Confirmed: small changes in two places make {} pass. This is one of them."
SECOND_OF_TWO = "This is the other."
FALLBACK = "If you find nothing there, look at:"
LATER_FAULT = "The later fault may be here."
ANOTHER_FAULT = "There may be another fault here."
MENDS_SOME = "One small change here makes some of the failed checks pass."
GOES_FURTHER = "One small change makes this line's value right. Something later is wrong too."


@dataclass(frozen=True)
class Suspects:
    """What a failed case shows before any edit is tried."""

    location: Location = field(default_factory=Location)
    search: Search | None = None
    findings: Sequence[Finding] = ()
    words: str = ""  # of a task's own finder, for the first place

    @property
    def is_vague(self) -> bool:
        """Whether no tensor stands out, as in plain Python. Its calls are cheap, too."""
        symptom = self.findings[0].symptom if self.findings else None
        is_unseen = symptom and (
            symptom.operation == RETURN or not (symptom.is_tensor or symptom.operands)
        )
        return bool(is_unseen) or not self.location.places


class LineFinder:
    def __init__(
        self,
        suite: Suite,
        mender: Mender,
        answers: Answers,
        sources: Mapping[str, str],
        seconds: float,
    ) -> None:
        self._suite, self._mender = suite, mender
        self._answers, self._sources, self._seconds = answers, sources, seconds
        self.evident: list[str] = []  # the ids of mistakes that a trace showed outright
        self.has_one_mistake = False  # whether one known mistake explains all its results
        self._edits: Edits = ()  # Together they pass every public check.
        self._mended, self._slip = Location(), Location()
        self._locations: dict[object, Location] = {}
        self._tried: set[object] = set()
        self._searches_left = MOST_SEARCHES

    @property
    def is_mended_by_one_edit(self) -> bool:
        return len(self._edits) == 1

    @property
    def _is_unaided(self) -> bool:
        task = self._suite.task
        return bool(task.standard_clues()) or not self._answers.hints(task.id)

    def locate(self, check: Check, failed: Code, verdict: Verdict) -> tuple[Location, bool]:
        """Give the lines, and whether they are known to be why this check fails.

        A search is slow, and one mistake fails many checks. So lines that were found are given
        again for every later failure with the same probe and the same error.
        """
        self._mender.relied_on |= failed.relied_on
        error = verdict.message if verdict.trouble else ""
        if self._slip.places and verdict.trouble is not Trouble.RAISED:
            # A missing `return` raises nothing, and spoils every call that reaches it.
            if self._slip.places[0] in self._mender.run_of(failed.case).lines:
                return self._slip, True
        if self._edits:
            failure = self._mender.failure(check, self._edits)
            if failure is None:
                return self._mended, True
            failed, error = failure  # This is another fault's doing.
        key = failed.case.probe, error.rpartition("\n")[2], self._edits
        # A check that runs the other tasks' code too would only show their right ways as strange.
        is_mixed = bool(failed.relied_on and self._locations)
        if key not in self._locations and self._searches_left and not is_mixed:
            self._searches_left -= 1
            before = self._edits
            location = self._search(check, failed.case, error, verdict)
            if self._edits != before:
                self._mended = location
                return location, True
            if location.text:
                self._locations[key] = location
            if location is self._slip and verdict.trouble is not Trouble.RAISED:
                return location, True
        earlier = () if self._edits else self._locations.values()
        return self._locations.get(key) or next(iter(earlier), Location()), False

    def progress(self, case: Case) -> str:
        run = self._mender.run_of(case)
        search = self._trace(case, ()) if self._answers.shows_lines else None
        return describe_progress(self._sources, run, self._mender.is_given, search)

    def _search(self, check: Check, case: Case, error: str, verdict: Verdict) -> Location:
        run = self._mender.run_of(case, self._edits)
        words = error or ("" if self._edits else verdict.message)
        if slip := find_slip(self._sources, self._suite.task.file, run, words):
            text = point_at([slip.place], [slip.words], self._sources)
            self._slip = shown([slip.place], text, self._sources)
            return self._slip
        suspects = self._suspects(case, error, self._edits)
        # Edits must pass every public check, so another case of the same call would find no more.
        if self._answers.shows_lines and (case.probe, self._edits) not in self._tried:
            self._tried.add((case.probe, self._edits))
            with suppress(OutOfCalls):
                if location := self._confirm(check, case, suspects, run.lines):
                    return location
        if self._edits and (places := suspects.location.places):
            # That trace was of edited code, and perhaps of another case, so its words may not hold.
            return shown(places, suspect(places, [ANOTHER_FAULT], self._sources), self._sources)
        return suspects.location

    # Suspecting.

    def _suspects(self, case: Case, error: str, edits: Edits) -> Suspects:
        task, clues = self._suite.task, self._suite.clues
        if not error and clues and hasattr(clues, "blame"):
            runner, reference = self._mender.runner_with(edits), self._answers.reference
            code = code_for(self._suite, None, runner, reference, seconds=self._seconds)
            blame = clues.blame(code, case)
            if blame and (location := locate_blame(blame, self._sources)).text:
                return Suspects(location, words=blame.words)
        search = self._trace(case, edits, is_wanted=bool(error))
        if search is None:
            return Suspects()
        if search.crash and not (error or self._mender.run_of(case, edits).raised):
            return Suspects()  # It fails only while it is traced, which is not the student's doing.
        findings = find_faults(search, trusts_values=task.traced)
        if edits == self._edits:
            self.evident += evident(search, findings, task.id, self._answers.hints(task.id))
        return Suspects(locate(search, findings, self._sources), search, findings)

    def _trace(self, case: Case, edits: Edits, is_wanted: bool = False) -> Search | None:
        task = self._suite.task
        pool = self._answers.pool(task.id, case) if task.traced or is_wanted else None
        if pool is None:
            return None
        return Search(
            take_trace(self._mender.runner_with(edits), task.file, case, self._sources), pool
        )

    # Confirming.

    def _confirm(
        self, check: Check, case: Case, suspects: Suspects, lines_run: Sequence[Place]
    ) -> Location | None:
        mender, base = self._mender, self._edits
        near: list[Mend] = []
        calls = BLIND_CALLS if suspects.is_vague else FIRST_CALLS
        if suspects.is_vague and self.has_one_mistake:
            calls //= 2  # The student has the lesson already.
        if self._is_unaided:
            calls = UNAIDED_CALLS
        if mend := mender.first_mend(check, self._tries(suspects, lines_run), base, calls, near):
            return self._confirmed(check, [(mend, suspects)])
        if self.has_one_mistake:
            return None
        return self._two_faults(check, case, suspects, lines_run, near)

    def _two_faults(
        self,
        check: Check,
        case: Case,
        suspects: Suspects,
        lines_run: Sequence[Place],
        near: Sequence[Mend],
    ) -> Location | None:
        """Go on from an edit that gets further, and look for a second fault in the edited code."""
        mender, partial = self._mender, None
        for first, is_right in itertools.islice(
            self._first_steps(case, suspects, near), MOST_FIRST_STEPS
        ):
            edits = (*self._edits, first.edit)
            checks = (check, *(each for each in self._suite.checks if each.public))
            failures = ((each, mender.failure(each, edits)) for each in checks)
            failed, failure = next((pair for pair in failures if pair[1]), (check, None))
            if failure is None:
                return self._confirmed(check, [(first, suspects)])
            later = self._suspects(failure[0].case, failure[1], edits)
            partial = partial or self._partly(first.line, is_right, suspects, later)
            calls = BLIND_CALLS // 2 if later.is_vague else SECOND_CALLS
            try:
                second = mender.first_mend(failed, self._tries(later, lines_run), edits, calls, [])
            except OutOfCalls:
                break
            if second:
                return self._confirmed(check, [(first, suspects), (second, later)])
        return partial

    def _confirmed(self, check: Check, mends: Sequence[tuple[Mend, Suspects]]) -> Location:
        self._edits += tuple(mend.edit for mend, _ in mends)
        checks = "the public checks" if check.public else "this check"
        (first, suspects), *others = mends
        if any(mend.is_doubtful for mend, _ in mends):
            places = [mend.line.place for mend, _ in mends]
            places = list(dict.fromkeys([*places, *suspects.location.places[:1]]))
            return shown(places, suspect(places, [MENDS_SOME], self._sources), self._sources)
        words = FIRST_OF_TWO.format(checks)
        if not others:
            words = CONFIRMED.format(_in_words(first.edit), checks)
        lines = [(first.line, words, suspects)]
        # What the trace said of a second fault is about edited code, which the student never sees.
        lines += [(mend.line, SECOND_OF_TWO, Suspects(later.location)) for mend, later in others]
        return self._shown(lines, is_confirmed=True)

    def _partly(
        self, line: Line, is_right: bool, suspects: Suspects, later: Suspects
    ) -> Location | None:
        """Say what an edit that mends only some of the code has shown, if that is news."""
        places = later.location.places
        if is_right and places and places[0] != line.place:
            own = self._shown([(line, GOES_FURTHER, suspects)], is_confirmed=False)
            text = f"{own.text}\n\n{suspect(places, [LATER_FAULT], self._sources)}"
            return shown([*own.places, *places], text, self._sources)
        if suspects.location.text:
            return None
        return shown(
            [line.place], suspect([line.place], [MENDS_SOME], self._sources), self._sources
        )

    def _tries(self, suspects: Suspects, lines_run: Sequence[Place]) -> Iterator[Mend]:
        """Yield the edits to try. The likelier a line is, the sooner it gets its later tiers."""
        named = self._mender.lines_at(suspects.location.places)
        files = {self._suite.task.file, *(line.file for line in named)}
        others = self._mender.lines_at(place for place in lines_run if place[0] in files)
        others = [line for line in others if all(line.place != each.place for each in named)]
        if named:
            # A fault comes before what it spoils, so the nearest earlier lines are likeliest.
            top = named[0].place[1]
            others.sort(key=lambda line: (line.place[1] > top, abs(line.place[1] - top)))
        first, next_ones = named[:1], named[1:]
        feeding = [line for line in others for top_line in first if _feeds(line, top_line)]
        next_ones += feeding[:MOST_FEEDING]
        rounds = [([*named, *others], (0,)), (first, (1, 2, 3)), (next_ones, (1,))]
        rounds += [(next_ones, (2, 3)), (first, (4,)), (others, (1,)), (others, (2,))]
        rounds += [(next_ones, (4,)), (others, (3,)), (named, (5,)), (others, (4, 5))]
        by_tier = [([*named, *others], (tier,)) for tier in range(len(TIERS))]
        if suspects.is_vague:
            rounds = list(by_tier)
        elif self._is_unaided:
            rounds = [*rounds[:2], *by_tier]
        seen = set()
        for lines, tiers in rounds:
            for mend in (Mend(line, edit) for line in lines for edit in line.edits(tiers)):
                if mend.edit not in seen:
                    seen.add(mend.edit)
                    yield mend

    def _first_steps(
        self, case: Case, suspects: Suspects, near: Sequence[Mend]
    ) -> Iterator[tuple[Mend, bool]]:
        """Yield edits that may mend one of two faults, each with whether it gives a right value."""
        if suspects.search and self._suite.task.traced:
            for line in self._mender.lines_at(suspects.location.places[:1]):
                found = self._mender.puts_right(line, case, suspects.search, self._edits)
                yield from ((mend, True) for mend in itertools.islice(found, 1))
        counts = {m: self._mender.count_passed((*self._edits, m.edit)) for m in near[:MOST_WEIGHED]}
        so_far = self._mender.count_passed(self._edits) if counts else 0
        better = (mend for mend in counts if counts[mend] > so_far)
        yield from ((mend, False) for mend in sorted(better, key=lambda each: -counts[each]))

    def _shown(self, lines: Sequence[tuple[Line, str, Suspects]], is_confirmed: bool) -> Location:
        """What the trace said of a line is added only if it suspected that very line."""
        texts, places = [], []
        for line, words, suspects in lines:
            first = suspects.location.places[:1]
            place, more = line.place, []
            if first and line.holds(first[0]):
                place, more = first[0], [suspects.words]
                if suspects.search and suspects.findings:
                    more = [
                        *sentences_of(suspects.search, suspects.findings[0], self._sources, True)
                    ]
            # An edit can also cancel a fault from another line, so the trace's choice is named.
            other = [*first] if len(lines) == 1 and place not in first else []
            texts.append(point_at([place, *other], [words, *more], self._sources, FALLBACK))
            places += [place, *other]
        return replace(shown(places, "\n\n".join(texts), self._sources), is_confirmed=is_confirmed)


def _in_words(edit: Edit) -> str:
    if edit.is_move:
        return "putting this line in another place"
    if edit.gap:
        return f"one more statement {'after' if edit.gap.is_after else 'before'} this line"
    return "one small change to this line"


def _feeds(line: Line, later: Line) -> bool:
    """Whether a line sets a variable that a later one reads, such as a size or an index."""
    is_before = line.function is later.function and line.place < later.place
    return is_before and not later.read.isdisjoint(line.assigned)
