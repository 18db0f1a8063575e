"""Inputs for `BiDAFAttention`."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, once
from pa4.kit.layers import Result
from pa4.kit.tensors import normal

from .layer import ReaderLayer, changed, lengths, ragged

BLENDED, C2Q, Q2C = range(3)


def _results(case: Case) -> list[Result]:
    context, question, context_mask, _ = case["given"].values()
    (batch, length, size), asked = context.shape, question.shape[1]
    real = context_mask[:, :, None]
    return [
        Result("blended", (batch, length, 4 * size), ("row", "token", "column"), real),
        Result("c2q", (batch, length, asked), ("row", "token", "question token"), real),
        Result("q2c", (batch, length), ("row", "token"), context_mask),
    ]


BIDAF = ReaderLayer(_results)


def bidaf_case(
    rng: Generator, batch: int = 3, length: int = 8, asked: int = 6, size: int = 4
) -> Case:
    """Padded question tokens are large, so that they often have the top score."""
    context_mask, question_mask = ragged(batch, length), ragged(batch, asked, turn=1)
    context, question = normal(rng, batch, length, size), normal(rng, batch, asked, size)
    given = {
        "context": context,
        "question": np.where(question_mask[:, :, None], question, 2 * question),
        "context_mask": context_mask,
        "question_mask": question_mask,
    }
    tried = (
        f"BiDAFAttention({size}) on a context {context.shape} and a question {question.shape}, "
        f"whose rows have {lengths(context_mask)} and {lengths(question_mask)} real tokens"
    )
    signs = np.sign(normal(rng, 3 * size))
    w_sim = signs * (0.5 + rng.random(3 * size, dtype=np.float32)) / (2 * size) ** 0.5
    return Case("layers.bidaf", tried, given=given, w_sim=w_sim)


def shifted(case: Case, shift: int, alternate: bool = False) -> Case:
    """Give column 0 no other part than to add `shift` to every similarity.

    With `alternate`, every other row has it taken away instead.
    """
    context, question = (case["given"][name].copy() for name in ("context", "question"))
    context[..., 0], question[..., 0] = 1, 1
    context[1::2, :, 0] = -1 if alternate else 1
    w_sim = case["w_sim"].copy()
    w_sim[:: context.shape[2]] = 0, 0, shift
    change = f"similarities near {'±' * alternate}{shift}"
    return changed(case, change, context=context, question=question).but("", w_sim=w_sim)


@once
def expect_real_work(code: Code) -> None:
    BIDAF.expect_real_work(code, bidaf_case(np.random.default_rng(0)))
