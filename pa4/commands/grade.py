"""`pa4 grade`: grade one submission."""

import argparse
import json
from contextlib import closing
from pathlib import Path

from pa4.commands import add_part_argument, chosen_part
from pa4.grading.grader import Grader
from pa4.grading.terminal import render
from pa4.intake import read_submission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="the submission")
    add_part_argument(parser)
    parser.add_argument("--json", action="store_true", help="print Gradescope's results object")


def run(args: argparse.Namespace) -> int:
    part = chosen_part(args.part)
    with closing(Grader(part, private=[args.path])) as grader:
        results = grader.grade(read_submission(args.path, part))
    print(json.dumps(results, indent=2) if args.json else render(results))
    return 0
