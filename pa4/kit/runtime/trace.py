"""A trace: every value that graded code made, with its line and the values that it came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..source.edit import Place
from .quoting import is_seen
from .values import Array, printable

MOST_NODES = 1500
MOST_VISITS = 48  # A loop's later rounds add little, so they are not recorded.
MOST_VALUES = 5000  # Of a larger tensor, only the first rows are kept.

# Besides torch's operations, a node may be one of these.
GIVEN, ASSIGN, CONDITION, IDLE, RETURN, STAND_IN = "given", "=", "if", "pass", "return", "stand-in"
FILL, HOOK = "setitem", "register_hook"
# These give the numbers that they were given, and compute nothing.
RESHAPES = ("view", "reshape", "flatten", "unflatten", "view_as", "reshape_as")
MOVES = ("transpose", "permute", "swapaxes", "movedim", "mT", "T", "t", "expand", "expand_as")
COPIES = (ASSIGN, "contiguous", "clone", "to", "float", "bool", "long", "type_as", "cpu", "tensor")
PICKS = (
    "getitem",
    "squeeze",
    "unsqueeze",
    "chunk",
    "split",
    "unbind",
    "repeat",
    "repeat_interleave",
)
REARRANGING = (*RESHAPES, *MOVES, *COPIES, *PICKS)


@dataclass(eq=False)
class Node:
    """One value. Most are tensors, but numbers, arrays and lists in variables count too."""

    number: int
    operation: str
    places: list[Place]  # The line that made it comes first, and then those that called that line.
    parents: list["Node"]
    kind: str = ""  # a tensor's dtype, or the name of a Python type
    is_tensor: bool = False
    shape: tuple[int, ...] = ()
    values: Array | None = None
    name: str = ""  # of the variable that took it
    has_gradient: bool = False
    gradient: float | None = None  # the norm of the one that a backward pass gave it
    error: str = ""  # The operation raised this, and so it has no value.
    changes: str = ""  # It overwrote this argument of the graded function.
    flags: frozenset[str] = frozenset()
    constants: tuple[float, ...] = ()  # the operation's arguments that are plain numbers
    # These are the variables that the operation got as they are: its settings, or what ran it.
    settings: list["Node"] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    @cached_property
    def is_float(self) -> bool:
        return self.values is not None and self.values.dtype.kind == "f"

    @property
    def is_whole(self) -> bool:
        """Whether every value was kept."""
        return self.values is not None and self.values.shape == self.shape

    @property
    def operands(self) -> list["Node"]:
        return [parent for parent in self.parents if parent.is_tensor]

    def ancestors(self) -> Iterator["Node"]:
        """Yield all that it came from, the nearest first."""
        queue, seen = [self], {self}
        for node in queue:
            for parent in reversed(node.parents):
                if parent not in seen:
                    seen.add(parent)
                    queue.append(parent)
                    yield parent


def read_trace(records: Any, sources: Mapping[str, str]) -> list[Node]:
    """Read what the recorder sent. Graded code could have forged it, so nothing is trusted."""
    nodes: list[Node] = []

    @cache
    def is_own(file: str, line: int) -> bool:
        return is_seen(sources, file, line) and 0 < line <= sources[file].count("\n") + 1

    for record in records[: 2 * MOST_NODES]:
        values = record.get("values")
        is_usable = isinstance(values, np.ndarray) and 0 < values.size <= MOST_VALUES
        places = [(file, int(line)) for file, line in record["places"][:4]]
        node = Node(
            number=len(nodes),
            operation=_word(record["operation"]),
            places=[place for place in places if is_own(*place)],
            parents=[nodes[index] for index in record["parents"][:64]],
            kind=_word(record.get("kind", "")),
            is_tensor=bool(record.get("is_tensor")),
            shape=tuple(map(int, record.get("shape", ())[:12])),
            values=values if is_usable else None,
            name=_word(record.get("name", "")),
            has_gradient=bool(record.get("has_gradient")),
            gradient=float(record["gradient"]) if "gradient" in record else None,
            error=printable(record["error"], 300) if "error" in record else "",
            changes=_word(record.get("changes", "")),
            constants=tuple(map(float, record.get("constants", ())[:4])),
            settings=[nodes[index] for index in record.get("settings", ())[:4]],
            flags=frozenset(map(str, record.get("flags", ())[:8])),
        )
        for parent in node.parents:
            parent.children.append(node)
        nodes.append(node)
    return nodes


def _word(text: Any) -> str:
    is_plain = isinstance(text, str) and len(text) < 50 and text.isprintable()
    return text if is_plain else ""
