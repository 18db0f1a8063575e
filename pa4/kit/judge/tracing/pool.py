"""The pool: all that the right solutions compute on one case. It holds none of their code."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...runtime.trace import FILL, GIVEN, REARRANGING, Node
from ...runtime.values import Array
from .numbers import HUGE, are_among, core, keeps_axes, levelled, margin, same

TABLE_ROWS = 32
LEAST_WORD = 10**6  # The recorder makes a word a checksum, which is almost always above this.
FAMILIES = {
    "product": "matmul bmm einsum mm baddbmm",
    "scale": "div mul truediv rdiv rmul divide",
    "fill": "masked_fill where",
}
_FAMILY = {name: family for family, names in FAMILIES.items() for name in names.split()}


def family(node: Node) -> str:
    """Give one name to operations that do the same job, such as bmm and mm."""
    name = _FAMILY.get(node.operation, node.operation)
    is_elementwise = name == "scale" and sum(bool(each.shape) for each in node.operands) > 1
    return node.operation if is_elementwise else name


@dataclass(eq=False)
class Known:
    """One value that some right solution computes."""

    values: Array
    shape: Sequence[int]
    kind: str
    step: str = ""  # such as "step 3, the scores"
    in_reference: bool = False
    has_gradient: bool = False
    gradient: float | None = None  # the norm of the one that a backward pass gave it
    made_by: str | None = None  # the family of its operation, which students are never given
    parents: list[int] = field(default_factory=list)  # by their places in the pool

    @cached_property
    def numbers(self) -> Array:
        return levelled(self.values).squeeze()

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.numbers)

    @cached_property
    def gap(self) -> float:
        return margin(self.distinct)

    @cached_property
    def core(self) -> Array:
        return core(self.numbers)

    def is_shaped_as(self, node: Node) -> bool:
        return tuple(self.shape) == node.shape and (self.kind == node.kind or not node.is_tensor)


class Likeness(Enum):
    SAME = "a right solution computes this very value"
    PLAUSIBLE = "it has right numbers, in a layout that may be right"
    SCRAMBLED = "it has right numbers, in an order that cannot be right"
    STRANGE = "no right solution computes these numbers"
    UNKNOWN = "it says nothing by itself"


class Match(NamedTuple):
    """How a value of the student's compares with the pool."""

    likeness: Likeness
    known: Sequence[Known] = ()  # the values that it equals or, failing that, shares numbers with
    # Whether the match is evidence. A mask, an index or one number may be right by chance.
    is_distinctive: bool = False

    @property
    def is_faulty(self) -> bool:
        return self.likeness in (Likeness.STRANGE, Likeness.SCRAMBLED)


