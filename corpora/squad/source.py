"""Finds SQuAD's two files, and reads them."""

import gzip
import hashlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pa4.errors import UserError

from ..download import download

URL = "https://rajpurkar.github.io/SQuAD-explorer/dataset/"
CHECKSUMS = {
    "train-v1.1.json": "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
    "dev-v1.1.json": "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
}
SPLITS = ("train", "dev")
MOST_MEGABYTES = 200
MOST_CHARS = 100_000  # in a paragraph or a question


@dataclass(frozen=True)
class Source:
    """One file, in SQuAD's own layout."""

    path: Path
    sha256: str  # of the file after any unzipping
    is_official: bool
    document: dict[str, Any]

    @property
    def paragraphs(self) -> list[dict[str, Any]]:
        return [each for article in self.document["data"] for each in article["paragraphs"]]

    @property
    def questions(self) -> list[dict[str, Any]]:
        return [each for paragraph in self.paragraphs for each in paragraph["qas"]]

    @property
    def texts(self) -> list[str]:
        """Each paragraph, followed by its questions."""
        return [
            text
            for paragraph in self.paragraphs
            for text in (paragraph["context"], *(each["question"] for each in paragraph["qas"]))
        ]


def fetch(cache: Path, url: str) -> Path:
    download(url, CHECKSUMS, cache / "squad")
    return cache / "squad"


def read_split(folder: Path, split: str) -> Source:
    path = _find(folder, split)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MOST_MEGABYTES * 2**20 + 1)
        if len(content) > MOST_MEGABYTES * 2**20:
            raise UserError(f"{path} is over the limit of {MOST_MEGABYTES} MB.")
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}") from None
    try:
        _check(document)
    except ValueError as error:
        raise UserError(f"{path} is not in the layout of SQuAD v1.1: {error}.") from None
    checksum = hashlib.sha256(content).hexdigest()
    return Source(path, checksum, checksum == CHECKSUMS[f"{split}-v1.1.json"], document)


def _find(folder: Path, split: str) -> Path:
    if not folder.is_dir():
        raise UserError(f"--from takes the folder of SQuAD's two files, and {folder} is none.")
    names = {path.name.lower(): path for path in sorted(folder.iterdir())}
    for name in (f"{split}-v1.1.json", f"{split}-v1.1.json.gz"):
        if name in names:
            return names[name]
    found = [n for n in names if n.startswith(split) and n.endswith((".json", ".json.gz"))]
    if len(found) != 1:
        has = " and ".join(found) or "none"
        raise UserError(f"{folder} needs one {split}*.json or {split}*.json.gz, and has {has}.")
    return names[found[0]]


def _check(document: Any) -> None:
    ids: set[str] = set()
    for number, article in enumerate(_field(document, "data", list, "the file"), start=1):
        for paragraph in _field(article, "paragraphs", list, f"article {number}"):
            place = f"a paragraph of article {number}"
            _check_text(paragraph, "context", place)
            for question in _field(paragraph, "qas", list, place):
                name = _field(question, "id", str, f"a question of article {number}")
                if name in ids:
                    raise ValueError(f"two questions have the id {name!r}")
                ids.add(name)
                _check_question(question, f"question {name!r}")
    if not ids:
        raise ValueError("it holds no questions")


def _check_question(question: Any, place: str) -> None:
    _check_text(question, "question", place)
    if not _field(question, "answers", list, place):
        raise ValueError(f"{place} has no answer, as in SQuAD 2.0")
    for answer in question["answers"]:
        _field(answer, "text", str, f"an answer to {place}")
        _field(answer, "answer_start", int, f"an answer to {place}")


def _check_text(owner: Any, name: str, place: str) -> None:
    if not 0 < len(_field(owner, name, str, place)) <= MOST_CHARS:
        raise ValueError(f'the "{name}" of {place} must have 1 to {MOST_CHARS:,} characters')


def _field(owner: Any, name: str, kind: type, place: str) -> Any:
    if not isinstance(owner, dict) or not isinstance(owner.get(name), kind):
        raise ValueError(f'{place} needs "{name}", of type {kind.__name__}')
    return owner[name]
