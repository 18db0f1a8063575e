"""Runs a student's training script. No task does this: it is only for a note to the marker."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.kit.probing import Program


def run_main(
    program: Program, file: str, arguments: Sequence[str], files: Mapping[str, str]
) -> bool:
    """Write `files` in the scratch folder, call main, and give whether that succeeded."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    sys.argv = [file, *arguments]
    try:
        return not program.find(file, "main")()
    except SystemExit as stop:
        return not stop.code
