"""Turns SQuAD's files into the prepared corpus. docs/squad.md describes its format."""

import bisect
import io
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pa4.errors import UserError

from .source import Source
from .tagging import Tagged, Tagger
from .vectors import read_vectors

FORMAT = 1
NO_SPAN = (-1, -1)
CREDIT = """\
# SQuAD v1.1

Pranav Rajpurkar, Jian Zhang, Konstantin Lopyrev and Percy Liang. SQuAD: 100,000+ Questions for
Machine Comprehension of Text. EMNLP 2016. The paragraphs are from Wikipedia.

It is licensed under CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/, as is this
copy, which adds tokens and tags made by spaCy (Explosion, MIT licence).

corpus.json names the word vectors. GloVe (Pennington, Socher and Manning, 2014) is under the
PDDL, and spaCy's English models are under the MIT licence.
"""


@dataclass
class Lexicon:
    """The distinct tokens of a corpus, and how often their words occur."""

    ids: dict[tuple[str, ...], int] = field(default_factory=dict)
    everywhere: Counter[str] = field(default_factory=Counter)
    in_questions: Counter[str] = field(default_factory=Counter)

    def add(self, tokens: Sequence[Tagged], is_question: bool) -> list[int]:
        words = [token[1].lower() for token in tokens]
        self.everywhere.update(words)
        self.in_questions.update(words if is_question else ())
        return [self.ids.setdefault(tuple(token[1:]), len(self.ids)) for token in tokens]

    def words(self) -> list[str]:
        """Those that questions use most come first, since a reader may tune their vectors."""
        return sorted(self.everywhere, key=lambda word: -self.in_questions[word])


def locate(answer: Mapping[str, Any], text: str, offsets: Sequence[int]) -> tuple[int, int] | str:
    """Give the first and last tokens that an answer touches, or the reason why there are none."""
    start, words = answer["answer_start"], answer["text"]
    if not words.strip():
        return "the answer is blank"
    if start < 0 or not text.startswith(words, start):
        return "the answer is not at its offset"
    first, last = start + len(words) - len(words.lstrip()), start + len(words.rstrip()) - 1
    return bisect.bisect_right(offsets, first) - 1, bisect.bisect_right(offsets, last) - 1


def prepare(
    sources: Mapping[str, Source], tagger: Tagger, vector_origins: Sequence[str]
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Give each file's content, in the order of writing, and the manifest, which comes last."""
    files, lexicon = {"CREDIT.md": CREDIT.encode()}, Lexicon()
    manifest: dict[str, Any] = {"format": FORMAT, "name": "SQuAD v1.1", "redistributable": True}
    manifest |= {"tagger": tagger.name, "splits": {}, "vectors": {}}
    for split, source in sources.items():
        arrays, counts = _encode(source, tagger.tag(source.texts, f"Tagging {split}"), lexicon)
        files[f"{split}.json"] = _json(source.document)
        files[f"{split}.npz"] = _npz(arrays)
        origin = {"file": source.path.name, "sha256": source.sha256, "official": source.is_official}
        manifest["splits"][split] = origin | counts
    files["tokens.json"] = _json(list(lexicon.ids))

    for vector_origin in vector_origins:
        vectors = read_vectors(vector_origin, lexicon.everywhere)
        if str(vectors.size) in manifest["vectors"]:
            raise UserError(f"Two of the --vectors have {vectors.size} values. Give one of them.")
        files[f"vectors-{vectors.size}.npz"] = _npz(vectors.arrays(lexicon.words()))
        covered = sum(lexicon.everywhere[word] for word in vectors.by_word)
        coverage = round(covered / lexicon.everywhere.total(), 4)
        manifest["vectors"][str(vectors.size)] = {"name": vectors.name, "coverage": coverage}
    files["corpus.json"] = json.dumps(manifest, indent=2).encode() + b"\n"
    return files, manifest


def _encode(
    source: Source, tagged: Iterator[list[Tagged]], lexicon: Lexicon
) -> tuple[dict[str, Any], dict[str, Any]]:
    ids: list[int] = []
    offsets: list[int] = []
    lengths, spans, widened = [], [], 0
    dropped: Counter[str] = Counter()

    def take(is_question: bool) -> list[Tagged]:
        tokens = next(tagged)
        ids.extend(lexicon.add(tokens, is_question))
        offsets.extend(token[0] for token in tokens)
        lengths.append(len(tokens))
        return tokens

    for paragraph in source.paragraphs:
        text, tokens = paragraph["context"], take(is_question=False)
        starts = [token[0] for token in tokens]
        for question in paragraph["qas"]:
            take(is_question=True)
            answer = question["answers"][0]
            span = locate(answer, text, starts)
            if isinstance(span, str):
                dropped[span] += 1
                span = NO_SPAN
            else:
                first, last = (tokens[index] for index in span)
                widened += text[first[0] : last[0] + len(last[1])] != answer["text"].strip()
            spans.append(span)

    arrays = {"tokens": ids, "offsets": offsets, "lengths": lengths, "spans": spans}
    counts = {"questions": len(spans), "dropped": dict(dropped), "widened": widened}
    return {name: np.array(values, np.int32) for name, values in arrays.items()}, counts


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def _npz(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()
