"""A made-up corpus whose label depends on the order of the words, and on nothing else."""

import random

from corpus import PDTBRelation

from .relations import Relations

CAUSE, EFFECT = "rain", "floods"
FILLERS = ("again", "here", "now", "so", "then", "today")
SENSES = ["Reason", "Result"]  # Arg2 is the reason for Arg1, or its result.
PAIRS = (256, 50, 50)  # in train, dev and test


def toy_corpus() -> Relations:
    """Each relation has a twin with the same words and the other label.

    A model that is blind to order gives both one answer, so it gets exactly half of them right.
    """
    rng = random.Random(0)

    def around(word: str) -> str:
        words = [word, *rng.choices(FILLERS, k=2)]
        return " ".join(rng.sample(words, len(words)))

    def twins() -> list[PDTBRelation]:
        cause, effect = around(CAUSE), around(EFFECT)
        return [
            PDTBRelation(cause, effect, "", "Result", "Implicit"),
            PDTBRelation(effect, cause, "", "Reason", "Implicit"),
        ]

    train, dev, test = ([each for _ in range(pairs) for each in twins()] for pairs in PAIRS)
    return Relations(train, dev, test, SENSES, source={"name": "toy", "sample": True})
