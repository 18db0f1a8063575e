"""`pa4 mutate`: test the suites on mistakes that nobody listed."""

import argparse
import sys
from contextlib import closing

from pa4.commands import add_scope_arguments, chosen_scope
from pa4.grading.grader import Grader
from pa4.proof.lines import Rank, summary
from pa4.proof.mutations import mutants
from pa4.proof.survivors import REASONS, fates, read_reasons

TRACED = 15  # of each task's mutants. Finding a line takes far longer than catching a mutant.
ADVICE = f"""
Each survivor is your solution with one line changed, and it keeps full marks. If it is wrong, add a
case on which it differs. If it is right too, record it in autograder/PART/{REASONS}:

[[TASK]]
reason = "Why these compute the same."
mutants = ["the changed line, as it is printed after `survives:`"]"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scope_arguments(parser)


def run(args: argparse.Namespace) -> int:
    problems = []
    ranks: list[Rank] = []
    for part, tasks in chosen_scope(args):
        with closing(Grader(part)) as grader:
            problems += [problem for task in tasks for problem in _mutate(grader, task, ranks)]
    if ranks:
        print(f"The feedback was tried on a sample. {summary(ranks)}")
    if problems:
        print(ADVICE)
    return 1 if problems else 0


def _mutate(grader: Grader, task: str, ranks: list[Rank]) -> list[str]:
    """Print a task's counts and problems, add to `ranks`, and give the problems."""
    part = grader.part
    suite, reasons = part.suites[task], read_reasons(part, task)
    every = list(mutants(part.reference[suite.task.file], suite.task))
    found = fates(grader, suite, every, TRACED if suite.task.traced else 0)
    alive = {m.description: m.line for m, fate in zip(every, found, strict=True) if fate.survives}
    caught = sum(not fate.survives for fate in found)
    ranks += (fate.rank for fate in found if fate.is_traced and not fate.survives)
    commuted = {each.description for each in every if each.is_commuted}
    unexplained = [mutant for mutant in alive if mutant not in {*reasons, *commuted}]
    outdated = [mutant for mutant in reasons if mutant not in alive]
    print(
        f"{task}: {len(every)} mutants, {caught} caught, "
        f"{len(every) - caught - len(unexplained)} equivalent, {len(unexplained)} unexplained"
    )
    problems = [
        *(f"{task}, line {alive[mutant]}: survives: {mutant}" for mutant in unexplained),
        *(f"{task}: is recorded, but does not survive: {mutant}" for mutant in outdated),
    ]
    for problem in problems:
        print(f"  {problem}")
    sys.stdout.flush()
    return problems
