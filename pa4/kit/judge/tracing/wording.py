"""Explains a finding: what is wrong and where, and never what the right code is."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ...runtime.quoting import describe_place, line_of
from ...runtime.trace import ASSIGN, GIVEN, MOVES, REARRANGING, RESHAPES, RETURN, STAND_IN, Node
from ...runtime.values import printable
from ...source.edit import Place
from .findings import RANDOM, Cause, Finding
from .numbers import HUGE, levelled, same
from .pool import Known, Likeness, family
from .search import Search

SIGNS = {"sub": "-", "rsub": "-", "add": "+", "mul": "*", "div": "/", "invert": "~", "matmul": "@"}
SIGNS |= {"gt": ">", "ge": ">=", "lt": "<", "le": "<=", "eq": "==", "ne": "!="}
WORDS = {"getitem": "Indexing", "setitem": "The assignment", STAND_IN: "The call", ASSIGN: "It"}


def explain(search: Search, finding: Finding, sources: Mapping[str, str]) -> str:
    return suspect(finding.places, sentences_of(search, finding, sources, False), sources)


def sentences_of(
    search: Search, finding: Finding, sources: Mapping[str, str], is_confirmed: bool
) -> Iterator[str]:
    """Until an edit has confirmed the line, what the rules infer is said as a suspicion."""
    explanation = _Explanation(search, finding, sources, is_confirmed)
    yield from explanation.facts()
    if not is_confirmed:
        yield from explanation.guesses()
    if search.crash:
        yield from explanation.crash(search.crash)


def suspect(places: Sequence[Place], sentences: Iterable[str], sources: Mapping[str, str]) -> str:
    return f"Probably {point_at(places, sentences, sources)}"


def point_at(
    places: Sequence[Place],
    sentences: Iterable[str],
    sources: Mapping[str, str],
    before_others: str = "If that line is right, look at:",
) -> str:
    def quoted(file: str, line: int) -> str:
        code = printable(line_of(sources, file, line), 110)
        return f"{printable(describe_place(sources, file, line), 200)}:  {code}"

    first, *others = places
    lines = [quoted(*first), *filter(None, sentences)]
    if others:
        lines += [before_others, *(f"  {quoted(*each)}" for each in others)]
    return "\n".join(lines)


class _Explanation:
    def __init__(
        self, search: Search, finding: Finding, sources: Mapping[str, str], is_confirmed: bool
    ) -> None:
        self._search, self._pool, self._sources = search, search.pool, sources
        self._finding, self._culprit, self._symptom = finding, finding.culprit, finding.symptom
        self._is_confirmed = is_confirmed

    def facts(self) -> Iterator[str]:
        """Yield what the trace shows, whichever line is at fault."""
        culprit, symptom = self._culprit, self._symptom
        match self._finding.cause:
            case Cause.STRANGE | Cause.FEEDS if not symptom.error and symptom.operation != RETURN:
                yield from self._strange()
            case Cause.MISFIT if culprit.kind.startswith("torch.return_types"):
                yield "This makes a pair, of the values and their indices, and not one tensor."
            case Cause.MISFIT if culprit.kind == "tuple":
                yield "This line makes a tuple of several results. Unpack it, or pick one of them."
            case Cause.MISFIT:
                yield f"One value on this line is {self._described(culprit)}."
                yield self._other_type(culprit)
            case Cause.DISCARDED if culprit.is_tensor:
                yield f"{_subject(culprit)} makes a new tensor, and no variable keeps it."
            case Cause.DISCARDED:
                yield "This line changes nothing that is used later."
            case Cause.CHANGED:
                if culprit is not symptom:
                    yield "This gives the same tensor a second name, and makes no copy."
                subject = "This line" if culprit is symptom else f"Then {self._line(symptom)}"
                yield f"{subject} overwrites `{symptom.changes}`, which belongs to the caller."
            case Cause.CUT:
                yield "A value on this line is cut off, so that no gradient passes back through it."
            case Cause.HOOKED:
                yield "The hook that this line sets can change a gradient."
            case Cause.LEARNED:
                yield "From this line on the values take a gradient, so training would change them."
            case Cause.BAD_GRADIENT:
                yield f"Going back through {self._line(symptom)}, the gradient stops being finite."
                yield _not_finite(culprit)

    def guesses(self) -> Iterator[str]:
        symptom = self._symptom
        match self._finding.cause:
            case Cause.FEEDS if not symptom.error and symptom.operation == RETURN:
                yield "The wrong part of the result seems to depend on this line."
            case Cause.BRANCH:
                yield f"The branch taken here may skip a step before {self._line(symptom)}."
            case Cause.REPEATED:
                yield "The same values were worked out before, so one of the two may be wrong."
            case Cause.MISFIT if symptom.places != self._culprit.places and not symptom.error:
                yield f"That may not be what {self._line(symptom)} needs."
            case Cause.SKIPPED if symptom.places[:1] == self._culprit.places[:1]:
                yield "A step may be missing or wrong on this line."
            case Cause.SKIPPED:
                yield f"A step may be missing or wrong between here and {self._line(symptom)}."
            case Cause.RESULT:
                yield "The result is wrong, and no one step stands out. This line is the likeliest."
            case Cause.BENT:
                yield "The gradient seems to go wrong on its way back through this line."

    def _strange(self) -> Iterator[str]:
        node = self._symptom
        neighbours = self._neighbours(node)
        if node.places[0] != self._finding.places[0]:
            yield f"It goes into a value that looks wrong, on {self._line(node)}."
            return
        if self._is_confirmed:
            yield self._step(node)
        else:
            yield f"Your values seem to go wrong first on this line. {self._step(node)}".strip()
        yield _not_finite(node) or self._difference(node, neighbours)

    def _step(self, node: Node) -> str:
        """Name a step only if the reference uses these values in no other. Inputs serve many."""
        operands = [
            n for n in node.operands if self._search.match(n).known and n.operation != GIVEN
        ]
        steps = {known.step for known in self._following(operands) if known.in_reference}
        is_one = len(steps) == 1 and all(steps)
        return f"Compare this line with the task's {steps.pop()}." if is_one else ""

    def crash(self, crash: Node) -> Iterator[str]:
        is_here = crash.places[0] == self._finding.places[0]
        where = "This line" if is_here else f"Later, {self._line(crash)}"
        operands = [each for each in crash.operands if crash.operation or each.name]
        if re.search("^NameError|NoneType", crash.error):  # The culprit is not among them.
            operands = []
        described = list(dict.fromkeys(self._described(each, crash) for each in operands[:3]))
        sign = f"`{SIGNS.get(crash.operation, crash.operation)}`"
        subject = sign if crash.operation not in ("", "bool", *WORDS) else "it"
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
        related = [set(self._search.related(node)) for node in nodes]
        children = {c for each in related for k in each for c in self._pool.children(k)}
        new = [child for child in children if not any(child in each for each in related)]

        order = self._pool.known.index
        firsts = (min((order(k) for k in each if k.in_reference), default=0) for each in related)
        all_known_from = max(firsts, default=0)  # An earlier step could not have read them all.

        def rank(known: Known) -> tuple[int, bool, bool, int]:
            taken = sum(not each.isdisjoint(self._pool.parents(known)) for each in related)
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
            if node.operation in (*REARRANGING, "cat", "stack"):
                return f"{subject} gave {node.shape}, and put the right numbers in a wrong order."
        if not node.shape:
            return f"{node.name} is {float(node.values):.6g}." if node.name else ""
        mine = levelled(node.values).squeeze()
        # Right values may be multiples of one another. The nearest in size is the likeliest meant.
        for known in sorted(neighbours, key=lambda each: abs(_size(each.numbers) - _size(mine))):
            if known.numbers.shape == mine.shape and (said := _contrast(mine, known)):
                return f"{subject} gave {node.shape}. {said}"
        is_odd = node.is_tensor and not any(known.is_shaped_as(node) for known in self._pool.known)
        return f"{subject} gave {self._described(node)}." if is_odd else ""

    def _other_type(self, node: Node) -> str:
        crash = self._search.crash
        is_of_type = crash and re.search("type|bool|long|float", crash.error, re.IGNORECASE)
        for known in self._search.match(node).known if is_of_type else ():
            if tuple(known.shape) == node.shape and known.kind != node.kind:
                return "Right solutions have these numbers in another type."
        return ""

    def _described(self, node: Node, user: Node | None = None) -> str:
        """One tensor may have several names, so only one that the line itself has is used."""
        if not node.is_tensor:
            return f"{'an' if node.kind.startswith('i') else 'a'} {node.kind}"
        article = "an" if node.kind.startswith("i") else "a"
        tensor = f"{article} {node.kind} tensor {node.shape}{self._axes(node.shape)}"
        places = (user or node).places
        words = re.findall(r"[\w.]+", line_of(self._sources, *places[0])) if places else []
        is_named = any(f"{word}.".startswith(f"{node.name}.") for word in words)
        return f"`{node.name}`, {tensor}" if node.name and is_named else tensor

    def _axes(self, shape: tuple[int, ...]) -> str:
        """Name the axes as the task does, if it names a shape of these very sizes."""
        sizes = [size for size in shape if size != 1]
        for known, labels in self._pool.axes if sizes else ():
            pairs = [pair for pair in zip(known, labels, strict=True) if pair[0] != 1]
            if [size for size, _ in pairs] == sizes:
                left = iter(label for _, label in pairs)
                return f" = ({', '.join('1' if size == 1 else next(left) for size in shape)})"
        for known, labels in self._pool.axes if sizes else ():
            names = dict(zip(known, labels, strict=True))
            if sorted(known) == sorted(shape) and len(names) == len(shape):  # in another order
                return f" = ({', '.join(names[size] for size in shape)})"
        return ""

    def _line(self, node: Node) -> str:
        place = describe_place(self._sources, *node.places[0])
        file = self._finding.places[0][0]
        return place.removeprefix(f"{file}, ")


def _subject(node: Node) -> str:
    return WORDS.get(node.operation) or f"`{SIGNS.get(node.operation, node.operation)}`"


def _not_finite(node: Node) -> str:
    if node.values is None or not node.is_float:
        return ""
    for what, test in (("NaN", np.isnan), ("+inf", np.isposinf)):
        had_it = any(each.values is not None and test(each.values).any() for each in node.operands)
        if test(node.values).any() and not had_it:
            return f"{_subject(node)} gave the first {what}."
    return ""


def _size(numbers: np.ndarray) -> float:
    return float(np.log(np.abs(numbers).max(initial=0) + 1e-30))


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
    return f"Its numbers are {factor:.4g} times those that a right solution has."
