"""`pa4 build`: make everything that is handed out."""

import argparse
from pathlib import Path

from pa4.commands import current_course
from pa4.copies.migrations.courses import refuse_outdated_release
from pa4.proof.gate import refuse_disagreement
from pa4.release.build import build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("build"), help="default: %(default)s")
    parser.add_argument("--part", help="make a release of this part alone (default: one of all)")
    parser.add_argument(
        "--with-licensed-data",
        action="store_true",
        help="put the corpus in student.zip even if its licence limits who may have it",
    )


def run(args: argparse.Namespace) -> int:
    course = current_course()
    refuse_outdated_release(course.root)
    for line in build(course, args.out, args.with_licensed_data, refuse_disagreement, args.part):
        print(line, flush=True)
    return 0
