"""Rules for a result that is put together piece by piece, in loops."""

from collections.abc import Iterator

import numpy as np

from ..numbers import levelled, same
from ..search import Search
from ..trace import (
    CONDITION,
    FILL,
    RETURN,
    Node,
    Place,
)
from .inputs import strange_input


def index_out_of_range(search: Search, symptom: Node) -> Node | None:
    """The loop that counts too far."""
    if not symptom.error.startswith("IndexError") or "Dimension" in symptom.error:
        return None
    loops = [node.places for node in search.nodes if "loop" in node.flags]
    counters = [node for node in symptom.parents if node.kind == "int" and node.places in loops]
    return max(counters, key=lambda node: node.places[:1], default=None)


def wrong_columns(search: Search, symptom: Node) -> Node | None:
    """Where a result is put together piece by piece, find who makes the columns that are wrong."""
    result = search.wrong_results[0]
    due = search.due(result) if result.operation == RETURN else ()
    if not due or result.values is None or result.values.shape != due[0].values.shape:
        return None
    if result.values.ndim < 2 or (symptom.operation != FILL and search.match(symptom).is_telling):
        return None
    mine = levelled(result.values).reshape(-1, result.shape[-1])
    is_wrong = (np.abs(mine - levelled(due[0].values).reshape(mine.shape)) > due[0].gap).any(axis=0)

    rounds: dict[tuple[Place, str], list[Node]] = {}
    for node in search.nodes:
        if node.name and node.places and node.values is not None and not node.shape:
            rounds.setdefault((node.places[0], node.name), []).append(node)
    for nodes in rounds.values():
        column = np.array([node.values for node in nodes], float)
        if column.any() and any(same(column, each, 0) for each in mine.T[is_wrong]):
            return strange_input(search, nodes[-1]) or nodes[-1]

    fills = [n for n in search.path if n.operation == FILL and n.shape == result.shape]
    for fill in [symptom] if symptom in fills else fills:
        if np.asarray(fill.values != fill.parents[0].values)[..., is_wrong].any():
            return strange_input(search, fill) or _test_above(search, fill) or fill
    loops = (each for fill in fills for each in fill.parents if "loop" in each.flags)
    return next(loops, None) if not search.faulty else None


def _test_above(search: Search, fill: Node) -> Node | None:
    """Where a line writes a constant, and rightly at times, the test above it is to blame."""
    tests = [each for each in fill.parents if "test" in each.flags]
    twins = (node for node in search.path if node.places == fill.places)
    is_ever_right = any(not search.match(node).is_faulty for node in twins)
    return tests[0] if tests and len(fill.operands) == 1 and is_ever_right else None


def innermost_loop(search: Search, symptom: Node) -> Node | None:
    """If loops pick a wrong result from right numbers, their bounds are the likeliest cause."""
    if symptom.error or search.match(symptom).is_telling:
        return None
    if any(search.match(node).is_telling for node in search.wrong_results):
        return None
    loops = [node for node in search.nodes if "loop" in node.flags]
    depths = {node: sum("loop" in each.flags for each in enclosing(node)) for node in loops}
    deepest = max(loops, key=depths.__getitem__, default=None)
    return deepest if deepest and depths[deepest] else None


def enclosing(node: Node) -> Iterator[Node]:
    while outer := [each for each in node.parents if each.operation == CONDITION]:
        node = outer[0]
        yield node
