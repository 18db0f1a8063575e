"""Run published weights on your own Transformer.

python -m pretrained.run ask "Kittens are young cats." "What are young cats called?"
python -m pretrained.run squad
python -m pretrained.run discourse
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from toolbox.errors import RunError, plain_errors
from toolbox.libraries import require_libraries
from toolbox.settings import add_flags
from toolbox.speed import DEVICES, PRECISIONS

from .settings import READER, Config


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m pretrained.run",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_reader(name: str, about: str, out: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about)
        where = "a name on Hugging Face, or a folder [%(default)s]"
        command.add_argument("--model", default=READER, help=where)
        command.add_argument("--out", type=Path, default=out, help="a folder [%(default)s]")
        command.add_argument("--device", choices=DEVICES, default="auto")
        command.add_argument("--precision", choices=PRECISIONS, default="auto")
        return command

    ask = add_reader("ask", "Answer your own question, and draw the heads.", "results/pretrained")
    ask.add_argument("paragraph")
    ask.add_argument("question")

    about = "Answer SQuAD's dev questions, with no training."
    squad = add_reader("squad", about, "runs/pretrained/answers")
    about = "SQuAD's dev file, or its folder [data/squad, or else the sample]"
    squad.add_argument("--data", type=Path, help=about)
    about = "how many to answer; 0 is all [%(default)s]"
    squad.add_argument("--questions", type=count, default=500, metavar="N", help=about)

    about = "Fine-tune a model on discourse relations."
    discourse = commands.add_parser("discourse", help=about, description=about)
    discourse.add_argument("--data", type=Path, help="a folder [data/pdtb, or else the sample]")
    discourse.add_argument("--out", type=Path, help="a folder [one of its own in runs/pretrained]")
    add_flags(discourse, Config)
    return parser


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


@plain_errors(if_stopped="Interrupted before the run was saved.")
def main(argv: Sequence[str] | None = None) -> None:
    args = make_parser().parse_args(argv)
    require_libraries()
    from . import commands  # Only these import the libraries.

    try:
        getattr(commands, args.command)(args)
    except NotImplementedError as error:
        raise RunError(str(error) or "A task is not started. `pytest` shows which.") from None


if __name__ == "__main__":
    sys.exit(main())
