"""Decides which line is to blame for a wrong result.

The first strange value is the symptom. Its own line is at fault, unless a rule below finds that
something else explains it. Each rule gives a culprit or None, and the first culprit stands.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..values import Array
from .findings import MOST_LINES, Cause, Finding
from .numbers import levelled, same
from .pool import Known, Likeness, family, is_table
from .search import JOINS, Search
from .trace import (
    ASSIGN,
    CONDITION,
    COPIES,
    FILL,
    GIVEN,
    IDLE,
    MOVES,
    PICKS,
    REARRANGING,
    RESHAPES,
    RETURN,
    STAND_IN,
    Node,
    Place,
)

Rule = Callable[[Search, Node], Node | None]


def wrong_result(search: Search) -> Iterator[Finding]:
    if not search.wrong_results:
        return
    telling = [node for node in search.faulty if search.match(node).is_telling]
    symptom = next(iter(telling or search.faulty or search.wrong_results))
    if search.crash and not telling:
        symptom = search.crash
    cause = Cause.CRASH if symptom.error else Cause.STRANGE if search.faulty else Cause.RESULT
    blamed = ((cause, rule(search, symptom)) for cause, rule in RULES)
    cause, culprit = next(((c, n) for c, n in blamed if n and n.places), (cause, symptom))
    numbers = [n for n in culprit.parents if n.kind in ("int", "float") and "." not in n.name]
    numbers = numbers[:1] if cause in (Cause.FEEDS, Cause.MISFIT) and culprit is not symptom else []
    suspects = [culprit, symptom, *numbers, *_runners_up(search, symptom)]
    yield Finding(cause, culprit, symptom, _places(search, suspects))


def _discarded(search: Search, symptom: Node) -> Node | None:
    """A statement that does nothing, or whose right result is thrown away."""
    for node in search.nodes[: symptom.number]:
        if "discarded" in node.flags and "in place" not in node.flags and search.is_right(node):
            return node
        if node.operation == IDLE:
            return node
    return None


def _wrong_type(search: Search, symptom: Node) -> Node | None:
    """The first value of the result's type, where that is not the type that is due."""
    result = search.wrong_results[0]
    due = search.due(result) if result.operation == RETURN and result.is_tensor else ()
    if not due or due[0].kind == result.kind or not due[0].kind.startswith("float"):
        return None
    while earlier := [each for each in result.operands if each.kind == result.kind and each.places]:
        result = earlier[0]
    return result


def _kept_from_earlier_call(search: Search, symptom: Node) -> Node | None:
    """What a call stored, where that call was right and a later one is not."""
    earlier = [node for node in search.results if node.number < symptom.number]
    arguments = [node for node in search.nodes if node.operation == GIVEN and node.name]
    calls = [
        node for node in arguments if earlier and earlier[0].number < node.number < symptom.number
    ]
    if not calls or any(node in search.wrong_results for node in earlier):
        return None
    during = range(arguments[0].number, calls[-1].number)
    return next((n for n in symptom.ancestors() if n.number in during and n.places), None)


def _ill_prepared(search: Search, symptom: Node) -> Node | None:
    """A reshape scrambles right numbers if what comes before it has put them in the wrong order."""
    if symptom.operation in RESHAPES and search.match(symptom).likeness is Likeness.SCRAMBLED:
        node = symptom.operands[0]
        while node.operation in COPIES and node.operands:
            node = node.operands[0]
        if node.operation in (*MOVES, "stack", "cat") and not search.is_exact(node):
            return node
    return None


def _pieces_mixed_up(search: Search, symptom: Node) -> Node | None:
    """The line that names a tensor's pieces, where two of them each go wrong when first used."""
    pieces = {
        piece
        for node in search.faulty
        if not any(each in search.faulty for each in node.parents)
        for piece in map(_before_rearranging, node.operands)
        if piece.operation in ("chunk", "split") and piece.name
    }
    is_one_line = len({piece.places[0] for piece in pieces}) == 1
    return pieces.pop() if len(pieces) > 1 and is_one_line else None


def _before_rearranging(node: Node) -> Node:
    while not node.name and node.operation in REARRANGING and node.operands:
        node = node.operands[0]
    return node