class Pool:
    def __init__(
        self,
        known: Sequence[Mapping[str, Any]],
        results: Sequence[Sequence[int]],
        axes: Sequence[Sequence[Any]] = (),
        constants: Sequence[float] = (),
    ) -> None:
        self.known = [Known(**fields) for fields in known]
        self.results = [[self.known[index] for index in each] for each in results]
        self.axes = [(tuple(shape), names) for shape, names in axes]  # shapes, and their names
        self.constants = constants
        # At home it has none. A rule must then not conclude that right solutions lack an operation.
        self.has_operations = any(known.made_by for known in self.known)

    def parents(self, known: Known) -> list[Known]:
        return [self.known[index] for index in known.parents]

    def children(self, known: Known) -> list[Known]:
        return self._children.get(known, [])

    def descendants(self, start: Sequence[Known]) -> list[Known]:
        queue, seen = list(start), set(start)
        for known in queue:
            queue += (new := [child for child in self.children(known) if child not in seen])
            seen.update(new)
        return queue

    def related(self, known: Known) -> list[Known]:
        """The values that hold the same numbers, in any layout."""
        if known not in self._related:
            sharing = self._holding(known.distinct)
            self._related[known] = [
                k for k in sharing if are_among(k.distinct, known.distinct, k.gap)
            ]
        return self._related[known] or [known]

    def holders(self, known: Known) -> list[Known]:
        """Give the values that hold all of this one's numbers, as a tensor holds its slices'."""
        return [known, *self._holding(known.distinct)]

    def is_usual(self, number: float) -> bool:
        """Whether some right solution uses this number, or its reciprocal."""
        return bool(np.isclose(self._constants, abs(number), rtol=1e-5, atol=0).any())

    def match(self, node: Node) -> Match:
        if node.operation == GIVEN and node.values is None:
            return Match(Likeness.SAME)
        if node.values is None:
            return Match(Likeness.UNKNOWN)
        numbers = levelled(node.values).squeeze()
        before = node.parents[0].values if node.operation == FILL and node.parents else None
        if before is not None and before.shape == node.values.shape:
            return self._match_fill(node, numbers, numbers != levelled(before).squeeze())
        found = self._match_numbers(node, numbers)
        return found._replace(likeness=Likeness.SAME) if node.operation == GIVEN else found

    def _match_numbers(self, node: Node, numbers: Array) -> Match:
        distinct = np.unique(numbers)
        if np.isnan(distinct[-1]) or (distinct[-1] == HUGE and distinct[0] == -HUGE):
            return Match(Likeness.STRANGE, is_distinctive=True)
        is_distinctive = len(distinct) > 2 and bool((distinct % 1).any())
        shaped = self._by_shape.get(numbers.shape, ())
        first = numbers.flat[0]
        near = (k for k in shaped if abs(k.numbers.flat[0] - first) <= k.gap)
        if equal := [k for k in near if same(numbers, k.numbers, k.gap)]:
            return Match(Likeness.SAME, equal, is_distinctive)
        if is_distinctive and (tables := self._tables(numbers)):
            if equal := [known for known, mine, right in tables if same(mine, right, known.gap)]:
                return Match(Likeness.SAME, equal, True)
        if not is_distinctive:
            return Match(self._judge_pattern(node, numbers, distinct))

        sharing = list(self._holding(distinct))
        if not sharing:
            return Match(self._judge_table(numbers, distinct, node), is_distinctive=True)
        whole = [k for k in sharing if are_among(k.distinct, distinct, k.gap)]
        if not whole and len(distinct) < 8 and _is_constant(node):
            # So few numbers may be among the right ones by chance.
            return Match(Likeness.STRANGE, is_distinctive=True)
        if not whole and all(map(self._is_looked_up, sharing)):
            # These are rows of a table, and no right solution looks them all up.
            return Match(Likeness.STRANGE, is_distinctive=True)
        is_reordered = any(k.numbers.shape == numbers.shape for k in whole or sharing)
        finest = sorted(whole or sharing, key=lambda k: -k.numbers.ndim)[:6]
        is_intact = not is_reordered and any(keeps_axes(numbers, k.numbers, k.gap) for k in finest)
        is_intact |= _only_splits(numbers, finest[0])
        is_intact = not self._tables(numbers) if is_table(node) else is_intact
        return Match(Likeness.PLAUSIBLE if is_intact else Likeness.SCRAMBLED, finest, True)

    def _is_looked_up(self, known: Known) -> bool:
        return any(child.made_by == "embedding" for child in self.children(known))

    def _match_fill(self, node: Node, numbers: Array, written: Array) -> Match:
        """A tensor that is filled piece by piece is judged by the piece that was just written."""
        if not written.any():
            return Match(Likeness.UNKNOWN)
        shaped = self._tables(numbers) if is_table(node) else []
        shaped = shaped or [(k, numbers, k.numbers) for k in self._by_shape.get(numbers.shape, ())]
        if equal := [known for known, mine, right in shaped if same(mine, right, known.gap)]:
            return Match(Likeness.SAME, equal, True)
        for known, mine, right in shaped:
            piece = written[: len(mine)] if written.ndim else written
            if same(mine[piece], right[piece], known.gap):
                return Match(Likeness.UNKNOWN)
        distinct = np.unique(numbers[written])
        if not shaped and not (distinct % 1).any():
            return Match(Likeness.UNKNOWN)
        if next(self._holding(distinct), None) is None:
            may_be_right = self._judge_table(numbers, distinct, node) is Likeness.PLAUSIBLE
            return Match(
                Likeness.UNKNOWN if may_be_right else Likeness.STRANGE, is_distinctive=True
            )
        return Match(Likeness.SCRAMBLED if shaped else Likeness.UNKNOWN, is_distinctive=True)

    def _tables(self, numbers: Array) -> list[tuple[Known, Array, Array]]:
        """Pair a table with each right value of its width, both cut to the rows they share."""
        if numbers.ndim != 2 or len(numbers) < TABLE_ROWS:
            return []
        return [
            (known, numbers[:TABLE_ROWS], known.numbers[:TABLE_ROWS])
            for shape, shaped in self._by_shape.items()
            if shape[1:] == numbers.shape[1:] and shape[0] >= TABLE_ROWS
            for known in shaped
        ]

    def _judge_table(self, numbers: Array, distinct: Array, node: Node) -> Likeness:
        """A table that is worked out in advance may have more rows than any right solution's."""
        if is_table(node) and not self._tables(numbers):
            for known in self.known:
                is_part = 8 < len(known.distinct) < len(distinct) and (known.distinct % 1).any()
                if is_part and are_among(known.distinct, distinct, known.gap / 4):
                    return Likeness.PLAUSIBLE
        return Likeness.STRANGE

    def _judge_pattern(self, node: Node, numbers: Array, distinct: Array) -> Likeness:
        """Judge a mask, some indices or a single number."""
        if len(distinct) == 1:
            return self._judge_number(node, distinct)
        if node.kind == "list" and distinct[0] < LEAST_WORD and numbers.shape not in self._by_shape:
            # The list is probably still being filled, so it is too early to judge.
            return Likeness.UNKNOWN
        mine = core(numbers)
        if np.array_equal(distinct, np.arange(len(distinct))) and mine.size == len(distinct):
            # These are the numbers 0, 1, 2 and so on, which any program may make.
            return Likeness.PLAUSIBLE
        is_mask = len(distinct) == 2 and set(distinct) <= {0, 1, -1, -HUGE}
        if distinct[0] > LEAST_WORD:
            return self._judge_words(distinct)
        whole = mine
        for known in self.known:
            # A right mask may be repeated along its rows, to fit a batch that has absorbed another
            # axis.
            rows = len(known.core) if known.core.ndim == whole.ndim == 2 and is_mask else 0
            is_repeated = rows and len(whole) % rows == 0
            mine = core(whole.reshape(rows, -1, whole.shape[1])) if is_repeated else whole
            if known.core.size == mine.size and len(known.distinct) == len(distinct):
                for right in (known.core, known.core.T):
                    pattern = right == known.distinct[0]
                    if same(mine, right, known.gap) or (
                        is_mask and any(np.array_equal(mine == x, pattern) for x in distinct)
                    ):
                        return Likeness.PLAUSIBLE
        is_row = any(
            known.numbers.shape[1:] == numbers.shape and (known.numbers == numbers).all(-1).any()
            for known in self.known
            if numbers.ndim == 1
        )
        return Likeness.PLAUSIBLE if is_row else Likeness.STRANGE

    def _judge_words(self, words: Array) -> Likeness:
        """Judge a set of words. One that is mostly a right set is a failed attempt at that set."""
        for known in self.known:
            shared = np.isin(words, known.distinct).sum() if known.distinct[0] > LEAST_WORD else 0
            if 2 * shared > max(len(words), len(known.distinct)):
                return Likeness.STRANGE
        return Likeness.UNKNOWN

    def _judge_number(self, node: Node, distinct: Array) -> Likeness:
        number = float(distinct[0])
        is_made = node.operation not in REARRANGING and "like" not in node.operation
        source = node.operands[0].values if node.operands and is_made else None
        if (
            node.is_float
            and source is not None
            and (source != source.round()).any()
            and "new" not in node.operation
        ):
            # A whole tensor was reduced to one number that no right solution has.
            return Likeness.STRANGE
        if not node.is_float or number in (0, 1, -1, -HUGE):
            return Likeness.UNKNOWN
        is_held = any(number % 1 or len(k.distinct) < 16 for k in self._holding(distinct))
        return Likeness.PLAUSIBLE if is_held or self.is_usual(number) else Likeness.STRANGE

    def _holding(self, distinct: Array) -> Iterator[Known]:
        """Yield the values that hold all of these numbers."""
        numbers, owners, gaps = self._index
        sample = distinct[len(distinct) // 2]
        reach = max(gaps.max(initial=0), 0)
        start, stop = np.searchsorted(
            numbers, [sample - reach, np.nextafter(sample + reach, np.inf)]
        )
        near = np.abs(numbers[start:stop] - sample) <= gaps[owners[start:stop]]
        gap = margin(distinct)
        for index in np.unique(owners[start:stop][near]):
            known = self.known[index]
            if are_among(distinct, known.distinct, min(gap, known.gap)):
                yield known

    @cached_property
    def _index(self) -> tuple[Array, Array, Array]:
        """Sort all of the pool's numbers, so that finding the values that hold one is fast.

        Give the numbers, the value that each is from, and each value's margin.
        """
        numbers = np.concatenate([known.distinct for known in self.known])
        owners = np.repeat(np.arange(len(self.known)), [len(k.distinct) for k in self.known])
        order = np.argsort(numbers)
        return numbers[order], owners[order], np.array([known.gap for known in self.known])

    @cached_property
    def _constants(self) -> Array:
        """The single numbers that right solutions use, and their reciprocals."""
        single = (known.distinct[0] for known in self.known if len(known.distinct) == 1)
        axes = {size for known in self.known for size in known.shape}
        sizes = np.abs([*single, *self.constants, *axes])
        return np.concatenate([sizes, 1 / sizes[sizes > 0]])

    @cached_property
    def _by_shape(self) -> dict[tuple[int, ...], list[Known]]:
        shapes: dict[tuple[int, ...], list[Known]] = {}
        for known in self.known:
            shapes.setdefault(known.numbers.shape, []).append(known)
        return shapes

    @cached_property
    def _children(self) -> dict[Known, list[Known]]:
        children: dict[Known, list[Known]] = {}
        for known in self.known:
            for parent in self.parents(known):
                children.setdefault(parent, []).append(known)
        return children

    @cached_property
    def _related(self) -> dict[Known, list[Known]]:
        return {}


def _only_splits(numbers: Array, finest: Known) -> bool:
    """Whether the numbers are right ones whose last axis has only been split.

    No right solution shows how that axis should be split, so no such split is called scrambled.
    """
    right = finest.numbers
    is_finer = numbers.ndim > right.ndim and numbers.shape[: right.ndim - 1] == right.shape[:-1]
    return is_finer and same(numbers.ravel(), right.ravel(), finest.gap)


def is_table(node: Node) -> bool:
    """Whether a value is a table: one worked out in advance, for more rows than any input has."""
    return max(node.shape, default=0) >= TABLE_ROWS and _is_constant(node)


def _is_constant(node: Node) -> bool:
    return not any(each.operation == GIVEN for each in node.ancestors())
