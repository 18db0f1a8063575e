"""Rules for a line that is right by itself, and is handed a wrong mask, number or piece."""

import numpy as np

from ....runtime.trace import COPIES, GIVEN, REARRANGING, Node
from ....runtime.values import Array
from ..numbers import levelled
from ..pool import family
from ..search import Search


def wrong_mask(search: Search, symptom: Node) -> Node | None:
    """Blame the line that made a mask, if that hides the wrong entries or hides them badly."""
    masks = [node for node in symptom.operands if is_mask(node) and node.places]
    scores = [node for node in symptom.operands if search.is_right(node)]
    if not masks or not scores or symptom.values is None or symptom.shape != scores[0].shape:
        return None
    before = levelled(scores[0].values)  # type: ignore[arg-type]
    mine = _touched(before, levelled(symptom.values))
    expected = [
        _touched(parent.numbers, child.numbers)
        for parent in search.related(scores[0])
        for child in search.pool.children(parent)
        if child.numbers.shape == parent.numbers.shape and child.numbers.size == before.size
        if any(len(each.distinct) == 2 for each in search.pool.parents(child))
    ]
    if any(np.allclose(each, mine) for each in expected if all(each)):
        # The right entries are hidden, so the fill is wrong. A float mask holds that fill.
        return masks[0] if masks[0].is_float else None
    as_number = masks[0] if masks[0].is_float else None
    chain = [masks[0], *(node for node in masks[0].ancestors() if node.places and is_mask(node))]
    if any(np.allclose(each[::-1], mine) for each in expected if all(each)):
        return next((node for node in chain if node.operation not in REARRANGING), as_number)
    odd = [node for node in chain if search.match(node).is_faulty]
    odd = odd or [n for n in chain if not search.is_exact(n) and n.operation not in COPIES]
    odd = [node for node in odd if node.operation != "invert" or node.places != symptom.places]
    return odd[-1] if odd else next((n for n in chain if n.places != symptom.places), None)


def _touched(before: Array, after: Array) -> tuple[float, float]:
    """Sum up the entries that an operation changed, and those that it left, in any layout."""
    is_same = np.isclose(after, before)
    return float(np.abs(before[~is_same]).sum()), float(np.abs(before[is_same]).sum())


def is_mask(node: Node) -> bool:
    return node.values is not None and len(np.unique(node.values)) == 2


def strange_input(search: Search, symptom: Node) -> Node | None:
    """Blame indices or a number that the symptom comes from, and that no right solution has."""
    before = set(symptom.ancestors())
    # Looking for a word in a string, and not in a collection, finds parts of words too.
    if not search.match(symptom).is_distinctive and symptom.shape:
        for text in (node for node in symptom.parents if node.kind == "str"):
            if sum(node.name == text.name for node in search.nodes) == 1:
                return text
    for node in search.faulty:
        if node.kind == "list" and node.is_float:
            continue
        if node in before and not (is_mask(node) and search.is_right(symptom.parents[0])):
            if node.operation not in REARRANGING or not node.operands or is_mask(node):
                return node
    return None


def wrong_size(search: Search, symptom: Node) -> Node | None:
    """Blame the line that worked out a number for the symptom's, if that number is unusual."""
    is_unusual = any(not search.pool.is_usual(each) for each in symptom.constants)
    is_constant = all(each.operation != GIVEN for each in symptom.ancestors())
    for node in symptom.parents if symptom.constants and (is_unusual or is_constant) else ():
        if node.kind == "float" and "." not in node.name and node.values is not None:
            if any(np.isclose(abs(each), abs(node.values), atol=0) for each in symptom.constants):
                return node
    if is_unusual:
        for node in symptom.parents:
            if node.kind == "int" and node.values is not None and "." not in node.name:
                is_private = len({child.places[0] for child in node.children if child.places}) == 1
                if is_private and not search.pool.is_usual(abs(float(node.values)) ** 0.5):
                    return node if node.places[1:] == symptom.places[1:] else None
    return None


def typed_in(search: Search, culprit: Node) -> Node | None:
    """Give an offset or an id that was typed in only for this faulty value to be made from."""
    for node in culprit.parents if search.match(culprit).is_faulty else ():
        is_local = "literal" in node.flags and "." not in node.name and node.kind == "int"
        if is_local and sum(each.name == node.name for each in search.nodes) == 1:
            is_private = len({child.places[0] for child in node.children if child.places}) == 1
            return node if is_private and node.values in (1, 2) else None
    return None


def pieces_mixed_up(search: Search, symptom: Node) -> Node | None:
    """Blame the line that splits a tensor, if two of its pieces go wrong when first used.

    One mistake there, such as naming the pieces in the wrong order, explains both.
    """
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


def other_way(search: Search, symptom: Node) -> Node | None:
    """Blame a value that begins another right way, if the code does not go on in that way."""
    is_elementwise = symptom.operation in ("mul", "div") and len(symptom.operands) > 1
    for node in symptom.operands if is_elementwise and search.pool.has_operations else ():
        related = search.related(node) if search.is_right(node) else []
        uses = {child.made_by for known in related for child in search.pool.children(known)}
        if (
            related
            and not any(known.in_reference for known in related)
            and family(symptom) not in uses
        ):
            return _before_rearranging(node)
    return None
