"""Packs students' pages in the zips that Canvas and Moodle take for a bulk return."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pa4.classroom.person import Entry
from pa4.files import replacing


def _canvas_name(entry: Entry) -> str:
    """Canvas takes the first two numbers between underscores for the user and their upload."""
    name = "".join(filter(str.isalpha, entry.label)) or "student"
    return f"{name}_{entry.account}_{entry.upload_id}_feedback.html"


def _moodle_name(entry: Entry) -> str:
    """Moodle takes what follows the first underscore for the participant."""
    name = entry.label.replace("_", " ").lstrip(".~")
    return f"{name}_{entry.account}_assignsubmission_file_/feedback.html"


RETURNS: dict[str, Callable[[Entry], str]] = {"canvas": _canvas_name, "moodle": _moodle_name}


def can_return_to(entry: Entry) -> bool:
    return entry.system in RETURNS and bool(entry.account)


def pack_feedback(folder: Path, part: str, pages: Sequence[tuple[Entry, Path]]) -> list[Path]:
    """Write a zip for each system. Each page comes after the upload that it is returned to."""
    written = []
    for system, name_of in RETURNS.items():
        path = folder / f"{system}-{part}.zip"
        pack = {name_of(entry): page for entry, page in pages if entry.system == system}
        if not pack:
            path.unlink(missing_ok=True)
            continue
        with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, page in pack.items():
                archive.writestr(name, page.read_bytes())
        written.append(path)
    return written
