"""For checks: what is asked alike of any module or function that returns tensors.

A `Layer` says what is returned for a case. The case's probe ends in `modules.exercise`.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from .checks import expect
from .code import Code
from .compare import TOLERANCE, close, describe, expect_close, expect_tensor
from .runtime.replies import Case
from .runtime.values import Array
from .tensors import expect_gradients, normal


class Result(NamedTuple):
    """One tensor that is returned, with the words that a failure uses for it and its axes."""

    name: str
    shape: tuple[int, ...]
    axes: tuple[str, ...]
    real: Array | bool = True  # where it is compared


@dataclass(frozen=True)
class Layer:
    """Methods take a result by its number, which is its place in what is returned."""

    results: Callable[[Case], Sequence[Result]]
    trained: int = 1  # Training takes gradients of this many of the first results.
    tolerance: float = TOLERANCE

    def pick(self, reply: Any, case: Case, number: int = 0) -> Any:
        """Give a result unchecked, or None, so that a missing one does not hide the others."""
        returned = reply["returned"]
        is_several = isinstance(returned, list) and len(self.results(case)) > 1
        parts = returned if is_several else [returned]
        return parts[number] if number < len(parts) else None

    def read(self, reply: Any, case: Case, number: int = 0, dtype: str | None = None) -> Array:
        """Give one result of a probe's reply, with zeros where it is not compared."""
        name, shape, _, real = self.results(case)[number]
        return np.where(real, expect_tensor(self.pick(reply, case, number), name, shape, dtype), 0)

    def read_all(self, reply: Any, case: Case) -> list[Array]:
        return [self.read(reply, case, number) for number in range(len(self.results(case)))]

    def got(self, code: Code, case: Case, number: int = 0) -> Array:
        """Give one result of the student's code."""
        return self.read(code.run(case), case, number)

    def due(self, code: Code, case: Case, number: int = 0) -> Array:
        """Give one result of the reference."""
        return self.read(code.reference(case), case, number)

    def expect_shapes(self, code: Code, case: Case) -> None:
        """All of the results come back, in their shapes and in float32."""
        reply, results = code.run(case), self.results(case)
        if len(results) > 1:
            names, got = ", ".join(result.name for result in results), reply["returned"]
            is_whole = isinstance(got, list) and len(got) == len(results)
            expect(is_whole, f"Expected forward to return ({names}), but got {describe(got)}.")
        for number in range(len(results)):
            self.read(reply, case, number, "float32")

    def expect_values(
        self, code: Code, case: Case, *numbers: int, tolerance: float | None = None
    ) -> None:
        """These results, or all of them, are the reference's."""
        results, right = self.results(case), list[str]()
        # The later results are steps on the way to the first, so they show a fault sooner.
        for number in numbers or (*range(1, len(results)), 0):
            name, _, axes, real = results[number]
            label = f"{name} (with {' and '.join(right)} right)" if right else name
            got, expected = self.got(code, case, number), self.due(code, case, number)
            expect_close(got, expected, label, axes, real, tolerance or self.tolerance)
            right.append(name)

    def expect_values_when_shared(self, code: Code, case: Case, names: Sequence[str]) -> None:
        """Values are right when any two of these inputs are one tensor, which code may notice."""
        for one, other in itertools.combinations(names, 2):
            shared = case.but(f"then one tensor as {one} and {other}", **{one: case[other]})
            self.expect_values(code, shared)

    def expect_probabilities(self, code: Code, case: Case, number: int = 0) -> None:
        """A result is nowhere below 0, and sums to 1 along its last axis."""
        name, shape, axes, real = self.results(case)[number]
        got = self.got(code, case, number)
        rows = np.asarray(np.broadcast_to(real, shape).any(axis=-1))
        expect_close(got.sum(axis=-1), np.ones(shape[:-1]), f"the sums of {name}", axes[:-1], rows)
        expect(got.min() >= 0, f"One of {name} is {got.min():.3g}, which is below 0.")

    def is_right(self, code: Code, case: Case, *numbers: int) -> bool:
        """Ask this before a harder case, so that a slip in the plain one is charged once."""
        every = numbers or range(len(self.results(case)))
        pairs = [(self.got(code, case, n), self.due(code, case, n)) for n in every]
        return all(close(got, expected, tolerance=self.tolerance) for got, expected in pairs)

    def expect_finite(self, code: Code, case: Case, at: Any = ...) -> None:
        """The first result, or its slice `at`, holds no NaN and no infinity."""
        is_finite, name = np.isfinite(self.got(code, case)[at]).all(), self.results(case)[0].name
        expect(is_finite, f"There is NaN or infinity in {name}, at a real position.")

    def expect_dependence(
        self, code: Code, case: Case, changes: Mapping[str, Case], at: Any = ...
    ) -> None:
        """The first result, or its slice `at`, changes in each case, whose key says what differs.

        Zeros and noise have most good properties, so a check of a property starts here.
        """
        self.expect_finite(code, case, at)
        before, name = self.got(code, case)[at], self.results(case)[0].name
        for what, changed in changes.items():
            after = self.got(code, changed)[at]
            effect = "no effect" if np.array_equal(after, before) else "next to no effect"
            expect(not close(after, before), f"Changing {what} in one way had {effect} on {name}.")

    def expect_same(self, code: Code, case: Case, other: Case, *numbers: int) -> None:
        """These results, or all of them, do not differ in `other`, which may be padded further."""
        results = self.results(case)
        before = {n: self.got(code, case, n) for n in numbers or range(len(results))}
        for number, old in before.items():
            name, shape, axes, real = results[number]
            new = self.got(code, other, number)[tuple(map(slice, shape))]
            expect_close(new, old, name, axes, real, self.tolerance, is_own=True)

    def expect_repeatable(self, code: Code, case: Case) -> None:
        """A call changes no argument, and a second one gives the same."""
        reply = code.run(case.but("called twice", twice=True))
        changed = ", ".join(reply["changed"])
        expect(not changed, f"The call changed its argument {changed}.")
        first, second = self.read(reply, case), self.read({"returned": reply["again"]}, case)
        axes = self.results(case)[0].axes
        expect_close(second, first, "the second call's result", axes, is_own=True)

    def with_signals(self, rng: Generator, case: Case) -> Case:
        """Give the case with a backward pass, after which the reply has "gradients"."""
        signals = [normal(rng, *r.shape) * r.real for r in self.results(case)[: self.trained]]
        return case.but("then backward from the real positions", signals=signals)

    def expect_training(self, code: Code, case: Case, needed: Iterable[str] | None = None) -> None:
        """In train mode all gradients are finite, and they reach what is named, or everything."""
        training = self.with_signals(code.rng, case).but("in train mode", training=True)
        gradients = code.run(training)["gradients"]
        expect_gradients(gradients, gradients if needed is None else needed)

    def expect_gradient_values(
        self, code: Code, case: Case, needed: Iterable[str], ignored: Collection[str] = ()
    ) -> None:
        """Gradients reach what is named. If the first result is right, so are their values."""
        backward = self.with_signals(code.rng, case)
        got = code.run(backward)["gradients"]
        expect_gradients(got, needed)
        if self.is_right(code, backward, 0):
            for name, expected in code.reference(backward)["gradients"].items():
                is_close = name in ignored or close(got[name], expected, tolerance=1e-3)
                expect(is_close, f"The gradient of {name} is wrong.")
