"""Tokens, and the features that tell the reader about them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

# fmt: off
POS_TAGS = [
    "", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SPACE", "SYM", "VERB", "X",
]
NER_TAGS = [
    "", "CARDINAL", "DATE", "EVENT", "FAC", "GPE", "LANGUAGE", "LAW", "LOC", "MONEY", "NORP",
    "ORDINAL", "ORG", "PERCENT", "PERSON", "PRODUCT", "QUANTITY", "TIME", "WORK_OF_ART",
]
# fmt: on
FEATURES = 2 + len(POS_TAGS) + len(NER_TAGS)


class Token(NamedTuple):
    text: str  # as it stands in the paragraph or the question
    lemma: str  # lower-cased
    pos: str  # its part of speech, from POS_TAGS
    ner: str  # the type of the named entity that it is part of, from NER_TAGS


def context_features(context: Sequence[Token], question: Sequence[Token]) -> Tensor:
    """Describe each paragraph token in 40 columns, each 0 or 1.

        0         Its text is the whole text of a question token, ignoring case.
        1         Its lemma is the lemma of a question token.
        2 to 20   One-hot: its place in POS_TAGS. The empty tag has a column too.
        21 to 39  One-hot: its place in NER_TAGS, likewise.

    Every token is treated alike, punctuation included.

    Args:
        context: The M tokens of the paragraph. M may be 1. Do not change the list.
        question: The tokens of the question, at least one. Do not change the list.

    Returns:
        float32 (M, 40).
    """
    # TODO (task features): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task features is not started: write context_features in squad/corpus.py."
    )
