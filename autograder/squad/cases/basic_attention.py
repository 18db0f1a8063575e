"""Inputs for `masked_softmax` and `BasicAttention`."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Case
from pa4.kit.layers import Result
from pa4.kit.tensors import normal

from .layer import ReaderLayer, lengths, ragged


def _softmax_results(case: Case) -> list[Result]:
    shape = case["given"]["logits"].shape
    axes = tuple(f"axis {axis}, index" for axis in range(len(shape)))
    return [Result("the probabilities", shape, axes)]


def _basic_results(case: Case) -> list[Result]:
    batch, length, size = case["given"]["context"].shape
    asked = case["given"]["question"].shape[1]
    return [
        Result("blended", (batch, length, 2 * size), ("row", "token", "column")),
        Result("the weights", (batch, length, asked), ("row", "token", "question token")),
    ]


SOFTMAX, BASIC = ReaderLayer(_softmax_results), ReaderLayer(_basic_results)


def softmax_case(
    rng: Generator, shape: tuple[int, ...], mask_shape: tuple[int, ...], dim: int | None = None
) -> Case:
    """The mask hides every third entry along `dim`, from another start in each row."""
    mask = np.indices(mask_shape).sum(axis=0) % 3 != 1
    option = "" if dim is None else f", dim={dim}"
    tried = f"masked_softmax(logits of shape {shape}, a mask of shape {mask_shape}{option})"
    given = {"logits": normal(rng, *shape, scale=1.5), "mask": mask}
    return Case("layers.softmax", tried, given=given, dim=dim)


def basic_case(
    rng: Generator, batch: int = 3, length: int = 7, asked: int = 5, size: int = 4
) -> Case:
    mask = ragged(batch, asked)
    context, question = normal(rng, batch, length, size), normal(rng, batch, asked, size)
    tried = (
        f"BasicAttention on a context {context.shape} and a question {question.shape}, whose rows "
        f"have {lengths(mask)} real tokens (at the grader, a right masked_softmax replaces yours)"
    )
    given = {"context": context, "question": question, "question_mask": mask}
    return Case("layers.basic", tried, given=given)
