"""The command that runs one of a handout's worked examples, and prints what it gives."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any

import torch

from .errors import plain_errors, task

Example = Callable[[], Mapping[str, Any]]


@plain_errors(if_stopped="Stopped.")
def show_example(examples: Mapping[str, Example]) -> None:
    parser = argparse.ArgumentParser(description="Run a handout's example on your own code.")
    parser.add_argument("task", choices=examples)
    name = parser.parse_args().task
    torch.set_printoptions(precision=4, sci_mode=False, linewidth=100)
    with torch.no_grad(), task(name):
        results = examples[name]()
    for label, value in results.items():
        print(f"{label}:\n{value}\n")
    print("Compare these with the handout's example.")
