"""`pa4 new-task`: add a small task that already works, to be edited."""

import argparse
from pathlib import Path

from pa4.commands import add_part_argument, chosen_part
from pa4.copies.contents import write_changes
from pa4.copies.new_task import task_files
from pa4.errors import UserError
from pa4.spec.layout import find_root, is_installed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="such as layer-norm")
    add_part_argument(parser)
    parser.add_argument("--points", type=float, default=5, metavar="N", help="default: %(default)s")
    parser.add_argument("--title", metavar="T", help="default: the id, in words")


def run(args: argparse.Namespace) -> int:
    root = find_root()
    if is_installed(root) or not Path.cwd().resolve().is_relative_to(root):
        raise UserError("There is no course here. Run this in the folder that holds course.toml.")
    title = args.id.replace("-", " ").capitalize() if args.title is None else args.title
    files = task_files(chosen_part(args.part), args.id, args.points, title)
    lines = [f"{'Changed' if (root / name).exists() else 'Wrote'} {name}" for name in files]
    write_changes(root, files)
    print(*lines, sep="\n")
    print("Make the solution, the checks and the handout's paragraph your own.")
    print(f"Then run `pa4 starter`, `pa4 verify --task {args.id}` and `pa4 build`.")
    return 0
