"""Whole terms, played at random. The oracle knows what happened, and pa4 only what it saw."""

import math
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import inside, write
from terms import ROSTER, QuickGrader, Term, canvas, gradescope, moodle, work, worksheet

from pa4.classroom.totals import lateness, marking, order, readings

DUE = datetime(2027, 3, 1, 12)
STUDENTS = st.sampled_from(["ann", "ann", "bo", "cy"])
HOURS, EITHER = st.sampled_from([60, 1, 30]), st.booleans()
SYSTEMS = ("gradescope", "canvas", "moodle", "blackboard", "brightspace", "folder")


@dataclass(eq=False)
class Sent:
    """One real act of handing in. None stands for a file that it does not hold."""

    number: int
    members: tuple
    time: datetime
    slips: bool | None
    pdf: int | None
    is_email: bool = False
    tells_time: bool = True
    is_repaired: bool = False
    is_excused: bool = False


@dataclass
class Truth:
    """It shares no code with pa4."""

    system: str
    charges: bool
    encoder: int = 10
    head_count: int = 20
    active: dict = field(default_factory=dict)  # by student, in the newest export that was read
    known: list = field(default_factory=list)
    marks: dict = field(default_factory=dict)  # by student: the points, the PDF and the maximum
    dues: dict = field(default_factory=dict)
    doubtful: set = field(default_factory=set)  # students of whom staff cannot know all

    def layers(self, who):
        """What counts, and then what came before it."""
        own = [each for each in self.known if who in each.members]
        active = self.active.get(who)
        own = [each for each in own if each.is_email or each.time <= active.time]
        return sorted(own, key=lambda each: each.time, reverse=True)

    def newest(self, who, name):
        return next((v for e in self.layers(who) if (v := getattr(e, name)) is not None), None)

    def total(self, who):
        """Give None where no total would be right."""
        layers = self.layers(who)
        mark, pdf, most = self.marks.get(who, (None, None, None))
        if not layers or mark is None or (pdf, most) != (self.newest(who, "pdf"), self.head_count):
            return None
        has_corpus = any(not each.is_email or None not in (each.slips, each.pdf) for each in layers)
        coded = next((each for each in layers if each.slips is not None), None)
        slips = coded and coded.slips and not coded.is_repaired
        code = 15 * has_corpus + (0 if slips is None else 25 + self.encoder * (not slips))
        dues = [self.dues[each] for each in layers[0].members if each in self.dues]
        whole = next((e for e in layers if None not in (e.slips, e.pdf)), None)
        with_pdf = next((each for each in layers if each.pdf is not None), None)
        pieces = filter(None, (coded, whole, with_pdf))
        last = max((each.time for each in pieces if not each.is_excused), default=DUE)
        days = max(0, math.ceil((last - max(dues, default=DUE)) / timedelta(days=1)))
        possible = 40 + self.encoder + 30 + self.head_count
        return max(0, code + 3 * mark - self.charges * min(days, 10) * possible / 10)


