"""Rules for a value that has the right numbers, in the wrong shape, order or type."""

import re

import numpy as np

from ....runtime.trace import (
    ASSIGN,
    COPIES,
    MOVES,
    REARRANGING,
    RESHAPES,
    RETURN,
    STAND_IN,
    Node,
)
from ..pool import Likeness, family, is_table
from ..search import Search

BLANK = re.compile(r"zeros|ones|empty|full")  # operations that make a tensor to be filled


def wrong_type(search: Search, symptom: Node) -> Node | None:
    """If the result has the wrong dtype, blame the line at which that dtype first appears."""
    result = search.wrong_results[0]
    expected = search.expected(result) if result.operation == RETURN and result.is_tensor else ()
    if not expected or expected[0].kind == result.kind or not expected[0].kind.startswith("float"):
        return None
    while earlier := [each for each in result.operands if each.kind == result.kind and each.places]:
        result = earlier[0]
    return result


def ill_prepared(search: Search, symptom: Node) -> Node | None:
    """If a reshape scrambles right numbers, blame the line that left them in the wrong order."""
    is_final = any(tuple(known.shape) == symptom.shape for known in search.pool.results[0])
    if (
        symptom.operation in RESHAPES or (symptom.operation == "stack" and is_final)
    ) and search.match(symptom).likeness is Likeness.SCRAMBLED:
        node = symptom.operands[0]
        while node.operation in COPIES and node.operands:
            node = node.operands[0]
        if node.operation in (*MOVES, "stack", "cat", "hstack") and not search.is_exact(node):
            return node
    return None


def wrong_object(search: Search, symptom: Node) -> Node | None:
    """If a line crashes on the type of a variable, blame the line that set that variable."""
    words = re.findall(r"\w+", symptom.error)
    is_about_types = words[:1] in (
        ["AttributeError"],
        ["TypeError"],
        ["IndexError"],
        ["ValueError"],
    )
    for node in reversed(symptom.parents if is_about_types else ()):
        is_usual = any(known.kind == node.kind for known in search.equals(node))
        is_usual |= any(
            "loop" in each.flags and each.places == node.places for each in search.nodes
        )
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


def misfit(search: Search, symptom: Node) -> Node | None:
    """If an operation crashes, blame the operand whose shape or type no right solution gives it."""
    if not symptom.error and symptom.operation != STAND_IN:
        return None
    if not symptom.operation and not re.search("unpack|shape|dim|index|size", symptom.error):
        return None  # Python itself has raised, about something else than a tensor's shape.
    sizes = (_odd_size(search, node) for node in symptom.ancestors() if is_table(node))
    if "out of" in symptom.error and (size := next(filter(None, sizes), None)):
        return size
    made = [node for node in symptom.operands if node.places]
    odd = [node for node in made if not search.is_exact(node)]
    if odd:
        return _first_odd(search, max(odd, key=lambda n: (search.match(n).is_faulty, n.number)))
    refused = [node for node in symptom.operands if not _is_taken_by(search, node, symptom)]
    if symptom.error and len(refused) == 1 < len(symptom.operands):
        return rebinding(refused[0]) or refused[0]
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
        says_nothing = each.values is None or bool(BLANK.search(each.operation))
        return not (search.is_exact(each) or has_served or says_nothing)

    while node.operation not in ("stack", "cat") and (earlier := [*filter(is_odd, node.operands)]):
        node = max(earlier, key=lambda each: search.match(each).is_faulty)
    renamed = (rebinding(each) for each in node.operands)
    return _odd_size(search, node) or next(filter(None, renamed), node)


def rebinding(node: Node) -> Node | None:
    """Give the node if it only renames a value, as `a = b` does. A step is often missing there."""
    is_plain = node.operation == ASSIGN and node.name and len(node.parents) == 1
    return node if is_plain and node.parents[0].name and node.parents[0].places else None


def _odd_size(search: Search, node: Node) -> Node | None:
    """Give a size that this value was made with, if it is set once and no right solution has it."""
    for size in node.parents:
        if size.kind == "int" and size.values is not None and size.name:
            is_single = sum(each.places == size.places for each in search.nodes) == 1
            if is_single and not search.pool.is_usual(float(size.values)):
                return size if not is_table(node) or search.crash else None
    return None


def maker(search: Search, symptom: Node) -> Node | None:
    """Blame the line that made a wrong result, in place of the line that returns it.

    A right result in the wrong place is the exception: there the `return` itself is at fault.
    """
    if symptom.operation == RETURN and symptom.operands:
        returned = {known for results in search.pool.results for known in results}
        is_misplaced = any(k.is_shaped_as(symptom) for k in returned & {*search.equals(symptom)})
        if not is_misplaced or not symptom.is_float:
            alike = (n for n in symptom.operands if np.array_equal(n.values, symptom.values))  # type: ignore[arg-type]
            made = next(alike, symptom.operands[0])
            return None if search.is_exact(made) and made.is_float else _first_odd(search, made)
    return None
