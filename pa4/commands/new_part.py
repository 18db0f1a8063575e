"""`pa4 new-part`: add a homework, with a grade and a handout of its own."""

import argparse

from pa4.commands import course_to_edit, write_and_tell
from pa4.copies.new_part import part_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="such as vectors")
    parser.add_argument("--title", metavar="T", help="default: the id, in words")


def run(args: argparse.Namespace) -> int:
    course = course_to_edit()
    title = args.id.replace("-", " ").capitalize() if args.title is None else args.title
    write_and_tell(course.root, part_files(course, args.id, title))
    print("Give it tasks with `pa4 new-task ID --kind function`, or `module` or `text`.")
    return 0