def _other_way(search: Search, symptom: Node) -> Node | None:
    """A value that only another right way has, and that is not then used as that way uses it."""
    for node in symptom.operands if symptom.operation in ("mul", "div") else ():
        kin = search.kin(node) if search.is_right(node) else []
        uses = {child.made_by for known in kin for child in search.pool.children(known)}
        if kin and not any(known.in_reference for known in kin) and family(symptom) not in uses:
            return _before_rearranging(node)
    return None


def _moved_before_view(search: Search, symptom: Node) -> Node | None:
    if symptom.operation == "view" and "stride" in symptom.error:
        return next((node for node in symptom.ancestors() if node.operation in MOVES), None)
    return None


def _wrong_object(search: Search, symptom: Node) -> Node | None:
    """A variable that holds something else than the crashing line takes it for."""
    words = re.findall(r"\w+", symptom.error)
    is_about_types = words[:1] in (
        ["AttributeError"],
        ["TypeError"],
        ["IndexError"],
        ["ValueError"],
    )
    for node in reversed(symptom.parents if is_about_types else ()):
        is_usual = any(known.kind == node.kind for known in search.equals(node))
        if not node.is_tensor and node.name and "." not in node.name and not is_usual:
            is_named = node.kind.rpartition(".")[2] in words and "tuple of" not in symptom.error
            is_named |= node.kind == "float" and not {
                "int",
                "ints",
                "integer",
                "integers",
            }.isdisjoint(words)
            if is_named or node.kind.startswith("torch.return_types"):
                return node
    return None


def _misfit(search: Search, symptom: Node) -> Node | None:
    """An operand that no right solution has, or gives this operation, in that shape and type."""
    if not symptom.error and symptom.operation != STAND_IN:
        return None
    sizes = (_odd_size(search, node) for node in symptom.ancestors() if is_table(node))
    if "out of" in symptom.error and (size := next(filter(None, sizes), None)):
        return size
    made = [node for node in symptom.operands if node.places]
    odd = [node for node in made if not search.is_exact(node)]
    if odd:
        return _first_odd(search, max(odd, key=lambda n: (search.match(n).is_faulty, n.number)))
    refused = [node for node in symptom.operands if not _is_taken_by(search, node, symptom)]
    if symptom.error and len(refused) == 1 < len(symptom.operands):
        return _rebinding(refused[0]) or refused[0]
    return None


def _is_taken_by(search: Search, operand: Node, operation: Node) -> bool:
    shaped = (known for known in search.equals(operand) if known.is_shaped_as(operand))
    children = (child for known in shaped for child in search.pool.children(known))
    return any(child.made_by == family(operation) for child in children)


def _first_odd(search: Search, node: Node) -> Node:
    """Go back to where a value's layout first left those of the right solutions."""

    def is_odd(each: Node) -> bool:
        has_served = any(
            search.is_right(child) and child.operation not in REARRANGING and child is not node
            for child in each.children
            if each.operation in REARRANGING
        )
        says_nothing = each.values is None or each.values.min() == each.values.max()
        return not (search.is_exact(each) or has_served or says_nothing)

    while node.operation not in ("stack", "cat") and (earlier := [*filter(is_odd, node.operands)]):
        node = max(earlier, key=lambda each: search.match(each).is_faulty)
    renamed = (_rebinding(each) for each in node.operands)
    return _odd_size(search, node) or next(filter(None, renamed), node)


def _rebinding(node: Node) -> Node | None:
    """A line such as `hidden = attended`, which is where a step would have been."""
    is_plain = node.operation == ASSIGN and node.name and len(node.parents) == 1
    return node if is_plain and node.parents[0].name and node.parents[0].places else None


def _odd_size(search: Search, node: Node) -> Node | None:
    """A size that this value is made with, which is set once and is no right solution's."""
    for size in node.parents:
        if size.kind == "int" and size.values is not None and size.name:
            is_single = sum(each.places == size.places for each in search.nodes) == 1
            if is_single and not search.pool.is_usual(float(size.values)):
                return size if not is_table(node) or search.crash else None
    return None


