"""Finds the faults that leave the numbers alone: in gradients, and in what a call changes."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...runtime.trace import ASSIGN, Node
from .findings import Cause, Finding
from .numbers import levelled, same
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
    for node in sorted(used, key=lambda node: node.number):
        if node.is_float and not node.has_gradient and any(n.has_gradient for n in node.operands):
            # Gradients may reach the operand by another way, as they do around a maximum.
            others = (child for each in node.operands for child in each.children if child in used)
            known = search.match(node).known if search.is_right(node) else ()
            is_due = any(each.in_reference and each.has_gradient for each in known)
            if is_due and not any(child.has_gradient for child in others):
                yield Finding.at(Cause.CUT, node)
                return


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
