"""What tells one mistake in `PositionalEmbedding` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code, close, is_tensor
from pa4.kit.signs import read

from ..cases.positions import counting, positions_case, vectors_of

TOLERANCE = 5e-3
USUAL_WIDTHS = (64, 128, 256, 512, 768)
WIDTH = 12  # At 8, a floor division gives the same numbers as a wrong logarithm.
SHUFFLED = positions_case(WIDTH, [[3, 0, 6, 1, 5, 2, 4], [2, 6, 4, 4, 0, 1, 5]])


def clues(code: Code) -> list[Any]:
    return [vectors_of(code.run(SHUFFLED), SHUFFLED).astype(np.float32)]


def symptoms(code: Code) -> Iterator[str]:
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
        yield from _reach(code)
        # Random values also change from one call to the next, but even for the same input.
        repeated = SHUFFLED.but("", earlier=[SHUFFLED["positions"]])
        is_steady = close(read(code, repeated, vectors_of), vectors)
        for earlier in (counting(2, 3), counting(2, 7)):
            later = read(code, SHUFFLED.but("", earlier=[earlier]), vectors_of)
            if is_steady and np.isfinite(vectors).all() and not close(later, vectors):
                yield "stale-cache"


def _follows_the_row(vectors: Any) -> bool:
    if vectors.shape not in ((2, 7, WIDTH), (2, 1, WIDTH), (2, WIDTH), (1, 2, WIDTH)):
        return False
    first, second = vectors.reshape(2, -1, WIDTH)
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
