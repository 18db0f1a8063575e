"""Explains a finding: what is wrong and where, and never what the right code is."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ...runtime.source import describe_place, line_of
from ...runtime.trace import ASSIGN, MOVES, RESHAPES, RETURN, STAND_IN, Node, Place
from ...runtime.values import printable
from .findings import RANDOM, Cause, Finding
from .numbers import HUGE, levelled, same
from .pool import Known, Likeness, family
from .search import Search

SIGNS = {"sub": "-", "rsub": "-", "add": "+", "mul": "*", "div": "/", "invert": "~", "matmul": "@"}
WORDS = {"getitem": "Indexing", "setitem": "The assignment", STAND_IN: "The call", ASSIGN: "It"}


def explain(search: Search, finding: Finding, sources: Mapping[str, str]) -> str:
    return point_at(finding.places, _Explanation(search, finding, sources).sentences(), sources)


def point_at(places: Sequence[Place], sentences: Iterable[str], sources: Mapping[str, str]) -> str:
    def quoted(file: str, line: int) -> str:
        code = printable(line_of(sources, file, line), 110)
        return f"{printable(describe_place(sources, file, line), 200)}:  {code}"

    first, *others = places
    lines = [quoted(*first), *filter(None, sentences)]
    if others:
        lines += ["If that line is right, look at:", *(f"  {quoted(*each)}" for each in others)]
    return "\n".join(lines)


class _Explanation:
    def __init__(self, search: Search, finding: Finding, sources: Mapping[str, str]) -> None:
        self._search, self._pool, self._sources = search, search.pool, sources
        self._finding, self._culprit, self._symptom = finding, finding.culprit, finding.symptom

    def sentences(self) -> Iterator[str]:
        culprit, symptom = self._culprit, self._symptom
        made = culprit.name or "its result"
        match self._finding.cause:
            case Cause.STRANGE | Cause.FEEDS if not symptom.error and symptom.operation != RETURN:
                yield from self._strange()
            case Cause.FEEDS if not symptom.error:
                yield "This line decides the part of the result that is wrong."
            case Cause.BRANCH:
                yield "Your values are right up to here. This line decides which way the code goes."
                yield f"On the way that it takes, a step is missing before {self._line(symptom)}."
            case Cause.LATE:
                yield f"This step comes too late. It is due before {self._line(symptom)}."
            case Cause.KEPT:
                yield "An earlier call was right. This one uses what it kept, for another input."
            case Cause.REPEATED:
                yield "This line works out the same values as an earlier one. Two things are due."
            case Cause.MISFIT:
                yield f"This line makes {self._described(culprit)}."
                if culprit.kind.startswith("torch.return_types"):
                    yield "That is a pair, of the values and their indices, and not one tensor."
                elif culprit.is_tensor:
                    yield f"No known right solution hands it on like that. {self._due(culprit)}"
                if symptom.operation == STAND_IN and not symptom.error:
                    yield f"What is called on {self._line(symptom)} then gives wrong values."
            case Cause.SKIPPED:
                after = self._following([culprit])
                yield f"Your values are right up to and with this line: {made} is {culprit.shape}."
                use = "is returned" if symptom.operation == RETURN else "is used"
                yield (
                    f"It {use} on {self._line(symptom)} as it is, and right solutions do more "
                    f"with it first. {_at(after[:1], 'What comes next belongs to')}"
                )
            case Cause.DISCARDED:
                yield "This line changes nothing that is used later."
                if culprit.is_tensor:
                    yield f"{_subject(culprit)} makes a new tensor, and no variable keeps it."
            case Cause.RESULT:
                yield from self._result()
            case Cause.CHANGED:
                if culprit is not symptom:
                    yield "This gives the same tensor a second name, and makes no copy."
                subject = "This line" if culprit is symptom else f"Then {self._line(symptom)}"
                yield f"{subject} overwrites `{symptom.changes}`, which belongs to the caller."
            case Cause.CUT:
                yield "The values here are right, but no gradient can pass back through them."
                yield "What went into this line took gradients, and what comes out does not."
            case Cause.HOOKED:
                yield "Your values are right. The hook that this line sets can change a gradient."
            case Cause.BENT:
                yield "The values are right. Going back through this line, the gradient goes wrong."
            case Cause.LEARNED:
                yield "From this line on the values take a gradient, so training would change them."
            case Cause.BAD_GRADIENT:
                yield f"Going back through {self._line(symptom)}, the gradient stops being finite."
                yield _not_finite(culprit)
        if self._search.crash:
            yield from self._crash(self._search.crash)

    def _strange(self) -> Iterator[str]:
        node = self._symptom
        line = (each for each in self._search.path if each.places == node.places)
        read = {each for made in line for each in made.operands if self._search.is_right(each)}
        named = [each for each in map(_named, sorted(read, key=lambda n: n.number)) if each.name]
        if named:
            yield f"Up to here your values are right: {_shapes(named)}."
        if node.places[0] != self._finding.places[0]:
            opening = f"It leads to the first wrong result, on {self._line(node)}."
        else:
            opening = "This line is the first whose result no known right solution computes."
        neighbours = self._neighbours(node)
        yield f"{opening} {_at(neighbours, 'It belongs to')}".strip()
        yield _not_finite(node) or self._difference(node, neighbours)

    def _result(self) -> Iterator[str]:
        node = self._symptom
        if node.operation == RETURN and node.kind == "float" and node.values is not None:
            # Arithmetic on plain numbers leaves no trace inside a line, so nothing is known of it.
            yield f"The result, {float(node.values):.6g}, is not the number that is due."
            return
        yield "Every value that the trace could follow is one that right solutions compute too."
        if node.operation == RETURN and node.is_tensor:
            yield f"Yet the result, {self._described(node)}, is not the one that is due there."
        else:
            yield "So the fault lies in which of them is used, and this line is the likeliest."

    def _crash(self, crash: Node) -> Iterator[str]:
        is_here = crash.places[0] == self._finding.places[0]
        where = "This line" if is_here else f"Later, {self._line(crash)}"
        operands = [each for each in crash.operands if crash.operation or each.name]
        operands = [] if crash.error.startswith("NameError") else operands
        described = list(dict.fromkeys(map(self._described, operands[:3])))
        sign = f"`{SIGNS.get(crash.operation, crash.operation)}`"
        subject = sign if crash.operation not in ("", *WORDS) else "it"
        yield f"{where} fails" + (
            f": {subject} got {' and '.join(described)}." if operands else "."
        )
        if crash.operation == "view" and "stride" in crash.error:
            moved = next((n for n in crash.ancestors() if n.operation in MOVES), None)
            if moved and moved.places:
                yield (
                    f"{moved.operation}, on {self._line(moved)}, moved axes without moving the "
                    "numbers in memory, and view cannot work on such a tensor."
                )
        elif "bool" in crash.error and crash.operation in ("sub", "rsub", "neg"):
            yield "A boolean tensor holds truth values, and has no arithmetic of that kind."
        elif (
            re.search("must match|broadcast", crash.error)
            and crash.operation != "cat"
            and crash.operands[1:]
        ):
            yield "Broadcasting lines axes up from the right. Each pair must match, or have a 1."

    def _following(self, nodes: Sequence[Node]) -> list[Known]:
        """Give what the reference computes next from these values. What uses most comes first."""
        kin = [set(self._search.kin(node)) for node in nodes]
        children = {c for each in kin for k in each for c in self._pool.children(k)}
        new = [child for child in children if not any(child in each for each in kin)]

        order = self._pool.known.index
        firsts = (min((order(k) for k in each if k.in_reference), default=0) for each in kin)
        all_known_from = max(firsts, default=0)  # An earlier step could not have read them all.

        def rank(known: Known) -> tuple[int, bool, bool, int]:
            taken = sum(not each.isdisjoint(self._pool.parents(known)) for each in kin)
            return -taken, not known.in_reference, order(known) < all_known_from, order(known)

        return sorted(new, key=rank)

    def _neighbours(self, node: Node) -> list[Known]:
        """Give the right values that the student most likely meant this one to be."""
        operands = [each for each in node.operands if self._search.match(each).known]
        if self._search.match(node).likeness is Likeness.SCRAMBLED:
            equal = [k for each in operands for k in self._search.match(each).known]
            return [c for k in equal if k.in_reference for c in self._pool.children(k)][:1]
        size = int(np.prod(node.shape))
        fitting = [known for known in self._following(operands) if np.prod(known.shape) == size]
        return sorted(fitting, key=lambda known: known.made_by != family(node))[:8]

    def _difference(self, node: Node, neighbours: Sequence[Known]) -> str:
        subject = _subject(node)
        if node.values is None:
            return ""
        if RANDOM.search(node.operation):
            return f"{subject} draws random numbers, so no two calls agree."
        if self._search.match(node).likeness is Likeness.SCRAMBLED:
            if node.operation in RESHAPES:
                before = node.operands[0].operation if node.operands else ""
                is_swap = any(sorted(n.shape) == sorted(node.shape) for n in node.operands)
                return f"{subject} gave {node.shape} and kept the numbers in their old order. " + (
                    "Check that order."
                    if before in MOVES and not is_swap
                    else "Moving an axis is another operation."
                )
            return f"{subject} gave {node.shape}, with the right numbers in the wrong places."
        if not node.shape:
            return f"{node.name or 'It'} is {float(node.values):.6g}."
        mine = levelled(node.values).squeeze()
        for known in neighbours:
            if known.numbers.shape == mine.shape and (said := _contrast(mine, known)):
                return f"{subject} gave {node.shape}. {said}"
        return f"{subject} gave {self._described(node)}." if node.is_tensor else ""

    def _due(self, node: Node) -> str:
        for known in self._search.match(node).known:
            if tuple(known.shape) == node.shape and known.kind != node.kind:
                return "Its shape is right, and its type is not."
        return ""

    def _described(self, node: Node) -> str:
        if not node.is_tensor:
            return f"{'an' if node.kind.startswith('i') else 'a'} {node.kind}"
        article = "an" if node.kind.startswith("i") else "a"
        tensor = f"{article} {node.kind} tensor {node.shape}{self._axes(node.shape)}"
        return f"`{node.name}`, {tensor}" if node.name else tensor

    def _axes(self, shape: tuple[int, ...]) -> str:
        """Name the axes as the task does. A named shape of the same sizes settles any doubt."""
        sizes = [size for size in shape if size != 1]
        names: dict[int, list[str]] = {}
        for known, labels in self._pool.axes:
            pairs = [pair for pair in zip(known, labels, strict=True) if pair[0] != 1]
            if sizes and [size for size, _ in pairs] == sizes:
                left = iter(label for _, label in pairs)
                return f" = ({', '.join('1' if size == 1 else next(left) for size in shape)})"
            for size, label in pairs:
                names.setdefault(size, []).extend([label] * (not label.isdigit()))
        if not sizes or not all(names.get(size) for size in sizes):
            return ""
        shown = ("/".join(dict.fromkeys(names.get(size, [str(size)]))) for size in shape)
        return f" = ({', '.join(shown)})"

    def _line(self, node: Node) -> str:
        place = describe_place(self._sources, *node.places[0])
        file = self._finding.places[0][0]
        return place.removeprefix(f"{file}, ")


def _subject(node: Node) -> str:
    return WORDS.get(node.operation) or SIGNS.get(node.operation, node.operation)


def _named(node: Node) -> Node:
    """Give the variable that a value is known by. One with no name takes that of its source."""
    while not node.name and len(node.operands) == 1 and node.operation in (*RESHAPES, *MOVES):
        node = node.operands[0]
    return node


def _shapes(nodes: Sequence[Node]) -> str:
    shapes = {node.name: node.shape for node in nodes[:3]}
    if len(shapes) == 2 and len(set(shapes.values())) == 1:
        return f"{' and '.join(shapes)} are both {nodes[0].shape}"
    return ", ".join(f"{name} is {shape}" for name, shape in shapes.items())


def _at(known: Sequence[Known], opening: str) -> str:
    return f"{opening} {known[0].step}." if known and known[0].step else ""


def _not_finite(node: Node) -> str:
    if node.values is None or not node.is_float:
        return ""
    for what, test in (("NaN", np.isnan), ("+inf", np.isposinf)):
        had_it = any(each.values is not None and test(each.values).any() for each in node.operands)
        if test(node.values).any() and not had_it:
            return f"{_subject(node)} gave the first {what}."
    return ""


def _contrast(mine: np.ndarray, known: Known) -> str:
    """Say how some numbers differ from right ones of the same shape, if it is in a simple way."""
    right = known.numbers
    is_hidden, should_be = mine == -HUGE, right == -HUGE
    is_filled = should_be.any() and not is_hidden.any() and np.ptp(mine[should_be]) == 0
    if is_filled and same(mine[~should_be], right[~should_be], known.gap):
        return "It is right, except at the positions that the mask hides."
    if should_be.any() and np.array_equal(is_hidden, ~should_be):
        return "It hides exactly the positions that should stay."
    if is_hidden.any() or should_be.any() or not right.any():
        return ""
    factor = float(mine.ravel() @ right.ravel() / (right.ravel() @ right.ravel()))
    if not factor or not same(mine / factor, right, known.gap):
        return ""
    if abs(factor + 1) < 1e-4:
        return "It has the right numbers, with the wrong sign."
    return f"Its numbers are {factor:.4g} times those of the nearest right value."
