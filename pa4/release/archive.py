"""Writes a zip whose bytes depend on its files alone."""

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import BinaryIO

from pa4.files import replacing


def write_zip(path: Path, files: Mapping[str, bytes], executable: Collection[str] = ()) -> None:
    with replacing(path) as file:
        _write(file, files, executable)


def zipped(files: Mapping[str, bytes]) -> bytes:
    _write(content := io.BytesIO(), files)
    return content.getvalue()


def _write(file: BinaryIO, files: Mapping[str, bytes], executable: Collection[str] = ()) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # Dated 1980, not now.
            entry.create_system = 3  # Unix, so that the mode is read.
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
