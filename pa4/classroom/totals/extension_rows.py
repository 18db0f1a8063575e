"""Applies the extensions: more time, and the times that staff type under `handed in`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pa4.classroom.ledger.facts import Extension, Extensions, Facts
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.dropped import DroppedUploads
from pa4.classroom.totals.lateness import Deadline
from pa4.classroom.totals.order import meant_by
from pa4.classroom.totals.students import Student, Students
from pa4.spec.part import Part


class ExtensionRows:
    def __init__(
        self, part: Part, facts: Facts, students: Students, dropped: DroppedUploads
    ) -> None:
        self._part, self._students, self._dropped = part, students, dropped
        latest = facts.latest(Extensions) or Extensions(())
        self._rows = {students.labelled(row.student): row for row in latest.rows}
        self._typed_times: defaultdict[Student | None, set[str]] = defaultdict(set)
        for fact in facts.every(Extensions):
            for row in (each for each in fact.rows if each.handed_in):
                self._typed_times[students.labelled(row.student)].add(row.handed_in)

    def of(self, members: Iterable[Student]) -> list[Extension]:
        return [self._rows[each] for each in dict.fromkeys(members) if each in self._rows]

    def deadline(self, members: Iterable[Student]) -> Deadline:
        return Deadline(self._part.course, self._part.id, self.of(members), self._rows_timing)

    def _rows_timing(self, attempt: Attempt) -> list[Extension]:
        owners = self._students.owners
        rows = [each for each in self.of(owners[attempt]) if each.handed_in]
        if not rows:
            return []
        theirs = list(dict.fromkeys(each for owner in owners[attempt] for each in owner.attempts))
        everyone = (owner for each in theirs for owner in owners[each])
        # This one knows no typed time, since it serves to find whose each of those is.
        deadline = Deadline(self._part.course, self._part.id, self.of(everyone))
        return [
            row
            for row in rows
            if (attempt.ruled_time is None or attempt.ruled_time.run <= row.since_run)
            and attempt in meant_by(row, theirs, deadline)
            and not self._dropped.stood_in_place_of(attempt, row.since_run)
            and not self._may_be_for_a_later_upload(row, theirs)
        ]

    def _may_be_for_a_later_upload(self, row: Extension, attempts: Sequence[Attempt]) -> bool:
        """Staff may type over a time before they read the download that has the new upload."""
        is_retyped = len(self._typed_times[self._students.labelled(row.student)]) > 1
        late = (each for each in attempts if each.entry.is_late)
        return is_retyped and any(each.first.run > row.since_run for each in late)
