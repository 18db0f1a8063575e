"""Tasks that take tensors and return tensors: a function, or a module with weights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from ..checks import Check, expect
from ..code import Code, Failure
from ..compare import close, is_tensor
from ..runtime.replies import Case
from ..runtime.values import Array
from ..tensors import expect_gradients
from .arguments import to_send
from .results import Contrast, as_clue, each_tensor, tensors_of
from .task import INIT, StandardTask

RESULT = "result"  # In `padded`, this stands for what is returned.
FAINTEST_GRADIENT = 1e-4  # A smaller one may be rounding, and so 0 in another right solution.
# Every random number of a call is one of these. They are symmetric, and none is a usual rate.
DRAWS = (0.043, 0.157, 0.243, 0.357, 0.443, 0.557, 0.643, 0.757, 0.843, 0.957)
REPEATS = 400  # Over so many calls, right solutions' variances differ by about a tenth.
MOST_VARIANCE_GAP = 0.4
SMALLEST_VARIANCE = 1e-6
RATE = re.compile(r"drop|^p$|^rate$")  # the name of a constructor's argument


@dataclass(frozen=True, eq=False)
class FunctionTask(StandardTask):
    """For `gradients` and `rows`, True means every argument that can have them, and False none."""

    _: KW_ONLY
    gradients: bool | Sequence[str] = True  # the arguments that gradients reach
    rows: bool | Sequence[str] = True  # those whose first axis is the batch, as the result's is
    padded: Mapping[str, str] = field(default_factory=dict)  # each with its mask, or its lengths

    def standard_checks(self) -> Iterator[Check]:
        yield Check(self.test_shapes, weight=1, public=True)
        yield from super().standard_checks()
        if self.gradients:
            yield Check(self.test_gradients, weight=1, public=True)
        if self.rows:
            yield Check(self.test_rows, weight=0.5, public=True)
        if self.padded:
            yield Check(self.test_padding, weight=1, public=True)

    def test_shapes(self, code: Code) -> None:
        """The results have the right shapes and dtypes."""
        for case in self.drawn(code, self.examples):
            Contrast().expect_form(self.got(code, case), self.expected(code, case), dtypes=True)

    def test_gradients(self, code: Code) -> None:
        """The right gradients flow back."""
        case = self.worked_on(code)[0]
        backward = self._backward(case)
        expected = code.reference(backward)["gradients"]
        needed = [name for name, each in expected.items() if abs(each).max() > FAINTEST_GRADIENT]
        expect(needed, "No gradient flows back. If none should, give the task gradients=False.")
        has_right_values = self.is_right(code, case)  # A failure is about the last case that ran.
        got = code.run(backward)["gradients"]
        expect_gradients(got, needed)
        if has_right_values:
            for name, gradient in expected.items():
                is_close = close(got[name], gradient, tolerance=10 * self.tolerance)
                expect(is_close, f"The gradient of {name} is wrong.")

    def _backward(self, case: Case) -> Case:
        names = case["given"] if isinstance(self.gradients, bool) else self.gradients
        watched = [name for name in names if name not in self.padded.values()]
        return case.but("then backward", watched=watched, real=self.compared(case))

    def clues(self, code: Code) -> list[Any]:
        found = super().clues(code)
        if self.gradients:
            reply = code.attempt(self._backward(self.drawn(code, self.examples)[0]))
            found.append(None if reply.trouble else as_clue(reply.value["gradients"]))
        return found

    def test_rows(self, code: Code) -> None:
        """A row gives the same by itself as in a batch."""
        case = self.worked_on(code)[0]
        with _as_declared("If rows may mix, or there is no batch, give it rows=False"):
            self._expect_rows_apart(code.of_reference(), case)
        self._expect_rows_apart(code, case)

    def _expect_rows_apart(self, code: Code, case: Case) -> None:
        whole, given = self.got_without_nan(code, case), case["given"]
        counts = {each.shape[:1] for each in tensors_of(whole)}
        batch = min(counts, default=())
        expect(len(counts) == 1 and batch > (1,), "The first example has no batch of two or more.")
        fitting = [name for name in given if is_tensor(given[name])]
        fitting = [name for name in fitting if given[name].shape[:1] == batch]
        names = fitting if isinstance(self.rows, bool) else self.rows
        for row in (0, batch[0] - 1):
            part = slice(row, row + 1)
            sliced = {name: given[name][part] for name in names}
            alone = case.but(f"then row {row} alone", given=given | sliced)
            in_batch = each_tensor(whole, lambda each, part=part: each[part])  # type: ignore[misc]
            contrast = self.contrast(alone).with_itself()
            contrast.expect_equal(self.got(code, alone), in_batch, "that row's result")

    def test_padding(self, code: Code) -> None:
        """Neither the amount of padding nor what it holds changes the result."""
        case = self.worked_on(code)[0]
        others = [self._with_other_padding(code, case, more) for more in (0, 3)]
        advice = f'If its padded places may hold anything, add "{RESULT}" to `padded`'
        with _as_declared(advice):
            for other in others:
                self._expect_same_where_real(code.of_reference(), case, other)
        for other in others:
            self._expect_same_where_real(code, case, other)

    def _expect_same_where_real(self, code: Code, case: Case, other: Case) -> None:
        before, after = self.got(code, case), self.got(code, other)
        for old, new in zip(tensors_of(before), tensors_of(after), strict=True):
            shortened = new[tuple(map(slice, old.shape))] if new.ndim == old.ndim > 0 else new
            self.contrast(case).with_itself().expect_equal(shortened, old)

    def _with_other_padding(self, code: Code, case: Case, more: int) -> Case:
        """Add `more` places to each row, and fill all of the padding with other values."""
        given = dict(case["given"])
        for name in sorted(self.padded.keys() - {RESULT}):
            values, mask = given[name], self.padded[name]
            real = _longer(self._real(case, mask), more)
            expect(not real.all(), f"The first example has no padding in {name}.")
            longer = _longer(values, more)
            # The noise is drawn from the argument's own values, so an id stays a valid one.
            noise = code.rng.choice(values.ravel(), longer.shape)
            given[name] = np.where(np.expand_dims(real, _later_axes(longer)), longer, noise)
            if case["given"][mask].ndim == 2:
                given[mask] = _longer(case["given"][mask], more)
        words = f"{more} more padded places" if more else "other values in the padding"
        return case.but(f"again with {words}", given=given)

    def _real(self, case: Case, mask: str) -> Array:
        """Give True at real places (B, L), from a mask or from the rows' lengths."""
        given: Array = case["given"][mask]
        if given.ndim == 2:
            return given.astype(bool)
        name = next(name for name, each in self.padded.items() if each == mask and name != RESULT)
        return np.arange(case["given"][name].shape[1]) < given[:, None]

    def compared(self, case: Case) -> Array | None:
        mask = self.padded.get(RESULT, "")
        return None if case["given"].get(mask) is None else self._real(case, mask)


