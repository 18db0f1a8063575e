"""Grades every entry of the catalogue, and says where the suites fall short of it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from tqdm import tqdm

from pa4.grading.grader import Grader, cores
from pa4.kit.checks import Check
from pa4.kit.judge.verdicts import Verdict
from pa4.proof.lines import Rank, changed_lines, rank
from pa4.sandbox.session import Session
from pa4.spec.catalogue import Catalogue, Variant, refuse_stale
from pa4.spec.part import Part
from pa4.threads import thread_pool


class Job(NamedTuple):
    task: str
    variant: Variant
    graded: Sequence[str]  # its own task, and others that it must leave unharmed


@dataclass(frozen=True)
class Trial:
    """What happened to one form of one entry."""

    task: str
    variant: Variant
    lost: Sequence[float]  # on its own task, for each seed
    lost_elsewhere: Sequence[str]  # the ids of those tasks
    named: frozenset[str]
    is_traced: bool = False
    rank: Rank = None
    message: str = ""  # of its first failed check

    @property
    def is_named(self) -> bool:
        return self.named == set(self.variant.mistakes)

    def problems(self) -> Iterator[str]:
        if self.variant.mistakes and not all(self.lost):
            yield "keeps full marks"
        if not self.variant.mistakes and any(self.lost):
            yield f"is right, but loses points: {self.message}".rstrip(".: ")
        if self.lost_elsewhere:
            yield f"loses points on another task: {', '.join(self.lost_elsewhere)}"
        if len(set(self.lost)) > 1:
            yield f"loses {min(self.lost):g} to {max(self.lost):g} points, depending on the seed"
        if wrong_names := self.named - set(self.variant.mistakes):
            yield f"is taken for {', '.join(sorted(wrong_names))}"


def entries(catalogue: Catalogue) -> Iterator[Variant]:
    """Yield each form of each mistake, then each right way. A stale edit raises."""
    refuse_stale([catalogue])
    yield from catalogue.combinations(1)
    yield Variant("the reference", (), catalogue.reference)
    yield from catalogue.right_programs()


def plan(part: Part, task: str, quick: bool) -> Iterator[Job]:
    """A quick plan grades an entry's first form on the tasks of its file, and others on theirs."""
    file = part.suites[task].task.file
    neighbours = [name for name, suite in part.suites.items() if suite.task.file == file]
    seen = set()
    for variant in entries(part.catalogues[task]):
        few = [task] if variant.name in seen else neighbours
        yield Job(task, variant, graded=few if quick else list(part.suites))
        seen.add(variant.name)


def verify(
    grader: Grader, tasks: Sequence[str], seeds: Sequence[int], quick: bool = False
) -> list[Trial]:
    jobs = [job for task in tasks for job in plan(grader.part, task, quick)]
    with thread_pool(cores()) as pool:
        trials = pool.map(lambda job: try_entry(grader, job, seeds), jobs)
        return list(tqdm(trials, total=len(jobs), unit="program", disable=None, leave=False))


def try_entry(grader: Grader, job: Job, seeds: Sequence[int]) -> Trial:
    task, variant, graded = job
    part, suite = grader.part, grader.part.suites[task]
    to_run = [(each, check) for each, check in part.checks if each.task.id in graded]
    own, hidden = set(suite.checks), {check for check in suite.checks if not check.public}

    def grade(seed: int) -> dict[Check, Verdict]:
        with closing(Session(grader.sandbox, variant.sources)) as session:
            judge = grader.judge(session, grader.answers.strict(seed))
            verdicts = {check: judge.verdict(each, check) for each, check in to_run}
        return {check: verdict for check, verdict in verdicts.items() if not verdict.passed}

    def points(checks: Iterable[Check]) -> float:
        return round(sum(part.points[check] for check in checks), 2)

    failures = grade(seeds[0])
    lost = [points(own & failures.keys())]
    # Only hidden checks follow the seed, so they alone are rerun, all in one worker. A difference
    # may come from what the code kept from the seed before, so a whole grade has to confirm it.
    with closing(Session(grader.sandbox, variant.sources)) as session:
        for seed in seeds[1:]:
            judge = grader.judge(session, grader.answers.strict(seed), explains=False)
            failed = {check for check in hidden if not judge.verdict(suite, check).passed}
            is_same = failed == hidden & failures.keys()
            lost.append(lost[0] if is_same else points(own & grade(seed).keys()))

    diagnoses = (verdict.diagnosis for verdict in failures.values() if verdict.diagnosis)
    named = frozenset(name for diagnosis in diagnoses for name in diagnosis.hints)
    file = suite.task.file
    unedited = part.catalogues[task].variant("", [])
    changed = changed_lines(unedited.sources[file], variant.sources[file])
    place = rank((failures[check] for check in failures if check in own), changed)
    elsewhere = sorted({each.task.id for each, check in to_run if check in failures} - {task})
    message = next((failures[check].message for check in failures if check in own), "")
    return Trial(task, variant, lost, elsewhere, named, suite.task.traced, place, message)
