"""Works out who is in the class, and which attempts are theirs."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain

from pa4.classroom.ledger.facts import Facts, Roster, Rules, Ruling
from pa4.classroom.lms.returns import can_return_to
from pa4.classroom.person import Entry, Person, plain_id
from pa4.classroom.tables import heading
from pa4.classroom.totals.attempts import (
    Attempt,
    attempts_of,
    channel,
    folded,
    is_same_work,
    recency,
)
from pa4.classroom.totals.identity import keys_of, number_people
from pa4.classroom.totals.matching import (
    Directory,
    Match,
    exact_name,
    folder_names,
    is_named_after,
    squashed,
)

MOST_WORDS = 12  # of a folder's name, that are searched for a student's
Matches = dict[Attempt, list[Match]]


@dataclass(eq=False)
class Student:
    person: Person
    is_listed: bool = True  # False for someone whom the roster lacks
    records: list[Person] = field(default_factory=list)  # as every source and roster gave them
    attempts: list[Attempt] = field(default_factory=list)
    may_own: list[Attempt] = field(default_factory=list)  # Their sender has no one clear match.
    regrouped: list[Attempt] = field(default_factory=list)  # They joined or left its group since.
    from_mates: list[Attempt] = field(default_factory=list)  # Staff added it for a teammate.
    is_on_worksheet: bool = False  # whether Moodle's last worksheet has a time for their work
    labels: list[str] = field(default_factory=list)  # by which facts and sheets name them

    @property
    def label(self) -> str:
        return self.labels[0]

    @property
    def pieces_of_work(self) -> int:
        return sum(len(each.pieces) for each in self.attempts)

    @property
    def returned_to(self) -> Entry | None:
        """What is returned to a group reaches all of it, and a page is for one student."""
        own = [each for each in self.attempts if can_return_to(each.entry)]
        if not own or any(each.is_group_s for each in own):
            return None
        return max(reversed(own), key=lambda each: each.entry.upload_id).entry

    def meet(self, record: Person) -> None:
        if record not in self.records:
            self.person = self.person.completed_by(record)
            self.records.append(record)


class Students:
    def __init__(self, facts: Facts) -> None:
        self.attempts = attempts_of(facts)
        self.owners: dict[Attempt, list[Student]] = {each: [] for each in self.attempts}
        self.former_owners: defaultdict[Attempt, list[Student]] = defaultdict(list)
        self.all: list[Student] = []
        self._unclaimed: list[Attempt] = []  # folders whose names point to nobody
        rosters = facts.every(Roster)
        self.has_roster = bool(rosters)
        rows = self._enrol(rosters)
        matches = _match(self.attempts, list(rows))
        _match_by_earlier_rosters(matches, rows)
        if rosters:
            self._flag(matches, rows)
        self._share_out(matches, rows)
        self._label()
        self._join_copies()
        self._offer_strays()
        self._compare_groups(rosters, rows)
        owning = [each for each in facts.every(Ruling) if each.rules in (Rules.OWNS, Rules.DISOWNS)]
        self._ruled = self._follow(owning)
        self._tell_teammates()
        self.all = [each for each in self.all if each.is_listed or each.attempts]
        self.all.sort(key=lambda each: (each.person.name.casefold(), each.label))
        for roster in rosters:
            self._read_receipts(roster)

    def labelled(self, label: str) -> Student | None:
        return self._by_label.get(_plain_label(label))

    def called(self, text: str) -> list[Student]:
        """Give those whom staff may mean by a label, an id, an email or a name."""
        if student := self.labelled(text):
            return [student]
        found = self._by_word.get(heading(plain_id(text)), [])
        found = found or self._by_word.get(heading(exact_name(text)), [])
        return [each for each in found if each.is_listed] or found

    def stray_for(self, student: Student) -> Attempt | None:
        """Give an upload that may be from someone who seems to have sent nothing."""
        unclaimed = (each for each in self._unclaimed if (each, student) not in self._ruled)
        return next(chain(student.may_own, unclaimed), None)

    @cached_property
    def _by_word(self) -> dict[str, list[Student]]:
        found: defaultdict[str, list[Student]] = defaultdict(list)
        for student in self.all:
            words = {each.entry.key for each in student.attempts}
            for record in student.records:
                words |= {record.name, exact_name(record.name)}
                words |= {value for _, value in record.identifiers()}
                words |= {f"{kind}:{value}" for kind, value in record.identifiers()}
            for word in {heading(plain_id(word)) for word in words}:
                found[word].append(student)
        return found

    def _enrol(self, rosters: Sequence[Roster]) -> dict[Person, Student]:
        """Someone who has left the roster keeps the ids that an earlier one gave them."""
        rows: dict[Person, Student] = {}
        by_key: dict[Hashable, Student] = {}
        for roster in reversed(rosters):
            is_current = roster is rosters[-1]
            for person in roster.people:
                known = () if is_current else {by_key[k] for k in keys_of(person) if k in by_key}
                if len(known) == 1:
                    next(iter(known)).records.append(person)
                elif not known:
                    rows[person] = Student(person, is_current, [person])
                    for key in (*keys_of(person), ("name", person.name)):
                        by_key.setdefault(key, rows[person])
        self.all += rows.values()
        return rows

    def _flag(self, matches: Matches, rows: Mapping[Person, Student]) -> None:
        for attempt, own in matches.items():
            for match in own:
                if match.row is None and match.candidates:
                    attempt.flags.append(
                        f"{match.person.name} has no one clear match in the roster."
                    )
                elif match.row is None or not rows[match.row].is_listed:
                    attempt.flags.append(f"{match.person.name} is not in the roster.")
                elif attempt.entry.system == "canvas" and not match.is_by_group:
                    # Canvas gives a group's upload the id of one member.
                    if not is_named_after(label := attempt.entry.label, match.row):
                        attempt.is_group_s = True
                        attempt.flags.append(
                            f"{label} looks like a group, and the roster does not give its members."
                        )

    def _share_out(self, matches: Matches, rows: Mapping[Person, Student]) -> None:
        """Senders whom no roster has become students of their own."""
        strangers = []
        for attempt, own in matches.items():
            attempt.is_group_s |= len(own) > 1 or own[0].is_by_group
            for match in own:
                if match.row:
                    self._give(attempt, rows[match.row], match.person)
                else:
                    strangers.append((attempt, match))
                    for row in match.candidates:
                        rows[row].may_own.append(attempt)

        # A folder's name, or one that staff typed, may be that of a sender who is known better.
        named = [pair for pair in strangers if _is_only_a_name(pair[0].entry, pair[1])]
        self._add_strangers([p for p in strangers if not _is_only_a_name(p[0].entry, p[1])])
        for is_by_hand in (False, True):
            known = {each.person: each for each in self.all if each.attempts}
            asking = [pair for pair in named if pair[0].is_by_hand == is_by_hand]
            found = _match([attempt for attempt, _ in asking], list(known))
            left = []
            for attempt, match in asking:
                if same := found[attempt][0].row:
                    attempt.flags.clear()
                    self._give(attempt, known[same], match.person)
                else:
                    left.append((attempt, match))
                    for row in found[attempt][0].candidates:
                        known[row].may_own.append(attempt)
            self._add_strangers(left)

    def _add_strangers(self, strangers: Sequence[tuple[Attempt, Match]]) -> None:
        numbers = number_people([_keys(attempt.entry, match) for attempt, match in strangers])
        made: dict[int, Student] = {}
        for number, (attempt, match) in zip(numbers, strangers, strict=True):
            if number not in made:
                made[number] = Student(match.person, is_listed=not self.has_roster)
            self._give(attempt, made[number], match.person)
        self.all += made.values()

    def _give(self, attempt: Attempt, student: Student, record: Person) -> None:
        student.meet(record)
        if student not in self.owners[attempt]:
            self.owners[attempt].append(student)
            student.attempts.append(attempt)
            student.attempts.sort(key=lambda each: each.first.number)

    def _join_copies(self) -> None:
        """Moodle gives each member of a group a copy of its upload. A section's uploads differ."""
        by_group: defaultdict[object, list[Attempt]] = defaultdict(list)
        for attempt, owners in self.owners.items():
            if attempt.entry.system == "moodle" and len(owners) == 1 and owners[0].person.group:
                by_group[owners[0].person.group, attempt.first.run].append(attempt)
        for first, *copies in by_group.values():
            if first.latest.files and all(is_same_work(first, each.latest) for each in copies):
                for copy in copies:
                    member = self.owners[copy].pop()
                    member.attempts.remove(copy)
                    self._give(first, member, member.person)
                    first.is_group_s = True

    def _offer_strays(self) -> None:
        """An upload whose sender the roster lacks may be a listed student's all the same."""
        listed = [each for each in self.all if each.is_listed]
        strays = [
            a
            for a, owners in self.owners.items()
            if owners and not any(o.is_listed for o in owners)
        ]
        by_clue: defaultdict[Hashable, list[Student]] = defaultdict(list)
        for student in listed if strays else ():
            for clue in _clues_to(student):
                by_clue[clue].append(student)
        for attempt in strays:
            # An id stays through a change of name. A folder may be `ann_resubmit` or `PA4_ann`.
            clues: set[Hashable] = {
                each for person in attempt.entry.people for each in person.identifiers()
            }
            if not attempt.entry.system:
                clues |= {squashed(name) for name in _names_in(attempt.entry.key)}
            candidates = [student for clue in clues for student in by_clue[clue]]
            for student in candidates:
                if attempt not in student.may_own:
                    student.may_own.append(attempt)
            is_unknown = not any(owner.person.identifiers() for owner in self.owners[attempt])
            if is_unknown and not (candidates or attempt.entry.system):
                self._unclaimed.append(attempt)

    def _label(self) -> None:
        """A label that would fit two students is kept by neither, unless only one is listed."""
        claims: defaultdict[str, list[Student]] = defaultdict(list)
        wanted = {student: list(self._labels_of(student)) for student in self.all}
        for student, labels in wanted.items():
            for label in set(map(_plain_label, labels)):
                claims[label].append(student)
        self._by_label = {}
        for label, students in claims.items():
            if len(holders := [each for each in students if each.is_listed] or students) == 1:
                self._by_label[label] = holders[0]
        for place, (student, labels) in enumerate(wanted.items(), start=1):
            own = [label for label in dict.fromkeys(labels) if self.labelled(label) is student]
            student.labels = own or [f"row:{place}"]
            self._by_label[_plain_label(student.label)] = student

    def _labels_of(self, student: Student) -> Iterable[str]:
        """Each has a prefix such as `sid:`, which stops Excel from turning it into a number."""
        for person in (student.person, *student.records):
            known = {"email": person.email, "sid": person.sid, "canvas": person.canvas_id}
            yield from (f"{kind}:{value}" for kind, value in known.items() if value)
        for attempt in student.attempts:
            place = self.owners[attempt].index(student)
            yield f"upload:{attempt.entry.key}" + (f"#{place + 1}" if place else "")
        for person in (student.person, *student.records):
            yield from (f"{kind}:{value}" for kind, value in sorted(person.identifiers()))
            yield f"name:{person.name}"
        if student.person.moodle_id:
            yield f"moodle:{student.person.moodle_id}"

    def _compare_groups(self, rosters: Sequence[Roster], rows: Mapping[Person, Student]) -> None:
        """A new roster may mend a group, or change it. So it does not tell whose old work is."""
        by_record = {record: student for student in rows.values() for record in student.records}
        directory = cache(lambda place: Directory(rosters[place].people))
        older = [n for n, roster in enumerate(rosters[:-1]) if any(p.group for p in roster.people)]
        for attempt in self.attempts if older else ():
            place = max(bisect(rosters, attempt.first.run, key=lambda each: each.run) - 1, 0)
            (then,) = directory(place).match([attempt.entry]) if place in older else ([],)
            members = [by_record[m.row] for m in then if m.is_by_group and m.row in by_record]
            owners = self.owners[attempt]
            self.former_owners[attempt] = [each for each in members if each not in owners]
            for student in {*members} ^ {*owners} if members else ():
                student.regrouped.append(attempt)

    def _follow(self, rulings: Sequence[Ruling]) -> set[tuple[Attempt, Student]]:
        """Give uploads to those whom staff have named. Return each pair that a ruling speaks of.

        A ruling also covers other uploads under the same key, since one sender made them all. That
        is not so of what staff add for a listed student: they may have misfiled just the one.
        """

        def scope_of(attempt: Attempt) -> Hashable:
            is_filed = attempt.is_by_hand and any(each.is_listed for each in self.owners[attempt])
            return attempt if is_filed else folded(attempt.entry.key)

        scopes = {s.number: scope_of(a) for a in self.attempts for s in a.sightings}
        named: defaultdict[Hashable, dict[Student, bool]] = defaultdict(dict)
        for ruling in rulings:
            if student := self.labelled(ruling.student):
                named[scopes.get(ruling.sighting)][student] = ruling.rules is Rules.OWNS
        settled, ruled = set(), set()
        for attempt in self.attempts:
            for student, owns in named[scopes[attempt.first.number]].items():
                ruled.add((attempt, student))
                student.regrouped = [each for each in student.regrouped if each is not attempt]
                if owns:
                    self._hand_over(attempt, student)
                    settled.add(attempt)
                else:
                    self._take_from(attempt, student)
        for student in self.all:
            student.may_own = [each for each in student.may_own if each not in settled]
        self._unclaimed = [each for each in self._unclaimed if each not in settled]
        return ruled

    def _tell_teammates(self) -> None:
        """What one member of a group emails may be meant for them all."""
        for attempt in (each for each in self.attempts if each.is_by_hand):
            owners = self.owners[attempt]
            earlier = (each for owner in owners for each in owner.attempts)
            for mate in dict.fromkeys(mate for each in earlier for mate in self.owners[each]):
                if mate not in owners and (attempt, mate) not in self._ruled:
                    mate.from_mates.append(attempt)

    def _hand_over(self, attempt: Attempt, student: Student) -> None:
        """Whoever only stood for its unknown sender gives way, and leaves their row's marks."""
        for owner in [each for each in self.owners[attempt] if each is not student]:
            is_a_typed_name = attempt.is_by_hand and len(owner.attempts) == 1
            if not owner.is_listed or (is_a_typed_name and not self.has_roster):
                self._take_from(attempt, owner)
                owner.is_listed &= self.has_roster
                if not (owner.is_listed or owner.attempts):
                    student.records += owner.records
                    self._by_label |= dict.fromkeys(map(_plain_label, owner.labels), student)
        self._give(attempt, student, student.person)
        attempt.flags.clear()
        attempt.is_group_s |= len(self.owners[attempt]) > 1

    def _take_from(self, attempt: Attempt, student: Student) -> None:
        student.may_own = [each for each in student.may_own if each is not attempt]
        if student in self.owners[attempt]:
            student.attempts.remove(attempt)
            self.owners[attempt].remove(student)
            self.former_owners[attempt].append(student)

    def _read_receipts(self, roster: Roster) -> None:
        """A worksheet speaks of the Moodle upload that was the newest when it was given.

        A time that an earlier upload has already is from an old worksheet, and says nothing.
        """
        receipts = {receipt.moodle_id: receipt for receipt in roster.receipts}
        for student in self.all if receipts else ():
            ids = (person.moodle_id for person in student.records)
            receipt = next((receipts[each] for each in ids if each in receipts), None)
            student.is_on_worksheet = bool(receipt and receipt.time and not receipt.is_draft)
            own = [each for each in student.attempts if each.entry.system == "moodle"]
            seen = [(recency(s), a) for a in own for s in a.sightings if s.run <= roster.run]
            if receipt and seen:
                _, attempt = max(seen, key=lambda pair: pair[0])
                holders = [each for each in own if receipt.time in each.worksheet_times]
                if holders and holders[0] is not attempt and holders[0].awaits(receipt.time):
                    # That time came before its download did, which is now here.
                    waiting = holders.pop()
                    waiting.worksheet_times.remove(receipt.time)
                    waiting.earlier_worksheet_run = 0
                if attempt.is_draft and receipt.time and not holders:
                    attempt.worksheet_times.clear()  # A draft's time is not one of handing in.
                if holders in ([], [attempt]):
                    attempt.is_draft = receipt.is_draft
                if receipt.time and not holders:
                    attempt.worksheet_times.append(receipt.time)
                    attempt.earlier_worksheet_run = attempt.worksheet_run
                    attempt.worksheet_run = roster.run


