"""Lists the files of a folder or a zip. Nothing is unpacked to disk, and no link is followed."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from ..kit.runtime.quoting import is_clutter

MB = 2**20
STEP_BYTES = 4096
MOST_FILES = 10_000  # not counting clutter and environments
MOST_DEPTH = 30
MOST_INDEX_MB = 24  # a zip's list of entries: about 200,000 of them
MOST_INNER_ZIP_MB = 100
UTF8_FLAG = 0x800
DOCUMENTS = (".docx", ".doc", ".odt", ".rtf", ".pages")  # Some of these are zips inside.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)
with suppress(ImportError):  # A student's Python may be built without lzma, and must still pack.
    DAMAGE += (import_module("lzma").LZMAError,)


class Refused(Exception):
    """The upload is damaged, or past a limit. The message continues "was refused: "."""

    def __init__(self, reason: str, other_part: str = "") -> None:
        super().__init__(reason)
        self.other_part = other_part  # The upload is sound, and belongs to this part.


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    uploaded: int = 0  # A later upload has a higher number, where the export tells.
    attempt: int = 0  # And so has a later attempt, where an export holds several.
    modified: float = 0  # for a file on disk

    @staticmethod
    def on_disk(path: Path) -> "File":
        status, name = path.stat(), PurePosixPath(path.name)
        return File(name, status.st_size, lambda: path.open("rb"), modified=status.st_mtime)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self, most_mb: float) -> bytes:
        if self.size > most_mb * MB:
            raise Refused(f"{self.path} is larger than {most_mb:g} MB")
        content = io.BytesIO()
        try:
            with self.open() as stream:
                # In small steps, since zipfile unpacks all that it is asked to read at once.
                for start in range(0, self.size, STEP_BYTES):
                    content.write(stream.read(min(STEP_BYTES, self.size - start)))
        except DAMAGE as error:
            raise Refused(f"{self.path} cannot be read ({str(error)[:100]})") from None
        return content.getvalue()

    def text(self, most_mb: float) -> str:
        text = io.TextIOWrapper(io.BytesIO(self.read(most_mb)), "utf-8-sig", "replace").read()
        if "\0" in text[:200]:
            raise Refused(f"{self.path} is not UTF-8 text. It may have been saved as UTF-16")
        return text

    def at(self, path: PurePosixPath | str) -> "File":
        return replace(self, path=PurePosixPath(path))


def list_path(path: Path, opened: ExitStack) -> list[File]:
    """List a folder, a zip, or a file on its own. A zip stays readable until `opened` closes."""
    if path.is_dir():
        return counted(_walk(path, PurePosixPath()))
    if zipfile.is_zipfile(path) and path.suffix.lower() not in (".py", ".ipynb", *DOCUMENTS):
        return counted(list_zip(opened.enter_context(open_zip(path)), path.name))
    return [File.on_disk(path)]


def counted(files: Iterator[File]) -> list[File]:
    listed = [file for _, file in zip(range(MOST_FILES + 1), files, strict=False)]
    if len(listed) > MOST_FILES:
        raise Refused(f"it has more than {MOST_FILES:,} files")
    return sorted(listed, key=lambda file: file.path.parts)


def _walk(folder: Path, inside: PurePosixPath) -> Iterator[File]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError as error:
        raise Refused(f"the folder {inside} cannot be read ({error.strerror})") from None
    is_environment = inside.parts and any(entry.name in ENVIRONMENT_MARKS for entry in entries)
    if is_environment or len(inside.parts) > MOST_DEPTH:
        return
    for entry in entries:
        if is_clutter(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(Path(entry), inside / entry.name)
        elif entry.is_file(follow_symlinks=False):
            yield File.on_disk(Path(entry)).at(inside / entry.name)


class _Bounded(io.BufferedReader):
    """zipfile reads a zip's whole index in one go, so this refuses an index that is too long."""

    most_mb = MOST_INDEX_MB

    def read(self, size: int | None = -1) -> bytes:
        if size and size > self.most_mb * MB:
            raise Refused("the zip has too many entries")
        return super().read(size)


def open_zip(source: Path | bytes, most_index_mb: int = MOST_INDEX_MB) -> _Bounded:
    stream = _Bounded(io.FileIO(source) if isinstance(source, Path) else io.BytesIO(source))
    stream.most_mb = most_index_mb
    return stream


def list_zip(stream: _Bounded, name: str, environment_depth: int = 1) -> Iterator[File]:
    try:
        archive = zipfile.ZipFile(stream)
    except DAMAGE as error:
        raise Refused(f"{name} is not a whole zip ({str(error)[:100]})") from None
    stream.most_mb = 2**20  # From here on, each read is bounded by its file's own limit.

    entries = [info for info in archive.infolist() if not stat.S_ISLNK(info.external_attr >> 16)]
    # The index can take 200 MB, and an entry is opened without it.
    archive.filelist, archive.NameToInfo = [], {}
    is_work = sorter_of_clutter(map(_parts_of, entries), environment_depth)
    for info in entries:
        if is_work(parts := _parts_of(info)):
            yield File(PurePosixPath(*parts), info.file_size, partial(_open_entry, archive, info))


def _parts_of(info: zipfile.ZipInfo) -> list[str]:
    return _name_of(info).replace("\\", "/").split("/")


def _name_of(info: zipfile.ZipInfo) -> str:
    """`zip -r` and macOS write names in UTF-8, and do not set the flag that says so."""
    if not info.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode("utf-8")
    return info.filename


def sorter_of_clutter(
    names: Iterable[Sequence[str]], environment_depth: int = 1
) -> Callable[[Sequence[str]], bool]:
    """Take all the names in an archive, each in parts. Give a test of whether one may be work."""
    environments = {
        tuple(parts[: parts.index(mark)])
        for parts in names
        for mark in ENVIRONMENT_MARKS
        if mark in parts[environment_depth:] and len(parts) <= MOST_DEPTH
    }

    def is_work(parts: Sequence[str]) -> bool:
        folders = (tuple(parts[:depth]) for depth in range(len(parts)))
        return _is_plain_and_inside(parts) and environments.isdisjoint(folders)

    return is_work


def _is_plain_and_inside(parts: Sequence[str]) -> bool:
    """Rule out folders, absolute paths, clutter, and `..`, which counts as hidden."""
    if not parts[0] or not parts[-1] or parts[0].endswith(":") or len(parts) > MOST_DEPTH:
        return False
    return not any(is_clutter(part) and part != "." for part in parts)


def _open_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    stream: Any = archive.open(info)
    if info.compress_type == zipfile.ZIP_BZIP2:  # A few bytes of it can unpack to gigabytes.
        stream._decompressor = _BoundedBzip2(info.file_size)
    return cast(IO[bytes], stream)


class _BoundedBzip2:
    def __init__(self, size: int) -> None:
        self._inner, self._left, self.eof = import_module("bz2").BZ2Decompressor(), size, False

    def decompress(self, data: bytes) -> bytes:
        unpacked: bytes = self._inner.decompress(data, self._left)
        self._left -= len(unpacked)
        self.eof = self._inner.eof or not self._left
        return unpacked


def list_inner_zip(file: File) -> list[File]:
    stream = open_zip(file.read(MOST_INNER_ZIP_MB))
    inner = counted(list_zip(stream, str(file.path)))
    return [each.at(file.path / each.path) for each in inner]
