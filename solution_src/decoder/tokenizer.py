"""Text to ids and back. All but the merges is given: words, bytes and special tokens."""

import codecs
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import tokenizers

from toolbox.errors import RunError
from toolbox.json_files import read_json

from .bpe import apply_merges

MOST_WORD_BYTES = 2000  # Merging takes time as the square of a word's length.
# Merges are written in characters, so each byte has one. Most visible ones stand for themselves.
VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
OTHERS = [byte for byte in range(256) if byte not in VISIBLE]
BYTE_OF = {chr(byte): byte for byte in VISIBLE} | {chr(256 + n): b for n, b in enumerate(OTHERS)}


class Tokenizer:
    """The library only cuts a text into words. Your `apply_merges` makes the tokens."""

    def __init__(self, path: Path) -> None:
        stored = read_json(path)
        try:
            library = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise RunError(f"{path} is not a tokenizer: {error}") from None
        model = stored["model"]
        is_byte_level = (stored.get("decoder") or {}).get("type") == "ByteLevel"
        is_plain = not (stored.get("normalizer") or model.get("ignore_merges"))
        adds_tokens = library.num_special_tokens_to_add(False)
        if model.get("type") != "BPE" or not is_byte_level or not is_plain or adds_tokens:
            raise RunError(f"{path} is not a plain byte-level BPE, which is what your code fits.")
        pairs = (each.split(" ") if isinstance(each, str) else each for each in model["merges"])
        self.ranks = {(left, right): rank for rank, (left, right) in enumerate(pairs)}
        self.ids: dict[str, int] = model["vocab"]
        self.special: dict[str, int] = {t["content"]: t["id"] for t in stored["added_tokens"]}
        self._tokens = {number: token for token, number in self.ids.items()}
        self._splitter = library.pre_tokenizer
        self._ids_of_word = lru_cache(maxsize=None)(self._merge)

    def encode(self, text: str) -> list[int]:
        """A special token, such as <|im_end|>, becomes its own id."""
        longest_first = sorted(self.special, key=len, reverse=True)
        pattern = "|".join(map(re.escape, longest_first))
        ids = []
        for piece in re.split(f"({pattern})", text) if pattern else [text]:
            ids += [self.special[piece]] if piece in self.special else self.encode_plain(piece)
        return ids

    def encode_plain(self, text: str) -> list[int]:
        """All of the text is taken as text, even what looks like a special token."""
        text = text.encode(errors="replace").decode()  # A terminal can send half a character.
        words = self._splitter.pre_tokenize_str(text)
        return [number for word, _ in words for number in self._ids_of_word(word)]

    def _merge(self, word: str) -> list[int]:
        if len(word) > MOST_WORD_BYTES:
            raise RunError(f"The text has a word of over {MOST_WORD_BYTES:,} bytes.")
        symbols = [symbol for symbol in word if symbol in self.ids]  # A few bytes have no token.
        return [self.ids[token] for token in apply_merges(symbols, self.ranks)]

    def bytes_of(self, ids: Iterable[int]) -> bytes:
        """Special tokens are not shown."""
        hidden = set(self.special.values())
        tokens = (self._tokens.get(number, "") for number in ids if number not in hidden)
        return bytes(BYTE_OF[symbol] for token in tokens for symbol in token)


class Printer:
    """Prints tokens as they come. One may end inside a character, which waits for the rest."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def show(self, token: int) -> None:
        text = self._decoder.decode(self._tokenizer.bytes_of([token]))
        print(as_text(text), end="", flush=True)


def as_text(text: str) -> str:
    """Spell out control codes, which a terminal would obey."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) == "Cc" and each not in "\n\t" else each
        for each in text
    )
