"""Inputs for the dataset, and ways to read its items."""

import string
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, Failure, describe, expect, is_tensor, once, printable
from pa4.kit.shrinking import one_less, shrink

SHOWN = 24  # tokens of a text
MARKERS = ("[SOS]", "[SEP]", "[EOS]")
# Ids are neither alphabetical nor in order of use, and one label is never used.
LABELS = {
    "Expansion.Conjunction": 3,
    "Contingency.Cause": 4,
    "Temporal.Synchronous": 1,
    "EntRel": 0,
    "Comparison.Contrast": 2,
}
WORDS = """
    The the rain Rain stopped we We went out Prices prices rose sales fell sharply but But so as
    result She she left early nobody noticed it It was late U.S. don't 3.5% , . café
""".split()  # noqa: SIM905

Relation = tuple[str, str, str, str, str]
CAUSE = ("The rain stopped", "we went out early", "so", "Contingency.Cause", "Explicit")
CONTRAST = (
    "Prices rose , sharply",
    "sales fell .",
    "as a result",
    "Comparison.Contrast",
    "Implicit",
)
NO_CONNECTIVE = ("She left early", "It was late", "", "EntRel", "EntRel")
UNKNOWN_WORDS = (
    "The zebra left",
    "we noticed it",
    "whereupon",
    "Expansion.Conjunction",
    "Explicit",
)
LONG = (
    "Prices rose sharply as the rain stopped , but sales fell",
    "We went out early so nobody noticed",
    "but",
    "Comparison.Contrast",
    "Explicit",
)


def dataset_case(rng: Generator, relations: Sequence[Relation], max_len: int) -> Case:
    """Fetch each relation once. Ids are shuffled, so that no marker's id can be assumed."""
    tokens = [*MARKERS, *WORDS, *string.ascii_lowercase]
    ids = 2 + rng.permutation(len(tokens))
    vocab = {"<PAD>": 0, "<UNK>": 1, **dict(zip(tokens, ids.tolist(), strict=True))}
    vocab.update({marker.strip("[]"): vocab[marker] for marker in MARKERS})
    return Case(
        "dataset.fetch",
        f"a PDTBDataset of length {len(relations)}, with max_len {max_len}",
        relations=relations,
        vocab=vocab,
        max_len=max_len,
        labels=LABELS,
        indices=list(range(len(relations))),
    )


