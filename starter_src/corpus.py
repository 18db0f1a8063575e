"""Discourse relations: reading them, and turning them into tensors.

Everything is given, except the three methods of `PDTBDataset` at the end.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import Dataset

PAD, UNK = "<PAD>", "<UNK>"
SOS, SEP, EOS = "[SOS]", "[SEP]", "[EOS]"
SPLITS = ("train", "dev", "test")


class CorpusError(ValueError):
    """A corpus file that cannot be read. The message names the file, the line and the cause."""


class PDTBRelation:
    """Two spans of text, the connective between them, and the sense that joins them.

    Attributes:
        arg1, arg2, connective: Text. An absent connective is "".
        label: The sense, such as "Contingency.Cause".
        stype: The type of the relation, such as "Explicit" or "Implicit".
        features: Three lists of tokens: those of Arg1, of Arg2 and of the connective.
    """

    def __init__(
        self, arg1: str, arg2: str, connective: str | None, label: str, stype: str
    ) -> None:
        self.arg1 = arg1
        self.arg2 = arg2
        self.connective = connective or ""
        self.label = label
        self.stype = stype
        self.features = (arg1.split(), arg2.split(), self.connective.split())

    def __repr__(self) -> str:
        fields = (self.arg1, self.arg2, self.connective, self.label, self.stype)
        return f"PDTBRelation{fields!r}"


def to_level(sense: str, level: int = 2) -> str:
    """Cut a sense to a level: "Contingency.Cause.Reason" at level 2 is "Contingency.Cause"."""
    return ".".join(sense.split(".")[:level])


def load_relations(file_path: str | Path, sense_level: int = 2) -> list[PDTBRelation]:
    """Read a JSON Lines file, with one relation on each line. Its first sense is its label."""
    relations = []
    for number, line in enumerate(Path(file_path).read_bytes().splitlines(), start=1):
        try:
            text = line.decode("utf-8-sig")
            if text.strip():
                relations.append(_parse_relation(text, sense_level))
        except ValueError as error:
            raise CorpusError(f"{file_path}, line {number}: {error}") from None
    return relations


def _parse_relation(line: str, sense_level: int) -> PDTBRelation:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not a JSON object: {error.msg} (column {error.colno})") from None
    if not isinstance(record, dict):
        raise ValueError("expected one JSON object on each line")
    for name in record:
        # A misspelt connective would otherwise pass for an absent one.
        if name != "Connective" and name.strip().lower() == "connective":
            raise ValueError(f"{name!r} should be spelled 'Connective'")

    arg1, arg2, stype = (_text(record.get(name), name) for name in ("Arg1", "Arg2", "Type"))
    connective = _text(record.get("Connective"), "Connective", required=False)
    senses = record.get("Sense")
    first_sense = next(iter(senses), None) if isinstance(senses, list) else senses
    label = to_level(_text(first_sense, "Sense"), sense_level)
    return PDTBRelation(arg1, arg2, connective, label, stype)


def _text(value: object, name: str, required: bool = True) -> str:
    """The text of a field, which is a string or an object such as {"RawText": "because"}."""
    text = value.get("RawText", value) if isinstance(value, dict) else value
    if text is None:
        text = ""
    if not isinstance(text, str):
        raise ValueError(f"{name} should be a string or an object with RawText, not {value!r:.60}")
    if required and not text.strip():
        raise ValueError(f"{name} is missing or empty")
    return text.strip()


def load_data(
    data_dir: str | Path, sense_level: int = 2
) -> tuple[list[PDTBRelation], list[PDTBRelation], list[PDTBRelation]]:
    """Read the train, dev and test relations from a folder."""
    train, dev, test = (
        load_relations(Path(data_dir) / f"{split}.json", sense_level) for split in SPLITS
    )
    return train, dev, test


def build_vocab(tokenized_texts: Iterable[Sequence[str]], min_freq: int = 1) -> dict[str, int]:
    """Give an id to every token seen at least `min_freq` times.

    <PAD> is 0 and <UNK> is 1. Each marker has one id under two spellings, [SOS] and SOS.
    """
    vocab = {PAD: 0, UNK: 1}
    for marker_id, marker in enumerate((SOS, SEP, EOS), start=len(vocab)):
        vocab[marker] = vocab[marker.strip("[]")] = marker_id

    counts = Counter(token for text in tokenized_texts for token in text)
    words = sorted(word for word in counts if counts[word] >= min_freq and word not in vocab)
    for word_id, word in enumerate(words, start=max(vocab.values()) + 1):
        vocab[word] = word_id
    return vocab


def build_label_index(relations: Iterable[PDTBRelation]) -> dict[str, int]:
    """Give an id to every label, in alphabetical order."""
    labels = sorted({relation.label for relation in relations})
    return {label: label_id for label_id, label in enumerate(labels)}


def encode(text: Sequence[str], vocab: Mapping[str, int]) -> list[int]:
    """Turn a list of tokens into a list of ids. A token that `vocab` lacks becomes <UNK>."""
    return [vocab.get(token, vocab[UNK]) for token in text]


def pad_or_truncate_sequences(
    sequences: Sequence[Sequence[int]], max_length: int = 60, pad_token: int = 0
) -> Tensor:
    """Cut or pad each list of ids on the right, giving a long tensor (B, max_length)."""
    rows = [list(ids[:max_length]) + [pad_token] * (max_length - len(ids)) for ids in sequences]
    return torch.tensor(rows, dtype=torch.long).reshape(len(rows), max_length)


class PDTBDataset(Dataset[tuple[Tensor, Tensor]]):
    """Relations as (label, text) pairs of tensors, ready for a `DataLoader`."""

    def __init__(
        self,
        relations: Sequence[PDTBRelation],
        vocab: Mapping[str, int],
        max_len: int,
        label_to_index: Mapping[str, int],
    ) -> None:
        """Keep what the other two methods need, under any names, and change none of it.

        Args:
            relations: The items, in order.
            vocab: The id of each token, the markers among them. Use it as it is given.
            max_len: The length of every item's text.
            label_to_index: The id of each label. Use it as it is given.
        """
        # TODO (task dataset): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task dataset is not started: write PDTBDataset.__init__ in corpus.py."
        )

    def __len__(self) -> int:
        """Count the relations."""
        # TODO (task dataset): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task dataset is not started: write PDTBDataset.__len__ in corpus.py."
        )

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        """Encode one relation. Its text is the ids of these tokens, padded on the right with 0:

            [SOS] Arg1 [SEP] Arg2 [SEP] Connective [EOS]

        The tokens are in `relation.features`. Keep their case. A token that the vocabulary lacks
        becomes <UNK>. Both separators stay when the connective is empty. Fetching an item
        changes nothing: not the relation, the vocabulary, or what the next fetch returns.

        An item that is too long must end with exactly `max_len` ids and no padding, start with
        [SOS], and be the full sequence with tokens only removed. That holds even when the
        connective and the markers alone are too long. A plain cut earns the points, but it may
        lose the connective, the best clue to the label. Trimming the longer argument trains a
        better model. The functions above can do most of this work for you.

        Returns:
            The label's id as a long tensor of shape (), then the text as a long tensor (max_len,).
        """
        # TODO (task dataset): write this, as the docstring above describes.
        raise NotImplementedError(
            "Task dataset is not started: write PDTBDataset.__getitem__ in corpus.py."
        )
