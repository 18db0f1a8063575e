"""Rules for a step that is missing, done twice, or done and then thrown away."""

import itertools
from collections.abc import Sequence

from ....runtime.trace import ASSIGN, GIVEN, IDLE, REARRANGING, RETURN, STAND_IN, Node
from ..pool import Known, Likeness, family
from ..search import Search
from .layouts import rebinding


def discarded(search: Search, symptom: Node) -> Node | None:
    """Blame a statement that does nothing, or whose result is thrown away."""
    for node in search.nodes[: symptom.number]:
        if "discarded" in node.flags and "in place" not in node.flags:
            return node
        if node.operation == IDLE:
            return node
    return None


def renamed(search: Search, symptom: Node) -> Node | None:
    """Blame a line such as `a = b` just before the symptom, where a step probably belongs."""
    if symptom.error:
        return None
    line = [symptom, *(node for node in symptom.ancestors() if node.places == symptom.places)]
    return next(filter(None, (rebinding(each) for node in line for each in node.operands)), None)


def _skipped(search: Search, symptom: Node) -> tuple[Node, Sequence[Known]] | None:
    """A step is missing if right solutions do the symptom's operation too, but only further on.

    Give the last value before the gap, and what right solutions do with it.
    """
    pool, others = search.pool, [each for each in symptom.operands if each.shape]
    is_elementwise = symptom.operation in ("mul", "add") and len(others) > 1
    is_reordered = search.match(symptom).likeness is Likeness.SCRAMBLED
    if (
        symptom.error
        or symptom.operation == "cat"
        or is_elementwise
        or (is_reordered and symptom.operation != RETURN)
    ):
        return None
    for operand in symptom.operands:
        if (
            operand.operation == GIVEN
            or not search.is_right(operand)
            or not search.related(operand)
        ):
            continue
        related = {each for known in search.related(operand) for each in pool.holders(known)}
        following = [child for known in related for child in pool.children(known)]
        if symptom.operation == RETURN:
            is_early = not any(k in each for k in search.related(operand) for each in pool.results)
        else:
            is_early = family(symptom) not in {known.made_by for known in following}
            is_early &= family(symptom) in {known.made_by for known in pool.descendants(following)}
        # If the next step was taken after all, then this line picked the wrong variable.
        was_taken = any(
            known in following and known not in related and known.in_reference
            for node in search.nodes[operand.number + 1 : symptom.number]
            for known in search.match(node).known
        )
        if is_early and not was_taken:
            return operand, [known for known in following if known not in related]
    return None


def _takes_mask(search: Search, steps: Sequence[Known]) -> bool:
    """Whether the reference's next step is one that hides something."""
    inputs = (p for known in steps if known.in_reference for p in search.pool.parents(known))
    return any(len(each.distinct) == 2 for each in inputs)


def _leads_into_a_call(search: Search, call: Node, expected: Sequence[Known]) -> bool:
    """Whether the reference does that and such a call in one step, so likely on one line."""
    return any(
        user.in_reference and user.made_by == family(call) and user.step == known.step != ""
        for known in expected
        if known.in_reference
        for user in search.pool.children(known)
    )


def _is_inside_a_formula(search: Search, symptom: Node, expected: Sequence[Known]) -> bool:
    """Whether the gap lies within what the reference does in one operation, and others spell out.

    The line that makes the formula's input is then complete, and the formula itself is wrong.
    """
    later = [
        known for known in search.pool.descendants(expected) if known.made_by == family(symptom)
    ]
    is_next = any(user in later for known in expected for user in search.pool.children(known))
    return is_next and not any(known.in_reference for known in later)


def wrong_turn(search: Search, symptom: Node) -> Node | None:
    """If a step is missing just after an `if`, blame that, or the line that set its flag."""
    last, _ = _skipped(search, symptom) or (None, ())
    between = search.nodes[last.number : symptom.number] if last else ()
    test = next((node for node in reversed(between) if "choice" in node.flags), None)
    flags = (node for node in test.parents if node.kind == "bool") if test else ()
    return next((n for n in flags if n.name and (n.operation == ASSIGN or n.is_tensor)), test)


def before_gap(search: Search, symptom: Node) -> Node | None:
    """Blame the last right value before a missing step. Steps done early are passed over."""
    last, expected = _skipped(search, symptom) or (None, ())
    if symptom.operation == RETURN or _takes_mask(search, expected):
        return None
    if symptom.operation == STAND_IN and _leads_into_a_call(search, symptom, expected):
        return None
    if _is_inside_a_formula(search, symptom, expected):
        return None
    usual = {known.made_by for known in search.pool.known if known.in_reference}
    while last and last.operands and family(last) in usual:
        holders = (each for known in search.related(last) for each in search.pool.holders(known))
        if any(known.in_reference for known in holders):
            break
        last = last.operands[0]
    while last and last.operation in ("stack", "cat") and last.operands:
        last = last.operands[0]
    return last


def repeated(search: Search, symptom: Node) -> Node | None:
    """Blame the second of two lines that compute the same, where their values should differ."""
    candidates = [
        node
        for node in search.nodes[: symptom.number]
        if node.operation not in REARRANGING and node.is_tensor
        if node.operation == "linear"
        or any(each.operation in ("cat", "stack") for each in node.children)
        if search.is_right(node) and search.equals(node)
    ]
    before = set(symptom.ancestors())
    for first, second in itertools.combinations(candidates[:40], 2):
        if first.operands[-1:] == second.operands[-1:] and search.equals(first) == search.equals(
            second
        ):
            return second if second in before else None
    return None
