"""Rules for a result that is put together piece by piece, in loops."""

from collections.abc import Iterator

import numpy as np

from ....runtime.trace import CONDITION, FILL, GIVEN, MOST_VISITS, RETURN, Node
from ....runtime.values import Array
from ....source.edit import Place
from ..numbers import are_among, levelled, same
from ..pool import Known
from ..search import Search
from .inputs import strange_input


def index_out_of_range(search: Search, symptom: Node) -> Node | None:
    """If an index is out of range, blame the loop that counts too far."""
    if not symptom.error.startswith("IndexError") or "Dimension" in symptom.error:
        return None
    loops = [node.places for node in search.nodes if "loop" in node.flags]
    counters = [node for node in symptom.parents if node.kind == "int" and node.places in loops]
    return max(counters, key=lambda node: node.places[:1], default=None)


def wrong_columns(search: Search, symptom: Node) -> Node | None:
    """Where a result is filled in piece by piece, blame the line that makes its wrong columns."""
    result = search.wrong_results[0]
    expected = search.expected(result) if result.operation == RETURN else ()
    if not expected or result.values is None or result.values.shape != expected[0].values.shape:
        return None
    if result.values.ndim < 2 or (
        symptom.operation != FILL and search.match(symptom).is_distinctive
    ):
        return None
    mine = levelled(result.values).reshape(-1, result.shape[-1])
    is_wrong = (
        np.abs(mine - levelled(expected[0].values).reshape(mine.shape)) > expected[0].gap
    ).any(axis=0)

    for nodes in _rounds(search).values():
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
    """Blame the `if` above a line that writes a constant, if that line is right at times."""
    tests = [each for each in fill.parents if "test" in each.flags]
    twins = (node for node in search.path if node.places == fill.places)
    is_ever_right = any(not search.match(node).is_faulty for node in twins)
    return tests[0] if tests and len(fill.operands) == 1 and is_ever_right else None


def innermost_loop(search: Search, symptom: Node) -> Node | None:
    """If loops pick a wrong result from right numbers, their bounds are the likeliest cause."""
    if symptom.error or search.match(symptom).is_distinctive:
        return None
    if any(search.match(node).is_distinctive for node in search.wrong_results):
        return None
    loops = [node for node in search.nodes if "loop" in node.flags]
    depths = {node: sum("loop" in each.flags for each in enclosing(node)) for node in loops}
    deepest = max(loops, key=depths.__getitem__, default=None)
    return deepest if deepest and depths[deepest] else None


def enclosing(node: Node) -> Iterator[Node]:
    while outer := [each for each in node.parents if each.operation == CONDITION]:
        node = outer[0]
        yield node


def wrong_collection(search: Search, symptom: Node) -> Node | None:
    """If a list of right values is the wrong result, blame the line that last filled it.

    A line that starts the list anew, round after round, is likelier still.
    """
    if "list" not in symptom.flags:
        return None
    filled = next((node for node in symptom.parents if node.kind in ("list", "tuple")), symptom)
    starts = [n for n in search.nodes if n.name and n.name == filled.name and not n.operands]
    return starts[-1] if len(starts) > 1 else filled


def never_reset(search: Search, symptom: Node) -> Node | None:
    """Blame a running best that is set outside three nested loops, and so outlives its row."""
    loop = innermost_loop(search, symptom)
    if loop is None or len([*enclosing(loop)]) < 2:
        return None
    tested = (each for node in search.nodes if "test" in node.flags for each in node.parents)
    first = next((node for node in tested if node.is_float and not node.parents), None)
    return (
        first if first and any(n.name == first.name and n.parents for n in search.nodes) else None
    )


def wrong_series(search: Search, symptom: Node) -> Node | None:
    """Blame a number in a loop, if its values over all rounds are no right solution's vector."""
    before = list(symptom.ancestors())
    if symptom.error or any(node.operation == GIVEN and node.is_float for node in before):
        return None
    loops = [node.places[0] for node in search.nodes if "loop" in node.flags and node.places]
    lines = {node.places[0] for node in before if node.places} - set(loops)
    for (place, _), nodes in _rounds(search).items():
        numbers = np.unique(np.array([node.values for node in nodes], float).round(7))
        is_series = nodes[0].kind == "float" or (nodes[0].kind == "int" and len(numbers) == 1)
        if place in lines and len(nodes) > 2 and is_series and numbers.any():
            if not any(_is_series_of(numbers, known, len(nodes)) for known in search.pool.known):
                return nodes[0]
    return None


def _is_series_of(numbers: Array, known: Known, rounds: int) -> bool:
    is_whole = rounds >= MOST_VISITS or are_among(known.distinct, numbers, known.gap)
    return len(known.distinct) > 1 and is_whole and are_among(numbers, known.distinct, known.gap)


def _rounds(search: Search) -> dict[tuple[Place, str], list[Node]]:
    """Give the values that each line gives a variable of one number, in order."""
    rounds: dict[tuple[Place, str], list[Node]] = {}
    for node in search.nodes:
        if node.name and node.places and node.values is not None and not node.shape:
            rounds.setdefault((node.places[0], node.name), []).append(node)
    return rounds
