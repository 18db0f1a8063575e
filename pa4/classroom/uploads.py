"""Finds a class's uploads: in a folder or zip of them, or in what a course's system exports."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path, PurePosixPath

from pa4.classroom import (
    blackboard_export,
    brightspace_export,
    canvas_export,
    github_export,
    gradescope_export,
    moodle_export,
)
from pa4.classroom.items import Found, Item, Sorted, Upload, in_zip, listing, on_disk
from pa4.classroom.person import Entry, Person
from pa4.errors import UserError
from pa4.intake.archives import ARCHIVE
from pa4.intake.listing import Refused, list_zip, open_zip
from pa4.spec.layout import find_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course

MOST_INDEX_MB = 200
UPLOAD_SUFFIXES = (".ipynb", ".py")  # and archives
# Canvas is last, since the others' names may look like its own.
SYSTEMS = (moodle_export.read, blackboard_export.read, brightspace_export.read, canvas_export.read)


def find_uploads(
    path: Path,
    out: Path,
    opened: ExitStack,
    due: datetime | None = None,
    part: Part | None = None,
) -> Found:
    """`part` is by default the first of the course around the working folder."""
    if path.is_dir():
        items = on_disk(path, out.resolve())
    elif path.is_file():
        try:
            stream = opened.enter_context(open_zip(path, MOST_INDEX_MB))
            items = in_zip(list(list_zip(stream, str(path), environment_depth=2)))
        except Refused as refusal:
            raise UserError(f"The class cannot be read: {refusal}.") from None
    else:
        raise UserError(f"There is no folder or zip at {path}.")

    folder = path.resolve().name.removesuffix(".zip")
    while len(items) == 1 and _wraps_a_class(items[0], path):
        folder, items = items[0].name, items[0].children()
    own_files = (part or Part(load_course(find_root()))).files
    if any(item.name.lower() in own_files for item in items):
        raise UserError(f"{path} is one submission, not a class. Use `pa4 grade`.")
    if any(item.name == gradescope_export.METADATA for item in items):
        found = _from_gradescope(items, due)
    else:
        uploads, others = _from_system(items, due)
        found = _from_folder(others)
        github_export.note_owners([upload.entry for upload in found.uploads], folder)
        found.uploads += uploads
    if not found.uploads:
        raise UserError(f"Found no submissions in {path}.")
    _make_keys_unique([upload.entry for upload in found.uploads])
    return found


def _from_system(items: Sequence[Item], due: datetime | None) -> Sorted:
    for read in SYSTEMS:
        uploads, others = read(items, due)
        if uploads:
            return uploads, others
    return [], list(items)


def _wraps_a_class(item: Item, path: Path) -> bool:
    """Whether a lone folder holds a class, as opposed to being one student's."""
    if not item.is_folder or _from_system([item], None)[0]:
        return False
    items = item.children()
    names = [each.name for each in items]
    if gradescope_export.METADATA in names or _from_system(items, None)[0]:
        return True
    if github_export.is_clone(item.name, names):
        return True
    has_code = any(name.lower().endswith((".py", ".ipynb")) for name in names)
    return path.is_file() and len(items) > 1 and not has_code


def _from_folder(items: Sequence[Item]) -> Found:
    found = Found()
    for item in items:
        name = PurePosixPath(item.name)
        stem = name.stem if name.suffix.lower() in UPLOAD_SUFFIXES else ARCHIVE.sub("", item.name)
        if item.is_folder or stem != item.name:
            key = item.name if item.is_folder else stem
            found.uploads.append(Upload(Entry(key, [Person(key)]), item.list_files))
        else:
            found.ignored.append(item.name)
    return found


def _from_gradescope(items: Sequence[Item], due: datetime | None) -> Found:
    metadata = next(item.file for item in items if item.name == gradescope_export.METADATA)
    entries = gradescope_export.read_entries(metadata, due) if metadata else {}
    found = _from_folder([item for item in items if item.name != gradescope_export.METADATA])
    for place, upload in enumerate(found.uploads):
        if upload.entry.key in entries:
            found.uploads[place] = Upload(entries.pop(upload.entry.key), upload.list_files)
        else:
            upload.entry.review.append("The export does not say whose this is.")
    found.uploads += [Upload(entry, listing([])) for entry in entries.values()]
    return found


def _make_keys_unique(entries: Sequence[Entry]) -> None:
    """Make each key a file name of its own, even where names ignore case and accents' form."""
    taken = set()
    for entry in entries:
        safe = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", entry.key)
        entry.key = stem = safe.encode()[:200].decode(errors="ignore")
        number = 1
        while (folded := unicodedata.normalize("NFC", entry.key).casefold()) in taken:
            number += 1
            entry.key = f"{stem}~{number}"
        taken.add(folded)
        if number > 1:
            entry.review.append(f"Another upload is called {stem} too. Both were graded.")
