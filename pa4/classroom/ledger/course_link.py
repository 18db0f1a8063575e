"""Finds the course that a folder of grades belongs to, wherever a command is run."""

import os
from contextlib import suppress
from pathlib import Path

from pa4.classroom.ledger.facts import Setup
from pa4.classroom.ledger.store import Ledger
from pa4.copies.migrations.grades import OldFolder
from pa4.errors import UserError
from pa4.spec.layout import COURSE_FILE, bundled_root, find_root
from pa4.spec.settings import load_course


def course_root(ledger: Ledger, old: OldFolder | None, named: Path | None) -> Path:
    """`named` is what `--course` says, which settles any doubt."""
    if named:
        if not (named / COURSE_FILE).is_file():
            raise UserError(f"There is no {named / COURSE_FILE}.")
        return named.resolve()
    here, setup = find_root(), ledger.facts.latest(Setup)
    is_in_a_course = here != bundled_root()
    if setup is None:
        if old and not is_in_a_course and old.seeds() - {load_course(here).seed}:
            raise _unknown(ledger, "was graded by an earlier pa4, which did not note its course")
        return here

    own = _recorded_roots(ledger.folder.resolve(), setup)
    if here in own or (is_in_a_course and not own):
        return here
    if not own:
        raise _unknown(ledger, f"belongs to the course in {setup.course}, which is not there")
    if is_in_a_course:
        raise UserError(
            f"{ledger.folder} belongs to the course in {own[0]}, and this is the one in {here}. "
            "Say which it is to follow, with --course."
        )
    return own[0]


def setup_for(folder: Path, part: str, root: Path) -> Setup:
    if root == bundled_root():
        return Setup(part, "")
    return Setup(part, str(root), path_from(folder, root))


def path_from(folder: Path, to: Path) -> str:
    with suppress(ValueError):  # On Windows, the two may be on different drives.
        return Path(os.path.relpath(to.resolve(), folder.resolve())).as_posix()
    return str(to.resolve())


def _recorded_roots(folder: Path, setup: Setup) -> list[Path]:
    if not setup.course:
        return [bundled_root()]
    roots = [Path(setup.course), (folder / setup.course_from_here).resolve()]
    if folder.is_relative_to(roots[1]):  # The course was copied with its grades inside it.
        roots.reverse()
    return [root for root in roots if (root / COURSE_FILE).is_file()]


def _unknown(ledger: Ledger, why: str) -> UserError:
    return UserError(f"{ledger.folder} {why}. Run this in the course's folder, or give --course.")
