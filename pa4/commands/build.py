"""`pa4 build`: make everything that is handed out."""

import argparse
from contextlib import closing
from pathlib import Path

from pa4.commands import current_course
from pa4.grading.grader import Grader
from pa4.grading.part import Part
from pa4.release import home_checks
from pa4.release.archive import write_zip
from pa4.release.gradescope_zip import write_gradescope_zip
from pa4.starter import starter_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("build"), help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    course = current_course()
    args.out.mkdir(parents=True, exist_ok=True)
    files = {name: text.encode() for name, text in starter_files(course.root).items()}
    files |= home_checks.shared_files()
    for part_id in course.points:
        with closing(Grader(Part(course, part_id))) as grader:
            files |= home_checks.part_files(grader)
            path = args.out / f"gradescope-{part_id}.zip"
            write_gradescope_zip(grader, path)
            print(f"Wrote {path}. On Gradescope, enter {grader.part.total:g} autograder points.")
    write_zip(args.out / "student.zip", files)
    print(f"Wrote {args.out / 'student.zip'}")
    return 0