def _index_out_of_range(search: Search, symptom: Node) -> Node | None:
    """The loop that counts too far."""
    if not symptom.error.startswith("IndexError") or "Dimension" in symptom.error:
        return None
    loops = [node.places for node in search.nodes if "loop" in node.flags]
    counters = [node for node in symptom.parents if node.kind == "int" and node.places in loops]
    return max(counters, key=lambda node: node.places[:1], default=None)


def _wrong_mask(search: Search, symptom: Node) -> Node | None:
    """The line that makes a mask which hides other entries than a right one, or hides them badly."""
    masks = [node for node in symptom.operands if _is_mask(node) and node.places]
    scores = [node for node in symptom.operands if search.is_right(node)]
    if not masks or not scores or symptom.values is None or symptom.shape != scores[0].shape:
        return None
    before = levelled(scores[0].values)  # type: ignore[arg-type]
    mine = _touched(before, levelled(symptom.values))
    due = [
        _touched(parent.numbers, child.numbers)
        for parent in search.kin(scores[0])
        for child in search.pool.children(parent)
        if child.numbers.shape == parent.numbers.shape and child.numbers.size == before.size
    ]
    if any(np.allclose(each, mine) for each in due if all(each)):
        return masks[0] if masks[0].is_float else None  # Such a mask holds the fill itself.
    as_number = masks[0] if masks[0].is_float else None
    chain = [masks[0], *(node for node in masks[0].ancestors() if node.places and _is_mask(node))]
    if any(np.allclose(each[::-1], mine) for each in due if all(each)):
        return next((node for node in chain if node.operation not in REARRANGING), as_number)
    odd = [node for node in chain if search.match(node).is_faulty]
    odd = odd or [n for n in chain if not search.is_exact(n) and n.operation not in COPIES]
    return odd[-1] if odd else next((n for n in chain if n.places != symptom.places), None)


def _touched(before: Array, after: Array) -> tuple[float, float]:
    """Sum up the entries that an operation changed, and those that it left, in any layout."""
    is_same = np.isclose(after, before)
    return float(np.abs(before[~is_same]).sum()), float(np.abs(before[is_same]).sum())


def _wrong_list(search: Search, symptom: Node) -> Node | None:
    """The line that lists what is joined, if the axis of the join is right."""
    due = search.pool.results[0][:1]
    if symptom.operation in JOINS and due and tuple(due[0].shape[:-1]) == symptom.shape[:-1]:
        for node in symptom.parents:
            if (
                node.kind == "list"
                and node.operands
                and all(p.kind != "list" for p in node.parents)
            ):
                return node
    return None


def _renamed(search: Search, symptom: Node) -> Node | None:
    if symptom.error:
        return None
    line = [symptom, *(node for node in symptom.ancestors() if node.places == symptom.places)]
    return next(filter(None, (_rebinding(each) for node in line for each in node.operands)), None)


def _wrong_extent(search: Search, symptom: Node) -> Node | None:
    """A size that gives an unusual shape to something on the way to the symptom."""
    odd = (n for n in search.path if n.is_tensor and n.number <= symptom.number)
    return next(filter(None, (_odd_size(search, n) for n in odd if not search.is_exact(n))), None)


def _is_mask(node: Node) -> bool:
    return node.values is not None and len(np.unique(node.values)) == 2


def _strange_input(search: Search, symptom: Node) -> Node | None:
    """Indices or a number that no right solution has, and that the symptom is computed from."""
    before = set(symptom.ancestors())
    for node in search.faulty:
        if node.kind == "list" and node.is_float:
            continue
        if node in before and not (_is_mask(node) and search.is_right(symptom.parents[0])):
            if node.operation not in REARRANGING or not node.operands:
                return node
    return None


def _wrong_size(search: Search, symptom: Node) -> Node | None:
    """A size that is read for this line alone, and that no right constant comes from."""
    if any(not search.pool.is_usual(each) for each in symptom.constants):
        for node in symptom.parents:
            if node.kind == "int" and node.values is not None and "." not in node.name:
                is_private = len({child.places[0] for child in node.children if child.places}) == 1
                if is_private and not search.pool.is_usual(abs(float(node.values)) ** 0.5):
                    return node if node.places[1:] == symptom.places[1:] else None
    return None


