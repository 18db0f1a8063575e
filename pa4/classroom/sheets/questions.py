"""Turns the scores of Gradescope's questions into marks for the lines of the rubric."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pa4.classroom.lms.scores import Question, Scored, read_scores
from pa4.classroom.person import Entry
from pa4.classroom.sheets.recording import only_report
from pa4.classroom.sheets.returns import Returned
from pa4.classroom.sheets.sheet import MARKED_BY, REPORT_ID, column
from pa4.classroom.tables import heading
from pa4.classroom.totals.matching import Directory
from pa4.classroom.totals.readings import UNSURE_REPORT, Reading
from pa4.classroom.totals.students import Student
from pa4.classroom.totals.total import Total
from pa4.classroom.wording import shortened
from pa4.errors import UserError
from pa4.spec.settings import BONUS
from pa4.spec.times import read_time

NO_LINE = "none"
MOST_NAMED = 10
LEEWAY_SECONDS = 60  # Staff give a time to the minute.


class GradescopeMarks:
    def __init__(
        self,
        path: Path,
        rubric: Mapping[str, float],
        totals: Sequence[Total],
        given: Mapping[str, str],
    ) -> None:
        """`given` has the line that staff have named for a question, by the question's number."""
        self._path, self._rubric = path, rubric
        questions, scored = read_scores(path)
        self._autograder = next((each for each in questions if each.is_autograder), None)
        self._questions = self._by_line(questions, given)
        self.notes: list[str] = []
        matched = self._matched(scored, [each for each in totals if each.student.is_listed])
        self.rows = [self._returned(row, total) for row, total in matched]
        self.notes += self._remarks(matched)

    def _by_line(
        self, questions: Sequence[Question], given: Mapping[str, str]
    ) -> dict[str, list[Question]]:
        lines = {heading(line): line for line in self._rubric}
        by_line: dict[str, list[Question]] = {}
        problems = []
        for question in questions:
            # What is said of question 2 holds for its parts, 2.1 and 2.2.
            named = given.get(question.number) or given.get(question.number.partition(".")[0])
            if named == NO_LINE or (question.is_autograder and not named):
                continue
            if line := lines.get(heading(named or question.title)):
                by_line.setdefault(line, []).append(question)
            else:
                problems.append(
                    f"{self._path}: the question `{question}` fits no line of the rubric. Name its "
                    f"line with `--question {question.number}=LINE`, where LINE is "
                    f"{', '.join(self._rubric)} or {NO_LINE}."
                )
        for line, own in by_line.items() if not problems else ():
            most = sum(each.most for each in own)
            # Extra credit is a question of 0 points, since Gradescope has no other way to give it.
            if abs(most - self._rubric[line]) > 1e-6 and not (line == BONUS and most == 0):
                numbers = " and ".join(each.number for each in own)
                problems.append(
                    f"{self._path}: {line} is out of {most:g} there, in question {numbers}, "
                    f"and out of {self._rubric[line]:g} in the course. Make them agree."
                )
        if problems or not by_line:
            raise UserError("\n".join(problems) or f"{self._path} has no question on the report.")
        return by_line

    def _matched(
        self, scored: Sequence[Scored], totals: Sequence[Total]
    ) -> list[tuple[Scored, Total]]:
        namesakes = Counter(each.student.person for each in totals)
        by_person = {t.student.person: t for t in totals if namesakes[t.student.person] == 1}
        entries = [Entry("", (row.person,), "gradescope", account=str(row.line)) for row in scored]
        matched: dict[Student, tuple[Scored, Total]] = {}
        for row, matches in zip(scored, Directory(list(by_person)).match(entries), strict=True):
            where = f"{self._path}, line {row.line}"
            if len(matches) > 1 or matches[0].row is None:
                if row.scores:
                    why = "has no one clear match" if matches[0].candidates else "is not"
                    self.notes.append(
                        f"{where}: left out {row.person.name!r}, who {why} in this class."
                    )
                continue
            total = by_person[matches[0].row]
            first, _ = matched.setdefault(total.student, (row, total))
            if first is not row and row.scores and first.scores:
                raise UserError(f"{where}: {row.person.name!r} again, after line {first.line}.")
            if row.scores:
                matched[total.student] = row, total
        return list(matched.values())

    def _returned(self, row: Scored, total: Total) -> Returned:
        typed = {}
        for line, questions in self._questions.items() if row.scores else ():
            points = round(sum(row.scores[each] for each in questions), 2)
            if not 0 <= points <= self._rubric[line]:
                raise UserError(
                    f"{self._path}, line {row.line}: {line} is {points:g}, which is not from 0 to "
                    f"{self._rubric[line]:g}. Put the rest in the sheet, as an adjustment."
                )
            typed[column(line)] = f"{points:g}"
        copy = f"Gradescope: {', '.join(sorted(self._questions))}"
        shown = {
            column(REPORT_ID): self._report_marked(row, total),
            column(MARKED_BY): "Gradescope",
        }
        return Returned(self._path, row.line, copy, total.student, typed, shown)

    def _report_marked(self, row: Scored, total: Total) -> str:
        """An assignment with an autograder is the one whose uploads were graded here."""
        exported = [each for each in total.student.attempts if each.entry.system == "gradescope"]
        for attempt in exported:
            if attempt.entry.key == f"submission_{row.submission}":
                return Reading((attempt,)).report_id
        if not total.student.attempts:
            return UNSURE_REPORT
        if self._autograder and (exported or not _is_the_one_graded(row, total)):
            return UNSURE_REPORT
        return only_report(total.student)

    def _remarks(self, matched: Sequence[tuple[Scored, Total]]) -> Iterator[str]:
        graded = [(row, total) for row, total in matched if row.scores]
        groups = {
            "These have no marks from it, since it has them as Ungraded": [
                row for row, _ in matched if row.status == "ungraded"
            ],
            "It is not known which upload was marked. Grade a new export, if there is one": [
                row for row, total in graded if self._report_marked(row, total) == UNSURE_REPORT
            ],
            "Its Autograder has other points than were given here, and ours count": [
                row
                for row, total in graded
                if self._autograder and total.autograded != row.scores[self._autograder]
            ],
            "It has these as late, and only the upload that is graded here can cost a penalty": [
                row for row, total in graded if row.is_late and not total.lateness
            ],
        }
        for words, rows in groups.items():
            if names := [row.person.name for row in rows]:
                yield f"{self._path}: {words}: {'; '.join(shortened(names, MOST_NAMED))}."


def _is_the_one_graded(row: Scored, total: Total) -> bool:
    """Tell that of an upload that did not come in Gradescope's export, and so has no id."""
    handed_in = read_time(total.handed_in)
    if row.time and handed_in:
        return row.time.timestamp() <= handed_in.timestamp() + LEEWAY_SECONDS
    return row.is_only_submission
