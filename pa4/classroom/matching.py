"""Tells which row of the roster each upload is from. An unsure match is never made."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace

from pa4.classroom.person import Entry, Person, plain_id

BY_ID, BY_NAME, BY_LABEL = range(3)  # the surest first
LIKE_A_GROUP = re.compile(r"team|group|\d", re.IGNORECASE)


def _squashed(text: str) -> str:
    """Keep letters, digits and marks. A mark is all that tells कमला from कमल."""
    folded = unicodedata.normalize("NFC", plain_id(text))
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN")


def _exact(name: str) -> str:
    """A name word for word, with "Li, Wei" as "Wei Li"."""
    last, _, first = unicodedata.normalize("NFC", name.casefold()).partition(",")
    return " ".join(f"{first} {last}".split())


def _handles(person: Person) -> set[str]:
    texts = (person.sid, person.login, person.email, person.email.partition("@")[0])
    return {plain_id(text) for text in texts if text}


def _labels(person: Person) -> set[str]:
    """What an upload's folder might be called."""
    words = re.findall(r"[^\s,]+", person.name)
    turned = ("".join(words[-1:] + words[:-1]), "".join(words[1:] + words[:1]))
    names = (person.name, _exact(person.name), person.group + person.name, *turned)
    texts = (*names, person.github, *_handles(person))
    return set(map(_squashed, texts)) - {""}


def _differ(one: Person, other: Person) -> bool:
    theirs = dict(other.identifiers())
    return any(theirs.get(kind, value) != value for kind, value in one.identifiers())


class _Roster:
    def __init__(self, people: Sequence[Person]) -> None:
        self._index: defaultdict[tuple[str, str], set[Person]] = defaultdict(set)
        for person in people:
            keys = {("name", _exact(person.name)), ("group", _squashed(person.group))}
            keys |= {("label", label) for label in _labels(person)}
            keys |= {("handle", handle) for handle in _handles(person)}
            for key in keys | {("moodle", person.moodle_id)} | person.identifiers():
                if key[1]:
                    self._index[key].add(person)

    def members(self, entry: Entry) -> list[Person]:
        """The group that an upload is named after, unless it may be someone else's."""
        if len(entry.people) != 1:
            return []
        (person,) = entry.people
        group = self._index["group", _squashed(entry.origin.get("name", person.name))]
        team = self._index["group", _squashed(entry.origin.get("github", ""))]
        if not group and any(each.github for each in team):
            group = team
        _, found = self.candidates(person, entry)
        # A group may be named after a member, whose own upload then has the same name.
        is_a_name = any(_squashed(each.group) in _labels(each) for each in group)
        is_one_group = len({each.group.casefold() for each in group}) == 1
        if is_a_name or not is_one_group or not found <= group:
            return []
        return sorted(group, key=astuple)

    def candidates(self, person: Person, entry: Entry) -> tuple[int, set[Person]]:
        """The rows that this person may be, by the surest sign that gives any."""
        by_id = {listed for key in person.identifiers() for listed in self._index[key]}
        if found := by_id or self._by_origin(person, entry):
            return BY_ID, found
        signs = (
            (BY_ID, self._index["handle", plain_id(person.login)]),
            (BY_NAME, self._index["name", _exact(person.name)]),
            (BY_LABEL, self._index["label", _squashed(person.name)]),
        )
        for rank, rows in signs:
            if found := {listed for listed in rows if not _differ(person, listed)}:
                return rank, found
        return BY_LABEL, set()

    def _by_origin(self, person: Person, entry: Entry) -> set[Person]:
        system = entry.origin.get("system")
        if system == "moodle":
            # A group's number may equal a participant's, so the name must agree, or be hidden.
            rows = self._index["moodle", entry.origin["id"]]
            return {row for row in rows if _is_participant(person.name, row)}
        if system == "brightspace":  # Some schools put the username before the name.
            handle, _, rest = person.name.partition(" ")
            rows = self._index["handle", plain_id(handle)]
            return rows & self._index["label", _squashed(rest)]
        return self._index["github", plain_id(entry.origin.get("github", ""))]


def _is_participant(name: str, row: Person) -> bool:
    """Moodle writes "Ann Lee", "Team 2-Ann Lee", or in blind marking "Participant"."""
    is_hidden = _squashed(row.name) == _squashed(f"{name} {row.moodle_id}")
    return is_hidden or _squashed(name) in _labels(row) or name.endswith(f"-{row.name}")


@dataclass(frozen=True)
class _Claim:
    entry: Entry
    person: Person
    rank: int

    def yields_to(self, other: "_Claim") -> bool:
        """Whether the other has as good a claim to the row, and may be another person."""
        if other is self or other.rank > self.rank:
            return False
        mine, theirs = self.entry.origin, other.entry.origin
        is_other_account = mine.get("system") == theirs.get("system") and mine.get(
            "id"
        ) != theirs.get("id")
        if self.rank == BY_ID:
            return _differ(self.person, other.person)
        is_other_spelling = self.rank == BY_LABEL and self.person != other.person
        return is_other_account or is_other_spelling or _differ(self.person, other.person)


def add_roster(entries: Sequence[Entry], roster: Sequence[Person]) -> list[Entry]:
    """Fill in who is who, and add those who sent nothing."""
    rows = _Roster(roster)
    claims: defaultdict[Person, list[_Claim]] = defaultdict(list)
    present: set[Person] = set()
    for entry in entries:
        if members := rows.members(entry):
            entry.people[:] = members
            entry.origin["group"] = members[0].group
            present.update(members)
            continue
        for person in entry.people:
            rank, found = rows.candidates(person, entry)
            if len(found) == 1:
                claims[next(iter(found))].append(_Claim(entry, person, rank))
            elif found:
                _flag(entry, f"{person.name} has no one clear match in the roster.")
            else:
                _flag(entry, f"{person.name} is not in the roster.")

    for listed, rivals in claims.items():
        for claim in rivals:
            if any(claim.yields_to(other) for other in rivals):
                _flag(claim.entry, f"{claim.person.name} has no one clear match in the roster.")
            else:
                _fill_in(claim.entry, claim.person, listed)
                present.add(listed)
    return [*entries, *(Entry("", [listed]) for listed in roster if listed not in present)]


def _fill_in(entry: Entry, person: Person, listed: Person) -> None:
    known = {kind: value for kind, value in asdict(listed).items() if value}
    if plain_id(person.sid) == plain_id(listed.sid):  # Keep the zeros that one of them lost.
        known["sid"] = max(listed.sid, person.sid, key=lambda sid: len(sid) - len(sid.lstrip("0")))
    entry.people[entry.people.index(person)] = replace(person, **known)

    # Canvas gives a group's upload the id of one member.
    name = entry.origin.get("name", "") if entry.origin.get("system") == "canvas" else ""
    if (
        len(entry.people) == 1
        and LIKE_A_GROUP.search(name)
        and _squashed(name) not in _labels(listed)
    ):
        entry.origin["group"] = name
        _flag(entry, f"{name} looks like a group, and the roster does not give its members.")


def _flag(entry: Entry, note: str) -> None:
    if note not in entry.review:
        entry.review.append(note)
