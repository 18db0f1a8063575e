"""`pa4 grade`: grade one submission."""

import argparse
import json
from contextlib import closing
from pathlib import Path

from pa4.commands import add_part_argument, add_script_argument, chosen_part
from pa4.grading.grader import Grader
from pa4.grading.results_object import as_object
from pa4.grading.terminal import render, render_for_student
from pa4.intake import read_submission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a folder, a zip or a notebook")
    add_part_argument(parser)
    add_script_argument(parser)
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--json", action="store_true", help="print Gradescope's results object")
    view.add_argument("--as-student", action="store_true", help="show what a student sees at once")


def run(args: argparse.Namespace) -> int:
    part = chosen_part(args.part)
    submission = read_submission(args.path, part, args.try_run)
    with closing(Grader(part, private=[args.path])) as grader:
        result = grader.assess_alone(submission)
    if args.json:
        print(json.dumps(as_object(result), indent=2))
    else:
        print(render_for_student(result) if args.as_student else render(result))
    return 0
