"""Opens a prepared corpus: its questions, and its word vectors."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor

from toolbox.errors import RunError
from toolbox.json_files import read_json

from .corpus import NER_TAGS, POS_TAGS, Token

FORMAT = 1
HOME = Path(__file__).resolve().parents[1]
GET_DATA = "python get_data.py" if (HOME / "get_data.py").exists() else "pa4 data"
GET_THE_CORPUS = f"unpack data-squad.zip, or run `{GET_DATA} squad`"
RANDOM_VECTOR_SIZE = 32


@dataclass(frozen=True)
class Passage:
    """A paragraph or a question."""

    text: str
    tokens: Sequence[Token]
    offsets: Sequence[int]  # of each token's first character

    def cut(self, start: int, end: int) -> str:
        """Give the original text from one token to another. It is empty if they are reversed."""
        if not 0 <= start <= end < len(self.tokens):
            return ""
        return self.text[self.offsets[start] : self.offsets[end] + len(self.tokens[end].text)]


@dataclass(frozen=True)
class Example:
    id: str
    paragraph: Passage
    question: Passage
    answers: Sequence[str] = ()
    span: tuple[int, int] = (-1, -1)  # the first answer's tokens, or -1 where it has none


@dataclass(frozen=True)
class Vectors:
    name: str
    ids: dict[str, int]  # by lower-cased word, from 1; the words that questions use most are first
    table: Tensor  # Row 0 is zeros, for unknown words and for padding.


class Corpus:
    """A folder that the importer wrote. Each split is read when it is first needed."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder or find_corpus()
        if not (self.folder / "tokens.json").is_file():
            raise RunError(f"{self.folder} holds no prepared SQuAD. To get it, {GET_THE_CORPUS}.")
        self.manifest: dict[str, Any] = read_json(self.folder / "corpus.json")
        if self.manifest.get("format") != FORMAT:
            raise RunError(f"{self.folder} is in a format that this code does not know.")
        self.is_sample = self.folder.resolve().parent.name == "sample"
        self.digest = hashlib.sha256(repr(self.manifest).encode()).hexdigest()

    @cached_property
    def tokens(self) -> list[Token]:
        """Every distinct token."""
        return [
            Token(text, lemma, pos if pos in POS_TAGS else "", ner if ner in NER_TAGS else "")
            for text, lemma, pos, ner in read_json(self.folder / "tokens.json")
        ]

    @cached_property
    def train(self) -> list[Example]:
        return list(self._examples("train"))

    @cached_property
    def dev(self) -> list[Example]:
        return list(self._examples("dev"))

    def token_counts(self) -> Any:
        """How often each of `tokens` occurs in train."""
        return np.bincount(self._arrays("train")["tokens"], minlength=len(self.tokens))

    def vectors(self, size: int) -> Vectors:
        """Give those that are nearest in size. A corpus without any gets fixed random ones."""
        if self.manifest["vectors"]:
            nearest = min(self.manifest["vectors"], key=lambda held: abs(int(held) - size))
            stored = self._arrays(f"vectors-{nearest}")
            name, words = self.manifest["vectors"][nearest]["name"], stored["words"].tolist()
            values = stored["codes"] * stored["scales"]
        else:
            name, words = "random", list(dict.fromkeys(each.text.lower() for each in self.tokens))
            values = np.random.RandomState(0).normal(0, 0.4, (len(words), RANDOM_VECTOR_SIZE))
        table = torch.from_numpy(np.pad(values, [(1, 0), (0, 0)])).float()
        ids = {word: number for number, word in enumerate(words, start=1)}
        return Vectors(f"{name} ({table.shape[1]}d)", ids, table)

    def _arrays(self, name: str) -> dict[str, Any]:
        path = self.folder / f"{name}.npz"
        try:
            with np.load(path) as stored:
                return dict(stored)
        except (ValueError, EOFError, BadZipFile) as error:
            raise RunError(f"{path} is damaged: {error}") from None

    def _examples(self, split: str) -> Iterator[Example]:
        arrays = self._arrays(split)
        bounds = itertools.pairwise([0, *arrays["lengths"].cumsum().tolist()])
        spans = iter(arrays["spans"].tolist())

        def passage(text: str) -> Passage:
            own = slice(*next(bounds))
            tokens = [self.tokens[number] for number in arrays["tokens"][own].tolist()]
            return Passage(text, tokens, arrays["offsets"][own])

        for article in read_json(self.folder / f"{split}.json")["data"]:
            for entry in article["paragraphs"]:
                paragraph = passage(entry["context"])
                for asked in entry["qas"]:
                    answers = [answer["text"] for answer in asked["answers"]]
                    question = passage(asked["question"])
                    yield Example(asked["id"], paragraph, question, answers, tuple(next(spans)))


def find_corpus() -> Path:
    """Find the prepared corpus beside this package or above it, or else the sample."""
    for name, root in itertools.product(("squad", "sample/squad"), (HOME, HOME.parent)):
        if (root / "data" / name / "corpus.json").is_file():
            return root / "data" / name
    raise RunError(f"Found no corpus. Pass --data, or {GET_THE_CORPUS}.")
