"""`pa4 data`: download or import a corpus."""

import argparse
from pathlib import Path

from pa4.corpora.command import add_arguments, prepare
from pa4.spec.layout import find_root, is_installed

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    root = find_root()
    prepare(args, (Path.cwd() if is_installed(root) else root) / "data")
    return 0
