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
    # BEGIN SOLUTION features
    asked_words = {token.text.lower() for token in question}
    asked_lemmas = {token.lemma for token in question}
    same_word = [token.text.lower() in asked_words for token in context]
    same_lemma = [token.lemma in asked_lemmas for token in context]
    matches = torch.tensor([same_word, same_lemma]).T  # (M, 2)

    pos_ids = [POS_TAGS.index(token.pos) for token in context]
    ner_ids = [NER_TAGS.index(token.ner) for token in context]
    pos_columns = torch.eye(len(POS_TAGS))[pos_ids]  # (M, 19)
    ner_columns = torch.eye(len(NER_TAGS))[ner_ids]
    return torch.cat([matches.float(), pos_columns, ner_columns], dim=1)
    # END SOLUTION