def _match(attempts: Sequence[Attempt], people: Sequence[Person]) -> Matches:
    batches: defaultdict[object, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        batches[attempt if attempt.is_by_hand else channel(attempt.first)].append(attempt)
    directory = Directory(people if attempts else ())
    matches: Matches = {}
    for batch in batches.values():
        matches |= zip(batch, directory.match([each.entry for each in batch]), strict=True)
    return {attempt: matches[attempt] for attempt in attempts}


def _match_by_earlier_rosters(matches: Matches, rows: Mapping[Person, Student]) -> None:
    """An upload stays with someone whose name has since changed on the roster."""
    row_of = {old: row for row, student in rows.items() for old in student.records if old != row}
    unmatched = [
        attempt for attempt, own in matches.items() if not any(m.candidates or m.row for m in own)
    ]
    # Several earlier rosters may spell one person alike, and those must not seem to be namesakes.
    spellings = {(row, old.name): old for old, row in row_of.items()}
    for attempt, own in _match(unmatched if row_of else [], list(spellings.values())).items():
        if all(match.row and not match.is_by_group for match in own):
            matches[attempt] = [
                replace(m, row=row_of[m.row], candidates=set()) for m in own if m.row
            ]


def _clues_to(student: Student) -> set[Hashable]:
    """Give their ids, and what a folder of theirs may have in its name."""
    clues: set[Hashable] = {squashed(each.entry.key) for each in student.attempts}
    for record in student.records:
        clues |= record.identifiers() | folder_names(record)
    return clues - {""}


def _names_in(key: str) -> Iterator[str]:
    """Yield each run of words in a folder's name, also without any digits at its end."""
    words = list(re.finditer(r"[^\W_]+", key))[:MOST_WORDS]
    for place, first in enumerate(words):
        for last in words[place:]:
            name = key[first.start() : last.end()]
            if name != key:
                yield name
            if (bare := name.rstrip("0123456789")) not in ("", name):
                yield bare


def _is_only_a_name(entry: Entry, match: Match) -> bool:
    is_bare = not (match.person.identifiers() or entry.account or match.candidates)
    return is_bare and len(entry.people) == 1


def _keys(entry: Entry, match: Match) -> set[Hashable]:
    """Namesakes are told apart by their accounts, and an unsure sender is joined with nobody."""
    if match.candidates:
        return {(match.person, entry.account)}
    if entry.account and not match.person.identifiers():
        return {(entry.system, entry.account)}
    return {*match.person.identifiers()} or {("name", folded(match.person.name))}


def _plain_label(label: str) -> str:
    kind, _, value = label.partition(":")
    return f"{kind.casefold()}:{plain_id(value) if kind == 'sid' else folded(value)}"
