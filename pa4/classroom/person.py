"""The records of a person, and of an upload with its senders."""

import re
from dataclasses import dataclass, replace

BY_HAND = "by hand"  # An upload that staff added for one student, such as an emailed one.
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

    def completed_by(self, other: "Person") -> "Person":
        """Fill in what this record lacks, and the zeros that its id has lost."""
        gained = {name: value for name, value in vars(other).items() if not getattr(self, name)}
        if plain_id(self.sid) == plain_id(other.sid):
            gained["sid"] = max(
                self.sid, other.sid, key=lambda sid: len(sid) - len(sid.lstrip("0"))
            )
        return replace(self, **gained)


def plain_id(text: str) -> str:
    """Make 007 the same as 7 and 7.0, which is what a spreadsheet leaves of it."""
    number = NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()


@dataclass(frozen=True)
class Entry:
    """What a source says of one upload. Whatever it does not say is empty."""

    key: str  # names its files in the folder of grades
    people: tuple[Person, ...]
    system: str = ""  # such as "canvas", or BY_HAND; empty for a plain folder
    account: str = ""  # the sender's id in that system
    label: str = ""  # and their name there, or their group's
    upload_id: int = 0  # Canvas gives a later upload a higher one.
    time: str = ""  # in ISO form, with no offset if the system gives none
    is_late: bool | None = None
    github: str = ""  # the user that a folder's name suggests
    review: tuple[str, ...] = ()

    @property
    def is_joined(self) -> bool:
        """Whether it holds the files of its sender's earlier attempts too."""
        return self.system in ("blackboard", "brightspace")

    @property
    def keeps_files(self) -> bool:
        """Whether a file in it may be there only because it was sent before."""
        return self.system not in ("canvas", "gradescope", BY_HAND)

    def flagged(self, note: str) -> "Entry":
        return replace(self, review=(*self.review, note))
