"""One part's folder of grades, open: its ledger, its course, and what follows from those."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pa4.classroom.ledger.adopting import adopt
from pa4.classroom.ledger.course_link import course_root, setup_for
from pa4.classroom.ledger.digests import content_digest
from pa4.classroom.ledger.facts import Change, Comments, Inputs, TakenIn
from pa4.classroom.ledger.grading import now
from pa4.classroom.ledger.receiving import half_read_sources
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.sheets.comments import FILE as COMMENTS_FILE
from pa4.classroom.sheets.comments import CommentList, comments_in, read_comments, write_comments
from pa4.classroom.sheets.recording import new_marks
from pa4.classroom.sheets.sheet import Sheet, sheets_in, stray_sheets
from pa4.classroom.totals.changes import changes, outcome_of
from pa4.classroom.totals.holds import Why
from pa4.classroom.totals.reckoning import Reckoning
from pa4.classroom.totals.students import Students
from pa4.classroom.totals.total import Total
from pa4.classroom.wording import shortened
from pa4.copies.migrations.grades import LISTING, OldFolder, old_folder
from pa4.errors import UserError
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.spec.settings import Course

MOST_LISTED = 20
OpenCourse = Callable[[Path], Course]


class Book:
    def __init__(self, ledger: Ledger, part: Part) -> None:
        self.ledger, self.part = ledger, part
        self.folder, self.facts = ledger.folder, ledger.facts
        self.rubric = part.course.report.get(part.id, {})
        self.content = content_digest(part)
        self.totals: Sequence[Total] = ()  # The term fills these in, since parts share slip days.
        self.notes: list[str] = []  # for staff

    @staticmethod
    def open(
        folder: Path,
        open_course: OpenCourse,
        course: Path | None = None,
        new_part: str | None = None,
    ) -> "Book":
        """Given `new_part`, which may be empty for the first, begin a book where there is none."""
        ledger = Ledger(folder)
        old = None if ledger.part else old_folder(folder)
        part_id = old.part if old else ledger.part
        if not part_id and (folder / LISTING).exists():
            raise UserError(f"{folder} has lost its ledger. Put it back from a backup.")
        if not part_id and new_part is None:
            advice = "Run `pa4 grade-class` first."
            if sheets_in(folder):
                advice = "If it is a marker's folder, give it after --sheet."
            raise UserError(f"{folder} holds no grades. {advice}")
        if part_id and new_part and new_part != part_id:
            raise UserError(f"{folder} holds grades of part {part_id}. Choose another --out.")
        root = course_root(ledger, old, course)
        book = Book(ledger, Part(open_course(root), part_id or new_part or ""))
        ledger.add_if_new(setup_for(folder, book.part.id, root))
        if old:
            book._adopt(old)
        return book

    @cached_property
    def students(self) -> Students:
        return Students(self.facts)

    def forget_students(self) -> None:
        """Call this after adding a fact about who is in the class, or what they handed in."""
        vars(self).pop("students", None)

    def reckoning(self) -> Reckoning:
        return Reckoning(self.part, self.content, self.facts, self.students)

    @property
    def inputs(self) -> Inputs:
        return self.facts.latest(Inputs) or Inputs()

    def sheet_paths(self) -> list[Path]:
        if self.inputs.sheets:
            return [Path(each) for each in self.inputs.sheets]
        own = sheets_in(self.folder)
        more = {Path(each) for each in self.inputs.more_sheets} - {path.resolve() for path in own}
        return [*own, *sorted(filter(Path.is_file, more))]

    @cached_property
    def comments(self) -> CommentList:
        """The folder's list or, if its file is gone, the list as it was last read."""
        if self.rubric and (path := comments_in(self.folder)):
            self.ledger.add_if_new(Comments(tuple(read_comments(path, self.rubric))))
        return CommentList((self.facts.latest(Comments) or Comments(())).rows)

    def offer_comments(self) -> None:
        """Write the list if the folder has none. The first one is the course's."""
        if comments_in(self.folder) or not self.rubric:
            return
        comments, starting = self.comments.comments, comments_in(self.part.folder)
        if starting and not self.facts.latest(Comments):
            every = read_comments(starting, self.rubric)
            comments = [each for each in every if each.line in ("", *self.rubric)]
        write_comments(self.folder / COMMENTS_FILE, comments)
        del self.comments

    def sheet(self, path: Path) -> Sheet:
        return Sheet(path, self.rubric, self.students, self.comments, self.facts.every(TakenIn))

    def read_sheets(self, is_strict: bool) -> None:
        """Unless it `is_strict`, let pass what `pa4 sheet` mends or keeps."""
        paths = self.sheet_paths()
        if missing := [path for path in paths if not path.exists()]:
            raise UserError(f"There is no {missing[0]}.")
        sheets = [self.sheet(path) for path in paths]
        if copies := [sheet.path for sheet in sheets if sheet.is_a_copy]:
            raise UserError(f"{copies[0]} is a marker's copy. `pa4 merge` takes it in.")
        problems = [text for sheet in sheets for text in sheet.unknown]
        for sheet in sheets:
            problems += (
                f"{sheet.path} has no column {line!r}. Run `pa4 sheet`."
                for line in sheet.missing_lines()
            )
        if is_strict and not self.inputs.sheets:
            problems += (
                f"{path} may hold marks, and is not read. If it has the latest, save it as CSV "
                "under the name of the sheet. Then move it out of the folder."
                for path in stray_sheets(self.folder, paths)
            )
        if problems and is_strict:
            raise UserError("\n".join(problems))
        self.notes += (note for sheet in sheets for note in sheet.notes if is_strict)
        for marks in new_marks(
            sheets, self.facts, self.students, self.part.course.possible(self.part.id)
        ):
            self.ledger.add(marks)

    def refuse_stale(self) -> None:
        if sources := half_read_sources(self.facts):
            name = printable(sources[0], 200)
            raise UserError(
                f"The grades in {self.folder} are stale, since the reading of {name} was "
                f"interrupted. Run `pa4 grade-class` on it again, or give that `--forget {name}`."
            )
        stale = {
            f"{printable(total.upload, 80)}: {hold.words}": hold
            for total in self.totals
            for hold in total.holds
            if hold.why is Why.STALE and total.student.is_listed
        }
        if stale:
            advice = " ".join(dict.fromkeys(hold.advice for hold in stale.values()))
            opening = f"These grades in {self.folder} are stale. {advice}"
            raise UserError("\n  ".join([opening, *shortened(list(stale), MOST_LISTED)]))

    def close(self) -> list[Change]:
        """Store this command's facts, and give the changes that it has made."""
        found = list(changes(self.facts, self.students, self.totals, now()))
        for fact in found:
            self.ledger.add(fact)
        self.ledger.finish()
        return [fact for fact in found if isinstance(fact, Change)]

    def _adopt(self, old: OldFolder) -> None:
        """Note the old totals too, so that any that now differs is told as a change."""
        old.back_up()
        adopt(old, self.ledger, self.part)
        merged = old.totals()
        reckoning = self.reckoning()
        for total in reckoning.totals():
            name = total.student.person.name
            uploads = ("", *(attempt.entry.key for attempt in total.student.attempts))
            was = next((merged[name, key] for key in uploads if (name, key) in merged), None)
            outcome = replace(outcome_of(total), total=was, last_total=was, steps=())
            self.ledger.add(outcome)
        self.notes.append(
            f"{self.folder} now has a ledger. Its files as they were are in before-the-ledger.zip."
        )
