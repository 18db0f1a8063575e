"""Gives all the text in a file, for the leak check. A file is known by its content."""

import gzip
import io
import json
import re
import zipfile
import zlib

import numpy as np
from PIL import Image

PICTURE_TEXT = "Description"  # The field of a PNG in which `drawing.save` puts what it shows.
DRAWN_BY_US = "pa4"  # its field Source
# An office document is a zip too, but it cuts its text into pieces wherever the style changes.
DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype")
EMBEDDED_FILE = re.compile(r"data:[\w/+.-]+;base64,[\w+/]{40}")


class Unreadable(Exception):
    """The message names the kind of file."""


def text_of(content: bytes) -> str:
    try:
        return _text_of(content)
    except UnicodeDecodeError:
        raise Unreadable("not UTF-8 text") from None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise Unreadable("damaged, or of an unknown kind") from None


def _text_of(content: bytes) -> str:
    if content.startswith(b"PK"):
        return _in_zip(content)
    if content.startswith(b"\x1f\x8b"):
        return text_of(gzip.decompress(content))
    if content.startswith(b"\x93NUMPY"):
        return _in_array(content)
    if content.startswith(b"\x89PNG"):
        return _in_picture(content)
    if content.startswith((b"%PDF", b"{\\rtf")):
        raise Unreadable("a PDF or a document")
    if b"\0" in content:
        raise Unreadable("not UTF-8 text")
    text = content.decode("utf-8-sig")
    if EMBEDDED_FILE.search(text):
        raise Unreadable("text with a picture or another file inside it")
    return text + _in_cells(text) if '"nbformat"' in text else text


def _in_zip(content: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(mark in archive.namelist() for mark in DOCUMENT_MARKS):
            raise Unreadable("a PDF or a document")
        return "\n".join(text_of(archive.read(name)) for name in archive.namelist())


def _in_array(content: bytes) -> str:
    array = np.load(io.BytesIO(content), allow_pickle=False)
    return "" if array.dtype.kind in "biuf" else "\n".join(map(str, array.flat))


def _in_picture(content: bytes) -> str:
    with Image.open(io.BytesIO(content)) as picture:
        if picture.info.get("Source") != DRAWN_BY_US:
            raise Unreadable("a picture that `pa4.release.drawing.save` did not write")
        return str(picture.info.get(PICTURE_TEXT, ""))


def _in_cells(text: str) -> str:
    """A notebook keeps each line as a string of its own, and some secrets span lines."""
    try:
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    except (ValueError, LookupError, TypeError):
        return ""
