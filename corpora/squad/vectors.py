"""Takes the vectors of a corpus's words from a GloVe text file, or from a spaCy model."""

import gzip
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from pa4.errors import UserError

from .tagging import load_pipeline, name_of

DEFAULT_VECTORS = "en_core_web_lg"
PIPES = ("tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner")

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Vectors:
    name: str
    by_word: dict[str, Vector]  # The words are lower-cased.

    @property
    def size(self) -> int:
        return len(next(iter(self.by_word.values())))

    def arrays(self, order: Sequence[str]) -> dict[str, NDArray[Any]]:
        """One byte for each value, and a scale for each word."""
        words = [word for word in order if word in self.by_word]
        table = np.stack([self.by_word[word] for word in words])
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-6) / 127
        codes = np.round(table / scales).astype(np.int8)
        return {"words": np.array(words), "codes": codes, "scales": scales}


def check_origin(origin: str) -> None:
    """Fail now, and not after the tagging."""
    if not _is_file_name(origin):
        load_pipeline(origin, exclude=[*PIPES, "vocab"])
    elif not Path(origin).is_file():
        raise UserError(f"There is no file of vectors at {origin}.")
    elif origin.lower().endswith(".zip"):
        raise UserError(f"Unzip {origin}, and give the .txt file in it that you want.")


def read_vectors(origin: str, words: Collection[str]) -> Vectors:
    """Where vectors tell cases apart, a word gets the first, which is its commonest spelling."""
    if _is_file_name(origin):
        name, pairs = Path(origin).name, _from_glove(Path(origin), words)
    else:
        pipeline = load_pipeline(origin, exclude=PIPES)
        name, pairs = name_of(pipeline), _from_spacy(pipeline.vocab, words)
    by_word: dict[str, Vector] = {}
    for word, vector in pairs:
        by_word.setdefault(word, vector)
    if not by_word:
        raise UserError(f"{origin} has a vector for none of the corpus's words.")
    return Vectors(name, by_word)


def _is_file_name(origin: str) -> bool:
    return Path(origin).is_file() or not (origin.isidentifier() or Path(origin).is_dir())


def _from_spacy(vocab: Any, words: Collection[str]) -> Iterator[tuple[str, Vector]]:
    for key, row in sorted(vocab.vectors.key2row.items(), key=lambda pair: pair[1]):
        if (word := vocab.strings[key].lower()) in words:
            yield word, vocab.vectors.data[row]


def _from_glove(path: Path, words: Collection[str]) -> Iterator[tuple[str, Vector]]:
    size = 0
    for number, line in _lines(path):
        fields = line.split()
        # Some files open with a count of words and the size, or with a title.
        if not size and (len(fields) < 3 or not all(map(_is_number, fields[1:]))):
            continue
        size = size or len(fields) - 1
        # A word may hold spaces, so the numbers are counted from the right.
        word, values = " ".join(fields[:-size]).lower(), fields[-size:]
        is_short = len(fields) < size + (not line[0].isspace())  # The word may be a space.
        is_long = len(fields) > size + 1 and _is_number(fields[-size - 1])
        if is_short or is_long or (word in words and not all(map(_is_number, values))):
            raise UserError(f"{path}, line {number}: expected a word, then {size} numbers.")
        if word in words:
            yield word, np.array(values, dtype=np.float32)
    if not size:
        raise UserError(f"{path} has no line of a word and its numbers, with spaces between them.")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            lines = enumerate(tqdm(file, path.name, unit="word", leave=False), start=1)
            yield from ((number, line) for number, line in lines if line.strip())
    except (UnicodeDecodeError, OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read as UTF-8 text: {error}") from None


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e30
    except ValueError:
        return False
