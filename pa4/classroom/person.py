"""The records of a person, and of an upload with those whom it counts for."""

import re
from dataclasses import dataclass, field

IDENTIFYING = ("sid", "email", "canvas_id", "login", "github")
NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


@dataclass(frozen=True)
class Person:
    name: str
    sid: str = ""
    email: str = ""
    canvas_id: str = ""
    login: str = ""  # their username at the school
    github: str = ""
    moodle_id: str = ""  # Moodle gives a new one for each assignment, so it is no identifier.
    group: str = ""

    def cells(self) -> tuple[str, str, str, str]:
        """The name, sid, email and canvas_id columns of our own CSV files."""
        return self.name, self.sid, self.email, self.canvas_id

    def identifiers(self) -> set[tuple[str, str]]:
        """Two records that share one of these are of one person."""
        known = ((kind, getattr(self, kind)) for kind in IDENTIFYING)
        return {(kind, plain_id(value)) for kind, value in known if value}


def plain_id(text: str) -> str:
    """Make 007 the same as 7 and 7.0, which is what a spreadsheet leaves of it."""
    number = NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()


@dataclass
class Entry:
    """One upload and those whom it counts for, or one student with no upload."""

    key: str  # names its file of results; empty when nothing was handed in
    people: list[Person]
    late: bool = False
    review: list[str] = field(default_factory=list)
    time: str = ""  # when it was handed in, in ISO form with its offset, where the export tells
    source: str = ""  # the export or folder that it came in
    origin: dict[str, str] = field(default_factory=dict)  # what its system needs for a return
    run: int = 0  # the number of the run of grade-class that brought it
    first_run: int = 0  # and of the first that did, since an old export may be graded again
