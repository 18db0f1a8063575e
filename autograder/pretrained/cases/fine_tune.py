"""Inputs for `rate_share` and `training_step`, and what is expected of them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Case, Code, close, describe, expect, expect_close, once
from pa4.kit.tensors import linear, normal

from .model import VOCAB_SIZE, tokens

WIDTH, CLASSES = 6, 4
# In the public cases, the norm of the gradients lies between these two.
TIGHT, LOOSE = 0.25, 1000.0
LOSS_TOLERANCE = 2e-5
Call = Sequence[int]  # the step, the warm-up's steps, and all the steps


def share_case(calls: Sequence[Call]) -> Case:
    tried = f"rate_share{tuple(calls[0])}" + (" and other steps" if calls[1:] else "")
    return Case("tuning.share", tried, calls=[list(map(int, call)) for call in calls])


def is_near(got: Any, expected: float, tolerance: float = 1e-4) -> bool:
    return isinstance(got, float) and abs(got - expected) <= tolerance * max(1, abs(expected))


def _expect_number(got: Any, expected: float, name: str, tolerance: float = 1e-4) -> None:
    expect(isinstance(got, float), f"Expected {name} to be a number, but got {describe(got)}.")
    message = f"Expected {name} to be {expected:.6g}, but got {got:.6g}."
    expect(is_near(got, expected, tolerance), message)


def expect_shares(code: Code, calls: Iterable[Call]) -> None:
    """Each call is a case of its own, so that a failure and its trace are about one step."""
    for call in calls:
        case = share_case([call])
        _expect_number(code.run(case)[0], code.reference(case)[0], "the share", 1e-6)


def are_shares_right(code: Code, calls: Sequence[Call]) -> bool:
    reply, expected = code.attempt(case := share_case(calls)), code.reference(case)
    return not reply.trouble and all(map(partial(is_near, tolerance=1e-6), reply.value, expected))


def expect_many_shares(code: Code, calls: Sequence[Call]) -> None:
    """All the calls are one case. If that fails, it is halved down to as few calls as still do."""
    if are_shares_right(code, calls):
        return
    while calls[1:]:
        halves = calls[: len(calls) // 2], calls[len(calls) // 2 :]
        if not (failing := next((h for h in halves if not are_shares_right(code, h)), None)):
            break
        calls = failing
    case = share_case(calls)
    for call, got, expected in zip(calls, code.run(case), code.reference(case), strict=True):
        _expect_number(got, expected, f"rate_share{tuple(call)}", 1e-6)


def every_step(*schedules: tuple[int, int]) -> list[Call]:
    """A schedule is its warm-up's steps and all its steps. The calls go on well past its end."""
    return [(step, *each) for each in schedules for step in range(2 * each[1] + 2)]


def training_case(
    rng: Generator, steps: int, max_norm: float = LOOSE, batch: int = 3, length: int = 5
) -> Case:
    weights = {
        "words": [normal(rng, VOCAB_SIZE, WIDTH)],
        "middle": linear(rng, WIDTH, WIDTH),
        "head": linear(rng, WIDTH, CLASSES),
    }
    batches = [
        [*tokens(rng, batch, length, padded=True).values(), (np.arange(batch) + step) % CLASSES]
        for step in range(steps)
    ]
    tried = f"{steps} training step{'s' * (steps > 1)} with max_norm={max_norm:g}, "
    tried += f"on ids of shape {(batch, length)}"
    return Case("tuning.train", tried, weights=weights, batches=batches, max_norm=max_norm)


def with_stale_gradients(case: Case) -> Case:
    return case.but("gradients left over before each call", stale=True)


def with_frozen_layer(case: Case) -> Case:
    return case.but("one layer frozen", frozen=["middle"])


def with_sure_model(case: Case, label: int, lead: float) -> Case:
    """Every row has this label, and class 0 gets a logit that is higher by `lead`."""
    matrix, bias = case["weights"]["head"]
    head = [matrix, (bias + lead * (np.arange(CLASSES) == 0)).astype(np.float32)]
    batches = [[*given, 0 * labels + label] for *given, labels in case["batches"]]
    words = f"a model that is sure of class 0, where every label is {label}"
    return case.but(words, weights={**case["weights"], "head": head}, batches=batches)


def with_steep_loss(case: Case) -> Case:
    middle, (matrix, bias) = case["weights"]["middle"], case["weights"]["head"]
    layers = {"middle": [each / 1000 for each in middle], "head": [1000 * matrix, bias]}
    return case.but("gradients in the hundreds", weights={**case["weights"], **layers})


def joined(state: Any) -> Any:
    return np.concatenate([each.ravel() for each in state["weights"].values()])


def expect_loss(code: Code, case: Case) -> None:
    _expect_number(code.run(case)[0]["loss"], code.reference(case)[0]["loss"], "the returned loss")


def expect_weights(code: Code, case: Case) -> None:
    """After each step, the weights are the reference's."""
    steps = zip(code.run(case), code.reference(case), strict=True)
    for number, (got, expected) in enumerate(steps, start=1):
        for name, values in expected["weights"].items():
            axes = ("row", "column")[: values.ndim]
            expect_close(got["weights"][name], values, f"{name} after step {number}", axes)


def expect_whole_steps(code: Code, case: Case) -> None:
    """Each step also returns its loss, sets the next rate, and leaves the batch and the mode."""
    expect_weights(code, case)
    steps = zip(code.run(case), code.reference(case), strict=True)
    for number, (got, expected) in enumerate(steps, start=1):
        _expect_number(got["loss"], expected["loss"], f"the loss of step {number}", LOSS_TOLERANCE)
        is_rate_right = np.allclose(got["rates"], expected["rates"])
        expect(is_rate_right, f"The rate after step {number} is wrong.")
        expect_left_alone(got)


def expect_left_alone(state: Any) -> None:
    expect(not state["changed"], "The call changed its batch.")
    expect(state["is_training"], "After the call, the model is not in training mode.")


def has_right_weights(code: Code, case: Case) -> bool:
    """Ask this before a harder case, so that a slip in the plain one is charged once."""
    return close(joined(code.run(case)[-1]), joined(code.reference(case)[-1]))


@once
def expect_real_work(code: Code) -> None:
    case = training_case(np.random.default_rng(0), 1)
    (state,) = code.run(case)
    expect(state["found"].any(), "No gradient reaches the weights.")
    before = np.concatenate([each.ravel() for layer in case["weights"].values() for each in layer])
    expect(np.isfinite(joined(state)).all(), "After the step, a weight is NaN or infinite.")
    expect(not close(joined(state), before), "The step leaves the weights as they were.")
