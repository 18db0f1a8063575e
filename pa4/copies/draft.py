"""Keeps an upgrade that needs the instructor's hand apart, so that the course goes on working."""

import shutil
from pathlib import Path

from pa4.copies.contents import GITIGNORE, Files, differences, read_course, write_changes
from pa4.copies.merging import merge_files
from pa4.copies.origin import ONLY_THE_RECORD_IN_GIT, Snapshot
from pa4.files import write_whole
from pa4.spec.layout import STATE_FOLDER

DRAFT = f"{STATE_FOLDER}/draft"
AS_MERGED = f"{STATE_FOLDER}/draft.json.xz"  # the draft, without the instructor's edits of it


def with_draft_edits(root: Path, merged: Files) -> dict[str, bytes]:
    """Carry the edits of the draft over to a fresh merge, since the course may have moved on."""
    if not ((root / AS_MERGED).exists() and (root / DRAFT).is_dir()):
        return dict(merged)
    return merge_files(Snapshot.read(root / AS_MERGED), read_course(root / DRAFT), merged).files


def save_draft(root: Path, merged: Files, edited: Files) -> None:
    write_whole(root / STATE_FOLDER / GITIGNORE, ONLY_THE_RECORD_IN_GIT)
    if not (root / DRAFT).is_dir():
        # If this write is cut short, the missing files must not look like the instructor's doing.
        (root / AS_MERGED).unlink(missing_ok=True)
    write_changes(root / DRAFT, differences(read_course(root / DRAFT), edited))
    write_whole(root / AS_MERGED, Snapshot.of(merged).encode())


def drop_draft(root: Path) -> None:
    (root / AS_MERGED).unlink(missing_ok=True)
    shutil.rmtree(root / DRAFT, ignore_errors=True)
