"""The facts of a class. None is changed or removed: a later one may only say something newer.

A student is named by a label such as `sid:7`, and a file by the digest of its content.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeVar

from pa4.classroom.lms.roster import Column
from pa4.classroom.lms.worksheet import Receipt
from pa4.classroom.person import Entry, Person


@dataclass(frozen=True)
class Fact:
    run: int = field(default=0, kw_only=True, compare=False)  # the command that added it, from 1


@dataclass(frozen=True)
class Setup(Fact):
    part: str
    course: str  # its folder, or empty for the course that came with pa4
    course_from_here: str = ""  # the same as a relative path, in case both are moved


@dataclass(frozen=True)
class OtherPart(Fact):
    """A folder that this one was merged with. Their slip days and extensions are shared."""

    part: str
    folder: str  # relative to this one


@dataclass(frozen=True)
class Roster(Fact):
    people: tuple[Person, ...]
    receipts: tuple[Receipt, ...] = ()
    columns: tuple[Column, ...] = ()


@dataclass(frozen=True)
class Source(Fact):
    """A command has begun to read an export, or has finished."""

    name: str
    is_read: bool
    content: str = ""  # a digest, if it is a zip
    as_of: float = 0


@dataclass(frozen=True)
class Report:
    name: str
    file: str  # empty if it was too large to keep, or damaged
    size: int


@dataclass(frozen=True)
class TrainingRun:
    """A training run whose record is in an upload."""

    name: str
    fingerprints: tuple[str, ...]  # digests of what no other run has


@dataclass(frozen=True)
class Sighting(Fact):
    """One upload, as one export or folder showed it."""

    number: int = field(compare=False)
    entry: Entry
    source: str  # the name of that export or folder
    as_of: float  # when its files were last written on this disk
    work: str  # the file of its `Submission`
    code: str  # a digest of its code alone
    lacks: tuple[str, ...] = ()  # the definitions that it has no work for
    has_code: bool = True  # whether it has work for any of them
    reports: tuple[Report, ...] = ()
    evidence: tuple[tuple[str, str], ...] = ()  # what its report and run records show
    given_time: str = ""  # from --at
    is_unread: bool = False
    files: tuple[tuple[str, str], ...] = ()  # the name and digest of each file with its own code
    wants: tuple[str, ...] = ()  # the names of the helpers and settings that its code uses
    spare: tuple[str, ...] = ()  # and of those that it has, and does not use
    is_adopted: bool = False  # An earlier pa4 took it in, and kept at most one report.
    runs: tuple[TrainingRun, ...] = ()
    record_flags: tuple[str, ...] = ()  # for each run record that does not support its score
    figures: str = ""  # the file of the numbers that its run records support
    repairs: int = 0  # a sighting of the attempt that staff have mended with it


@dataclass(frozen=True)
class Dropped(Fact):
    sightings: tuple[int, ...]
    named: tuple[int, ...] = ()  # those whose attempt staff named, and not just their export


@dataclass(frozen=True)
class Choice:
    """What one choice among an upload's copies earns."""

    files: tuple[str, ...]
    score: float


@dataclass(frozen=True)
class Grade(Fact):
    """What some code earned under some course. It holds enough for a table."""

    work: tuple[str, ...]  # several, where one upload lies over another
    content: str  # a digest of all in the course that decides points
    fingerprint: str  # and of all that decides the feedback
    graded_at: str
    status: str
    results: str = ""  # the file of its results object
    error: str = ""  # if the grader failed
    score: float | None = None
    tasks: tuple[tuple[str, float], ...] = ()
    mistakes: tuple[tuple[str, str], ...] = ()  # each after its task
    forgiven: tuple[tuple[str, str], ...] = ()
    review: tuple[str, ...] = ()
    script: str = ""  # how its training script ran, if that was tried
    unconfined: tuple[str, ...] = ()
    timed_out: bool = False
    doubts: tuple[str, ...] = ()  # why a lost point may not be the student's fault
    choices: tuple[Choice, ...] = ()  # if they earn different points


@dataclass(frozen=True)
class EarlierGrade(Fact):
    """A grade from the history of an earlier pa4, which did not keep the code that earned it."""

    key: str
    results: str
    code: str = ""


@dataclass(frozen=True)
class Comment:
    """A remark that markers give by typing its code."""

    code: str
    line: str  # of the rubric; empty for any
    points: float
    text: str
    share: str = field(default="", compare=False)  # such as "-20%", if the points were given so


@dataclass(frozen=True)
class Comments(Fact):
    """The shared list, as it was last read."""

    rows: tuple[Comment, ...]