def term_machine(tmp_path, course, checked, system, charges=EITHER, grouped=EITHER):
    class WholeTerm(RuleBasedStateMachine):
        @initialize(charges=charges, grouped=grouped, hours=HOURS)
        def begin(self, charges, grouped, hours):
            self.term = Term(Path(tempfile.mkdtemp(dir=tmp_path)), course)
            self.term.charge_lateness()
            if not charges:
                self.term.edit("percent_per_day = 10", "percent_per_day = 0")
            self.truth, self.clock, self.count = Truth(system, charges), DUE - timedelta(hours=4), 0
            self.team = ("ann", "bo") if grouped and system in ("gradescope", "canvas") else ()
            if self.team:
                roster = ROSTER.replace("login", "login,group").replace(",ann\n", ",ann,owls\n")
                write(self.term.folder, {"roster.csv": roster.replace(",bo\n", ",bo,owls\n")})
            self.uploads, self.current, self.exports, self.newest_read = [], {}, [], -1
            self.inbox, self.extended, self.typed = [], {}, {}
            self.upload("cy", False, 1, 1, reads=False)
            self.upload("ann", False, 1, 1, reads=True)
            self.upload("ann", True, 1, hours, reads=True)
            self.mark("cy", 12)

        def sent(self, members, hours, slips, pdf, **how):
            self.count += 1
            self.clock += timedelta(hours=hours)
            return Sent(self.count, members, self.clock, slips, pdf, **how)

        def files(self, sent):
            # In most systems, the same work sent twice cannot be told from once, or from a note.
            is_numbered = self.truth.system in ("gradescope", "canvas")
            nonce = [] if is_numbered else [f"nothing{sent.number}"]
            files = work(*["encoder"] * bool(sent.slips), *nonce, pdf=sent.pdf)
            if sent.slips is None:
                return {"report.pdf": files["report.pdf"]}
            return {"model.py": files["model.py"]} if sent.pdf is None else files

        def export(self):
            system, uploads = self.truth.system, list(dict.fromkeys(self.current.values()))
            if system == "gradescope":
                return gradescope(
                    *((e.number, e.members, f"{e.time} Z", self.files(e)) for e in uploads)
                )
            export = {}
            for each in uploads:
                who, files = each.members[0], self.files(each)
                if system == "canvas":
                    label = "owls" if len(each.members) > 1 else who
                    export |= canvas(who, 100 * each.number, files, each.time > DUE, label)
                elif system == "blackboard":
                    start = f"PA4_{who}_attempt_{each.time:%Y-%m-%d-%H-%M-%S}"
                    export |= {f"{start}_{name}": text for name, text in files.items()}
                elif system == "brightspace":
                    when = f"{each.time:%b %d, %Y %I%M %p}"
                    export |= inside(f"{ord(who[0])}-90 - {who} - {when}", files)
                else:
                    export |= moodle(who, files) if system == "moodle" else inside(who, files)
            return export

        def download(self):
            times = {w: f"{e.time:%A, %d %B %Y, %I:%M %p}" for w, e in self.current.items()}
            self.exports.append((self.term.download(self.export()), dict(self.current), times))

        def read(self, place, killed=False):
            name, current, times = self.exports[place]
            truth = self.truth
            if truth.system == "moodle":
                write(self.term.folder, {"roster.csv": worksheet(times)})
            truth.known += (each for each in set(current.values()) if each not in truth.known)
            if place > self.newest_read:
                truth.active, self.newest_read = current, place
            elif truth.system in ("moodle", "folder"):
                truth.doubtful |= set(current)
            QuickGrader.grades_left = 0 if killed else None
            self.term.grade(name, "--roster", self.term.roster, status=None)
            QuickGrader.grades_left = None
            assert self.term.status in (0, 130)

        @rule(
            who=STUDENTS,
            slips=st.booleans(),
            pdf=st.integers(1, 2),
            hours=HOURS,
            reads=st.booleans(),
        )
        def upload(self, who, slips, pdf, hours, reads):
            sent = self.sent(self.team if who in self.team else (who,), hours, slips, pdf)
            self.uploads.append(sent)
            emails = (each for each in self.truth.known if each.is_email and who in each.members)
            if self.truth.system not in ("gradescope", "canvas") and any(e.pdf for e in emails):
                self.truth.doubtful.add(who)  # Its report may be one that was only left over.
            if slips and any(each.is_repaired and who in each.members for each in self.uploads):
                self.truth.doubtful |= set(sent.members)  # The repair may be meant for it too.
            self.current |= dict.fromkeys(sent.members, sent)
            self.download()
            if reads:
                self.read(len(self.exports) - 1)
                self.mark(who, 10, only_once=True)

        @rule(place=st.integers(0, 9), killed=st.booleans())
        def read_any_export(self, place, killed):
            self.read(place % len(self.exports), killed)
            self.check()

        @precondition(lambda self: self.truth.system == "gradescope")
        @rule(who=STUDENTS)
        def activate_the_first_upload(self, who):
            if first := next((each for each in self.uploads if who in each.members), None):
                self.current |= dict.fromkeys(first.members, first)
                self.truth.doubtful |= set(first.members)
                self.download()
                self.read(len(self.exports) - 1)
                self.check()

        @rule(
            who=STUDENTS,
            parts=st.sampled_from([(False, 1), (True, 2), (False, None), (None, 1), (None, 2)]),
            hours=HOURS,
            tells_time=EITHER,
            waits=EITHER,
        )
        def email(self, who, parts, hours, tells_time, waits):
            who = "cy" if self.team else who
            sent = self.sent((who,), hours, *parts, is_email=True, tells_time=tells_time)
            # Where uploads have no times, what staff add is taken to lie over them.
            if waits and tells_time and self.truth.system not in ("canvas", "folder"):
                self.inbox.append(sent)
            else:
                self.add_email(sent)

        @precondition(lambda self: self.inbox)
        @rule()
        def find_an_old_email(self):
            self.add_email(self.inbox.pop())

        def add_email(self, sent):
            (who,), tells_time = sent.members, sent.tells_time
            if sent.slips is None and sent.pdf == self.truth.newest(who, "pdf"):
                self.truth.doubtful.add(who)  # It may be a second copy, and no new attempt.
            if sent.slips and any(each.is_repaired for each in self.every(who)):
                self.truth.doubtful.add(who)
            self.truth.known.append(sent)
            if not tells_time or self.truth.system in ("canvas", "folder"):
                self.truth.doubtful.add(who)
            # Staff cannot tell the same files sent again from the same command run again.
            files = {
                name: f"{text}#{sent.number}\n" * name.endswith(".py") or text
                for name, text in self.files(sent).items()
            }
            self.term.email(who, files, *["--at", f"{sent.time} Z"] * tells_time)
            self.check()

        @rule(who=STUDENTS)
        def repair(self, who):
            """Staff mend the slip in the upload that they read last."""
            sent, name = self.read_last(who)
            if sent and sent.slips and not sent.is_email:
                sent.is_repaired = True
                if any(e.slips and e.time > sent.time for e in self.every(who)):
                    self.truth.doubtful |= set(sent.members)
                self.term.repair(name, {"model.py": work()["model.py"]})
                self.check()

        @rule(who=STUDENTS)
        def excuse(self, who):
            sent, name = self.read_last(who)
            if sent:
                sent.is_excused = True
                if self.truth.system != "gradescope" and len(self.every(who)) > 1:
                    self.truth.doubtful |= set(sent.members)  # It may have kept a late file.
                self.term.rule(who, "--on-time", "--upload", name)
                self.check()

        def every(self, who):
            sent = dict.fromkeys([*self.uploads, *self.inbox, *self.truth.known])
            return [each for each in sent if who in each.members]

        def read_last(self, who):
            """Give what staff read last, with the name that `pa4 explain` has for it."""
            own = [each for each in self.truth.known if who in each.members]
            names = re.findall(r"^  (\S+): from ", self.term.explain(who), re.MULTILINE)
            return (own[-1], names[-1]) if own and len(own) == len(names) else (None, "")

        @rule(who=STUDENTS, points=st.integers(1, 15))
        def mark(self, who, points, only_once=False):
            """The marker opens the report that the sheet links to."""
            if not (only_once and who in self.truth.marks):
                self.term.pa4("sheet", self.term.out)
                members = self.team if who in self.team else (who,)
                link = self.term.rows("marks.csv")[members[0]]["report"]
                if link and self.truth.marks.get(who, [0])[0] != points:
                    pdf = int((self.term.out / "files" / link.rpartition("/")[2]).read_text()[-1])
                    lines = ("no-positions", "with-positions", "head-count")
                    self.term.mark(members[0], **dict.fromkeys(lines, points))
                    self.truth.marks |= dict.fromkeys(members, (points, pdf, self.truth.head_count))
            self.check()

        @rule(days=st.permutations([1, 4, 2]))
        def extend(self, days):
            for who, count in zip(("ann", "bo", "cy"), days, strict=True):
                self.truth.dues[who] = DUE + timedelta(days=count)
            until = self.truth.dues["bo"]
            self.extended = {"ann": f"{days[0]},", "bo": f",{until}", "cy": f"{days[2]},"}
            self.save_extensions()

        @precondition(lambda self: self.truth.system == "canvas")
        @rule(who=STUDENTS)
        def look_up_a_late_upload(self, who):
            """Staff type its time, once they have read the download that has it."""
            if (sent := self.current.get(who)) in self.truth.known and sent.time > DUE:
                self.typed[sent.members[0]] = sent.time
                self.save_extensions()

        def save_extensions(self):
            text = "student,days,until,handed in\n"
            for who in self.extended | self.typed:
                text += f"{who},{self.extended.get(who, ',')},{self.typed.get(who, '')}\n"
            write(self.term.out, {"Extensions.csv": text})
            self.check()

        @rule(line=st.sampled_from(["head_count", "encoder"]), keeps=st.sampled_from([True, False]))
        def edit_the_course(self, line, keeps):
            old = getattr(self.truth, line)
            new = {10: 20, 20: 10}[old] if line == "encoder" else 60 - old
            self.term.edit(f"{line} = {old}".replace("_", "-"), f"{line} = {new}".replace("_", "-"))
            setattr(self.truth, line, new)
            if new < old and line == "head_count":  # No mark is over 15.
                self.term.pa4("sheet", self.term.out)
            self.check()
            if keeps and not self.truth.doubtful:
                self.term.rule("--all", "--keep-marks")
                marks = self.truth.marks.items()
                self.truth.marks = {who: (*mark[:2], self.truth.head_count) for who, mark in marks}
                self.check()

        @rule(who=STUDENTS)
        def rule_by_the_truth(self, who):
            """Staff find out when each attempt came, and say so."""
            own = [each for each in self.truth.known if who in each.members]
            if len(own) == 1:
                self.term.rule(who, "--at", f"{own[0].time} Z")
                own[0].is_excused = False
                self.check()
                if self.truth.total(who) is not None:
                    assert self.term.total(who) == f"{self.truth.total(who):g}"
                    checked["settled"] += 1

        @precondition(lambda self: self.truth.system == "gradescope")
        @rule(who=STUDENTS)
        def count_the_active_upload(self, who):
            """Staff look at Gradescope, and say which upload is the active one."""
            layers = self.truth.layers(who)
            if who in self.truth.doubtful and layers and not any(e.is_email for e in layers):
                self.term.rule(who, "--count", f"submission_{layers[0].number}")
                self.check()
                if self.truth.total(who) is not None and not self.team:
                    assert self.term.total(who) == f"{self.truth.total(who):g}"

        def is_clear(self, who):
            truth, layers = self.truth, self.truth.layers(who)
            is_untimed = truth.system == "folder" or (
                truth.system == "canvas" and layers[0].time > DUE
            )
            return who not in truth.doubtful and not (truth.charges and is_untimed)

        def check(self):
            term = self.term
            if "stale" in term.pa4("merge", term.out, status=None):
                checked["refused"] += 1
                term.pa4("grade-class", "--out", term.out, "--jobs", 1)
                term.pa4("merge", term.out, status=None)
            if "There is no" in term.said_last and "marks.csv" in term.said_last:
                return
            assert term.status == 0, term.said_last
            rows = term.rows("final.csv")
            assert sorted(rows) == ["ann", "bo", "cy"]
            for who, row in rows.items():
                due = self.truth.total(who)
                if row["total"]:
                    assert due is not None and float(row["total"]) == pytest.approx(due), (
                        term.explain(who)
                    )
                    checked["right"] += 1
                elif due is not None:
                    assert not self.is_clear(who), term.explain(who)
                    checked["held"] += 1

    return WholeTerm


