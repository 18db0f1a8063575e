"""What tells one mistake in `rate_share` or `training_step` from another.

A step that is missing or out of order is known from a journal of what each line did. It is believed
only where the weights or the rate come out wrong.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pa4.kit import Array, Case, Code, close
from pa4.kit.signs import Blame, read

from ..cases import fine_tune as cases
from ..cases.fine_tune import TIGHT, is_near, joined, share_case, training_case

TOLERANCE = 1e-4
SHARES = share_case([(step, 13, 50) for step in (0, 5, 12, 13, 21, 49, 50, 61)])
SAMPLE = share_case([*cases.every_step((0, 3), (1, 2), (3, 8)), *SHARES["calls"]])
NO_WARM_UP = share_case([(0, 0, 50)])
LOOSE = training_case(np.random.default_rng(0), 1)
CLIPPED = LOOSE.but("", max_norm=TIGHT)
STALE, FROZEN = cases.with_stale_gradients(CLIPPED), cases.with_frozen_layer(CLIPPED)

EVAL = "This line puts the model in eval mode."


# What a step does, in order, with the words for each. The probe's journal uses these names.
DEEDS = {
    "clear": "clears the gradients",
    "backward": "finds the gradients",
    "clip": "clips the gradients",
    "update": "steps the optimiser",
    "schedule": "steps the schedule",
}
MISSING = {
    "clear": "gradients-never-cleared",
    "backward": "no-backward",
    "clip": "no-clipping",
    "update": "no-optimizer-step",
    "schedule": "no-schedule-step",
}
# Each is a mistake, the deed that is out of place, and whether that comes before or after another.
MISPLACED = (
    ("steps-before-backward", "update", "before", "backward"),
    ("clips-before-backward", "clip", "before", "backward"),
    ("clips-after-step", "clip", "after", "update"),
    ("cleared-too-late", "clear", "after", "update"),
    ("schedule-stepped-first", "schedule", "before", "update"),
)
Rows = Sequence[Sequence[Any]]  # each ends in a file and a line


class Fault(NamedTuple):
    mistake: str
    blame: Blame


class Journal:
    """What the lines of one call did, in order."""

    def __init__(self, entries: Rows, feeds: Rows, losses: Rows) -> None:
        self._feeds, self._losses = feeds, losses
        self.deeds = [deed for deed, *_ in entries]
        self._places = [place for _, *place in entries]

    def times(self, deed: str) -> list[int]:
        return [time for time, each in enumerate(self.deeds) if each == deed]

    def places(self, *deeds: str) -> list[Any]:
        return [self._places[time] for deed in deeds for time in self.times(deed)]

    def around_clipping(self) -> list[Any]:
        """The lines that run between backward and the update, the last one first."""
        start, stop = self.times("backward")[-1:], self.times("update")[:1]
        return self._places[stop[0] - 1 : start[0] : -1] if start and stop and start < stop else []

    def choices_between(self, earlier: Sequence[str], later: Sequence[str]) -> list[Any]:
        """The tests that run after some deeds and before others, the last one first."""
        start = max((time for deed in earlier for time in self.times(deed)), default=-1)
        stop = min((time for deed in later for time in self.times(deed)), default=len(self.deeds))
        return [self.at(time) for time in self.times("choice")[::-1] if start < time < stop]

    def odd_feeds(self, case: Case, gradients: Array) -> list[Any]:
        """The lines that hand the clipping a number, or a list, which no right clipping has."""
        norm, limit = float(np.linalg.norm(gradients)), case["max_norm"]
        counts = {name: len(layer) for name, layer in case["weights"].items()}
        trained = sum(n for name, n in counts.items() if name not in case.inputs.get("frozen", ()))
        usual = [0, 1, norm, norm**2, limit, limit / norm, norm / limit]
        usual += [limit**2 for made, *_ in self._feeds if np.isclose(made, norm**2, 1e-3)]
        usual += [trained, sum(counts.values())]
        odd = ((made, at) for made, *at in self._feeds if not np.isclose(usual, made, 1e-3).any())
        return [place for made, place in odd if abs(made) > 1e-5]  # A tiny one guards a division.

    def other_losses(self, loss: float) -> list[Any]:
        """The lines that hand the backward pass another number than the loss."""
        return [place for made, *place in self._losses if not is_near(made, loss)]

    def at(self, time: int) -> Any:
        return self._places[time]


def clues(code: Code) -> list[Any]:
    """A function that gives nothing, or whose steps are out of order, counts as right here."""
    shares = [_or_right(code, case, _shares) for case in (SHARES, NO_WARM_UP)]
    is_in_order = not any(_faults(code, STALE))
    states = [
        _or_right(code, case, _state) if is_in_order else _state(code.reference(case), case)
        for case in (LOOSE, CLIPPED)
    ]
    return [*shares, *states]


def symptoms(code: Code) -> Iterator[str]:
    code.reference(SAMPLE)  # Asking here has it recorded, so that `blame` has it at home.
    yield from (fault.mistake for fault in _faults(code, STALE) if fault.mistake)
    if not code.attempt(SHARES).trouble and "ZeroDivisionError" in code.attempt(NO_WARM_UP).error:
        yield "divides-by-zero"
    if not (reply := code.attempt(CLIPPED)).trouble:
        if reply.value[0]["loss"] is None:
            yield "returns-nothing"
        if "NoneType" in code.attempt(FROZEN).error:
            yield "frozen-weights"


def blame(code: Code, case: Case) -> Blame | None:
    """Find the first thing in a step that goes wrong. A wrong first loss is left to the trace."""
    if case.probe != LOOSE.probe:
        return None
    if fault := next(_faults(code, case), None) or next(_faults(code, STALE), None):
        return fault.blame
    journals = [Journal(**each) for each in code.run(case.but("", "tuning.follow"))]
    for got, expected, journal in zip(code.run(case), code.reference(case), journals, strict=True):
        if not is_near(got["loss"], expected["loss"], cases.LOSS_TOLERANCE):
            return None
        if not got["is_training"]:
            return Blame(EVAL, journal.places("eval"))
        if journal.times("meddle"):
            words = "This line changes the optimiser's settings or state, or what is frozen."
            return Blame(words, journal.places("meddle"))
        for deed in ("backward", "update", "schedule"):
            if not journal.times(deed):
                return _missing(journal, deed).blame
        if not close(got["found"], expected["found"]):
            words = "The loss that you return is right, but the gradients that are found are not."
            other_losses = journal.other_losses(expected["loss"])
            return Blame(words, [*other_losses, *journal.places("backward")])
        if not close(got["used"], expected["used"]):
            words = "The loss has the right gradients, but the optimiser gets other ones."
            odd = journal.odd_feeds(case, expected["found"])
            return Blame(words, [*odd, *journal.places("clip"), *journal.around_clipping()])
        if not close(joined(got), joined(expected)):
            words = "The optimiser gets the right gradients, and yet the weights end up wrong."
            return Blame(words, journal.places("edit", "update"))
        if not np.allclose(got["rates"], expected["rates"]):
            words = "The weights are right, but the rate that is left for the next call is not."
            return Blame(words, journal.places("schedule"))
    return None


def _shares(reply: Any, case: Case) -> Array | None:
    return np.array(reply) if all(isinstance(each, float) for each in reply) else None


def _state(reply: Any, case: Case) -> Array:
    """The loss and the gradients of a first step. A loss that is no number counts as 0."""
    (state,) = reply
    loss = state["loss"] if isinstance(state["loss"], float) else 0
    return np.concatenate([[loss], state["found"] if state["used"] is None else state["used"]])


def _or_right(code: Code, case: Case, reader: Any) -> Any:
    mine, right = read(code, case, reader), reader(code.reference(case), case)
    return right if mine is None else mine


def _faults(code: Code, case: Case) -> Iterator[Fault]:
    """Yield what is missing, misplaced or repeated in the first step of a case."""
    got, expected = read(code, case, lambda reply, _: reply[0]), code.reference(case)[0]
    if got is None or (close(joined(got), joined(expected)) and got["rates"] == expected["rates"]):
        return
    journal = Journal(**code.run(case.but("", "tuning.follow"))[0])
    if journal.times("eval") and not close(got["found"], expected["found"]):
        yield Fault("trains-in-eval-mode", Blame(EVAL, journal.places("eval")))
    for deed in ("update", "schedule"):
        if len(places := journal.places(deed)) > 1:
            yield Fault("stepped-twice", Blame(f"This line {DEEDS[deed]} again.", places[::-1]))
    needed = _needed(code, case, got, journal)
    yield from _misplaced(journal, needed)
    odd = journal.odd_feeds(case, expected["found"])
    yield from (_missing(journal, deed, odd) for deed in needed if not journal.times(deed))


def _needed(code: Code, case: Case, got: Any, journal: Journal) -> list[str]:
    """Right code can do without a line that clears or clips, so those count by their effect."""
    unneeded = set()
    if got["used"] is None or not np.linalg.norm(got["used"]) > 1.01 * case["max_norm"]:
        unneeded.add("clip")
    clean = read(code, case.but("", stale=False), lambda reply, _: joined(reply[0]))
    if not journal.times("backward") or close(clean, joined(got), tolerance=1e-6):
        unneeded.add("clear")
    return [deed for deed in DEEDS if deed not in unneeded]


def _misplaced(journal: Journal, needed: Sequence[str]) -> Iterator[Fault]:
    backward, update = journal.times("backward"), journal.times("update")
    for time in journal.times("clear") if backward and update else ():
        if backward[-1] < time < update[0]:
            words = "This line clears the gradients before the optimiser has used them."
            yield Fault("cleared-after-backward", Blame(words, [journal.at(time)]))
            return
    for mistake, deed, side, other in MISPLACED:
        mine, theirs = journal.times(deed), journal.times(other)
        if deed in needed and mine and theirs:
            if mine[-1] < theirs[0] if side == "before" else mine[0] > theirs[-1]:
                words = f"This line {DEEDS[deed]} {side} the line that {DEEDS[other]}."
                yield Fault(mistake, Blame(words, journal.places(deed, other)))
                if deed == "update":  # All else is then on the wrong side of it too.
                    return


def _missing(journal: Journal, deed: str, odd_feeds: Sequence[Any] = ()) -> Fault:
    """Point at a line that does nothing, or else at the lines on either side of the gap."""
    order = list(DEEDS)
    earlier, later = order[: order.index(deed)], order[order.index(deed) + 1 :]
    before, after = journal.places(*earlier)[-1:], journal.places(*later)[:1]
    words = f"No line {DEEDS[deed]}. That belongs {'before' if after else 'after'} this one."
    suspects = journal.places("idle")
    if suspects:
        words = f"This line does nothing, and no other {DEEDS[deed]}."
    elif deed == "clip" and len(journal.around_clipping()) > 1:  # It was tried by hand.
        suspects = [*odd_feeds, *journal.around_clipping()]
        words = "This line is part of a clipping that leaves the gradients as they were."
    elif choices := journal.choices_between(earlier, later):
        # The step may well be there, in a branch that is not taken. So no mistake is named.
        words = f"On the way that this line takes, no line {DEEDS[deed]}."
        return Fault("", Blame(words, [*choices, *after, *before]))
    return Fault(MISSING[deed], Blame(words, [*suspects, *after, *before]))
