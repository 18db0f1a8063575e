"""Who handed in what, and the roster of those who should have."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pa4.errors import UserError
from pa4.tables import Row, read_table

# A roster's columns, by our name for them and then by what Canvas, Gradescope and people call them.
COLUMNS = {
    "name": ("name", "student", "full_name", "student_name"),
    "sid": ("sid", "sis_user_id", "student_id", "student_number", "id"),
    "email": ("email", "e_mail", "email_address", "sis_login_id", "login", "username"),
    "canvas_id": ("canvas_id",),
}
NOT_PEOPLE = ("points possible", "student, test")


@dataclass(frozen=True)
class Person:
    name: str
    sid: str = ""
    email: str = ""
    canvas_id: str = ""

    def identifiers(self) -> set[tuple[str, str]]:
        known = asdict(self).items()
        return {(kind, value.casefold()) for kind, value in known if value and kind != "name"}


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


def read_roster(path: Path) -> list[Person]:
    known = {*(name for names in COLUMNS.values() for name in names), "last_name"}

    def is_header(names: Collection[str]) -> bool:
        return not known.isdisjoint(names)

    people: list[Person] = []
    first_seen: dict[tuple[str, str], int] = {}
    for row in read_table(path, is_header, "a name, sid or email column"):
        person = _person(row)
        if person.name.casefold() in NOT_PEOPLE or (not person.name and "student" in row.cells):
            continue  # Canvas adds these rows.
        if not _squashed(person.name) and not person.identifiers():
            raise UserError(f"{path}, line {row.line}: this row has no name, id or email.")
        for identifier in person.identifiers() or {("name", person.name)}:
            if first_seen.setdefault(identifier, row.line) != row.line:
                again = f"{identifier[1]!r} is on line {first_seen[identifier]} too"
                raise UserError(f"{path}, line {row.line}: {again}.")
        people.append(person)
    if not people:
        raise UserError(f"{path} lists nobody.")
    return people


def _person(row: Row) -> Person:
    cells = dict(row.cells)
    if "student" in cells and "id" in cells:  # Canvas's own ID, beside the school's.
        cells["canvas_id"] = cells.pop("id")
    found = {
        kind: next((cells[name] for name in names if cells.get(name)), "")
        for kind, names in COLUMNS.items()
    }
    in_parts = f"{cells.get('first_name', '')} {cells.get('last_name', '')}".strip()
    found["name"] = found["name"] or in_parts or found["email"] or found["sid"]
    return Person(**found)


def _squashed(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", unicodedata.normalize("NFC", text).casefold()))


def _labels(person: Person) -> set[tuple[str, str]]:
    """What an upload's folder might be called."""
    words = re.findall(r"[^\s,]+", person.name)
    turned = ("".join(words[-1:] + words[:-1]), "".join(words[1:] + words[:1]))
    texts = (person.name, *turned, person.sid, person.email, person.email.partition("@")[0])
    return {("label", _squashed(text)) for text in texts if _squashed(text)}


def add_roster(entries: Sequence[Entry], roster: Sequence[Person]) -> list[Entry]:
    """Fill in who is who, and add those who sent nothing. An unsure match is never made."""
    index: defaultdict[tuple[str, str], set[Person]] = defaultdict(set)
    for listed in roster:
        for key in listed.identifiers() | _labels(listed):
            index[key].add(listed)

    def matches(person: Person) -> set[Person]:
        if by_id := {listed for key in person.identifiers() for listed in index[key]}:
            return by_id
        kinds = dict(person.identifiers()).keys()
        by_name = index["label", _squashed(person.name)]
        return {each for each in by_name if kinds.isdisjoint(dict(each.identifiers()))}

    claims: defaultdict[Person, set[Person]] = defaultdict(set)
    for person in (person for entry in entries for person in entry.people):
        if len(found := matches(person)) == 1:
            claims[next(iter(found))].add(person)
    sure = {next(iter(people)): listed for listed, people in claims.items() if len(people) == 1}

    for entry in entries:
        for place, person in enumerate(entry.people):
            if person in sure:
                known = {kind: value for kind, value in asdict(sure[person]).items() if value}
                entry.people[place] = replace(person, **known)
            elif matches(person):
                entry.review.append(f"{person.name} has no one clear match in the roster.")
            else:
                entry.review.append(f"{person.name} is not in the roster.")
    present = set(sure.values())
    return [*entries, *(Entry("", [listed]) for listed in roster if listed not in present)]


def flag_repeats(entries: Sequence[Entry]) -> None:
    """Both uploads of one student are kept, for a person to choose between."""
    owners: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        for identifier in {each for person in entry.people for each in person.identifiers()}:
            owners[identifier].append(entry)
    for (_, value), shared in sorted(owners.items()):
        for entry in shared if len(shared) > 1 else ():
            entry.review.append(f"{value} appears with more than one upload.")
