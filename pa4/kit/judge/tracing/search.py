"""Walks back from a wrong result through a trace, and stops at values that are right."""

from collections.abc import Sequence
from functools import cached_property

from ...runtime.trace import ASSIGN, FILL, GIVEN, REARRANGING, RETURN, Node
from .pool import Known, Likeness, Match, Pool, is_table

JOINS = ("cat", "stack", "concat", "concatenate", "hstack", FILL, ASSIGN)


class Search:
    """A trace set against the pool. The rules of blame ask it what is right and what is not."""

    def __init__(self, nodes: Sequence[Node], pool: Pool) -> None:
        self.nodes = nodes
        self.pool = pool
        self._matches: dict[Node, Match] = {}

    def match(self, node: Node) -> Match:
        if node not in self._matches:
            self._matches[node] = self.pool.match(node)
        return self._matches[node]

    @cached_property
    def crash(self) -> Node | None:
        return self.nodes[-1] if self.nodes and self.nodes[-1].error else None

    @cached_property
    def results(self) -> list[Node]:
        return [node for node in self.nodes if node.operation == RETURN]

    @cached_property
    def wrong_results(self) -> list[Node]:
        if self.crash:
            return [self.crash]
        wrong = [
            node
            for place, node in enumerate(self.results)
            if not any(self._is_result(node, each[place:][:1]) for each in self.pool.results)
        ]
        is_short = all(len(self.results) < len(each) for each in self.pool.results)
        return wrong or (self.results[-1:] if is_short else [])

    def _is_result(self, node: Node, expected: Sequence[Known]) -> bool:
        return any(known in self.equals(node) and known.is_shaped_as(node) for known in expected)

    def equals(self, node: Node) -> Sequence[Known]:
        found = self.match(node)
        return found.known if found.likeness is Likeness.SAME else ()

    def is_exact(self, node: Node) -> bool:
        """Whether a right solution has this value, in this very shape and type."""
        return node.operation == GIVEN or any(k.is_shaped_as(node) for k in self.equals(node))

    def is_right(self, node: Node) -> bool:
        """Whether a value is right, and has enough distinct numbers for that to be no accident."""
        return self.match(node).is_distinctive and not self.match(node).is_faulty

    def expected(self, result: Node) -> Sequence[Known]:
        """What the reference returns in the place of this result, if anything."""
        return self.pool.results[0][self.results.index(result) :][:1]

    @cached_property
    def path(self) -> list[Node]:
        """Give all that the wrong results came from since they were last right, oldest first."""
        queue = list(self.wrong_results)
        seen = set(queue)
        for node in queue:
            for parent in self._to_follow(node):
                if parent not in seen:
                    seen.add(parent)
                    queue.append(parent)
        return sorted(seen, key=lambda node: node.number)

    def _to_follow(self, node: Node) -> list[Node]:
        likeness, known, is_distinctive = self.match(node)
        if node.operation == RETURN:
            return node.parents
        if node.operation in REARRANGING and not any(each.in_reference for each in known):
            return node.parents if likeness is not Likeness.PLAUSIBLE else self._sources(node)
        if likeness is Likeness.SAME and (is_distinctive or node.shape):
            return []
        if likeness is Likeness.PLAUSIBLE and is_distinctive and node.operation not in JOINS:
            return self._sources(node)
        return node.parents

    def _sources(self, node: Node) -> list[Node]:
        """Give the parents that are still worth following from a value with right numbers.

        Right numbers show that the arithmetic before them was right. Only their layout can be
        wrong, so only the parents that hold the same numbers, and tables, remain suspects.
        """
        if not self.match(node).is_distinctive:
            return node.parents
        known = set(self.match(node).known)
        return [each for each in node.parents if known & {*self.related(each)} or is_table(each)]

    def related(self, node: Node) -> list[Known]:
        return [
            related for known in self.match(node).known[:1] for related in self.pool.related(known)
        ]

    @cached_property
    def faulty(self) -> list[Node]:
        return [n for n in self.path if self.match(n).is_faulty and n.operation != RETURN]
