"""The files and folders at the top of a class's download, and the uploads made of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from pa4.classroom.person import Entry
from pa4.intake.listing import File, Refused, counted, list_path
from pa4.kit.runtime.quoting import is_clutter

MOST_ATTEMPTS = 10  # of one sender in one export. The files of earlier ones are in these.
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
    made_at: float = 0  # when the export was made, by its zip or its list of uploads
    content: str = ""  # a digest of its zip


# Gives the uploads that a system's download holds, and the items that are not named as its are.
Sorted = tuple[list[Upload], list[Item]]


def on_disk(folder: Path, out: Path) -> list[Item]:
    items = []
    for path in sorted(folder.iterdir()):
        if is_clutter(path.name) or out.is_relative_to(path.resolve()):
            continue
        if path.is_symlink():
            items.append(Item(path.name, True, _refuse_link, list))
        elif path.is_dir():
            items.append(
                Item(path.name, True, partial(list_path, path), partial(on_disk, path, out))
            )
        elif path.is_file():
            file = File.on_disk(path)
            items.append(Item(path.name, False, partial(list_path, path), list, file))
    return items


def _refuse_link(opened: ExitStack) -> Sequence[File]:
    raise Refused("it is a link, and links are never followed")


def listing(files: Sequence[File]) -> Listing:
    return lambda opened: counted(iter(files))


def in_zip(files: Sequence[File]) -> list[Item]:
    items = []
    folders: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        top, *rest = file.path.parts
        if rest:
            folders[top].append(file.at(PurePosixPath(*rest)))
        else:
            items.append(Item(top, False, listing([file]), list, file))
    for name, inner in folders.items():
        items.append(Item(name, True, listing(inner), partial(in_zip, inner)))
    return sorted(items, key=lambda item: item.name)


def shared_start(names: Collection[str], separator: str) -> str:
    """What all the names begin with, up to and with a separator."""
    start = min(names, default="")
    while start and not (start.endswith(separator) and all(n.startswith(start) for n in names)):
        start = start[:-1]
    return start


def contents(item: Item, name: str) -> Listing:
    """A folder's files, or a lone file under the name that its student gave it."""
    return listing([item.file.at(name or item.name)]) if item.file else item.list_files


def overlaid(layers: Sequence[Listing]) -> Listing:
    """Join several listings. Of two files with one name, the later one counts."""

    def list_files(opened: ExitStack) -> Sequence[File]:
        files = {file.path: file for layer in layers for file in layer(opened)}
        return counted(iter(files.values()))

    return list_files


def from_attempts(
    entry: Entry, attempts: Sequence[tuple[datetime, Listing]], due: datetime | None
) -> Iterator[Upload]:
    """Make an upload for each time at which someone sent files, with all that they sent till then.

    The times are in the zone of `due`.
    """
    times = sorted({time for time, _ in attempts})
    layers: list[Listing] = []
    for number, time in enumerate(times, start=1):
        layers += (partial(_numbered, files, number) for sent, files in attempts if sent == time)
        own = replace(entry, time=time.isoformat())
        if due and times[0] <= due.replace(tzinfo=None) < time:
            own = own.flagged("An earlier attempt was on time. This one came after the due time.")
        if number > len(times) - MOST_ATTEMPTS:
            yield Upload(own, overlaid(tuple(layers)))


def _numbered(files: Listing, number: int, opened: ExitStack) -> Sequence[File]:
    return [replace(file, uploaded=number, attempt=number) for file in files(opened)]
