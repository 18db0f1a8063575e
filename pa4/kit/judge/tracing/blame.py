"""Decides which line is to blame for a wrong result.

The symptom is the first value that no right solution computes. Its own line is at fault, unless a
rule finds a culprit: another line that explains the symptom, such as one that made a wrong mask.
The rules are tried in order, and the first culprit stands.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

from ...runtime.trace import GIVEN, PICKS, Node
from ...source.edit import Place
from .findings import MOST_LINES, Cause, Finding
from .rules import inputs, layouts, loops, steps
from .search import Search

Rule = Callable[[Search, Node], Node | None]


RULES: Sequence[tuple[Cause, Rule]] = (
    (Cause.DISCARDED, steps.discarded),
    (Cause.RESULT, loops.wrong_collection),
    (Cause.MISFIT, layouts.wrong_type),
    (Cause.FEEDS, layouts.ill_prepared),
    (Cause.FEEDS, inputs.pieces_mixed_up),
    (Cause.FEEDS, loops.index_out_of_range),
    (Cause.MISFIT, layouts.wrong_object),
    (Cause.MISFIT, layouts.misfit),
    (Cause.FEEDS, loops.wrong_series),
    (Cause.FEEDS, loops.wrong_columns),
    (Cause.FEEDS, inputs.wrong_mask),
    (Cause.FEEDS, inputs.strange_input),
    (Cause.FEEDS, inputs.wrong_size),
    (Cause.SKIPPED, steps.renamed),
    (Cause.FEEDS, inputs.other_way),
    (Cause.BRANCH, steps.wrong_turn),
    (Cause.SKIPPED, steps.before_gap),
    (Cause.REPEATED, steps.repeated),
    (Cause.RESULT, loops.never_reset),
    (Cause.RESULT, loops.innermost_loop),
    (Cause.RESULT, layouts.maker),
)


def wrong_result(search: Search) -> Iterator[Finding]:
    if not search.wrong_results:
        return
    distinctive = [node for node in search.faulty if search.match(node).is_distinctive]
    symptom = next(iter(distinctive or search.faulty or search.wrong_results))
    if search.crash and not distinctive:
        symptom = search.crash
    cause = Cause.CRASH if symptom.error else Cause.STRANGE if search.faulty else Cause.RESULT
    blamed = ((cause, rule(search, symptom)) for cause, rule in RULES)
    cause, culprit = next(((c, n) for c, n in blamed if n and n.places), (cause, symptom))
    is_made_wrong = cause in (Cause.STRANGE, Cause.FEEDS, Cause.MISFIT)
    if is_made_wrong and (number := inputs.typed_in(search, culprit)):
        cause, culprit = Cause.FEEDS, number
    behind = sorted(culprit.parents, key=lambda node: (node.is_tensor, node.kind == "int"))
    behind = [node for node in behind if "." not in node.name and node.places != culprit.places]
    if "loop" in culprit.flags:
        behind = [*loops.enclosing(culprit)]
        near = [*behind[:1], symptom]
    elif cause in (Cause.FEEDS, Cause.MISFIT):
        near = [symptom, *behind[:1]]
    else:
        near = [symptom]
    # A test may have kept the code from a step, or sent it down the wrong branch.
    tests = [node for node in search.nodes[: symptom.number][::-1] if "test" in node.flags]
    if cause is Cause.SKIPPED:
        near += [node for node in tests[:1] if node.number > culprit.number]
    if cause is Cause.BRANCH:
        near = [*tests[:1], *near]
    suspects = [culprit, *near, *_runners_up(search, symptom), *tests]
    yield Finding(cause, culprit, symptom, _places(search, suspects))


def _runners_up(search: Search, symptom: Node) -> Iterator[Node]:
    """Yield other suspects, the likeliest first."""
    on_path = set(search.path)
    before = [node for node in symptom.ancestors() if node.places]
    if "out of" in symptom.error:
        yield from (
            n
            for n in before
            if n.kind == "int" and n.places[1:] == symptom.places[1:] and n.operands
        )
    # Next come the values that the symptom's line takes from other lines. Those that are least like
    # a right solution's come first.
    here = [symptom, *(node for node in before if node.places == symptom.places)]
    read = [n for node in here for n in node.parents if n.places and n not in here]
    yield from (node for node in read if search.match(node).is_faulty or node.kind == "slice")
    yield from (n for n in read if n.is_tensor and not search.is_exact(n))
    yield from (node for node in read if node.operation in PICKS and search.is_right(node))
    yield from (n for n in search.faulty[:6] if not any(p in search.faulty for p in n.parents))
    if all(node.operation != GIVEN or not node.is_float for node in symptom.ancestors()):
        yield from itertools.islice((n for n in before if n.kind == "float" and n.name), 1)
    yield from sorted((n for n in read if n.is_tensor or n.is_float), key=lambda n: -n.number)
    yield from sorted((n for n in read if "." not in n.name), key=lambda node: bool(node.name))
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
