"""What tells one mistake in `PositionalEmbedding` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, close, describe, is_tensor
from pa4.kit.signs import device_symptoms, read

from ..cases.positions import counting, nearest_layout, positions_case, vectors_of

TOLERANCE = 5e-3
USUAL_WIDTHS = (64, 128, 256, 512, 768)
SHUFFLED = positions_case(8, [[3, 0, 6, 1, 5, 2, 4], [2, 6, 4, 4, 0, 1, 5]])


def clues(code: Code) -> list[Any]:
    return [vectors_of(code.run(SHUFFLED), SHUFFLED).astype(np.float32)]


def symptoms(code: Code) -> Iterator[str]:
    yield from device_symptoms(code, SHUFFLED)
    reply = code.attempt(SHUFFLED)
    vectors = None if reply.trouble else reply.value["vectors"]
    if is_tensor(vectors) and _follows_the_row(vectors):
        yield "indexed-by-batch"
    elif read(code, SHUFFLED, vectors_of) is None:
        usual = [positions_case(width, counting(2, 7)) for width in USUAL_WIDTHS]
        usual += [positions_case(8, counting(*shape)) for shape in ((2, 60), (128, 7), (128, 60))]
        if any(read(code, case, vectors_of) is not None for case in usual):
            yield "hard-coded-size"
    elif is_tensor(vectors):
        if vectors.dtype != np.float32:
            yield "wrong-dtype"
        if reply.value["learned"]:
            yield "learned-positions"
        yield from _reach(code)
        # Random values also change from one call to the next, but even for the same input.
        repeated = SHUFFLED.but("", earlier=[SHUFFLED["positions"]])
        is_steady = close(read(code, repeated, vectors_of), vectors)
        for earlier in (counting(2, 3), counting(2, 7)):
            later = read(code, SHUFFLED.but("", earlier=[earlier]), vectors_of)
            if is_steady and np.isfinite(vectors).all() and not close(later, vectors):
                yield "stale-cache"


def _follows_the_row(vectors: Any) -> bool:
    if vectors.shape not in ((2, 7, 8), (2, 1, 8), (2, 8), (1, 2, 8)):
        return False
    first, second = vectors.reshape(2, -1, 8)
    return bool(
        (first == first[0]).all() and (second == second[0]).all() and (first != second).any()
    )


def _reach(code: Code) -> Iterator[str]:
    """Tell a table of a fixed size from one that is as long as the input."""
    if read(code, positions_case(8, counting(1, 512)), vectors_of) is None:
        if read(code, positions_case(8, counting(1, 7)), vectors_of) is not None:
            yield "hard-coded-size"
    elif read(code, positions_case(8, [[511, 0]]), vectors_of) is None:
        yield "table-sized-by-length"


def advice(code: Code) -> str:
    """Climb from the smallest input to harder ones, and stop at the first that goes wrong."""
    ladder = {
        "position 0, where every phase is 0": positions_case(4, [[0]]),
        "the first pair of columns, whose frequency is 1": positions_case(2, [[0, 1]]),
        "the second frequency": positions_case(4, [[0, 1]]),
        "a third frequency": positions_case(6, [[0, 1]]),
        "a second row": positions_case(4, [[0, 1], [0, 1]]),
        "positions out of order": positions_case(4, [[1, 0], [0, 0]]),
        "a far position": positions_case(4, [[0, 511]]),
    }
    so_far = ""
    for what, case in ladder.items():
        if problem := _problem(code, case):
            return f"{so_far}The smallest failure is with {what}: {case.tried} {problem}"
        so_far = f"You are right as far as {what}. "
    return "Small inputs are right. Look at other sizes, at precision, and at what a call changes."


def _problem(code: Code, case: Case) -> str:
    reply, expected = code.attempt(case), code.reference(case)["vectors"]
    if reply.trouble:
        return f"fails with {reply.error}"
    got = reply.value["vectors"]
    if not is_tensor(got) or got.shape != expected.shape:
        return f"gives {describe(got)}, not {expected.shape}."
    expected = nearest_layout(got, expected)
    for mine, right in zip(np.concatenate(got), np.concatenate(expected), strict=True):
        if not close(mine, right, tolerance=2e-4):
            return f"has the vector {_show(mine)} where {_show(right)} is due."
    return ""


def _show(vector: Any) -> str:
    return "[" + ", ".join(f"{value:.4f}" for value in vector) + "]"
