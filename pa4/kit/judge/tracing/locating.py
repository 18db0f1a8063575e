"""Traces a failed case, and gives the lines to show."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...runtime.quoting import excerpt, is_seen, place_record
from ...runtime.replies import TRACED, Case, Runner
from ...runtime.trace import Node, read_trace
from ...signs import Blame
from ...source.edit import Place
from .blame import wrong_result
from .effects import bad_gradient, changed_argument, cut_gradient, unwanted_gradient, wrong_gradient
from .findings import MOST_LINES, Cause, Finding
from .search import Search
from .wording import explain, suspect


class Untraceable(Exception):
    """The tracer failed, or ran out of time. The student is then told less."""


@dataclass(frozen=True)
class Location:
    text: str = ""
    lines: list[dict[str, Any]] = field(default_factory=list)  # the likeliest first
    function: dict[str, Any] | None = None  # the code around the first of them
    places: Sequence[Place] = ()  # the same lines, as they are in the graded files
    is_confirmed: bool = False


def shown(places: Sequence[Place], text: str, sources: Mapping[str, str]) -> Location:
    own = list(dict.fromkeys(places))[:MOST_LINES]
    records = [place_record(sources, *place) for place in own]
    return Location(text, records, excerpt(sources, *own[0]), own)


def take_trace(runner: Runner, file: str, case: Case, sources: Mapping[str, str]) -> list[Node]:
    reply = runner(file, case.but("", TRACED + case.probe))
    if reply.trouble or not reply.value:
        raise Untraceable
    return read_trace(reply.value, sources)


def find_faults(search: Search, trusts_values: bool = True) -> list[Finding]:
    """Give the fault to mend first, and then any others.

    Where right solutions share no intermediate numbers, `trusts_values` is False. A strange value
    then proves nothing, so only a crash can be given a line.
    """
    if not trusts_values or (search.crash and search.crash.error.startswith("NameError")):
        return [Finding.at(Cause.CRASH, search.crash)] if search.crash else []
    in_values, changed = [*wrong_result(search)], [*changed_argument(search)]
    if changed and in_values and changed[0].symptom.number <= in_values[0].symptom.number:
        in_values = []
    found = [*in_values, *changed, *cut_gradient(search, search.results[:1])]
    found += [*unwanted_gradient(search), *bad_gradient(search)]
    found = found or [*itertools.islice(wrong_gradient(search), 1)]
    # A later result, such as the weights, may be only for show, and then needs no gradient.
    return [each for each in found or cut_gradient(search, search.results) if each.places]


def locate(search: Search, findings: Sequence[Finding], sources: Mapping[str, str]) -> Location:
    if not findings:
        return Location()
    first, *others = findings
    more = [replace(each, places=each.places[:1]) for each in others[:1]]
    findings = [first, *(each for each in more if each.places[0] != first.places[0])]
    places = [*(each.places[0] for each in findings), *first.places]
    return shown(places, "\n\n".join(explain(search, each, sources) for each in findings), sources)


def locate_blame(blame: Blame, sources: Mapping[str, str]) -> Location:
    """Graded code could have forged the places, so only lines of its own files are shown."""
    named = dict.fromkeys((file, int(line)) for file, line in blame.places if file in sources)
    inside = ((file, line) for file, line in named if 0 < line <= sources[file].count("\n") + 1)
    places = [place for place in inside if is_seen(sources, *place)][:MOST_LINES]
    if not places:
        return Location()
    return shown(places, suspect(places, [blame.words], sources), sources)
