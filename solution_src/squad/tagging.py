"""Tags your own text without spaCy: a word gets the tags that it has most often in the corpus."""

import re

from .corpus import Token
from .data import Corpus, Passage

WORD = re.compile(r"\d+(?:[.,]\d+)+|['’]s\b|\w+|\S")


class Tagger:
    def __init__(self, corpus: Corpus) -> None:
        counts = corpus.token_counts()
        rarest_first = (corpus.tokens[number] for number in counts.argsort(kind="stable"))
        self.known = {token.text: token for token in rarest_first}

    def tag(self, text: str) -> Passage:
        words = list(WORD.finditer(text))
        tokens = [self.known.get(word[0]) or guess(word[0]) for word in words]
        return Passage(text, tokens, [word.start() for word in words])


def guess(word: str) -> Token:
    if word[0].isdigit():
        return Token(word, word.lower(), "NUM", "CARDINAL")
    return Token(word, word.lower(), "PROPN" if word[0].isupper() else "NOUN", "")
