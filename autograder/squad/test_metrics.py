"""Checks of `exact_match` and `f1_score`."""

import string

from pa4.kit import Code, Task, check

from .cases.metrics import NAMES, NORMALISED, PLAIN, REPEATS, SEVERAL, WHOLE_WORDS, expect_scores

TASK = Task("metrics", "Exact match and F1", "squad/metrics.py", traced=False)


@check(weight=0.75, public=True)
def test_exact_match(code: Code) -> None:
    """exact_match is right on plain words."""
    expect_scores(code, ["exact_match"], PLAIN)


@check(weight=0.75, public=True)
def test_f1(code: Code) -> None:
    """f1_score is right on plain words."""
    expect_scores(code, ["f1_score"], PLAIN)


@check(weight=1, public=True)
def test_normalising(code: Code) -> None:
    """Both ignore case, punctuation, white space and articles, but no part of another word."""
    expect_scores(code, NAMES, [*NORMALISED, *WHOLE_WORDS])


@check(weight=0.75, public=True)
def test_several_answers(code: Code) -> None:
    """Both give the best score over the answers."""
    expect_scores(code, NAMES, SEVERAL)


@check(weight=0.5, public=True)
def test_repeated_tokens(code: Code) -> None:
    """A repeated token is shared as often as both texts have it."""
    expect_scores(code, NAMES[::-1], REPEATS)


@check(weight=0.75)
def test_edges_of_normalising(code: Code) -> None:
    """Empty texts, marks and accents are scored exactly as SQuAD v1.1 scores them."""
    pairs = [("", [""]), ("", ["river"]), ("river", [""]), ("the", ["a"]), ("...", ["river", "an"])]
    pairs += [(f"old{mark}river", ["oldriver"]) for mark in f"{string.punctuation}–“’¿°"]
    pairs += [("“the” river", ["“ ” river"]), ("a–z", ["–z"]), ("x–the–y", ["x– –y"])]
    pairs += [("the-river", ["river"]), ("t.h.e river", ["river"]), ("A.D. 70", ["ad 70"])]
    pairs += [("ÉCOLE", ["école"]), ("école", ["ecole"]), ("straße", ["strasse"]), ("ça", ["ç"])]
    pairs += [("old\u00a0river", ["old river"]), ("old river", ["oldriver"]), ("1,000", ["1000"])]
    pairs += [("the the a river", ["river"]), ("river and bed", ["river bed"]), ("1990", ["1991"])]
    pairs += [("old river", ["old river bed"]), ("rivers", ["river"]), ("this river", ["river"])]
    expect_scores(code, NAMES, pairs)


@check(weight=0.5)
def test_random_texts(code: Code) -> None:
    """Both are right on random texts."""
    words = ["The", "an", "old", "Old,", "river", "river", "(bed)", "then", "of", "7"]

    def text() -> str:
        return " ".join(code.rng.choice(words, code.rng.integers(1, 7)))

    pairs = [(text(), [text() for _ in range(1 + number % 5)]) for number in range(400)]
    expect_scores(code, NAMES, pairs)
