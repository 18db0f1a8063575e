"""What is asked alike of everything in squad/model.py: shapes, values, padding and gradients."""

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, close, expect
from pa4.kit.layers import Layer
from pa4.kit.tensors import expect_gradients, normal

# The mask that goes with each input.
MASKS = {
    "context": "context_mask",
    "question": "question_mask",
    "inputs": "mask",
    "blended": "mask",
}


def ragged(batch: int, length: int, turn: int = 0) -> Array:
    """A mask whose rows are all padded, if they can be, by amounts that are in no order."""
    padding = np.roll(np.resize([2, 1, 3, length - 1, 1, 4, 2], batch), turn)
    mask: Array = np.arange(length) < np.maximum(length - padding, 1)[:, None]
    return mask


def lengths(mask: Array) -> list[int]:
    return [int(length) for length in mask.sum(axis=1)]


def changed(case: Case, change: str, **given: Array) -> Case:
    return case.but(change, given={**case["given"], **given})


def padded_inputs(case: Case) -> dict[str, str]:
    given = case["given"]
    return {name: mask for name, mask in MASKS.items() if name in given and mask in given}


def with_other_padding(rng: Generator, case: Case, *names: str, scale: float = 3) -> Case:
    given = case["given"]
    noisy = {
        name: np.where(
            given[mask][..., None], given[name], normal(rng, *given[name].shape, scale=scale)
        )
        for name, mask in padded_inputs(case).items()
        if name in names or not names
    }
    kind = "other" if scale < 10 else "large"
    change = f"again with {kind} values in the padding of {' and '.join(noisy)}"
    return changed(case, change, **noisy)


def with_more_padding(rng: Generator, case: Case) -> Case:
    given, longer = case["given"], {}
    for name, mask in padded_inputs(case).items():
        batch, _, width = given[name].shape
        longer[name] = np.concatenate([given[name], normal(rng, batch, 3, width)], axis=1)
        longer[mask] = np.pad(given[mask], [(0, 0), (0, 3)])
    return changed(case, "again with three more padded tokens", **longer)


def with_zeros(case: Case) -> Case:
    """Code that tells padding by its zeros, and not by the mask, loses these real entries."""
    zeroed = {name: values.copy() for name, values in case["given"].items() if "mask" not in name}
    for values in zeroed.values():
        values[:, 0] = 0
    return changed(case, "with zeros at index 0 of axis 1", **zeroed)


def without_padding(case: Case) -> Case:
    full = {name: np.ones_like(mask) for name, mask in case["given"].items() if "mask" in name}
    return changed(case, "then masks that hide nothing", **full)


class ReaderLayer(Layer):
    """A layer whose case holds its arguments under "given"."""

    def expect_real_work(self, code: Code, case: Case) -> None:
        floats = {name: values for name, values in case["given"].items() if "mask" not in name}
        changes = {name: changed(case, "", **{name: -values}) for name, values in floats.items()}
        self.expect_dependence(code, case, changes)

    def expect_gradients(self, code: Code, case: Case) -> None:
        """Their values are compared only if the results are right, so a slip is charged once."""
        backward = self.with_signals(code.rng, case)
        got, expected = (f(backward)["gradients"] for f in (code.run, code.reference))
        expect_gradients(got, ())
        if self.is_right(code, case):
            code.tried = backward.tried
            # A student's GRU may be one module where the reference has two, under other names.
            for name in sorted(expected.keys() & got.keys()):
                is_close = close(got[name], expected[name], tolerance=1e-3)
                is_idle = got[name] is None and np.abs(expected[name]).max() < 1e-4
                expect(is_close or is_idle, f"The gradient of {name} is missing or wrong.")
        code.tried = backward.tried
        expect_gradients(got, (name for name in case["given"] if "mask" not in name))


def weighted_sum(weights: Array, vectors: Array) -> Array:
    """Work out one token's sum as on paper. Students get this file, so it shows no batching."""
    return np.array([sum(weights * column) for column in vectors.T])
