"""Tokenises and tags texts with spaCy. Each finished piece is cached, so a rerun resumes."""

import gzip
import hashlib
import importlib
import itertools
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pa4.errors import UserError
from pa4.files import write_whole

DEFAULT_TAGGER = "en_core_web_sm"
PIECE = 2000  # texts
# Answers often end at these, as in 1914–1918, and spaCy does not split there by itself.
MORE_INFIXES = r'[–—/\[\]()"]'

# A token's first character, then its text, lemma, part of speech and entity type.
Tagged = tuple[int, str, str, str, str]


def load_pipeline(name: str, exclude: Sequence[str]) -> Any:
    try:
        return importlib.import_module("spacy").load(name, exclude=exclude)
    except ImportError:
        raise UserError("Preparing SQuAD needs spaCy: pip install spacy") from None
    except OSError:
        raise UserError(f"spaCy has no model {name}: python -m spacy download {name}") from None


def name_of(pipeline: Any) -> str:
    return "{lang}_{name} {version}".format(**pipeline.meta)


class Tagger:
    def __init__(self, model: str, cache: Path) -> None:
        self._pipeline = load_pipeline(model, exclude=["parser", "senter"])
        self._cache = cache / "squad-tags"
        self.name = name_of(self._pipeline)
        infixes = [*self._pipeline.Defaults.infixes, MORE_INFIXES]
        pattern = importlib.import_module("spacy.util").compile_infix_regex(infixes)
        self._pipeline.tokenizer.infix_finditer = pattern.finditer

    def tag(self, texts: Sequence[str], title: str) -> Iterator[list[Tagged]]:
        pieces = [texts[start : start + PIECE] for start in range(0, len(texts), PIECE)]
        missing = [piece for piece in pieces if not self._path(piece).exists()]
        left = [text for piece in missing for text in piece]
        processes = max(1, min(len(missing), os.cpu_count() or 1, 4))
        documents = self._pipeline.pipe(left, batch_size=100, n_process=processes)
        done = len(texts) - len(left)
        progress = iter(tqdm(documents, title, len(texts), initial=done, unit="text"))
        for piece in missing:
            tagged = [_tokens(document) for document in itertools.islice(progress, len(piece))]
            write_whole(self._path(piece), gzip.compress(json.dumps(tagged).encode(), 1))
        next(progress, None)  # Reaching the end stops spaCy's processes.
        for piece in pieces:
            yield from json.loads(gzip.decompress(self._path(piece).read_bytes()))

    def _path(self, piece: Sequence[str]) -> Path:
        key = json.dumps([self.name, MORE_INFIXES, piece]).encode()
        return self._cache / f"{hashlib.sha256(key).hexdigest()[:24]}.json.gz"


def _tokens(document: Any) -> list[Tagged]:
    return [(t.idx, t.text, t.lemma_.lower(), t.pos_, t.ent_type_) for t in document]
