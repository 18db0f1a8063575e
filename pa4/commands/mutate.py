"""`pa4 mutate`: hold the suites against mistakes that nobody listed."""

import argparse
from contextlib import closing

from pa4.commands import add_part_argument, add_task_argument, chosen_part, chosen_tasks
from pa4.grading.grader import Grader
from pa4.proof.mutations import mutants
from pa4.proof.survivors import read_reasons, reasons_file, survivors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_part_argument(parser)
    add_task_argument(parser)


def run(args: argparse.Namespace) -> int:
    part = chosen_part(args.part)
    problems = []
    with closing(Grader(part)) as grader:
        for task in chosen_tasks(part, args.task):
            suite, reasons = part.suites[task], read_reasons(part, task)
            every = list(mutants(part.reference[suite.task.file], suite.task))
            alive = survivors(grader, suite, every)
            unexplained = [mutant for mutant in alive if mutant not in reasons]
            print(
                f"{task}: {len(every)} mutants, {len(every) - len(alive)} caught, "
                f"{len(alive) - len(unexplained)} equivalent, {len(unexplained)} unexplained"
            )
            problems += [f"{task}: survives: {mutant}" for mutant in unexplained]
            outdated = (mutant for mutant in reasons if mutant not in alive)
            problems += [f"{task}: is recorded, but does not survive: {each}" for each in outdated]
    if problems:
        print("", *problems, sep="\n")
        print(f"\nAdd a check for each wrong survivor. Record right ones in {reasons_file(part)}.")
    return 1 if problems else 0