@dataclass(frozen=True, eq=False)
class ModuleTask(FunctionTask):
    """A case has the constructor's arguments under "init". The checks set every weight."""

    _: KW_ONLY
    dropout: bool = False

    def standard_checks(self) -> Iterator[Check]:
        yield from super().standard_checks()
        yield Check(self.test_dropout if self.dropout else self.test_training, 1, public=True)

    def default_name(self) -> str:
        return self.id.title().replace("-", "")

    def setting(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {INIT: to_send(arguments.get(INIT, {}))}

    def got(self, code: Code, case: Case) -> Any:
        shapes = code.reference(_building(case))["weights"]
        found = code.run(case)["weights"]
        for name, shape in shapes.items():
            if found.get(name) != shape:
                has = f"has the shape {tuple(found[name])}" if name in found else "is missing"
                raise Failure(f"self.{name} should be a weight of shape {tuple(shape)}, but {has}.")
        return super().got(code, case)

    def test_training(self, code: Code) -> None:
        """The results are right in training mode too."""
        case = self.worked_on(code)[0]
        training = case.but("in training mode", training=True)
        is_random = code.reference(training)["is_random"]
        expect(not is_random, "It draws random numbers in training, so give it dropout=True.")
        if self.is_right(code, case):
            self.expect_values(code, training)
        else:
            expect(not code.run(training)["is_random"], "The call draws random numbers.")

    def test_dropout(self, code: Code) -> None:
        """Dropout acts in training mode only, in the right place and at the right rate."""
        case = self.worked_on(code)[0]
        training = case.but("in training mode", training=True)
        message = "Nothing is dropped in training mode."
        expect(code.reference(training)["is_random"], f"{message} Take out dropout=True.")
        again = training.but("", earlier=case["given"])
        self.expect_same(code, case, case.but("called twice", earlier=case["given"]), "eval mode")
        first, second = self.got(code, training), self.got(code, again)
        expect(not Contrast().is_equal(first, self.got(code, case)), message)
        expect(not Contrast().is_equal(first, second), "Two calls drop the very same numbers.")
        if self.is_right(code, case):
            self._expect_fixed_dropout(code, training)
            for other in _with_other_rates(training):
                self._expect_fixed_dropout(code, other)

    def _expect_fixed_dropout(self, code: Code, training: Case) -> None:
        """With one fixed draw, dropout keeps all or nothing, however the tensor is laid out."""

        def fixed(draw: float, own_draw: float) -> Case:
            return training.but(f"with {draw} for every random draw", draws=[draw, own_draw])

        plain = [fixed(draw, draw) for draw in DRAWS]
        if code.reference(plain[0])["is_random"] or code.run(plain[0])["is_random"]:
            return  # It draws in a way that cannot be fixed, so no value is known to be right.
        expected = [self.expected(code, case) for case in plain]
        # Dropout by hand may keep the high draws or the low ones, here and in the reference.
        mirrored = [fixed(draw, other) for draw, other in zip(DRAWS, DRAWS[::-1], strict=True)]
        for cases in (plain, plain[::-1], mirrored, mirrored[::-1]):
            got = (self.got(code, case) for case in cases)
            if all(map(self.contrast(training).is_equal, got, expected)):
                break
        else:
            for case in plain:
                self.expect_values(code, case)
        self._expect_same_noise(code, training, plain[0])

    def _expect_same_noise(self, code: Code, training: Case, fixed: Case) -> None:
        """Keeping all or nothing gives the same before a maximum or a sum as after it.

        Dropout on the wrong side draws another count of numbers. So may right code that skips the
        padding, and so the results must also vary in another way.
        """
        repeated = training.but(f"{REPEATS} times", repeats=REPEATS)
        expected = code.reference(repeated)["variances"]
        counts = code.run(fixed)["drawn"], code.reference(fixed)["drawn"]
        if counts[0] == counts[1]:
            return
        real = self.compared(training)
        for got, wanted in zip(code.run(repeated)["variances"], expected, strict=True):
            if real is not None and wanted.shape[:2] == real.shape:
                got, wanted = got[real], wanted[real]
            expect(
                np.abs(got - wanted).sum() <= MOST_VARIANCE_GAP * wanted.sum() + SMALLEST_VARIANCE,
                f"Your dropout decides on {counts[0]} numbers, and the task's on {counts[1]}. "
                "The results vary in another way, so check which tensor you drop from.",
            )


def _with_other_rates(case: Case) -> Iterator[Case]:
    """Code that ignores the rate that it is given may have the example's written into it."""
    for name, rate in case[INIT].items():
        if RATE.search(name) and isinstance(rate, float) and 0 < rate < 1:
            other = 0.2 if rate > 0.3 else 0.4
            yield case.but(f"with {name}={other} instead", **{INIT: {**case[INIT], name: other}})


def _building(case: Case) -> Case:
    """Give a case that only builds the module, and so is the same for many others."""
    inputs = {name: case[name] for name in ("file", "name", "banned", INIT)}
    return Case(case.probe, case.tried, given=None, **inputs)


@contextmanager
def _as_declared(advice: str) -> Iterator[None]:
    """Only an author reads this, since no course is built while its reference fails a check."""
    try:
        yield
    except Failure as failure:
        raise Failure(f"{failure} {advice}.") from None


def _longer(values: Array, more: int) -> Array:
    return np.pad(values, [(0, more if axis == 1 else 0) for axis in range(values.ndim)])


def _later_axes(values: Array) -> tuple[int, ...]:
    return tuple(range(2, values.ndim))
