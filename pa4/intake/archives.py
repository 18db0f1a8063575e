"""Lists the files of any archive that Python's standard library reads. None is unpacked to disk."""

import io
import re
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO, Any

from .listing import (
    DAMAGE,
    MB,
    MOST_INNER_ZIP_MB,
    File,
    Refused,
    counted,
    list_inner_zip,
    sorter_of_clutter,
)
from .names import plain_name

ARCHIVE = re.compile(r"(\.tar)?\.(zip|tar|t?gz|t?bz2?|t?xz|rar|7z|zst)$", re.IGNORECASE)
MOST_UNPACKED_MB = 500  # of a tar archive, which has no index and must be read through
MOST_MEMBERS = 100_000  # likewise, with its clutter
KEPT_FROM_TAR = (".py", ".ipynb", ".txt", ".json")
TAR_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, tarfile.TarError)
# A format is known by its first bytes, since students rename files. Its module is imported only
# when it is needed, since some builds of Python lack one.
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
UNREADABLE = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip", b"\x28\xb5\x2f\xfd": "Zstandard"}


def is_archive(file: File) -> bool:
    """Students add a suffix, as in work.zip.txt, to get an archive past a mail filter."""
    return any(map(ARCHIVE.search, (file.path.name, file.path.stem)))


def list_archive(file: File) -> list[File]:
    """Give the files in an archive, with paths below its own."""
    try:
        with file.open() as stream:
            start = stream.read(512)
    except DAMAGE as error:
        raise Refused(f"{file.path} cannot be read ({str(error)[:100]})") from None
    for magic, name in UNREADABLE.items():
        if start.startswith(magic):
            raise Refused(f"{file.path} is a {name} archive, which the grader cannot open")
    module = next((each for magic, each in COMPRESSIONS.items() if start.startswith(magic)), None)
    if module is None and start[257:262] != b"ustar":
        if file.suffix != ".zip" and not start.startswith(b"PK"):
            raise Refused(f"{file.path} is not an archive that the grader can open")
        inner = list_inner_zip(file)
    else:
        inner = _list_stream(file, import_module(module).open if module else lambda stream: stream)
    return [replace(each, uploaded=file.uploaded, attempt=file.attempt) for each in inner]


def _list_stream(file: File, opener: Callable[[IO[bytes]], IO[bytes]]) -> list[File]:
    try:
        with file.open() as packed, opener(packed) as stream:
            if not ARCHIVE.sub("", file.path.name).lower().endswith(KEPT_FROM_TAR):
                members = list(_members(_Limited(stream)))
                is_work = sorter_of_clutter(parts for parts, _ in members)
                files = (each for parts, each in members if is_work(parts))
                return [each.at(file.path / each.path) for each in counted(files)]
            content = _Limited(stream).read(MOST_INNER_ZIP_MB * MB)  # It is one compressed file.
            return [_in_memory(file.path.with_suffix(""), content)]
    except TAR_DAMAGE as error:
        raise Refused(f"{file.path} is not a whole archive ({str(error)[:100]})") from None


def _members(stream: Any) -> Iterator[tuple[list[str], File]]:
    """Keep the content of what might be work, and of the rest only its name."""
    room = MOST_INNER_ZIP_MB * MB
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for count, member in enumerate(archive):
            if count > MOST_MEMBERS:
                raise Refused(f"an archive has more than {MOST_MEMBERS:,} entries")
            path = PurePosixPath(member.name)
            file = File(path, member.size, partial(_refuse, "there is too much in the archive"))
            is_wanted = (
                plain_name(file).endswith(KEPT_FROM_TAR)
                or file.suffix in KEPT_FROM_TAR
                or is_archive(file)
            )
            if (
                member.isreg()
                and is_wanted
                and member.size <= room
                and "site-packages" not in path.parts
            ):
                room -= member.size
                file = _in_memory(path, (archive.extractfile(member) or io.BytesIO()).read())
            if member.isreg():
                yield member.name.split("/"), file


def _in_memory(path: PurePosixPath, content: bytes) -> File:
    return File(path, len(content), partial(io.BytesIO, content))


def _refuse(reason: str) -> IO[bytes]:
    raise ValueError(reason)


class _Limited:
    """A stream that refuses to go on once it has given too much."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._left = MOST_UNPACKED_MB * MB

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise Refused(f"an archive unpacks to more than {MOST_UNPACKED_MB} MB")
        return data
