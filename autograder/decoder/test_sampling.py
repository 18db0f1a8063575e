"""The cases of `next_token_probabilities`."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Array
from pa4.kit.standard import FunctionTask

from .cases.common import PREDICTING, READY_MADE, Cases

# No sum of the likeliest comes near a top_p that is tried, so rounding decides nothing.
CHANCES = [
    [0.06, 0.42, 0.02, 0.21, 0.12, 0.17],
    [0.14, 0.03, 0.31, 0.08, 0.25, 0.19],
    [0.04, 0.07, 0.01, 0.02, 0.05, 0.81],
]


def examples(rng: Generator) -> Cases:
    logits = np.log(CHANCES) + 3
    for temperature, top_p in ((1.0, 0.7), (0.5, 1.0), (2.0, 0.6), (0.0, 0.9), (1.0, 0.2)):
        yield {"logits": logits, "temperature": temperature, "top_p": top_p}


TASK = FunctionTask(
    "sampling",
    "Temperature and top-p",
    PREDICTING,
    name="next_token_probabilities",
    examples=examples,
    banned=READY_MADE,
    gradients=False,
    axes=("row", "token"),
)


def shuffled(rng: Generator, logits: Array, rows: int) -> Array:
    """Each row has these logits in an order of its own, around a level of its own."""
    return np.array([rng.permutation(logits) + rng.normal(0, 3) for _ in range(rows)])


@TASK.cases(weight=2)
def test_temperatures(rng: Generator) -> Cases:
    """The distribution is right at other temperatures, and at 0."""
    for temperature in (0, 0.05, 0.3, 5.0):
        logits = shuffled(rng, np.linspace(-2, 1, 40), 3)
        yield {"logits": logits, "temperature": temperature, "top_p": 1.0}
    # Powers of two keep the quotients exact, however large they are.
    for temperature, level in ((2**-6, 0), (2**-6, -200)):
        logits = level + temperature * np.array([rng.permutation([0, 1, 2, 4]) for _ in range(2)])
        yield {"logits": logits, "temperature": temperature, "top_p": 0.9}


@TASK.cases(weight=3)
def test_other_cuts(rng: Generator) -> Cases:
    """The right tokens are kept, from one to all of them."""
    ranked = np.cumprod(rng.uniform(0.94, 0.98, 80))
    ranked /= ranked.sum()
    for kept, rows, temperature in ((1, 2, 1), (2, 1, 0.7), (9, 5, 1.5), (70, 3, 0.4), (80, 2, 1)):
        top_p = float(ranked[:kept].sum() - ranked[kept - 1] / 2)
        logits = shuffled(rng, temperature * np.log(ranked), rows)
        yield {"logits": logits, "temperature": temperature, "top_p": top_p}


@TASK.cases(weight=1)
def test_keeping_all(rng: Generator) -> Cases:
    """A top_p of 1 keeps every token, however the sum is rounded."""
    for size in (1, 3, 11, 50, 300):
        logits = np.linspace(0, 1, size) * np.linspace(1, 3, 24)[:, None]
        yield {"logits": rng.permuted(logits, axis=1), "temperature": 1.0, "top_p": 1.0}


@TASK.cases(weight=1, public=True)
def test_large_logits(rng: Generator) -> Cases:
    """Large logits do not overflow, in their own row or in another."""
    logits = np.array([rng.permutation([990.0, 991, 992.5, -1000]) + level for level in (0, -990)])
    for temperature in (1.0, 0.01):
        yield {"logits": logits, "temperature": temperature, "top_p": 1.0}
