"""What tells one mistake in `context_features` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code, is_tensor

from ..cases.features import LEMMA, MATCH, NER, POS, story, table_of

TOLERANCE = 1e-4
STORY = story()
GROUPS = {"column 0": MATCH, "column 1": LEMMA, "columns 2 to 20": POS, "columns 21 to 39": NER}


def clues(code: Code) -> list[Any]:
    return [table_of(code.run(STORY), STORY).astype(np.float64)]


def symptoms(code: Code) -> Iterator[str]:
    reply = code.attempt(STORY)
    if reply.trouble or not is_tensor(table := reply.value["returned"]):
        return
    if reply.value["changed"]:
        yield "changes-input"
    if table.dtype != np.float32:
        yield "wrong-dtype"
    if table.shape == (len(STORY["context"]), 4):
        yield "ids-not-one-hot"
    right = table_of(code.reference(STORY), STORY)
    if table.shape == right.shape and (table != right).any():
        # Every right column is there, and the groups are whole, though in other places.
        columns = table.astype(np.float32).T.tobytes()
        if all(right.T[list(group)].tobytes() in columns for group in GROUPS.values()):
            yield "column-order"