def play(machine, terms):
    quick = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}
    options = settings(
        max_examples=terms, stateful_step_count=12, report_multiple_bugs=False, **quick
    )
    run_state_machine_as_test(machine, settings=options)


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_total_is_the_true_one_or_is_held_for_a_real_doubt(
    term, term_course, tmp_path, system
):
    checked = Counter()
    play(term_machine(tmp_path, term_course, checked, system), terms=8)
    assert checked["right"] > 20, checked


def on_time_if_unknown(original):
    return lambda *arguments: [
        lateness.Lateness() if each.by is None else each for each in original(*arguments)
    ]


def earliest_extension(extended):
    def earliest(deadline):
        ends = (extended(replace(deadline, extensions=[each])) for each in deadline.extensions)
        return min(ends, default=deadline.usual)

    return earliest


def without_holds_for(why):
    return lambda holds: lambda *given: (each for each in holds(*given) if each.why.name != why)


FAULTS = {
    "an unknown time is on time": ("canvas", lateness.Deadline, "lateness_of", on_time_if_unknown),
    "a group gets the shorter extension": (
        "gradescope",
        lateness.Deadline,
        "extended",
        earliest_extension,
    ),
    "an activation is ignored": (
        "gradescope",
        order,
        "_may_be_chosen_over",
        lambda _: lambda *_: False,
    ),
    "an emailed file replaces all": (
        "blackboard",
        readings,
        "_over",
        lambda _: lambda top, *_: [readings.Reading((top,))],
    ),
    "old marks count for a new PDF": (
        "moodle",
        marking.Marked,
        "holds",
        without_holds_for("NEW_REPORT"),
    ),
    "marks ignore their maximum": (
        "folder",
        marking.Marked,
        "holds",
        without_holds_for("NEW_RUBRIC"),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_is_put_back_is_found(term, term_course, tmp_path, monkeypatch, fault):
    system, owner, name, spoil = FAULTS[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    with pytest.raises(AssertionError, match="Total"):
        yes = st.just(True)
        play(term_machine(tmp_path, term_course, Counter(), system, yes, yes), terms=200)