def _skipped(search: Search, symptom: Node) -> tuple[Node, Sequence[Known]] | None:
    """A step is missing if right solutions do the symptom's operation too, but only further on.

    Give the last value before the gap, and what right solutions do with it.
    """
    pool, others = search.pool, [each for each in symptom.operands if each.shape]
    is_elementwise = symptom.operation in ("mul", "add") and len(others) > 1
    is_reordered = search.match(symptom).likeness is Likeness.SCRAMBLED
    if symptom.error or is_elementwise or (is_reordered and symptom.operation != RETURN):
        return None
    for operand in symptom.operands:
        if operand.operation == GIVEN or not search.is_right(operand) or not search.kin(operand):
            continue
        kin = {each for known in search.kin(operand) for each in pool.holders(known)}
        following = [child for known in kin for child in pool.children(known)]
        if symptom.operation == RETURN:
            is_early = not any(k in each for k in search.kin(operand) for each in pool.results)
        else:
            is_early = family(symptom) not in {known.made_by for known in following}
            is_early &= family(symptom) in {known.made_by for known in pool.descendants(following)}
        # If the next step was taken after all, then this line picked the wrong variable.
        was_taken = any(
            known in following and known not in kin and known.in_reference
            for node in search.nodes[operand.number + 1 : symptom.number]
            for known in search.match(node).known
        )
        if is_early and not was_taken:
            return operand, [known for known in following if known not in kin]
    return None


def _takes_mask(search: Search, steps: Sequence[Known]) -> bool:
    """Whether the reference's next step is one that hides something."""
    inputs = (p for known in steps if known.in_reference for p in search.pool.parents(known))
    return any(len(each.distinct) == 2 for each in inputs)


def _late_step(search: Search, symptom: Node) -> Node | None:
    """A later line that does the step which is missing here."""
    _, due = _skipped(search, symptom) or (None, ())
    takes_mask = _takes_mask(search, due)
    for node in search.faulty:
        if node.number > symptom.number:
            is_usual = node.constants and all(map(search.pool.is_usual, node.constants))
            if is_usual and any(family(node) == known.made_by for known in due):
                return node
            is_next = symptom in (
                *node.operands,
                *(o for n in node.operands if n.operation in COPIES for o in n.operands),
            )
            if takes_mask and is_next and any(map(_is_mask, node.operands)):
                return node
    return None


def _before_gap(search: Search, symptom: Node) -> Node | None:
    """The last value before a missing step, leaving out later steps that were merely done early."""
    last, due = _skipped(search, symptom) or (None, ())
    if symptom.operation == RETURN or _takes_mask(search, due):
        return None
    usual = {known.made_by for known in search.pool.known if known.in_reference}
    while last and last.operands and family(last) in usual:
        holders = (each for known in search.kin(last) for each in search.pool.holders(known))
        if any(known.in_reference for known in holders):
            break
        last = last.operands[0]
    return last


def _repeated(search: Search, symptom: Node) -> Node | None:
    """Two lines that compute one thing, by the same layer or to be joined, in place of two."""
    candidates = [
        node
        for node in search.nodes[: symptom.number]
        if node.operation not in REARRANGING and node.is_tensor
        if node.operation == "linear" or any(each.operation in JOINS[:2] for each in node.children)
        if search.is_right(node) and search.equals(node)
    ]
    before = set(symptom.ancestors())
    for first, second in itertools.combinations(candidates[:40], 2):
        if first.operands[-1:] == second.operands[-1:] and search.equals(first) == search.equals(
            second
        ):
            return second if second in before else None
    return None


def _wrong_columns(search: Search, symptom: Node) -> Node | None:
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
            return _strange_input(search, nodes[-1]) or nodes[-1]

    fills = [n for n in search.path if n.operation == FILL and n.shape == result.shape]
    for fill in [symptom] if symptom in fills else fills:
        if (fill.values != fill.parents[0].values)[..., is_wrong].any():
            return _strange_input(search, fill) or _test_above(search, fill) or fill
    loops = (each for fill in fills for each in fill.parents if "loop" in each.flags)
    return next(loops, None) if not search.faulty else None


