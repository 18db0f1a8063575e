"""What the tasks of pretrained/bert.py share: sizes, ids, and checks of modes and of state."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, Failure, close, expect
from pa4.kit.layers import Layer
from pa4.kit.tensors import normal, real_tokens

from .dropout import ARGUMENTS, drops_rightly

VOCAB_SIZE = 19
SPECIAL_IDS = np.arange(100, 104)  # These are BERT's [UNK], [CLS], [SEP] and [MASK].
# What a call must leave alone, by the probe's name for it.
LEFT_ALONE = {
    "result": "what an earlier call returned",
    "weights": "the module's weights",
    "mode": "the mode of the module, or of a piece of it",
}
TOKEN_AXES = ("row", "token", "column")
WEIGHT_AXES = ("row", "head", "query", "key")


def architecture(**changes: float) -> dict[str, Any]:
    """By default every size is different, so that no mix-up can hide."""
    sizes = {"vocab_size": VOCAB_SIZE, "hidden_size": 12, "layers": 3, "heads": 4, "inner_size": 20}
    return {**sizes, "max_positions": 11, "segments": 2, "dropout": 0.3, **changes}


def norm_weights(rng: Generator, width: int) -> list[Array]:
    return [1 + normal(rng, width, scale=0.3), normal(rng, width, scale=0.3)]


def tokens(
    rng: Generator, batch: int, length: int, padded: bool, vocab_size: int = VOCAB_SIZE
) -> dict[str, Array]:
    """Ids, and segment ids that change at another place in each row."""
    ids = rng.integers(2, vocab_size, (batch, length), dtype=np.int64)
    ids[:, 1:2] = 1  # Id 1 is a real token.
    if vocab_size > SPECIAL_IDS.max():
        ids[0, 2 : 2 + len(SPECIAL_IDS)] = SPECIAL_IDS
    real = real_tokens(batch, length) if padded else np.ones((batch, length), bool)
    is_second = np.arange(length) > (1 + np.arange(batch)[:, None]) % max(length - 1, 1)
    return {"ids": ids * real, "segment_ids": (is_second & real).astype(np.int64)}


def shown(ids: Array) -> str:
    return f"the ids {ids.tolist() if ids.size <= 16 else f'of shape {ids.shape}'}"


def in_training(case: Case) -> Case:
    words = "in training mode"
    if "sizes" in case.inputs:
        words += f", with a dropout of {case['sizes']['dropout']} on fixed columns"
    return case.but(words, training=True)


def expect_dropout(code: Code, layer: Layer, case: Case) -> None:
    """Training mode changes the result. If that is right in eval mode, it is right here too."""
    training, is_right = in_training(case), layer.is_right(code, case, 0)
    if is_right:
        if not layer.is_right(code, training, 0) and not drops_rightly(code, case):
            layer.expect_values(code, training, 0)
        if len(layer.results(case)) > 1 and layer.is_right(code, case, 1):
            layer.expect_values(code, training, 1)
    resting = layer.got(code, case)
    expect(not close(layer.got(code, training), resting), "The result is that of eval mode.")


def with_later_call(case: Case, training: bool = False) -> Case:
    """The second call gets each argument with its rows in reverse."""
    given = {name: case[name] for name in ARGUMENTS if name in case.inputs}
    later = {name: None if each is None else each[::-1] for name, each in given.items()}
    words = f"then a second call on other inputs, both in {'training' if training else 'eval'} mode"
    return case.but(words, later=later, training=training)


def expect_no_traces(code: Code, case: Case) -> None:
    """A call changes neither the module nor an earlier result."""
    for training in (False, True):
        for name in code.run(with_later_call(case, training))["changed"]:
            raise Failure(f"A call changed {LEFT_ALONE[name]}.")


def expect_draws(code: Code, case: Case, expected: int) -> None:
    """A training call draws at least `expected` new random numbers, and none if that is 0."""
    drawn = code.run(with_later_call(case, training=True))["drawn"]
    expect(expected or not drawn, "The call draws random numbers of its own, and should draw none.")
    if drawn >= expected or drops_rightly(code, case):  # Not every way of drawing can be counted.
        return
    code.run(with_later_call(case, training=True))  # This is the case that the failure is about.
    message = f"The second call drew {drawn:d} new random numbers, and dropout acts on {expected}."
    raise Failure(f"{message} Each needs a draw of its own.")


def expect_values_in_any_setting(code: Code, layer: Layer, case: Case) -> None:
    """What is right in a plain call is right after other calls, under no_grad and in backward."""
    for plain in (case, in_training(case)):
        if not layer.is_right(code, plain):
            continue
        words = "after calls in both modes, with weights that have changed since"
        layer.expect_values(code, plain.but(words, seasoned=True))
        layer.expect_values(code, resting := plain.but("under no_grad", no_grad=True))
        layer.expect_repeatable(code, resting)
        layer.expect_values(code, layer.with_signals(code.rng, plain))
        layer.expect_gradient_values(code, plain, [])
