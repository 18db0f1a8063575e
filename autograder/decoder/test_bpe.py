"""The cases of `apply_merges`."""

from numpy.random import Generator

from pa4.kit.standard import TextTask

from .cases.common import READY_MADE, Cases

RANKS = {("a", "b"): 2, ("aa", "bc"): 3, ("b", "c"): 0, ("a", "a"): 1, ("c", "ab"): 4}
IN_A_RING = {("w", "z"): 1, ("x", "w"): 3, ("z", "y"): 2, ("y", "x"): 0}


def examples(rng: Generator) -> Cases:
    for word in ("abc", "aabc", "aaa", "abcabc", "cabd", "d"):
        yield {"symbols": list(word), "ranks": RANKS}
    for word in ("zyxw", "yxwz", "xwzy", "wzyx"):
        yield {"symbols": list(word), "ranks": IN_A_RING}


TASK = TextTask(
    "bpe",
    "Byte-pair encoding",
    "decoder/bpe.py",
    name="apply_merges",
    examples=examples,
    banned=("tokenizers.*", *READY_MADE),
)


@TASK.cases(weight=1)
def test_nothing_to_merge(rng: Generator) -> Cases:
    """A word may be empty, and there may be no merges."""
    yield {"symbols": list("abab"), "ranks": {("b", "a"): 0}}
    yield {"symbols": [], "ranks": RANKS}
    yield {"symbols": list("abc"), "ranks": {}}


@TASK.cases(weight=1)
def test_halves_of_a_pair(rng: Generator) -> Cases:
    """A pair is known by its two halves, which may be any characters."""
    yield {"symbols": list("abc"), "ranks": {("a", "b"): 0, ("b", "c"): 1, ("a", "bc"): 2}}
    yield {"symbols": list("xabc"), "ranks": {("x", "a"): 0, ("a", "b"): 1, ("b", "c"): 2}}
    yield {"symbols": list("abbc"), "ranks": {("a", "b"): 0, ("b", "b"): 1, ("b", "c"): 2}}
    yield {"symbols": list(".*Ġ Ġ\\.*"), "ranks": {(".", "*"): 70000, ("Ġ", " "): 48000}}


def learned_ranks(rng: Generator, count: int) -> dict[tuple[str, str], int]:
    tokens, pairs = list("abc"), list[tuple[str, str]]()
    while len(pairs) < count:
        left, right = map(str, rng.choice(tokens, 2))
        if left + right not in tokens and len(left + right) < 6:
            tokens.append(left + right)
            pairs.append((left, right))
    return {pairs[rank]: rank for rank in rng.permutation(count).tolist()}


@TASK.cases(weight=3)
def test_other_words(rng: Generator) -> Cases:
    """The tokens are right for other words and other merges."""
    yield {"symbols": list("aabcaaaabc"), "ranks": RANKS}
    for length in range(4, 44, 2):
        yield {"symbols": rng.choice(list("abc"), length).tolist(), "ranks": learned_ranks(rng, 25)}
    # One token may grow by a character at a time, in as many rounds as there are characters.
    word = "abcdefghijklmnop"
    yield {"symbols": list(word), "ranks": {(word[:n], word[n]): n for n in range(1, len(word))}}
