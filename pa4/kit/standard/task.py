"""What every standard task has: a name to call, examples, and checks of values and of state."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from ..checks import Check, Task, expect
from ..code import Code, Failure
from ..compare import TOLERANCE
from ..runtime.replies import Case
from ..runtime.values import Array, dumps
from .arguments import call_in_words, to_send
from .results import Contrast, as_clue, is_constant, tensors_of

PROBE = "standard.call"
INIT = "init"  # the key of a case that holds the constructor's arguments
Cases = Callable[[Generator], Iterable[Mapping[str, Any]]]


@dataclass(frozen=True, eq=False)
class StandardTask(Task):
    """`examples` yields the public cases, each a dict of arguments by their names."""

    _: KW_ONLY
    examples: Cases
    name: str = ""  # of the function or the class, if that is not the id
    banned: Sequence[str] = ()  # such as "torch.nn.functional.softmax"
    tolerance: float = TOLERANCE
    axes: Sequence[str] = ()  # what a failure calls the result's axes
    probe: str = PROBE
    more_examples: list[Cases] = field(default_factory=list, init=False)  # of public checks

    def standard_checks(self) -> Iterator[Check]:
        yield Check(self.test_values, weight=3, public=True)
        yield Check(self.test_arguments, weight=0.5, public=True)
        yield Check(self.test_second_call, weight=0.5, public=True)

    def cases(
        self, weight: float = 4, public: bool = False, raises: type[Exception] | None = None
    ) -> Callable[[Cases], Check]:
        """Make a check of more cases. With `raises`, each of them must raise that error."""

        def decorate(cases: Cases) -> Check:
            @functools.wraps(cases)
            def run(code: Code) -> None:
                drawn = self.drawn(code, cases)
                if raises:
                    self.worked_on(code)  # Code that always raises must not pass.
                for case in drawn:
                    if raises:
                        self._expect_error(code, case, raises.__name__)
                    else:
                        self.expect_values(code, case)
                        self._expect_no_change(code, case)

            if public and not raises:
                self.more_examples.append(cases)
            return Check(run, weight, public)

        return decorate

    def test_values(self, code: Code) -> None:
        """The results are right."""
        for case in self.drawn(code, self.examples):
            self.expect_values(code, case)

    def test_arguments(self, code: Code) -> None:
        """A call leaves its arguments as they were."""
        for case in self.worked_on(code):
            self._expect_no_change(code, case)

    def test_second_call(self, code: Code) -> None:
        """An earlier call changes nothing in a later one, and keeps its own result."""
        first, *others = self.worked_on(code)
        alike = [case for case in others if case.inputs.get(INIT) == first.inputs.get(INIT)]
        for case, earlier in ((first, first), *((other, first) for other in alike[:2])):
            words = "the same" if earlier is case else "other"
            later = case.but(f"after a call on {words} arguments", earlier=earlier["given"])
            self.expect_same(code, case, later, "the second call's result")
            message = "The second call changed what the first had returned."
            expect(not code.run(later)["is_overwritten"], message)

    def standard_clues(self) -> Callable[[Code], list[Any]]:
        return self.clues

    def clues(self, code: Code) -> list[Any]:
        """Known mistakes are told apart by their results, and by what a probe has "noted"."""
        found: list[Any] = []
        for cases in (self.examples, *self.more_examples):
            for reply in map(code.attempt, self.drawn(code, cases)):
                if reply.trouble:
                    found += [None, None]
                else:
                    found.append(as_clue([reply.value.get("returned"), reply.value.get("noted")]))
                    found.append(reply.value.get("changed"))
        return found

    # What the checks are made of. An author's own checks may use these too.

    def case(self, arguments: Mapping[str, Any]) -> Case:
        given = {name: value for name, value in arguments.items() if name != INIT}
        name = self.name or self.default_name()
        tried = call_in_words(name, arguments.get(INIT), given)
        inputs = {"file": self.file, "name": name, "banned": list(self.banned)}
        return Case(self.probe, tried, given=to_send(given), **inputs, **self.setting(arguments))

    def default_name(self) -> str:
        return self.id.replace("-", "_")

    def setting(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Give what else the probe needs."""
        return {}

    def drawn(self, code: Code, cases: Cases) -> list[Case]:
        drawn = list(cases(code.rng) or ())
        if not drawn or not all(isinstance(each, Mapping) for each in drawn):
            raise Failure(f"{cases.__name__} must yield cases, each a dict of arguments by name.")
        return [self.case(each) for each in drawn]

    def worked_on(self, code: Code) -> list[Case]:
        """Give the examples. Code that does nothing has most good properties, so it stops here."""
        cases = self.drawn(code, self.examples)
        for case in cases:
            self.contrast(case).expect_form(self.got(code, case), self.expected(code, case))
        if is_constant([self.got(code, case) for case in cases]):
            if not is_constant([self.expected(code, case) for case in cases]):
                raise Failure("The result is the same whatever the arguments are.")
        if all(_is_argument(self.got(code, case), case) for case in cases):
            if not all(_is_argument(self.expected(code, case), case) for case in cases):
                raise Failure("The result is an argument, handed back as it came.")
        return cases

    def got(self, code: Code, case: Case) -> Any:
        return code.run(case)["returned"]

    def expected(self, code: Code, case: Case) -> Any:
        return code.reference(case)["returned"]

    def compared(self, case: Case) -> Array | None:
        """Give a mask of the results' first axes, if some places there may hold anything."""
        return None

    def contrast(self, case: Case) -> Contrast:
        return Contrast(self.tolerance, self.axes, self.compared(case))

    def expect_values(self, code: Code, case: Case) -> None:
        self.contrast(case).expect_equal(self.got(code, case), self.expected(code, case))

    def is_right(self, code: Code, case: Case) -> bool:
        """Ask this before a harder case, so that a slip in the plain one is charged once."""
        return self.contrast(case).is_equal(self.got(code, case), self.expected(code, case))

    def got_without_nan(self, code: Code, case: Case) -> Any:
        """Give a result that is to be compared with another of the student's own."""
        result = self.got(code, case)
        has_nan = any(np.isnan(each).any() for each in tensors_of(result))
        expect(
            not has_nan, "Your result has a NaN, so this cannot be checked until that is mended."
        )
        return result

    def expect_same(self, code: Code, case: Case, other: Case, name: str) -> None:
        before = self.got_without_nan(code, case)
        self.contrast(case).with_itself().expect_equal(self.got(code, other), before, name)

    def _expect_no_change(self, code: Code, case: Case) -> None:
        changed = ", ".join(code.run(case)["changed"])
        expect(not changed, f"The call changed its argument {changed}.")

    def _expect_error(self, code: Code, case: Case, error: str) -> None:
        has_raised = code.run(case.but("", raises=error))["has_raised"]
        expect(has_raised, f"Expected the call to raise {error}, but it returned.")


def _is_argument(result: Any, case: Case) -> bool:
    """Of several results, the first is the one that counts."""
    main = next(iter(tensors_of(result)), result)
    return dumps(main) in map(dumps, case["given"].values())
