"""Finds the faults that leave the numbers alone: in gradients, and in what a call changes."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...runtime.trace import ASSIGN, HOOK, Node
from .findings import Cause, Finding
from .numbers import levelled, same
from .pool import family
from .search import Search


def changed_argument(search: Search) -> Iterator[Finding]:
    for node in search.nodes:
        target = node.parents[0] if node.changes and node.parents else None
        if target and target.values is not None and node.values is not None:
            if not same(levelled(target.values), levelled(node.values), 0):
                # A second name for the argument was most likely meant to be a copy of it.
                is_alias = target.operation == ASSIGN and target.places
                yield Finding.at(Cause.CHANGED, target if is_alias else node, node)
                return


def cut_gradient(search: Search, results: Sequence[Node]) -> Iterator[Finding]:
    used = {node for result in results for node in result.ancestors()}
    for node in _cuts(used):
        # Gradients may reach the operand by another way, as they do around a maximum.
        others = (child for each in node.operands for child in each.children if child in used)
        if _is_gradient_expected(search, node) and not any(child.has_gradient for child in others):
            yield Finding.at(Cause.CUT, node)
            return
    # Numbers that pass through a list of floats are like no right value on their way.
    for result in (each for each in results if not each.has_gradient):
        if any(known.has_gradient for known in search.expected(result)):
            yield from (Finding.at(Cause.CUT, node) for node in _cuts(result.ancestors())[-1:])
            return


def wrong_gradient(search: Search) -> Iterator[Finding]:
    """Find what bends a gradient that arrives: a hook, a cut in one of its ways, or an operation.

    Right code may have any. So ask only of a failed backward pass that shows no other fault.
    """
    is_trained = any(result.has_gradient for result in search.results[:1])
    if is_trained and any(node.gradient is not None for node in search.nodes):
        yield from (Finding.at(Cause.HOOKED, n) for n in search.nodes if n.operation == HOOK)
        cuts = _cuts({node for result in search.results[:1] for node in result.ancestors()})
        cuts.sort(key=lambda node: not _is_gradient_expected(search, node))
        yield from (Finding.at(Cause.CUT, node) for node in cuts)
        yield from (Finding.at(Cause.BENT, node) for node in _first_to_bend(search))


def _first_to_bend(search: Search) -> list[Node]:
    """Give the operation that uses the last value whose gradient no right solution has."""
    usual = {known.made_by for known in search.pool.known}
    for node in reversed(search.nodes):
        expected = [known.gradient for known in search.equals(node) if known.gradient is not None]
        if (
            expected
            and node.gradient is not None
            and not np.isclose(expected, node.gradient, 1e-3).any()
        ):
            users = [child for child in node.children if child.gradient is not None]
            return sorted(users, key=lambda user: family(user) in usual)[:1]
    return []


def _cuts(nodes: Iterable[Node]) -> list[Node]:
    """Give the values that take no gradient although an operand does, the oldest first."""
    cuts = (node for node in nodes if node.is_float and not node.has_gradient)
    cuts = (node for node in cuts if any(each.has_gradient for each in node.operands))
    return sorted(cuts, key=lambda node: node.number)


def _is_gradient_expected(search: Search, node: Node) -> bool:
    known = search.match(node).known if search.is_right(node) else ()
    return any(each.in_reference and each.has_gradient for each in known)


def unwanted_gradient(search: Search) -> Iterator[Finding]:
    if not any(known.has_gradient for known in search.pool.known):
        for result in search.results[-1:]:
            learned = [node for node in result.ancestors() if node.has_gradient and node.places]
            if result.has_gradient and learned:
                yield Finding.at(Cause.LEARNED, min(learned, key=lambda node: node.number))


def bad_gradient(search: Search) -> Iterator[Finding]:
    """Find the operation at which a gradient stops being finite.

    The backward pass runs from the last value to the first. So the damage begins in the operation
    that used the last value whose gradient is spoiled.
    """
    spoiled = [node for node in search.nodes if "bad gradient" in node.flags]
    if spoiled:
        symptom = next(iter(spoiled[-1].children), spoiled[-1])
        suspects = [
            node
            for node in (symptom, *symptom.ancestors())
            if node.values is not None and not np.isfinite(node.values).all()
            if search.match(node).is_faulty
        ]
        culprit = min(suspects, key=lambda node: node.number, default=symptom)
        yield Finding.at(Cause.BAD_GRADIENT, culprit, symptom)