def _test_above(search: Search, fill: Node) -> Node | None:
    """Where a line writes a constant, and rightly at times, the test above it is to blame."""
    tests = [each for each in fill.parents if "test" in each.flags]
    twins = (node for node in search.path if node.places == fill.places)
    is_ever_right = any(not search.match(node).is_faulty for node in twins)
    return tests[0] if tests and len(fill.operands) == 1 and is_ever_right else None


def _innermost_loop(search: Search, symptom: Node) -> Node | None:
    """If loops pick a wrong result from right numbers, their bounds are the likeliest cause."""
    if symptom.error or search.match(symptom).is_telling:
        return None
    if any(search.match(node).is_telling for node in search.wrong_results):
        return None
    loops = [node for node in search.nodes if "loop" in node.flags]
    depths = {node: sum("loop" in each.flags for each in _enclosing(node)) for node in loops}
    deepest = max(loops, key=depths.__getitem__, default=None)
    return deepest if deepest and depths[deepest] else None


def _enclosing(node: Node) -> Iterator[Node]:
    while outer := [each for each in node.parents if each.operation == CONDITION]:
        node = outer[0]
        yield node


def _maker(search: Search, symptom: Node) -> Node | None:
    """A result that no right solution returns, in any place, was made wrongly and not just picked."""
    if symptom.operation == RETURN and symptom.operands:
        returned = {known for results in search.pool.results for known in results}
        is_misplaced = any(k.is_shaped_as(symptom) for k in returned & {*search.equals(symptom)})
        if not is_misplaced or not symptom.is_float:
            made = symptom.operands[0]
            return None if search.is_exact(made) and made.is_float else _first_odd(search, made)
    return None


RULES: Sequence[tuple[Cause, Rule]] = (
    (Cause.DISCARDED, _discarded),
    (Cause.MISFIT, _wrong_type),
    (Cause.KEPT, _kept_from_earlier_call),
    (Cause.FEEDS, _moved_before_view),
    (Cause.FEEDS, _ill_prepared),
    (Cause.FEEDS, _pieces_mixed_up),
    (Cause.FEEDS, _index_out_of_range),
    (Cause.MISFIT, _wrong_object),
    (Cause.MISFIT, _misfit),
    (Cause.FEEDS, _wrong_list),
    (Cause.FEEDS, _wrong_columns),
    (Cause.FEEDS, _wrong_mask),
    (Cause.FEEDS, _strange_input),
    (Cause.FEEDS, _wrong_size),
    (Cause.FEEDS, _wrong_extent),
    (Cause.SKIPPED, _renamed),
    (Cause.FEEDS, _other_way),
    (Cause.LATE, _late_step),
    (Cause.SKIPPED, _before_gap),
    (Cause.REPEATED, _repeated),
    (Cause.RESULT, _innermost_loop),
    (Cause.RESULT, _maker),
)


def _runners_up(search: Search, symptom: Node) -> Iterator[Node]:
    """Yield other suspects, the likeliest first."""
    on_path = set(search.path)
    before = [node for node in symptom.ancestors() if node.places]
    # What the symptom's line reads from other lines, with what is least usual first.
    here = [symptom, *(node for node in before if node.places == symptom.places)]
    read = [n for node in here for n in node.parents if n.places and n not in here]
    yield from (node for node in read if search.match(node).is_faulty)
    yield from (n for n in read if n.is_tensor and not search.is_exact(n))
    yield from (node for node in read if node.operation in PICKS and search.is_right(node))
    yield from (n for n in search.faulty[:6] if not any(p in search.faulty for p in n.parents))
    yield from sorted((n for n in read if n.is_tensor or n.is_float), key=lambda n: -n.number)
    yield from (node for node in read if "." not in node.name)
    yield from (node for node in before if node in on_path and "." not in node.name)
    yield from search.faulty[:4]
    yield from before


def _places(search: Search, suspects: Sequence[Node]) -> list[Place]:
    places = list(dict.fromkeys(node.places[0] for node in suspects if node.places))
    first = suspects[0]
    if len(first.places) > 1:
        # A helper that is right on its other calls was called wrongly on this one.
        is_proven = any(
            node.places[:1] == first.places[:1] and node.places != first.places
            for node in search.nodes
            if node.operation == first.operation and search.is_right(node)
        )
        places.insert(0 if is_proven else 2, first.places[1])
    return list(dict.fromkeys(places))[:MOST_LINES]
