"""`pa4 starter`: generate starter_src/ from the reference, or check that it is current."""

import argparse

from pa4.commands import open_course
from pa4.errors import UserError
from pa4.spec.layout import find_root, is_installed
from pa4.spec.part import Part
from pa4.spec.starter import SOLUTION_FOLDER, STARTER_FOLDER, read_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit with 1 if a file differs"
    )


def run(args: argparse.Namespace) -> int:
    root = find_root()
    if is_installed(root) and not args.check:
        raise UserError("There is no course here. Run this in the folder that holds course.toml.")
    folder = root / STARTER_FOLDER
    wanted, found = Part(open_course(root)).starter_texts(), read_sources(folder)
    outdated = [file for file in wanted if wanted[file] != found.get(file)]
    strays = [file for file in found if file not in wanted]

    for file in outdated:
        path = folder / file
        if args.check:
            print(f"{path} is {'out of date' if file in found else 'missing'}. Run `pa4 starter`.")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[file], encoding="utf-8", newline="\n")
            print(f"Wrote {path}")
    # A stray may be someone's work, so it is reported and never deleted.
    for file in strays:
        print(f"{folder / file} has no source in {SOLUTION_FOLDER}/. Move it there, or delete it.")

    if strays or (outdated and args.check):
        return 1
    print(f"{folder} matches the reference.")
    return 0
