"""Train a reader for SQuAD, score it, and ask it questions.

python -m squad.run ladder --short
python -m squad.run train --rung hidden-100
python -m squad.run ask "Kittens are young cats." "What are young cats called?"
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from toolbox.errors import RunError

from . import scoring
from .settings import DEFAULT_RUNG, LADDER, SHORT_RUNGS, add_flags


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m squad.run", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, about: str, out: str = "", trained: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about)
        command.add_argument("--data", type=Path, help="default: data/squad, or else the sample")
        command.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto")
        if out:
            command.add_argument("--out", type=Path, default=out, help="default: %(default)s")
        if trained:
            command.add_argument("--run", type=Path, help="a run's folder (default: the newest)")
        return command

    train = add("train", "Train one rung. Run it again to resume.")
    train.add_argument("--out", type=Path, help="default: a folder of its own in runs/squad")
    train.add_argument("--rung", choices=LADDER, help=f"default: {DEFAULT_RUNG}")
    add_flags(train)

    ladder = add("ladder", "Train each rung, then write a table and a plot.", "runs/squad")
    about = f"default: all, or with --short {' '.join(SHORT_RUNGS)}"
    ladder.add_argument("--rungs", nargs="+", choices=LADDER, help=about)
    add_flags(ladder)

    add("predict", "Answer every dev question.", "results/squad/predictions.json", trained=True)

    about = "Print the exact match and F1 of predictions, in percent."
    evaluate = commands.add_parser("evaluate", help=about, description=about)
    evaluate.add_argument("data", type=Path, help="a SQuAD file, plain or gzipped")
    evaluate.add_argument("predictions", type=Path, help="answers by question id, likewise")

    ask = add("ask", "Answer a question about a paragraph of your own.", trained=True)
    ask.add_argument("paragraph")
    ask.add_argument("question")

    about = "Draw a right and a wrong answer's attention, and score by the question's first token."
    analyze = add("analyze", about, "results/squad", trained=True)
    analyze.add_argument("--example", metavar="ID", help="a dev question to draw instead")
    return parser


def evaluate(args: argparse.Namespace) -> None:
    answers = scoring.read_answers(args.data)
    predictions = scoring.read_predictions(args.predictions)
    if missing := sum(name not in predictions for name, _ in answers):
        print(f"{missing:,} of {len(answers):,} questions have no prediction.", file=sys.stderr)
    print(json.dumps(scoring.score(answers, predictions)))


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    try:
        if args.command == "evaluate":
            evaluate(args)
        else:
            from . import commands  # These need torch, which takes seconds to import.

            getattr(commands, args.command)(args)
    except (RunError, OSError, NotImplementedError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Training goes on from its checkpoint if you run it again.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
