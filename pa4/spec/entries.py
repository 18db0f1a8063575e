"""What a catalogue lists: mistakes and right ways, and the edits that make them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

# Text of the solution, and what replaces it. Later lines get the indent of the first.
Edit = Mapping[str, str]


class PlacedEdit(dict[str, str]):
    """An edit that knows where it is written, so that an error can point there."""

    def __init__(self, edit: Edit, place: str) -> None:
        super().__init__(edit)
        self.place = place


class Mistake:
    """A wrong way, with the hint that a student gets. Each edit is one form that it takes."""

    def __init__(self, id: str, hint: str, *ways: Edit) -> None:
        self.id = id
        self.hint = " ".join(hint.split())
        self.ways = ways

    @property
    def summary(self) -> str:
        """The hint's first sentence, which says what the code does."""
        return re.split(r"(?<=\.) (?=[A-Z`])", self.hint)[0]


@dataclass(frozen=True)
class RightWay:
    """Right code. A `layout` gives other values than the reference, and every mistake has it."""

    name: str
    edit: Edit
    layout: bool = False
