"""`pa4 mistakes`: list the known mistakes, whose ids the course file can forgive."""

import argparse
import textwrap

from pa4.commands import add_scope_arguments, chosen_scope


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scope_arguments(parser)


def run(args: argparse.Namespace) -> int:
    for part, tasks in chosen_scope(args):
        for task in tasks:
            print(f"\nTask {task}")
            for mistake in part.catalogues[task].mistakes:
                line = f"{mistake.id:<30} {mistake.summary}"
                print(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent=" " * 33))
    return 0
