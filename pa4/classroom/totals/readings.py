"""Lists the ways in which a student's attempts can be read as the work that counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pa4.classroom.ledger.digests import digest
from pa4.classroom.ledger.facts import Report, Rules, Ruling, Sighting
from pa4.classroom.totals.attempts import Attempt, is_same_work, recency
from pa4.classroom.totals.lateness import Deadline
from pa4.classroom.totals.order import is_before, last_of
from pa4.intake.names import may_be_renamed

NO_UPLOAD, NO_REPORT, UNSURE_REPORT = "r-no-upload", "r-none", "r-unknown"
REPORTS = "/reports"  # No file has this name.


@dataclass(frozen=True)
class Reading:
    """An attempt, over the earlier ones that supply what it lacks."""

    layers: tuple[Attempt, ...]  # the uppermost first

    @property
    def top(self) -> Attempt:
        return self.layers[0]

    @property
    def pieces(self) -> list[Attempt]:
        """Give the layers, with what staff have repaired directly over each."""
        return [piece for layer in self.layers for piece in layer.pieces]

    @property
    def work(self) -> tuple[str, ...]:
        """Name the submissions that its code comes from."""
        pieces = self.pieces
        lacking, used = set(pieces[0].latest.lacks), []
        for place, piece in enumerate(pieces):
            seen = piece.latest
            supplies = lacking - set(seen.lacks) if place else seen.has_code
            if supplies or _mends(piece, pieces[place + 1 :]):
                used.append(piece.work)
            if not seen.is_unread:
                lacking &= set(seen.lacks)
        return tuple(used or [self.top.work])

    @property
    def reports(self) -> tuple[Report, ...]:
        """An emailed document with another name may be only an appendix, so it replaces nothing."""
        found: list[Report] = []
        for piece in (each for each in self.pieces if each.latest.reports):
            names = {PurePath(each.name).name.casefold() for each in found}
            if any(PurePath(each.name).name.casefold() in names for each in piece.latest.reports):
                break
            found += piece.latest.reports
            if not piece.is_by_hand:
                break
        return tuple(found)

    @property
    def code(self) -> set[str]:
        """Give the digest of each file of code that no later piece replaces."""
        files = (file for piece in self.pieces[::-1] for file in _files(piece))
        return {content for name, content in dict(files).items() if name != REPORTS}

    def uses(self, layer: Attempt) -> bool:
        """Whether any of a layer's files are left, once those above it have replaced theirs."""
        work, reports = self.work, self.reports
        return any(
            each.work in work or {*each.latest.reports} & {*reports} for each in layer.pieces
        )

    @property
    def report_id(self) -> str:
        return _id_of(self.reports)

    @property
    def with_records(self) -> Sighting:
        """Run records show more than that they were looked for, so the fullest account has some."""
        sightings = [each.latest for each in self.pieces]
        return max(sightings, key=lambda each: (bool(each.runs), len(each.evidence)))

    @property
    def evidence(self) -> dict[str, str]:
        evidence = dict(self.with_records.evidence)
        with_pdf = next((dict(a.latest.evidence) for a in self.pieces if a.latest.reports), {})
        if "pdf" in with_pdf:
            evidence["pdf"] = with_pdf["pdf"]
        return evidence


def _id_of(reports: Sequence[Report]) -> str:
    """It changes with the reports' content, and not with their names."""
    files = sorted({report.file or str(report.size) for report in reports})
    return f"r-{digest(files)[:10]}" if files else NO_REPORT


def readings_of(
    attempts: Sequence[Attempt], deadline: Deadline, ruling: Ruling | None = None
) -> list[Reading]:
    """Give them with the likeliest first. A ruling chooses among the attempts that it knew of."""
    chosen = ruled_attempt(attempts, ruling)
    if not (ruling and chosen):
        return _latest(attempts, deadline)

    known = [each for each in attempts if each is chosen or _came_in_run(each) <= ruling.run]
    on_top = [each for each in known if each.first.number in ruling.under]
    newer = list(on_top)
    for unknown in (each for each in attempts if each not in known):
        # An email is added on purpose, so only the chosen attempt can have outdated it.
        later = [chosen] if unknown.is_by_hand else known
        if not any(is_before(unknown, each, deadline) for each in later):
            newer.append(unknown)
    passed_over = [each for each in attempts if each not in (chosen, *newer)]
    ruled = as_ruled(chosen, ruling.rules is Rules.COUNT_OVER, passed_over, deadline)
    readings = []
    for top in last_of([chosen, *newer], deadline):
        for each in ruled:
            readings += _of(top, [*each.layers[::-1], *newer], deadline, each)
        if top in newer and _left_over(top, passed_over) - _files(chosen):
            readings += ruled
    # A later export may show an attempt that was known, as when staff activate it on Gradescope.
    shown = _last_exported(attempts, math.inf)
    if shown and shown not in (chosen, *newer, _last_exported(attempts, ruling.run)):
        readings += _of(shown, attempts, deadline)
    return list(dict.fromkeys(readings))


