"""`pa4 data`: download or import a corpus, with the course's own importers."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from pa4.copies.migrations.courses import refuse_outdated, refuse_outdated_release
from pa4.errors import UserError
from pa4.spec.layout import IMPORTERS, find_root, is_installed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _importers().add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    root = find_root()
    _importers().prepare(args, (Path.cwd() if is_installed(root) else root) / "data")
    return 0


def _importers() -> ModuleType:
    root = find_root()
    if not (root / IMPORTERS / "command.py").is_file():
        refuse_outdated(root)
        refuse_outdated_release(root)
        raise UserError(f"This course imports no corpus, since it has no {IMPORTERS}/command.py.")
    # An importer may start processes, which find its modules by their names and this path.
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    return import_module(f"{IMPORTERS}.command")
