"""Checks a student's marks against the report that counts, and today's rubric."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pa4.classroom.ledger.facts import Comment, Mark, Marks
from pa4.classroom.totals.holds import KEEP, Hold, Why
from pa4.classroom.totals.readings import NO_UPLOAD, UNSURE_REPORT
from pa4.spec.settings import BONUS

AGAIN = "Run `pa4 sheet`, and mark it again where it needs that. Keep the other marks with:"
OTHER_REPORT = "the marks are for another report"
UPLOAD_GONE = Hold(
    Why.NEW_REPORT,
    "the marks are for an upload that is gone",
    "If it is under another name in grades.csv, give it back with `pa4 rule --owns`. "
    "Otherwise change the marks, or type an override.",
)
NO_UPLOAD_HERE = Hold(
    Why.NEW_REPORT,
    "they have marks from elsewhere, and no upload here",
    "Grade a newer export. Or give them the marks alone, with:",
    KEEP,
)


@dataclass(frozen=True)
class Marked:
    """A student's own row, with the marks that their teammates' rows have for the same work."""

    own: Marks
    shared: Sequence[Marks]
    rubric: Mapping[str, float]
    report_id: str  # of the report that counts

    def _by_line(self) -> dict[str, list[Mark]]:
        found: defaultdict[str, list[Mark]] = defaultdict(list)
        for mark in (mark for row in (self.own, *self.shared) for mark in row.marks):
            found[mark.line].append(mark)
        for line, marks in found.items():
            found[line] = [each for each in marks if each.report == self.report_id] or marks
        return {line: found[line] for line in self.rubric if found[line]}

    @property
    def points(self) -> dict[str, float]:
        return {line: marks[0].points for line, marks in self._by_line().items()}

    @property
    def coded(self) -> list[Comment]:
        """The comments that were given by their codes, each with the line that it was given for."""
        return [
            replace(comment, line=line)
            for line, marks in self._by_line().items()
            for comment in marks[0].comments
        ]

    @property
    def comments(self) -> dict[str, str]:
        """A remark on the whole is for one student, and one on a line for the group."""
        counted = self._by_line()
        pairs = [(each.line, _in_words(each)) for each in self.coded]
        pairs += (pair for pair in self.own.comments if not pair[0])
        for row in (self.own, *self.shared):
            outdated = {m.line for m in row.marks if m not in counted.get(m.line, ())}
            pairs += (pair for pair in row.comments if pair[0] and pair[0] not in outdated)
        found: defaultdict[str, list[str]] = defaultdict(list)
        for line, text in dict.fromkeys(pairs):
            found[line].append(text)
        return {line: "\n".join(texts) for line, texts in found.items()}

    def holds(self, autograded: float) -> Iterator[Hold]:
        by_line, own = self._by_line(), self.own
        if lines := [line for line, marks in by_line.items() if len({m.points for m in marks}) > 1]:
            words = f"the group's marks differ: {', '.join(lines)}"
            yield Hold(Why.GROUP_DISAGREES, words, "Give the group one mark, in any member's row.")
        if lines := [line for line in self.rubric if line != BONUS and line not in by_line]:
            yield Hold(Why.UNMARKED, f"unmarked: {', '.join(lines)}")
        if other_reports := {marks[0].report for marks in by_line.values()} - {self.report_id}:
            is_gone = self.report_id == NO_UPLOAD
            had_none = other_reports == {NO_UPLOAD}
            words = "the marks were typed when they had no upload" if had_none else OTHER_REPORT
            if not is_gone:
                yield Hold(Why.NEW_REPORT, words, AGAIN, KEEP)
            elif all(marks[0].report == UNSURE_REPORT for marks in by_line.values()):
                yield NO_UPLOAD_HERE
            else:
                yield UPLOAD_GONE
        for line, (mark, *_) in by_line.items():
            if mark.points and all(each.most != self.rubric[line] for each in by_line[line]):
                words = f"{line} was marked out of {mark.most:g}, and is now out of "
                yield Hold(Why.NEW_RUBRIC, f"{words}{self.rubric[line]:g}", AGAIN, KEEP)
        if own.adjustment and own.adjusted_at not in (None, autograded):
            words = (
                f"review the adjustment: it was made at {own.adjusted_at:g} autograded points, "
                f"and there are now {autograded:g}"
            )
            advice = (
                "To keep it, type the new points under `adjusted at`. To drop it, clear both that "
                "cell and the adjustment."
            )
            yield Hold(Why.ADJUSTMENT, words, advice)


def _in_words(comment: Comment) -> str:
    return f"{comment.text} ({comment.points:+g})" if comment.points else comment.text