def without_old_emails(
    reading: Reading, attempts: Sequence[Attempt], deadline: Deadline
) -> Iterator[Reading]:
    """Yield what counts if an upload with no time is newer than some of a reading's emails."""
    dated = {
        each: deadline.span_of(each)[0]
        for each in attempts
        if each.is_by_hand and deadline.times_of(each)
    }
    for email in (each for each in reading.layers if each in dated):
        newer = [each for each in attempts if dated.get(each, math.inf) > dated[email]]
        for other in readings_of(newer, deadline):
            upload = next((each for each in other.layers if not each.is_by_hand), None)
            if upload and _may_be_newer(upload, email, deadline):
                yield other


def before_an_edit(
    reading: Reading, attempts: Sequence[Attempt], deadline: Deadline
) -> list[Reading]:
    """Give what counts if a plain folder seems late only because staff changed a file in it."""
    top = reading.top
    earlier = _not_after(top, attempts, deadline)
    if top.entry.system or not any(each.entry.key == top.entry.key for each in earlier):
        return []
    return [
        each
        for each in _latest(earlier, deadline)
        if each.report_id == reading.report_id
        and _days_late(each.layers, deadline) < _days_late([top], deadline)
    ]


def _may_be_newer(upload: Attempt, email: Attempt, deadline: Deadline) -> bool:
    (_, end), (start, _) = deadline.span_of(upload), deadline.span_of(email)
    if deadline.times_of(upload) or upload.first.run < email.first.run:
        return end > start
    # If staff excuse a late email, Canvas may have an extension that makes later work on time.
    return end >= start or email.is_waived


def _came_in_run(attempt: Attempt) -> int:
    """Exports and commands are repeated. Only an email with a second time was sent again."""
    times = attempt.given_times
    if not (attempt.is_by_hand and len(times) > 1):
        return attempt.first.run
    return min(each.run for each in attempt.sightings if each.given_time == times[-1])


def as_ruled(
    chosen: Attempt, is_over: bool, others: Sequence[Attempt], deadline: Deadline
) -> list[Reading]:
    """Lay the chosen attempt over what supplies the rest of its work."""
    earlier = _not_after(chosen, others, deadline)
    if not chosen.is_by_hand:
        found = _over(chosen, earlier if is_over else [], deadline)
        return [max(found, key=lambda each: len(each.layers))]

    # What staff added lies over a later upload only if they say so, or if no other has its code.
    earlier = [each for each in earlier if not _is_read_since(each, chosen, deadline)]
    needs_later = is_over or (chosen.latest.lacks and not earlier)
    found = _over(chosen, others if needs_later else earlier, deadline)
    fullest_first = sorted(found, key=lambda each: -len(each.layers))
    # To count what staff added does not say which of two uploads lies below it.
    by_next_layer: dict[tuple[Attempt, ...], Reading] = {}
    for reading in fullest_first:
        by_next_layer.setdefault(reading.layers[1:2], reading)
    return list(by_next_layer.values())


def _is_read_since(one: Attempt, added: Attempt, deadline: Deadline) -> bool:
    """Whether an attempt was read after staff added another, and is not known to be earlier."""
    return one.first.run > added.first.run and not is_before(one, added, deadline)


def emails_on_top(readings: Sequence[Reading]) -> tuple[Attempt, ...]:
    """Give what staff added on top of every one of these readings, the uppermost first."""
    shared = []
    for layer, *others in zip(*(each.layers[:-1] for each in readings), strict=False):
        if not layer.is_by_hand or any(each is not layer for each in others):
            break
        shared.append(layer)
    return tuple(shared)


def _last_exported(attempts: Sequence[Attempt], run: float) -> Attempt | None:
    """Give the attempt that the newest export had, of those that were read by the end of a run."""
    exported = (each for each in attempts if not each.is_by_hand)
    seen = {recency(s): each for each in exported for s in each.sightings if s.run <= run}
    return seen[max(seen)] if seen else None


def ruled_attempt(attempts: Sequence[Attempt], ruling: Ruling | None) -> Attempt | None:
    ruled = (a for a in attempts for s in a.sightings if ruling and s.number == ruling.sighting)
    return next(ruled, None)


def _latest(
    attempts: Sequence[Attempt], deadline: Deadline, ruled: Reading | None = None
) -> list[Reading]:
    tops = last_of(attempts, deadline)
    return [each for top in tops for each in _of(top, attempts, deadline, ruled)]


