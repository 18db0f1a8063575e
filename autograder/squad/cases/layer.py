"""What is asked alike of everything in squad/model.py: shapes, values, padding and gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from pa4.kit import Array, Case, Code, close, describe, expect, expect_close, expect_tensor
from pa4.kit.tensors import expect_gradients, normal

# The mask that goes with each input.
MASKS = {
    "context": "context_mask",
    "question": "question_mask",
    "inputs": "mask",
    "blended": "mask",
}


class Result(NamedTuple):
    name: str
    shape: tuple[int, ...]
    axes: tuple[str, ...]
    real: Array | bool = True  # where it is compared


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


@dataclass(frozen=True)
class Layer:
    results: Callable[[Case], Sequence[Result]]
    trained: int = 1  # Training takes gradients of this many of the first results.

    def read(self, reply: Any, case: Case, number: int = 0, dtype: str | None = None) -> Array:
        """Give one result, with zeros where it is not compared."""
        results, returned = self.results(case), reply["returned"]
        parts = returned if isinstance(returned, list) and len(results) > 1 else [returned]
        name, shape, _, real = results[number]
        value = expect_tensor(parts[number] if number < len(parts) else None, name, shape, dtype)
        return np.where(real, value, 0)

    def read_all(self, reply: Any, case: Case) -> list[Array]:
        return [self.read(reply, case, number) for number in range(len(self.results(case)))]

    def expect_shapes(self, code: Code, case: Case) -> None:
        reply, results = code.run(case), self.results(case)
        if len(results) > 1:
            names, got = ", ".join(result.name for result in results), reply["returned"]
            is_whole = isinstance(got, list) and len(got) == len(results)
            expect(is_whole, f"Expected forward to return ({names}), but got {describe(got)}.")
        for number in range(len(results)):
            self.read(reply, case, number, "float32")

    def expect_values(self, code: Code, case: Case, *numbers: int, tolerance: float = 1e-4) -> None:
        """Compare these results, or all of them, with the reference's."""
        got, expected, results = code.run(case), code.reference(case), self.results(case)
        # The later results are steps on the way to the first, so they show a fault sooner.
        for number in numbers or (*range(1, len(results)), 0):
            name, _, axes, real = results[number]
            mine, right = self.read(got, case, number), self.read(expected, case, number)
            expect_close(mine, right, name, axes, real, tolerance)

    def is_right(self, code: Code, case: Case) -> bool:
        got, expected = (self.read_all(f(case), case) for f in (code.run, code.reference))
        return all(map(close, got, expected))

    def expect_real_work(self, code: Code, case: Case) -> None:
        """Zeros and noise have most good properties, so a check of a property starts here."""
        before = self.read(code.run(case), case)
        expect(np.isfinite(before).all(), "The result holds NaN or infinity at a real position.")
        for name, values in case["given"].items():
            if "mask" not in name:
                after = self.read(code.run(changed(case, "", **{name: -values})), case)
                expect(not close(after, before), f"The result does not depend on {name}.")

    def expect_same(self, code: Code, case: Case, other: Case) -> None:
        """Real positions must not differ in `other`, which may be padded further."""
        before = self.read_all(code.run(case), case)
        after = self.read_all(code.run(other), other)
        for result, old, new in zip(self.results(case), before, after, strict=True):
            cut = new[tuple(map(slice, old.shape))]
            expect_close(cut, old, result.name, result.axes, result.real)

    def expect_repeatable(self, code: Code, case: Case) -> None:
        reply = code.run(case.but("called twice", twice=True))
        expect(
            not reply["changed"], f"The call changed its argument {', '.join(reply['changed'])}."
        )
        first, second = self.read(reply, case), self.read({"returned": reply["again"]}, case)
        expect_close(second, first, "the second call's result", self.results(case)[0].axes)

    def with_signals(self, rng: Generator, case: Case) -> Case:
        signals = [normal(rng, *r.shape) * r.real for r in self.results(case)[: self.trained]]
        return case.but("then backward from the real positions", signals=signals)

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
