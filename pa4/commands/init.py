"""`pa4 init`: make an instructor's own copy of the course."""

import argparse
import re
import secrets
from pathlib import Path

from pa4.copies.contents import shipped_files, write_changes
from pa4.copies.origin import record_of
from pa4.errors import UserError
from pa4.spec.declaration import read_declaration
from pa4.spec.layout import COURSE_FILE
from pa4.spec.settings import load_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--empty", action="store_true", help="with none of our parts, for homework of your own"
    )


def run(args: argparse.Namespace) -> int:
    target = args.folder
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} is not an empty folder. Nothing was changed.")
    files = shipped_files(args.empty)
    # The packaged seed is known to anyone who has the package.
    seed = b"seed = %d" % secrets.randbelow(10**9)
    settings = re.sub(rb"(?m)^seed = \d+", seed, files[COURSE_FILE])
    write_changes(target, files | {COURSE_FILE: settings} | record_of(files))
    print(f"Made your course in {target}. It holds the solutions, so keep it private.")
    if args.empty:
        print("Next, in that folder: `pa4 new-part ID`, then `pa4 new-task ID --kind function`.")
        print("docs/tutorial.md goes through it.")
        return 0
    corpus = read_declaration(target / "autograder" / load_course(target).first_part).corpus
    fetch = f" run `pa4 data {corpus.source}`," if corpus else ""
    print(f"Next, in that folder: edit {COURSE_FILE},{fetch} then `pa4 build`.")
    print("The manual starts at docs/instructors.md, and docs/term.md goes through a whole term.")
    return 0
