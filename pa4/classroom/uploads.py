"""Finds a class's uploads: in a folder or zip of them, a Gradescope export, or Canvas's zip."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from pa4.classroom import gradescope_export
from pa4.classroom.people import Entry, Person
from pa4.errors import UserError
from pa4.intake.archives import ARCHIVE
from pa4.intake.listing import File, Refused, counted, list_path, list_zip, open_zip
from pa4.kit.source import is_clutter

MOST_INDEX_MB = 200
UPLOAD_SUFFIXES = (".ipynb", ".py")  # and archives
CANVAS = (
    re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]+)_(?P<upload>\d{1,18})_(?P<file>.+)"),
    re.compile(r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_(?P<upload>\d{1,18})_(?P<file>.+)"),
)
Listing = Callable[[ExitStack], Sequence[File]]


@dataclass(frozen=True)
class Upload:
    entry: Entry
    list_files: Listing


@dataclass(frozen=True)
class Item:
    """A file or a folder at the top of the class, on disk or in a zip."""

    name: str
    is_folder: bool
    list_files: Listing
    children: Callable[[], list["Item"]]
    file: File | None = None


@dataclass
class Found:
    uploads: list[Upload] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


def find_uploads(path: Path, out: Path, opened: ExitStack, due: datetime | None = None) -> Found:
    if path.is_dir():
        items = _on_disk(path, out.resolve())
    elif path.is_file():
        try:
            stream = opened.enter_context(open_zip(path, MOST_INDEX_MB))
            items = _in_zip(list_zip(stream, str(path), environment_depth=2))
        except Refused as refusal:
            raise UserError(f"The class cannot be read: {refusal}.") from None
    else:
        raise UserError(f"There is no folder or zip at {path}.")

    while len(items) == 1 and items[0].is_folder and _is_a_class(items[0].children(), path):
        items = items[0].children()
    if any(item.name.lower() == "model.py" for item in items):
        raise UserError(f"{path} is one submission, not a class. Use `pa4 grade`.")
    if any(item.name == gradescope_export.METADATA for item in items):
        found = _from_gradescope(items, due)
    else:
        found = _from_canvas(items) if _is_canvas(items) else _from_folder(items)
    if not found.uploads:
        raise UserError(f"Found no submissions in {path}.")
    _make_keys_unique([upload.entry for upload in found.uploads])
    return found


def _on_disk(folder: Path, out: Path) -> list[Item]:
    items = []
    for path in sorted(folder.iterdir()):
        if is_clutter(path.name) or out.is_relative_to(path.resolve()):
            continue
        if path.is_symlink():
            items.append(Item(path.name, True, _refuse_link, list))
        elif path.is_dir():
            items.append(
                Item(path.name, True, partial(list_path, path), partial(_on_disk, path, out))
            )
        elif path.is_file():
            file = File.on_disk(path)
            items.append(Item(path.name, False, partial(list_path, path), list, file))
    return items


def _refuse_link(opened: ExitStack) -> Sequence[File]:
    raise Refused("it is a link, and links are never followed")


def _listing(files: Sequence[File]) -> Listing:
    return lambda opened: counted(iter(files))


def _in_zip(files: Sequence[File]) -> list[Item]:
    items = []
    folders: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        top, *rest = file.path.parts
        if rest:
            folders[top].append(file.at(PurePosixPath(*rest)))
        else:
            items.append(Item(top, False, _listing([file]), list, file))
    for name, inner in folders.items():
        items.append(Item(name, True, _listing(inner), partial(_in_zip, inner)))
    return sorted(items, key=lambda item: item.name)


def _is_a_class(items: Sequence[Item], path: Path) -> bool:
    """Whether a lone folder wraps a class, as opposed to being one student's."""
    names = [item.name for item in items]
    if gradescope_export.METADATA in names or _is_canvas(items):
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
    found.uploads += [Upload(entry, _listing([])) for entry in entries.values()]
    return found


def _canvas_name(item: Item) -> re.Match[str] | None:
    matches = (pattern.fullmatch(item.name) for pattern in CANVAS)
    return next(filter(None, matches), None) if item.file else None


def _is_canvas(items: Sequence[Item]) -> bool:
    """Zips called hw_4_1001_ann.zip and hw_4_1002_bo.zip only look like one student's."""
    names = list(filter(None, map(_canvas_name, items)))
    is_one_id = len({name["id"] for name in names}) == 1
    is_all_zips = len(names) > 1 and all(name["file"].endswith(".zip") for name in names)
    return 2 * len(names) > len(items) and not (is_one_id and is_all_zips)


def _from_canvas(items: Sequence[Item]) -> Found:
    found = _from_folder([item for item in items if not _canvas_name(item)])
    students: dict[tuple[str, str], tuple[Entry, list[File]]] = {}
    for item in items:
        if (name := _canvas_name(item)) and item.file:
            key = f"{name['name']}_{name['id']}"
            person = (
                Person(key)
                if name["name"] == "anon"
                else Person(name["name"], canvas_id=name["id"])
            )
            entry, files = students.setdefault(
                (name["name"], name["id"]), (Entry(key, [person]), [])
            )
            entry.late |= bool(name["late"])
            files.append(replace(item.file.at(name["file"]), uploaded=int(name["upload"])))
    found.uploads += [Upload(entry, _listing(files)) for entry, files in students.values()]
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
