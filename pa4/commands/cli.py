"""The `pa4` command."""

import argparse
import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from pa4 import __version__
from pa4.errors import GraderError, UserError
from pa4.sandbox.starting import start_early

# Traces are many small objects that form no garbage, so collecting after every 700 wastes time.
# Workers keep that default for the calls that earn points, since those have a limit on memory.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
COMMANDS = {
    "init": "Make your own copy of the course.",
    "new-part": "Add a homework, with a grade and a handout of its own.",
    "new-task": "Add a small task that already works, to be edited.",
    "upgrade": "Merge this version's fixes into your copy.",
    "grade": "Grade one submission.",
    "grade-class": "Grade a folder of submissions, or an export.",
    "sheet": "Write the marking sheet of a graded class.",
    "merge": "Add the marks to the autograded points.",
    "explain": "Show how one student's total is reached, or why it is held.",
    "rule": "Settle a held total: which upload counts, when it came, whose it is.",
    "feedback": "Write a page of feedback for each student.",
    "similarity": "Rank the pairs of uploads whose own code is most alike.",
    "mistakes": "List the known mistakes.",
    "verify": "Test the suites on every known mistake and right way.",
    "mutate": "Test the suites on mechanical changes of the reference.",
    "build": "Make everything that is handed out.",
    "data": "Download or import a corpus.",
    "starter": "Generate starter_src/ from the reference.",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if argv is None and arguments[:1] in (["grade"], ["grade-class"]):
        start_early()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # To free each object on the way out can take half a second.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show "√".
    try:
        args = _parser(arguments).parse_args(arguments)
        status: int = args.run(args)
    except BrokenPipeError:  # The reader has seen enough, as `head` has.
        return 141
    except (UserError, GraderError, OSError) as error:
        print(f"pa4: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("pa4: interrupted", file=sys.stderr)
        return 130
    return status


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    about = "Make, grade and release PyTorch homework."
    parser = argparse.ArgumentParser(prog="pa4", description=about)
    parser.add_argument("--version", action="version", version=f"pa4 {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that grading never waits for the others.
        if name in arguments[:1]:
            command = importlib.import_module(f"pa4.commands.{name.replace('-', '_')}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser
