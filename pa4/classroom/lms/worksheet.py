"""Reads Moodle's grading worksheet by its structure, since its headings are in any language."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from pa4.classroom.tables import Row

PARTICIPANT = re.compile(r"([^\W\d][^\d@]{5,}?)(\d+)")  # "Participant 12", "Teilnehmer/in12"
FIRST_HEADINGS = ("identifier", "identifiant", "identificatie", "identificador", "identificativo")
STATUS = ("status", "statut", "estado", "stato")
GROUP = ("group", "gruppe", "groupe", "groep", "grupo", "gruppo")
SID = ("id_number", "id_nummer", "matrikelnummer")
DRAFT = re.compile(r"(draft|entwurf|brouillon|concept|borrador|bozza|rascunho)\b", re.IGNORECASE)
DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y-%m-%d")
CLOCKS = ("%I:%M %p", "%H:%M", "%H:%M:%S")


@dataclass(frozen=True)
class Receipt:
    """What the worksheet says of one participant's upload."""

    moodle_id: str
    time: str  # in ISO form with no offset, or empty
    is_draft: bool


def is_worksheet(rows: Sequence[Row]) -> bool:
    """Every row begins with one word and a number, and there is a column for the status."""
    found = [PARTICIPANT.fullmatch(next(iter(row.cells.values()))) for row in rows]
    if len({each and each[1] for each in found}) != 1 or not all(found):
        return False
    headings = list(rows[0].cells)
    return headings[0] in FIRST_HEADINGS or any(name in STATUS for name in headings)


def in_english(row: Row) -> Row:
    """Give a row the headings that a roster is read by."""
    (_, first), *others = row.cells.items()
    cells = {**dict(others), "moodle_id": re.sub(r"\D", "", first)}
    # In blind marking there is no column of names.
    has_name = others and others[0][0] not in STATUS and "@" not in others[0][1]
    cells["name"] = others[0][1] if has_name else first
    cells["email"] = next((cell for _, cell in others if re.fullmatch(r"\S+@\S+", cell)), "")
    for ours, theirs in {"status": STATUS, "group": GROUP, "sid": SID}.items():
        cells[ours] = next((cell for name, cell in others if name in theirs), "")
    return replace(row, cells=cells)


def receipts(rows: Sequence[Row]) -> Iterator[Receipt]:
    for cells in (row.cells for row in rows):
        time = _time(cells.get("last_modified_submission", ""))
        yield Receipt(cells["moodle_id"], time, bool(DRAFT.match(cells["status"])))


def _time(text: str) -> str:
    """Moodle writes "Monday, 1 March 2027, 11:59 PM"."""
    plain = " ".join(re.sub(r"^\w+day,|,", " ", text).split())
    for layout in (f"{date} {clock}" for date in DATES for clock in CLOCKS):
        with suppress(ValueError):
            return datetime.strptime(plain, layout).isoformat()
    return ""