def _of(
    top: Attempt, attempts: Sequence[Attempt], deadline: Deadline, ruled: Reading | None = None
) -> list[Reading]:
    """What staff add lies over the rest. Part of the work from elsewhere may or may not."""
    if ruled and top is ruled.top:
        return [ruled]
    earlier = _not_after(top, attempts, deadline)
    over, alone = _over(top, earlier, deadline, ruled), Reading((top,))
    if _adds_nothing(top, earlier):
        without_it = _latest(earlier, deadline, ruled)
        return without_it if top.is_by_hand else [*without_it, *over]
    # Reading the earlier attempts again is slow, so first ask whether it can matter.
    days_before = (_days_late([each], deadline) for each in last_of(earlier, deadline))
    is_later = any(days < _days_late([top], deadline) for days in days_before)
    known = (piece for each in earlier for piece in each.pieces)
    if is_later and alone.code <= {content for each in known for _, content in _files(each)}:
        without_it = _latest(earlier, deadline, ruled)
        if any(_changes_only_the_time(over[0], each, deadline) for each in without_it):
            return [*over, *without_it]
    pieces = [each for each in earlier if _is_undone(each, top, earlier, deadline)]
    rivals = [Reading((piece, *over[0].layers)) for piece in pieces]
    # A report that staff added is not withdrawn by code that comes later.
    gains_only_a_report = all(each.work == alone.work for each in over)
    is_staff_s = gains_only_a_report and all(each.layers[-1].is_by_hand for each in over)
    if top.is_by_hand or is_staff_s or (top.entry.is_joined and gains_only_a_report):
        return [*over, *rivals]
    # Until staff choose, the marker is shown a report if there is one.
    both = [*over, alone] if gains_only_a_report else [alone, *over]
    return list(dict.fromkeys([*both, *rivals]))


def _mends(top: Attempt, earlier: Sequence[Attempt]) -> bool:
    """Whether it has a helper or a file of settings that earlier code uses, or may have."""
    wanted = [name for each in earlier for name in each.latest.wants]
    return any(may_be_renamed(name, old) for name in top.latest.spare for old in wanted)


def _files(attempt: Attempt) -> set[tuple[str, str]]:
    """Give the name and digest of each file of code. All its reports count as one more."""
    seen = attempt.latest
    files = set(seen.files)
    if seen.has_code and not files:  # An earlier pa4 kept only one digest.
        files.add(("", seen.code))
    if seen.reports:
        files.add((REPORTS, _id_of(seen.reports)))
    return files


def _left_over(top: Attempt, others: Sequence[Attempt]) -> set[tuple[str, str]]:
    """Give its files that may be there only because one of the others had them."""
    kept = _files(top) if top.entry.keeps_files else set()
    return {file for each in others for file in _files(each) & kept}


def origins_of(top: Attempt, attempts: Sequence[Attempt], deadline: Deadline) -> Iterator[Attempt]:
    """Yield each earlier upload that first had a file which is still there."""
    earlier = [each for each in _not_after(top, attempts, deadline) if not each.is_by_hand]
    for each in earlier:
        before = [other for other in earlier if is_before(other, each, deadline)]
        if _left_over(top, [each]) - _left_over(top, before):
            yield each


def _is_undone(
    piece: Attempt, top: Attempt, earlier: Sequence[Attempt], deadline: Deadline
) -> bool:
    """Whether what staff added would give way to a file that was only left over from before it."""
    if not piece.is_by_hand:
        return False
    before = [each for each in _not_after(piece, earlier, deadline) if not each.is_by_hand]
    undoing = {name for name, _ in _left_over(top, before) - _files(piece)}
    return any(name in undoing for name, _ in _files(piece))


def _adds_nothing(top: Attempt, earlier: Sequence[Attempt]) -> bool:
    """Such as a note to staff, or an upload of just what was emailed or sent before."""
    if not (top.latest.has_code or top.latest.reports or top.repairs or _mends(top, earlier)):
        return bool(earlier)
    emailed = [each for each in earlier if each.is_by_hand and not top.is_by_hand]
    if any(is_same_work(each, top.latest) for each in emailed):
        return True
    joined = [each for each in earlier if each.entry.is_joined and each.entry.key == top.entry.key]
    return bool(joined) and is_same_work(max(joined, key=lambda each: each.entry.time), top.latest)


def _changes_only_the_time(over: Reading, before: Reading, deadline: Deadline) -> bool:
    """Finished work may be followed by a late copy of itself, or a form that staff asked for."""
    top = over.top
    if top.entry.system == "gradescope" and not any(each.is_by_hand for each in before.layers):
        return False  # It names the attempt that counts.
    old, new = ({report.file for report in each.reports} for each in (before, over))
    is_a_piece = top.entry.keeps_files or (top.is_by_hand and bool(deadline.times_of(top)))
    has_no_new_report = new <= old or (is_a_piece and bool(old) and old <= new)
    is_a_repeat = has_no_new_report and Reading((top,)).code <= before.code
    return is_a_repeat and _days_late(before.layers, deadline) < _days_late([top], deadline)


def _days_late(attempts: Sequence[Attempt], deadline: Deadline) -> int:
    return max(late.days for each in attempts for late in deadline.lateness_of(each))


def _not_after(top: Attempt, attempts: Sequence[Attempt], deadline: Deadline) -> list[Attempt]:
    return [each for each in attempts if each is not top and not is_before(top, each, deadline)]


def _over(
    top: Attempt, others: Sequence[Attempt], deadline: Deadline, ruled: Reading | None = None
) -> list[Reading]:
    """Lay an attempt over each reading of the others, so that no doubt about those is lost."""
    alone = Reading((top,))
    if not others or (alone.reports and not top.latest.lacks):
        return [alone]
    found = [Reading((top, *below.layers)) for below in _latest(others, deadline, ruled)]
    if all((each.work, each.reports) == (alone.work, alone.reports) for each in found):
        return [alone]
    return list(dict.fromkeys(found))
