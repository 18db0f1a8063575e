"""What tells one mistake in `PDTBDataset` from another."""

import string
from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, Failure, is_tensor
from pa4.kit.signs import read

from ..cases.dataset import (
    CAUSE,
    CONTRAST,
    LABELS,
    LONG,
    NO_CONNECTIVE,
    UNKNOWN_WORDS,
    Relation,
    contrast,
    dataset_case,
    labels_of,
    parts_of,
    size_of,
    texts_of,
    unpadded,
)

TOLERANCE = 0.0
ROOMY = 90  # No way of cutting touches these relations at this length.


def _case(*relations: Relation, max_len: int = ROOMY) -> Case:
    return dataset_case(np.random.default_rng(0), relations, max_len)


def _text(code: Code, case: Case) -> list[int] | None:
    return read(code, case, lambda result, _: texts_of(result)[0])


def clues(code: Code) -> list[Any]:
    texts = texts_of(code.run(_case(CAUSE, CONTRAST, NO_CONNECTIVE)))
    return [[unpadded(text) for text in texts]]


def symptoms(code: Code) -> Iterator[str]:
    text = _text(code, _case(CAUSE))
    if text and _remembers_other_datasets(code):
        yield "shared-between-datasets"  # It spoils every other sign.
    elif text:
        yield from _format(code)
        yield from _padding(code, text)
        yield from _lookups(code, text)
        yield from _cutting(code)


def _remembers_other_datasets(code: Code) -> bool:
    there, back = (
        read(code, _case(*order).but("", indices=[0, 1, 0]), lambda result, _: texts_of(result))
        for order in ((CAUSE, CONTRAST), (CONTRAST, CAUSE))
    )
    if there and there == back and there[0] == there[2] != there[1]:
        return True
    # No check uses this relation, so nothing can be stored for it yet.
    new = _case(("nobody noticed", "sales rose", "But", "EntRel", "Explicit"))
    first = _text(code, new)
    is_right = first == texts_of(code.reference(new))[0]
    return is_right and first == _text(code, _with_other_ids(new))


def _with_other_ids(case: Case) -> Case:
    shifted = {token: index + 100 * (index > 1) for token, index in case["vocab"].items()}
    return case.but("", vocab=shifted)


def _format(code: Code) -> Iterator[str]:
    result = code.run(_case(CAUSE, CONTRAST).but("", indices=[0, 1, 0]))
    item = result["items"][0]
    label, text = parts_of(item)
    if size_of(item[0]) > size_of(item[1]) == 1:
        yield "swapped-return"
    if is_tensor(text) and text.shape[:-1] == (1,):
        yield "extra-batch-axis"
    if is_tensor(label) and label.shape == (1,):
        yield "label-has-axis"
    if any(is_tensor(part) and part.dtype.kind == "f" for part in item):
        yield "float-dtype"
    if not all(map(is_tensor, item)):
        yield "not-tensors"
    if "relations" in result["changed"]:
        yield "mutates-relation"


def _padding(code: Code, text: list[int]) -> Iterator[str]:
    tokens = unpadded(text)
    padding = [0] * (len(text) - len(tokens))
    if not tokens:
        return
    if not padding and text == _text(code, _case(CAUSE, max_len=ROOMY + 5)):
        yield "no-padding"
    elif not padding and len(text) == ROOMY and len(set(text[-10:])) == 1:
        yield "wrong-padding-id"
    elif padding and text == padding + tokens:
        yield "left-padding"
    elif padding and text == [*tokens[:-1], *padding, _case()["vocab"]["[EOS]"]]:
        yield "padding-before-eos"


def _lookups(code: Code, text: list[int]) -> Iterator[str]:
    case = _case(CAUSE)
    vocab = case["vocab"]
    unknown = _case(UNKNOWN_WORDS)
    reply = code.attempt(unknown)
    has_grown = not reply.trouble and "vocab" in reply.value["changed"]
    follows_the_words = len(set(text)) > 8 and text != _text(code, _case(CONTRAST))
    letters = {vocab[letter] for letter in string.ascii_lowercase}
    if has_grown or (follows_the_words and text == _text(code, _with_other_ids(case))):
        yield "own-vocabulary"
    elif follows_the_words and len(letters & set(text)) > 8:
        yield "characters-not-words"
    else:
        as_unknown = _text(code, unknown.but("", vocab={**vocab, "zebra": 1, "whereupon": 1}))
        if as_unknown and _text(code, unknown) != as_unknown:
            yield "no-unknown-fallback"

    mixed = _case(CAUSE, CONTRAST, NO_CONNECTIVE)
    other_ids = {label: (index + 1) % len(LABELS) for label, index in LABELS.items()}
    labels, relabelled = (
        read(code, each, lambda result, _: labels_of(result))
        for each in (mixed, mixed.but("", labels=other_ids))
    )
    if labels and labels == relabelled and labels[0] != labels[1]:
        yield "own-label-ids"


def _cutting(code: Code) -> Iterator[str]:
    case = _case(LONG, max_len=9)
    full, cut = unpadded(_text(code, _case(LONG)) or []), _text(code, case)
    if read(code, case, lambda result, _: "relations" in result["changed"]):
        yield "mutates-relation"
    if cut is None:
        # Writing the ids into a row of max_len places fails with one of the two lengths.
        error = code.attempt(case).error
        if f"({len(full)})" in error or "index 9 is out of bounds" in error:
            yield "no-truncation"
    elif len(cut) == len(full) > 9:
        yield "no-truncation"
    elif 9 < len(cut) < len(full) and cut[-1] == case["vocab"]["[EOS]"]:
        yield "truncated-before-markers"


def advice(code: Code) -> str:
    """Climb from the smallest relation to harder ones, and stop at the first that goes wrong."""
    smallest = ("rain", "stopped", "so", "Contingency.Cause", "Explicit")
    ladder = {
        "one word in each field": smallest,
        "several words in an argument": CAUSE,
        "capitals, punctuation and a longer connective": CONTRAST,
        "an empty connective": NO_CONNECTIVE,
        "unknown words": UNKNOWN_WORDS,
    }
    so_far = ""
    for kind, relation in ladder.items():
        case = _case(relation, max_len=24)
        (expected,) = texts_of(code.reference(case))
        try:
            (got,) = texts_of(code.run(case))
        except Failure:
            return f"{so_far}Try a relation with {kind}: {relation[:3]} gives no usable text."
        if unpadded(got) != unpadded(expected):
            return (
                f"{so_far}The simplest relation that goes wrong has {kind}: {relation[:3]}. "
                + contrast(unpadded(got), unpadded(expected), case)
            )
        so_far = f"Your tokens are right with {kind}. "
    return (
        "Your tokens are right for a single short relation. That leaves the label, the length, "
        "padding, cutting, unusual text, and what one item or dataset leaves behind for the next."
    )
