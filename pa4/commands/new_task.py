"""`pa4 new-task`: add a small task that already works, to be edited."""

import argparse

from pa4.commands import course_to_edit, write_and_tell
from pa4.copies.new_part import part_for_new_tasks
from pa4.copies.new_task import KINDS, task_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="such as layer-norm")
    parser.add_argument(
        "--kind",
        choices=KINDS,
        help="a function of tensors, an nn.Module, a function of plain data, or a task with its "
        "own probe and checks (default: function, or custom in a part that has probes)",
    )
    parser.add_argument("--part", help="default: the last that new-part made, or else the first")
    parser.add_argument("--points", type=float, default=5, metavar="N", help="default: %(default)s")
    parser.add_argument("--title", metavar="T", help="default: the id, in words")


def run(args: argparse.Namespace) -> int:
    course = course_to_edit()
    part = args.part or part_for_new_tasks(course)
    title = args.id.replace("-", " ").capitalize() if args.title is None else args.title
    write_and_tell(course.root, task_files(course, part, args.id, args.kind, args.points, title))
    print(f"Part {part} has the task. Make its solution, its cases and its paragraph your own.")
    print("docs/standard-checks.md says how to write cases, and what is checked.")
    print(f"Then run `pa4 verify --task {args.id}`, `pa4 mutate --task {args.id}` and `pa4 build`.")
    return 0
