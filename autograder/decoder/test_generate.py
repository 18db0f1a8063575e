"""The cases of `generate`. The model is a stand-in, which ends a text at each eighth token."""

from numpy.random import Generator

from pa4.kit import Code, check, expect
from pa4.kit.standard import TextTask

from .cases.common import PREDICTING, READY_MADE, Cases


def examples(rng: Generator) -> Cases:
    yield {"prompt": [5, 9, 4], "limit": 3, "end_id": 2}
    yield {"prompt": [7, 3, 8, 6], "limit": 10, "end_id": 2}
    yield {"prompt": [1, 2, 6], "limit": 2, "end_id": 2}
    yield {"prompt": [8, 5, 9, 3, 4], "limit": 6, "end_id": 299}


TASK = TextTask(
    "generate",
    "The loop that generates",
    PREDICTING,
    examples=examples,
    banned=READY_MADE,
    probe="generation.generate",
)


@check(weight=2, public=True)
def test_each_token_once(code: Code) -> None:
    """The model reads the prompt once, and then each new token alone."""
    for case in TASK.worked_on(code):
        noted = code.run(case)["noted"]
        wanted = [case["given"]["prompt"], *([token] for token in noted["drawn"][:-1])]
        message = f"Expected the model to be given {wanted}, but it was given {noted['fed']}."
        expect(noted["fed"] == wanted, message)


@check(weight=1, public=True)
def test_each_draw_once(code: Code) -> None:
    """No token is drawn in vain."""
    for case in TASK.worked_on(code):
        drawn, needed = (len(run(case)["noted"]["drawn"]) for run in (code.run, code.reference))
        message = f"`choose` was called {drawn} times, where {needed} would do."
        expect(drawn <= needed or not TASK.is_right(code, case), message)


@TASK.cases(weight=2)
def test_limits(rng: Generator) -> Cases:
    """It stops at any limit, even 0."""
    for length, limit in ((3, 0), (3, 1), (1, 6), (9, 7), (20, 3)):
        yield {"prompt": rng.integers(3, 50, length).tolist(), "limit": limit, "end_id": 1}


@TASK.cases(weight=2)
def test_endings(rng: Generator) -> Cases:
    """It stops at any end token, even if that comes first, and not at one in the prompt."""
    for length, end_id in ((8, 2), (5, 0), (10, 1), (4, 299)):
        yield {"prompt": rng.integers(3, 50, length).tolist(), "limit": 30, "end_id": end_id}
    yield {"prompt": [4, 1, 6, 1], "limit": 30, "end_id": 1}
