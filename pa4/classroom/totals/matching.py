"""Tells which row of a roster each upload is from. An unsure match is never made."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

from pa4.classroom.person import Entry, Person, plain_id

BY_ID, BY_NAME, BY_LABEL = range(3)  # the surest first


@dataclass
class Match:
    """One of an upload's senders. Without a `row`, they may be any of the `candidates`."""

    person: Person  # as the upload's source gave them
    row: Person | None = None
    candidates: set[Person] = field(default_factory=set)
    is_by_group: bool = False  # The upload is named after their group.


def squashed(text: str) -> str:
    """Keep letters, digits and marks. A mark is all that tells कमला from कमल."""
    folded = unicodedata.normalize("NFC", plain_id(text))
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN")


def exact_name(name: str) -> str:
    """A name word for word, with "Li, Wei" as "Wei Li"."""
    last, _, first = unicodedata.normalize("NFC", name.casefold()).partition(",")
    return " ".join(f"{first} {last}".split())


def _handles(person: Person) -> set[str]:
    texts = (
        person.sid,
        person.canvas_id,
        person.login,
        person.email,
        person.email.partition("@")[0],
    )
    return {plain_id(text) for text in texts if text}


def folder_names(person: Person) -> set[str]:
    """What an upload's folder might be called."""
    words = re.findall(r"[^\s,]+", person.name)
    turned = ("".join(words[-1:] + words[:-1]), "".join(words[1:] + words[:1]))
    names = (person.name, exact_name(person.name), person.group + person.name, *turned)
    texts = (*names, person.github, *_handles(person))
    return set(map(squashed, texts)) - {""}


def _differ(one: Person, other: Person) -> bool:
    theirs = dict(other.identifiers())
    return any(theirs.get(kind, value) != value for kind, value in one.identifiers())


class Directory:
    def __init__(self, people: Sequence[Person]) -> None:
        self._index: defaultdict[tuple[str, str], set[Person]] = defaultdict(set)
        for person in people:
            keys = {("name", exact_name(person.name)), ("group", squashed(person.group))}
            keys |= {("label", label) for label in folder_names(person)}
            keys |= {("handle", handle) for handle in _handles(person)}
            for key in keys | {("moodle", person.moodle_id)} | person.identifiers():
                if key[1]:
                    self._index[key].add(person)

    def match(self, entries: Sequence[Entry]) -> list[list[Match]]:
        """Match uploads that came by one way, so that two accounts there are two people."""
        claims: defaultdict[Person, list[_Claim]] = defaultdict(list)
        matches = []
        for entry in entries:
            own = [Match(member, member, is_by_group=True) for member in self._members(entry)]
            for person in () if own else entry.people:
                rank, found = self._candidates(person, entry)
                own.append(Match(person, candidates=set(found)))
                if len(found) == 1:
                    claims[next(iter(found))].append(_Claim(entry, own[-1], rank))
            matches.append(own)
        for row, rivals in claims.items():
            for claim in rivals:
                if not any(claim.yields_to(other) for other in rivals):
                    claim.match.row = row
        return matches

    def _members(self, entry: Entry) -> list[Person]:
        """The group that an upload is named after, unless it may be someone else's."""
        if len(entry.people) != 1:
            return []
        (person,) = entry.people
        group = self._index["group", squashed(entry.label or person.name)]
        team = self._index["group", squashed(entry.github)]
        if not group and any(each.github for each in team):
            group = team
        _, found = self._candidates(person, entry)
        # A group may be named after a member, whose own upload then has the same name.
        is_a_name = any(squashed(each.group) in folder_names(each) for each in group)
        is_one_group = len({each.group.casefold() for each in group}) == 1
        if is_a_name or not is_one_group or not found <= group:
            return []
        return sorted(group, key=astuple)

    def _candidates(self, person: Person, entry: Entry) -> tuple[int, set[Person]]:
        """The rows that this person may be, by the surest sign that gives any."""
        by_id = {listed for key in person.identifiers() for listed in self._index[key]}
        if found := by_id or self._by_origin(person, entry):
            return BY_ID, found
        signs = (
            (BY_ID, self._index["handle", plain_id(person.login)]),
            (BY_NAME, self._index["name", exact_name(person.name)]),
            (BY_LABEL, self._index["label", squashed(person.name)]),
        )
        for rank, rows in signs:
            if found := {listed for listed in rows if not _differ(person, listed)}:
                return rank, found
        return BY_LABEL, set()

    def _by_origin(self, person: Person, entry: Entry) -> set[Person]:
        if entry.system == "moodle":
            # A group's number may equal a participant's, so the name must agree, or be hidden.
            rows = self._index["moodle", entry.account]
            return {row for row in rows if _is_participant(person.name, row)}
        if entry.system == "brightspace":  # Some schools put the username before the name.
            handle, _, rest = person.name.partition(" ")
            rows = self._index["handle", plain_id(handle)]
            return rows & self._index["label", squashed(rest)]
        return self._index["github", plain_id(entry.github)]


def _is_participant(name: str, row: Person) -> bool:
    """Moodle writes "Ann Lee", "Team 2-Ann Lee", or in blind marking "Participant"."""
    is_hidden = squashed(row.name) == squashed(f"{name} {row.moodle_id}")
    return is_hidden or squashed(name) in folder_names(row) or name.endswith(f"-{row.name}")


@dataclass(frozen=True)
class _Claim:
    entry: Entry
    match: Match
    rank: int

    def yields_to(self, other: "_Claim") -> bool:
        """Whether the other has as good a claim to the row, and may be another person."""
        if other is self or other.rank > self.rank:
            return False
        mine, theirs = self.match.person, other.match.person
        if self.rank == BY_ID:
            return _differ(mine, theirs)
        is_other_spelling = self.rank == BY_LABEL and mine != theirs
        return (
            self.entry.account != other.entry.account or is_other_spelling or _differ(mine, theirs)
        )


def is_named_after(label: str, person: Person) -> bool:
    """Whether a file's name has some word of a person's. Canvas may drop or change its accents."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))

    words = [bare(word) for word in re.findall(r"[^\s,-]+", person.name)]
    is_whole = squashed(label) in folder_names(person) or not label
    ends = (bare(label).startswith(w) or bare(label).endswith(w) for w in words if len(w) > 1)
    return is_whole or (any(ends) and not re.search(r"team|group|\d", label, re.IGNORECASE))
