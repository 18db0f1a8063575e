"""`pa4 init`: make an instructor's own copy of the course."""

import argparse
import re
import secrets
import shutil
from pathlib import Path

from pa4.errors import UserError
from pa4.spec.layout import COURSE_FILE, bundled_root
from pa4.spec.starter import OUTPUT_FOLDERS

FOLDERS = (
    *("autograder", "solution_src", "starter_src", "handouts", "notebooks"),
    *("data/sample", "examples", "docs"),
)
IGNORED_BY_GIT = "__pycache__/\nbuild/\nresults/\nruns/\n/data/*\n!/data/sample/\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    source, target = bundled_root(), args.folder
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} is not an empty folder. Nothing was changed.")
    for name in FOLDERS:
        shutil.copytree(
            source / name, target / name, ignore=shutil.ignore_patterns(*OUTPUT_FOLDERS)
        )
    # The packaged seed is known to anyone who has the package.
    settings = (source / COURSE_FILE).read_text(encoding="utf-8")
    settings = re.sub(r"(?m)^seed = \d+", f"seed = {secrets.randbelow(10**9)}", settings)
    (target / COURSE_FILE).write_text(settings, encoding="utf-8")
    (target / ".gitignore").write_text(IGNORED_BY_GIT, encoding="utf-8")
    print(f"Made your course in {target}. It holds the solutions, so keep it private.")
    print(f"Next, in that folder: edit {COURSE_FILE}, run `pa4 data gdtb`, then `pa4 build`.")
    print("The manual starts at docs/instructors.md.")
    return 0
