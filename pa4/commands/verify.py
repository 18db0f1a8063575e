"""`pa4 verify`: test the suites on every known mistake and right way."""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing

from pa4.commands import add_scope_arguments, chosen_scope
from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.proof.lines import summary
from pa4.proof.verify import Trial, verify
from pa4.spec.catalogue import refuse_stale


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scope_arguments(parser)
    parser.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="the course's seed and N-1 others"
    )
    parser.add_argument(
        "--quick", action="store_true", help="look less widely for points lost in other tasks"
    )


def run(args: argparse.Namespace) -> int:
    if args.seeds < 1:
        raise UserError("--seeds must be at least 1.")
    trials: list[Trial] = []
    scope = list(chosen_scope(args))
    refuse_stale(part.catalogues[task] for part, tasks in scope for task in tasks)
    for part, tasks in scope:
        seeds = range(part.course.seed, part.course.seed + args.seeds)
        with closing(Grader(part)) as grader:
            trials += verify(grader, tasks, seeds, args.quick)
            for task in tasks:
                grader.answers.known_mistakes.store(task)

    problems = [
        f"{trial.task}: {trial.variant.name} {problem}."
        for trial in trials
        for problem in trial.problems()
    ]
    wrong = [trial for trial in trials if trial.variant.mistakes]
    right = [trial for trial in trials if not trial.variant.mistakes]
    in_full = sum(not any(trial.problems()) for trial in right)
    if wrong:
        print(*_table(trials), sep="\n")
        count = "1 seed" if args.seeds == 1 else f"{args.seeds} seeds"
        print(
            f"\nOn {count}: of {len(wrong)} wrong programs, "
            f"{sum(all(trial.lost) for trial in wrong)} are caught and "
            f"{sum(trial.is_named for trial in wrong)} named. Of {len(right)} right ones, "
            f"{in_full} score in full."
        )
    else:
        print(f"Of {len(right)} right programs, {in_full} score in full.")
    if ranks := [trial.rank for trial in wrong if trial.is_traced]:
        print(summary(ranks))
    unproved = dict.fromkeys(t.task for t in right if all(t.task != w.task for w in wrong))
    if unproved:
        names = ", ".join(unproved)
        print(f"No mistake is listed for {names}, so no wrong code was tried. Try `pa4 mutate`.")
    ending = "No problem was found." if unproved else "The suites hold."
    print(*dict.fromkeys(problems) or [ending], sep="\n")
    return 1 if problems else 0


def _table(trials: Sequence[Trial]) -> Iterator[str]:
    rows = [("task", "mistake", "caught", "named", "line first", "points lost")]
    wrong = (trial for trial in trials if trial.variant.mistakes)
    for (task, name), group in itertools.groupby(wrong, lambda t: (t.task, t.variant.name)):
        forms = list(group)
        lost = sorted(points for trial in forms for points in trial.lost)
        rows.append(
            (
                task,
                name,
                f"{sum(all(trial.lost) for trial in forms)}/{len(forms)}",
                f"{sum(trial.is_named for trial in forms)}/{len(forms)}",
                f"{sum(t.rank == 1 for t in forms)}/{len(forms)}" if forms[0].is_traced else "",
                f"{lost[0]:g}" if lost[0] == lost[-1] else f"{lost[0]:g} to {lost[-1]:g}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
