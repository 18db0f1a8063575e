"""Finds a class's uploads: in a folder or zip of them, or in what a course's system exports."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from pa4.classroom.lms import blackboard, brightspace, canvas, clones, gradescope, moodle
from pa4.classroom.lms.items import Found, Item, Sorted, Upload, in_zip, listing, on_disk
from pa4.classroom.person import BY_HAND, Entry, Person
from pa4.errors import UserError
from pa4.intake.archives import ARCHIVE
from pa4.intake.listing import MB, Refused, list_path, list_zip, open_zip
from pa4.intake.reading import Reader
from pa4.spec.part import Part
from pa4.spec.times import read_time

MOST_INDEX_MB = 200
CODE_SUFFIX = re.compile(r"\.(ipynb|py)(\.\w+)*$", re.IGNORECASE)  # Browsers add their own.
# Canvas is last, since the others' names may look like its own.
SYSTEMS = (moodle.read, blackboard.read, brightspace.read, canvas.read)


def find_uploads(path: Path, out: Path, opened: ExitStack, part: Part) -> Found:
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
    if any(item.name.lower() in part.files for item in items):
        raise UserError(f"{path} is one submission, not a class. Use `pa4 grade`.")
    if any(item.name == gradescope.METADATA for item in items):
        found = _from_gradescope(items)
    else:
        uploads, others = _from_system(items, read_time(part.course.due_for(part.id)))
        found = _from_folder(others)
        found.uploads = [*clones.with_owners(found.uploads, folder), *uploads]
    if not found.uploads:
        raise UserError(f"Found no submissions in {path}.")
    found.uploads = list(_with_unique_keys(found.uploads))
    if path.is_file():
        found.made_at, found.content = path.stat().st_mtime, _digest_of(path)
    return found


def _digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(MB):
            digest.update(chunk)
    return digest.hexdigest()


def one_student_s(path: Path, student: str) -> Found:
    key = re.sub(r"[^\w@.-]+", "_", student).strip(".")[:80] + "-by-hand"
    return _added_by_staff(path, Entry(key, (Person(student),), BY_HAND))


def repair_of(path: Path, repaired: Entry) -> Found:
    return _added_by_staff(path, Entry(f"{repaired.key}-repair", repaired.people, BY_HAND))


def _added_by_staff(path: Path, entry: Entry) -> Found:
    if not path.exists():
        raise UserError(f"There is no folder or file at {path}.")
    return Found([Upload(entry, partial(list_path, path.resolve()))])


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
    if gradescope.METADATA in names or _from_system(items, None)[0]:
        return True
    if clones.is_clone(item.name, names):
        return True
    has_code = any(name.lower().endswith((".py", ".ipynb")) for name in names)
    return path.is_file() and len(items) > 1 and not has_code


def _from_folder(items: Sequence[Item]) -> Found:
    found = Found()
    for item in items:
        if key := _sender_of(item):
            found.uploads.append(Upload(Entry(key, (Person(key),)), item.list_files))
        else:
            found.ignored.append(item.name)
    return found


def _sender_of(item: Item) -> str:
    """Give the name of the student that a folder or a file is called after, if it may be work."""
    if item.file is None:
        return item.name
    for suffix in (ARCHIVE, CODE_SUFFIX):
        if suffix.search(item.name):
            return suffix.sub("", item.name)
    return PurePosixPath(item.name).stem if Reader().begins_as_a_notebook(item.file) else ""


def _from_gradescope(items: Sequence[Item]) -> Found:
    metadata = next(item.file for item in items if item.name == gradescope.METADATA)
    entries = gradescope.read_entries(metadata) if metadata else {}
    found = _from_folder([item for item in items if item.name != gradescope.METADATA])
    uploads = []
    for upload in found.uploads:
        unlisted = upload.entry.flagged("The export does not say whose this is.")
        uploads.append(replace(upload, entry=entries.pop(upload.entry.key, unlisted)))
    uploads += [Upload(entry, listing([])) for entry in entries.values()]
    return Found(uploads, found.ignored, metadata.modified if metadata else 0)


def _with_unique_keys(uploads: Sequence[Upload]) -> Iterator[Upload]:
    """Make each key a file name of its own, even where names ignore case and accents' form."""
    taken: dict[str, object] = {}  # by whom. One sender's attempts share a key.
    for upload in uploads:
        sender = upload.entry.key if upload.entry.is_joined else upload
        safe = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", upload.entry.key)
        key = stem = safe.encode()[:200].decode(errors="ignore").lstrip(".") or "_"
        number = 1
        while taken.setdefault(unicodedata.normalize("NFC", key).casefold(), sender) != sender:
            number += 1
            key = f"{stem}~{number}"
        entry = replace(upload.entry, key=key)
        if number > 1:
            entry = entry.flagged(f"Another upload is called {stem} too. Both were graded.")
        yield replace(upload, entry=entry)
