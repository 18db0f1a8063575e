"""Finds run records that two students have handed in. The same numbers alone are no sign of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from pa4.classroom.ledger.facts import TrainingRun
from pa4.classroom.totals.students import Student
from pa4.classroom.wording import shortened

MOST_NAMED = 5


@dataclass(frozen=True)
class SharedRuns:
    runs: Sequence[str]
    others: Sequence[str]  # the names of those who have them too

    def in_words(self, with_names: bool = True) -> str:
        who = _listed(self.others) if with_names else "another student"
        return (
            f"Shares run records with {who}. These have the same id, or the same time for every "
            f"epoch, which two runs never do: {_listed([f'({name})' for name in self.runs])}."
        )


def shared_runs(students: Sequence[Student]) -> dict[Student, SharedRuns]:
    holders: defaultdict[str, dict[Student, None]] = defaultdict(dict)
    for student in students:
        for run in _runs_of(student):
            for fingerprint in run.fingerprints:
                holders[fingerprint][student] = None

    found = {}
    for student in students:
        runs: list[str] = []
        others: dict[Student, None] = {}
        for run in _runs_of(student):
            same = (each for fingerprint in run.fingerprints for each in holders[fingerprint])
            strangers = (each for each in same if not _work_together(student, each))
            # If a whole class has one record, listing all its pairs would take very long.
            if some := list(islice(strangers, MOST_NAMED + 1)):
                runs.append(run.name)
                others |= dict.fromkeys(some)
        if runs:
            found[student] = SharedRuns([*dict.fromkeys(runs)], [s.person.name for s in others])
    return found


def _runs_of(student: Student) -> Iterable[TrainingRun]:
    """A copy may be of an earlier upload, so every attempt counts."""
    return dict.fromkeys(run for attempt in student.attempts for run in attempt.latest.runs)


def _work_together(first: Student, second: Student) -> bool:
    """An upload that is, or may be, of both makes them teammates or one person."""
    own, theirs = ({*each.attempts, *each.may_own, *each.regrouped} for each in (first, second))
    return bool(own & theirs)


def _listed(names: Sequence[str]) -> str:
    return "; ".join(shortened(names, MOST_NAMED))
