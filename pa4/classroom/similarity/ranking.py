"""Scores each pair of uploads by how much rare code they share, in all and in each task."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pa4.classroom.similarity.shapes import Reader, Shape
from pa4.classroom.similarity.works import Fault, Work

# Both are counted in shapes that only two uploads have. A line has about four shapes.
FAULT_WEIGHT = 6
BENEFIT_OF_DOUBT = 3  # so that two short or common answers score low, even if they are the same
# One task is far likelier than a whole upload to be the same by chance.
BENEFIT_OF_DOUBT_IN_A_TASK = 5
STEEPNESS, STEEPNESS_IN_A_TASK = 2, 4  # how fast a shape's weight falls as more uploads have it
LEAST_MATCHING = 40  # the score from which a task is said to match


@dataclass(frozen=True)
class Pair:
    first: Work
    second: Work
    whole: float  # Every score is from 0 to 100.
    tasks: Mapping[str, float]
    faults: Sequence[tuple[Fault, int]]  # those in common, and how many uploads have each

    @property
    def score(self) -> float:
        return max([self.whole, *self.tasks.values()])

    @property
    def matching_tasks(self) -> list[str]:
        return [task for task, score in self.tasks.items() if score >= LEAST_MATCHING]


class Index:
    """Which uploads have each trait, and what sharing it is worth."""

    def __init__(self, traits: Sequence[Sequence[Hashable]], steepness: int = STEEPNESS) -> None:
        holders = defaultdict(list)
        for number, own in enumerate(traits):
            for trait in own:
                holders[trait].append(number)
        self._traits, self._steepness = traits, steepness
        self._holders = {trait: np.array(numbers) for trait, numbers in holders.items()}
        self._weights = {trait: self._rarity(len(numbers)) for trait, numbers in holders.items()}
        self.totals = np.array([sum(self._weights[trait] for trait in own) for own in traits])

    def _rarity(self, count: int) -> float:
        """Weigh a trait that `count` uploads have: 1 if only two do, and about 0 if all do."""
        size = len(self._traits) + 1
        if count <= 2:
            return 1.0
        return (math.log(size / count) / math.log(size / 2)) ** self._steepness

    def count(self, trait: Hashable) -> int:
        return len(self._holders[trait])

    def shared_with(self, number: int) -> NDArray[np.float64]:
        """Score one upload against all. A whole matrix would grow with the square of the class."""
        shared = np.zeros(len(self._traits))
        for trait in self._traits[number]:
            shared[self._holders[trait]] += self._weights[trait]
        return shared


class Comparison:
    def __init__(self, works: Sequence[Work], reader: Reader) -> None:
        self.works = sorted(works, key=lambda work: bool(work.term))
        self.reader = reader
        self._faults = [self._faults_by_trait(work) for work in self.works]
        self._code_index = Index([list(reader.shapes(work.sources)) for work in self.works])
        self._fault_index = Index([list(faults) for faults in self._faults])
        answers = [reader.by_task(work.sources) for work in self.works]
        self._task_indexes = {
            task: Index([each.get(task, ()) for each in answers], STEEPNESS_IN_A_TASK)
            for task in reader.tasks
        }

    def top(self, count: int) -> list[Pair]:
        best = heapq.nsmallest(count, self._candidates(count))
        return [self._pair(first, second) for _, first, second in best]

    def holders(self, shape: Shape) -> int:
        """How many uploads have a shape."""
        return self._code_index.count(shape)

    def _faults_by_trait(self, work: Work) -> dict[Hashable, Fault]:
        """Key a work's faults by what others could share: a mistake's id, or a line's outline.

        A line of the starter has no outline, and is left out, since everyone has it.
        """
        kinds = ((fault.mistake or self.reader.outline(fault.line), fault) for fault in work.faults)
        return {(fault.task, kind): fault for kind, fault in kinds if kind}

    def _candidates(self, count: int) -> Iterator[tuple[float, int, int]]:
        """Yield each upload's best pairs with those after it. Earlier terms are not paired up."""
        people = Index([list(work.identifiers()) for work in self.works])
        for first in range(sum(not work.term for work in self.works)):
            scores = np.max([self._scores(first), *self._task_scores(first).values()], axis=0)
            scores[: first + 1] = 0
            scores[people.shared_with(first) > 0] = 0
            for second in np.argsort(-scores, kind="stable")[:count].tolist():
                if scores[second] > 0:
                    yield -float(scores[second]), first, second

    def _scores(self, first: int) -> NDArray[np.float64]:
        code, totals = self._code_index.shared_with(first), self._code_index.totals
        faults = FAULT_WEIGHT * self._fault_index.shared_with(first)
        most = np.sqrt(totals[first] * totals) + faults + BENEFIT_OF_DOUBT
        return np.asarray(100 * (code + faults) / most)

    def _task_scores(self, first: int) -> dict[str, NDArray[np.float64]]:
        scores = {}
        for task, index in self._task_indexes.items():
            most = np.sqrt(index.totals[first] * index.totals) + BENEFIT_OF_DOUBT_IN_A_TASK
            scores[task] = 100 * index.shared_with(first) / most
        return scores

    def _pair(self, first: int, second: int) -> Pair:
        common = [
            (fault, self._fault_index.count(trait))
            for trait, fault in self._faults[first].items()
            if trait in self._faults[second]
        ]
        whole = float(self._scores(first)[second])
        tasks = {task: float(scores[second]) for task, scores in self._task_scores(first).items()}
        return Pair(self.works[first], self.works[second], whole, tasks, common)
