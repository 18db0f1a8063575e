"""Names a mistake from a trace, even where a second fault spoils the result.

A known mistake leaves marks: the values that it computes and no right solution does. Code that
computes one of them has made that mistake, whatever it goes on to do.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.trace import GIVEN, RETURN, Node
from ...signs import MISSING_DEVICE
from .findings import RANDOM, Cause, Finding
from .numbers import HUGE, levelled
from .pool import Likeness, family
from .search import Search

MOST_MARKS = 8
# The exp of a larger number overflows float32.
LARGEST_EXPONENT = 88


class Mark(NamedTuple):
    """A value that only a known mistake computes, and what the mistake does with it next."""

    summary: Sequence[float]
    used_by: Sequence[str] = ()  # the operations that take it next, which students are never given


MarkedForm = tuple[str, Sequence[Mark]]  # a mistake's id, and the marks of one of its forms


def marks_of(search: Search) -> list[Mark]:
    strange = [n for n in search.faulty if search.match(n).likeness is Likeness.STRANGE]
    return list(_marks(strange))[:MOST_MARKS]


def first_on_the_path(search: Search, forms: Sequence[MarkedForm]) -> str | None:
    """Name the mistake whose marks come first in a trace.

    Give None where two mistakes fit equally well, since a false name misleads more than none.
    """
    # A summary has no shape, so code that goes on to crash may match one by a wrong route.
    seen = [] if search.crash else list(_marks(search.faulty))

    def found(mark: Mark) -> list[Mark]:
        gap = 1e-4 * mark.summary[0]
        return [
            each for each in seen if np.abs(np.subtract(each.summary, mark.summary)).max() <= gap
        ]

    matches = [(name, [found(Mark(*mark)) for mark in marks], marks) for name, marks in forms]
    for first in seen:
        fitting = [match for match in matches if any(first in each for each in match[1])]
        if not fitting:
            continue
        # Of the mistakes that begin alike, take the one that explains most and assumes least.
        ranked = sorted(fitting, key=lambda match: (-sum(map(bool, match[1])), len(match[2])))
        name, hits, marks = ranked[0]
        rivals = [match for match in ranked if match[0] != name]
        if all(hits):
            return None if rivals and rivals[0][1] == hits else name
        if not search.pool.has_operations:
            return None
        last = max(place for place, each in enumerate(hits) if each)
        other_uses = set(hits[last][0].used_by) - set(marks[last][1])
        if rivals and sum(map(bool, rivals[0][1])) == sum(map(bool, hits)):
            return name if not other_uses and len(rivals[0][2]) > len(marks) else None
        # Code that goes on with another of the reference's steps has them in another order. That
        # is a mistake of its own, of which this one's hint would be false.
        steps = {known.made_by for known in search.pool.known if known.in_reference}
        return name if other_uses.isdisjoint(steps) else None
    return None


def _marks(nodes: Sequence[Node]) -> Iterator[Mark]:
    """Sum up each value in a summary of five numbers, which do not depend on its layout.

    A value that does not come from the inputs is left out. Any program might compute such a
    constant, so it is no evidence of a mistake.
    """
    previous: Sequence[float] = ()
    marks: list[Mark] = []
    for node in nodes:
        if not node.is_float or not node.is_whole or node.values is None or node.values.size < 8:
            continue
        numbers = levelled(node.values).ravel()
        shown = numbers[np.abs(numbers) < HUGE]
        if np.isnan(numbers).any() or len(np.unique(shown)) < 4:
            continue
        if any(each.operation == GIVEN for each in node.ancestors()):
            size = np.abs(shown).max()
            moments = (
                size,
                shown.min(),
                shown.mean(),
                shown.std(),
                size * shown.size / numbers.size,
            )
            summary = [float(f"{each:.7g}") for each in moments]
            if summary == previous:
                marks.pop()
            uses = {family(child) for child in node.children if child.operation != RETURN}
            marks.append(Mark(summary, sorted(uses)))
            previous = summary
    yield from marks


def evident(
    search: Search, findings: Sequence[Finding], task_id: str, known: Collection[str]
) -> list[str]:
    """Give the mistakes that any task can have, and that a trace shows outright."""
    return [name for name in dict.fromkeys(_evident(search, findings, task_id)) if name in known]


def _evident(search: Search, findings: Sequence[Finding], task_id: str) -> Iterator[str]:
    if search.crash and MISSING_DEVICE.search(search.crash.error):
        yield "hard-coded-device"
    for finding in findings:
        if finding.cause is Cause.CUT:
            yield "detached"
        elif finding.cause is Cause.LEARNED:
            yield f"learned-{task_id}"
        elif finding.cause is Cause.CHANGED:
            yield from ("changes-input", f"mutates-{finding.symptom.changes}")
    for node in search.faulty:
        if "dropout" in node.operation:
            yield "dropout-in-eval"
        elif RANDOM.search(node.operation) and "parameter" in node.flags:
            yield "layer-built-in-forward"
    if any(n.is_float and n.values is not None and np.isnan(n.values).any() for n in search.path):
        for node in search.nodes:
            for exponent in node.operands if node.operation == "exp" else ():
                if any(k.in_reference and _overflows(k.distinct) for k in search.related(exponent)):
                    yield "unstable-softmax"


def _overflows(distinct: np.ndarray) -> bool:
    return bool(np.abs(distinct[distinct > -HUGE]).max(initial=0) > LARGEST_EXPONENT)