@dataclass(frozen=True)
class Mark:
    line: str
    points: float
    most: float  # what the line was worth when it was marked
    report: str  # the id of the report that the marker was shown
    typed: str = ""  # the cell, if it held codes and not a number
    comments: tuple[Comment, ...] = ()  # what those codes stood for
    marker: str = ""  # from its row, or else from the name of its sheet


@dataclass(frozen=True)
class Marks(Fact):
    """All that the sheets said of one student."""

    student: str
    marks: tuple[Mark, ...] = ()
    comments: tuple[tuple[str, str], ...] = ()  # each after its rubric line, or "" for the whole
    adjustment: float | None = None
    adjusted_at: float | None = None  # the autograded points that the adjustment was made for
    override: float | None = None
    is_excused: bool = False
    reason: str = ""
    overrides_nothing: bool = False  # The override was typed when they had no upload.
    override_of: float | None = None  # the points that were possible when it was typed
    override_after: int | None = None  # how many attempts they had then
    is_gone: bool = False  # Their row has since gone from the sheets.


@dataclass(frozen=True)
class CopiedRow(Fact):
    """What was typed in a student's row away from this folder: as it was sent, or as it came."""

    copy: str  # the id of a marker's copy of the row, or the name of another system
    student: str
    cells: tuple[tuple[str, str], ...]  # those that are filled, by their column
    file: str = ""  # that it came in; empty for the row as it was sent
    marker: str = ""  # to whom it was sent
    report: str = ""  # the id of the report that was sent with it
    saved_at: float = 0  # when `file` was last written


@dataclass(frozen=True)
class TakenIn(Fact):
    """What a row that came back changes in the student's row of the folder's own sheets."""

    number: int  # A row shows the last that it has, so one that was saved from before is known.
    student: str
    changes: tuple[tuple[str, str, str], ...]  # each column, with its cell before and after
    shown: tuple[tuple[str, str], ...]  # what the new marks are tied to, and who gave them


@dataclass(frozen=True)
class Extension:
    student: str
    days: float = 0
    until: str = ""
    handed_in: str = ""
    reason: str = ""
    since_run: int = 0  # when `handed_in` was first read. It says nothing of a later upload.


@dataclass(frozen=True)
class Extensions(Fact):
    rows: tuple[Extension, ...]


@dataclass(frozen=True)
class Inputs(Fact):
    """The files that staff last named in place of the folder's own."""

    sheets: tuple[str, ...] = ()
    more_sheets: tuple[str, ...] = ()  # Those that were named before are read beside its own.
    extensions: str = ""


class Rules(str, Enum):
    COUNT = "counts"
    COUNT_OVER = "counts, over the earlier upload"
    TIME = "was handed in at"
    ON_TIME = "was on time"
    OWNS = "is theirs"
    DISOWNS = "is not theirs"
    KEEP_MARKS = "keeps its marks"
    KEEP_GRADE = "keeps its grade"
    USE = "is graded with"


@dataclass(frozen=True)
class Ruling(Fact):
    rules: Rules
    student: str
    sighting: int  # the first of the upload that it is about
    time: str = ""
    reason: str = ""
    made_at: str = ""
    work: tuple[str, ...] = ()  # whose grade is kept, or that is to be used
    files: tuple[str, ...] = ()  # the copies that are to be used
    under: tuple[int, ...] = ()  # the emails that stay on top of what counts, by a sighting of each


@dataclass(frozen=True)
class Outcome(Fact):
    """Where a student stood when a command ended. It serves only to tell what has changed."""

    student: str
    upload: str = ""
    work: tuple[str, ...] = ()
    content: str = ""
    autograded: float | None = None
    tasks: tuple[tuple[str, float], ...] = ()
    total: float | None = None
    last_total: float | None = None  # the latest that was given, while this one is held
    steps: tuple[tuple[str, float], ...] = ()
    codes: tuple[tuple[str, float], ...] = ()  # of the comments in their marks


@dataclass(frozen=True)
class Change(Fact):
    student: str
    name: str
    upload: str
    when: str
    why: str
    before: float | None  # autograded
    after: float | None
    total_before: float | None = None
    total_after: float | None = None


Kind = TypeVar("Kind", bound=Fact)


class Facts:
    """Facts by their kind, each kind in the order in which they were added."""

    def __init__(self) -> None:
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)

    def append(self, fact: Fact) -> None:
        self._by_kind[type(fact)].append(fact)

    def every(self, kind: type[Kind]) -> Sequence[Kind]:
        return self._by_kind[kind]

    def latest(self, kind: type[Kind]) -> Kind | None:
        return next(reversed(self._by_kind[kind]), None)