def random_relation(rng: Generator, *lengths: int) -> Relation:
    """A relation of known words, with this many in Arg1, in Arg2 and in the connective."""
    words = iter(rng.permutation(WORDS * (1 + sum(lengths) // len(WORDS))).tolist())
    arg1, arg2, connective = (" ".join(next(words) for _ in range(count)) for count in lengths)
    stype = ("Explicit", "Implicit", "AltLex")[rng.integers(3)] if connective else "EntRel"
    return arg1, arg2, connective, list(LABELS)[rng.integers(len(LABELS))], stype


def changed(relation: Relation, field: int) -> Relation:
    """The same relation, with one more word in Arg1, Arg2 or the connective."""
    arg1, arg2, connective = (text + " so" * (n == field) for n, text in enumerate(relation[:3]))
    return arg1, arg2, connective, *relation[3:]


def size_of(value: Any) -> int:
    return value.size if is_tensor(value) else len(value) if isinstance(value, list) else 1


def parts_of(item: Any) -> tuple[Any, Any]:
    """Give (label, text) in whichever order they came. Only the check of format minds that."""
    is_pair = isinstance(item, list) and len(item) == 2
    expect(is_pair, f"Expected an item to be the pair (label, text), but got {describe(item)}.")
    smaller, larger = sorted(item, key=size_of)
    return smaller, larger


def ids_of(value: Any) -> list[int]:
    """Read ids from any dtype and shape. Only the check of format minds those."""
    ids: Array = np.asarray(value).ravel()
    if ids.dtype.kind not in "iuf" or not np.isfinite(ids).all() or (ids % 1).any():
        raise Failure(f"Expected whole numbers, but got {describe(value)}.")
    return [int(each) for each in ids]


def texts_of(result: Any) -> list[list[int]]:
    return [ids_of(parts_of(item)[1]) for item in result["items"]]


def labels_of(result: Any) -> list[list[int]]:
    return [ids_of(parts_of(item)[0]) for item in result["items"]]


def unpadded(ids: Sequence[int]) -> list[int]:
    return [each for each in ids if each != 0]


def spell(ids: Sequence[int], case: Case, start: int = 0) -> str:
    """Turn ids back into tokens, from `start` on."""
    tokens = {index: token for token, index in reversed(case["vocab"].items())}
    shown = " ".join(tokens.get(index, f"<id {index}>") for index in ids[start : start + SHOWN])
    return "... " * (start > 0) + shown + " ..." * (len(ids) > start + SHOWN)


def contrast(
    got: Sequence[int], expected: Sequence[int], case: Case, name: str = "Expected"
) -> str:
    """Set two texts one above the other, around the place where they first differ."""
    place = next((n for n, (a, b) in enumerate(zip_longest(got, expected)) if a != b), 0)
    start = 0 if place < SHOWN - 4 else place - 8
    return (
        f"They first differ at position {place}.\n"
        f"  {name + ':':<10}{spell(expected, case, start)}\n  Got:      {spell(got, case, start)}"
    )


def compare_texts(got: Sequence[int], expected: Sequence[int], case: Case, index: int) -> str:
    arg1, arg2, connective = (printable(text, 60) for text in case["relations"][index][:3])
    return (
        f"Item {index} has Arg1 {arg1!r}, Arg2 {arg2!r} and the connective {connective!r}. "
        + contrast(got, expected, case)
    )


def expect_tokens(code: Code, case: Case) -> None:
    """The tokens are right. Where the padding goes is checked elsewhere."""
    if _wrong_tokens(code, case):
        raise Failure(
            _wrong_tokens(code, shrink(code, case, _simpler, partial(_wrong_tokens, code)))
        )


def _wrong_tokens(code: Code, case: Case) -> str:
    """Describe the shortest item that is wrong, if any is."""
    texts = zip(texts_of(code.reference(case)), texts_of(code.run(case)), strict=True)
    pairs = [(unpadded(expected), unpadded(got)) for expected, got in texts]
    for index, (expected, got) in sorted(enumerate(pairs), key=lambda row: len(row[1][0])):
        if got != expected:
            return f"{compare_texts(got, expected, case, index)}\nPadding is left out of both."
    return ""


def _simpler(case: Case) -> Iterator[Case]:
    """Yield the case with one of its relations alone, and then with fewer words in that."""
    relations = sorted(case["relations"], key=lambda each: len(str(each)))
    if len(relations) == 1:
        (relation,) = relations
        relations = [
            (*relation[:field], " ".join(words), *relation[field + 1 :])
            for field in range(3)
            for words in filter(None, one_less(relation[field].split()))
        ]
    tried = f"a PDTBDataset of length 1, with max_len {case['max_len']}"
    for each in relations:
        yield Case(case.probe, tried, **{**case.inputs, "relations": [each], "indices": [0]})


def expect_padding(code: Code, case: Case) -> None:
    for index, got in enumerate(texts_of(code.run(case))):
        expected = (unpadded(got) + [0] * case["max_len"])[: case["max_len"]]
        expect(len(got) == len(expected), f"Item {index} has {len(got)} ids, not {len(expected)}.")
        expect(0 in got, f"Item {index} is short, but has no id 0: {spell(got, case)}")
        if got != expected:
            raise Failure(compare_texts(got, expected, case, index))


def expect_truncation(code: Code, case: Case) -> None:
    """Hold cut items against the student's own uncut ones, so that the layout is charged once."""
    max_len = case["max_len"]
    uncut = texts_of(code.run(case.but("then with room for all", max_len=400)))
    for index, got in enumerate(texts_of(code.run(case))):
        full = unpadded(uncut[index])
        shown = f" {contrast(got, full, case, 'In full')}"
        if len(full) <= max_len:
            expect(unpadded(got) == full, f"Item {index} fits, but was changed.{shown}")
            continue
        expect(len(got) == max_len, f"Item {index} has {len(got)} ids, not {max_len}.{shown}")
        expect(0 not in got, f"Item {index} was cut, and yet it has padding.{shown}")
        expect(got[0] == full[0], f"Item {index} has lost its first token.{shown}")
        remaining = iter(full)
        is_cut_only = all(each in remaining for each in got)
        expect(is_cut_only, f"Item {index} is not its full text with tokens only removed.{shown}")


@once
def expect_real_work(code: Code) -> None:
    """Zeros and noise have most good properties, so a check of a property starts here."""
    rng = np.random.default_rng(0)
    first, second = dataset_case(rng, [CAUSE], 48), dataset_case(rng, [CONTRAST], 48)
    texts = [texts_of(code.run(case)) for case in (first, second)]
    expect(texts[0] != texts[1], "Two different relations give the same text.")
