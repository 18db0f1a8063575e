"""Reads Moodle's grading worksheet by its structure, since its headings are in any language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pa4.classroom.tables import Row
from pa4.spec.times import read_local_time

PARTICIPANT = re.compile(r"([^\W\d][^\d@]{5,}?)(\d+)")  # "Participant 12", "Teilnehmer/in12"
FIRST_HEADINGS = ("identifier", "identifiant", "identificatie", "identificador", "identificativo")
STATUS = ("status", "statut", "estado", "stato")
GROUP = ("group", "gruppe", "groupe", "groep", "grupo", "gruppo")
SID = ("id_number", "id_nummer", "matrikelnummer")
DRAFT = re.compile(r"(draft|entwurf|brouillon|concept|borrador|bozza|rascunho)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Receipt:
    """What the worksheet says of one participant's upload."""

    moodle_id: str
    time: str  # in ISO form with no offset, or empty
    is_draft: bool


def participants(rows: Sequence[Row]) -> list[Row]:
    """Give a worksheet's rows with the headings that a roster is read by, or none for another file.

    One column has the same word and a number in most rows, and there is a column for the status.
    """
    headings = list(rows[0].cells) if rows else []
    has_status = any(name in STATUS for name in headings)
    for name in (each for each in headings if each in FIRST_HEADINGS or has_status):
        found = [(PARTICIPANT.fullmatch(row.cells[name]), row) for row in rows]
        own = [row for match, row in found if match]
        is_first = name in FIRST_HEADINGS or name == headings[0]
        if is_first and 2 * len(own) > len(rows) and len({m[1] for m, _ in found if m}) == 1:
            return [_in_english(row, name) if match else row for match, row in found]
    return []


def _in_english(row: Row, identifier: str) -> Row:
    first = row.cells[identifier]
    others = [(name, cell) for name, cell in row.cells.items() if name != identifier]
    cells = {**dict(others), "moodle_id": re.sub(r"\D", "", first)}
    # In blind marking there is no column of names.
    has_name = others and others[0][0] not in (*STATUS, *SID) and "@" not in others[0][1]
    cells["name"] = cells.get("full_name") or (others[0][1] if has_name else first)
    cells["email"] = next((cell for _, cell in others if re.fullmatch(r"\S+@\S+", cell)), "")
    for ours, theirs in {"status": STATUS, "group": GROUP, "sid": SID}.items():
        cells[ours] = next((cell for name, cell in others if name in theirs), "")
    return replace(row, cells=cells)


def receipts(rows: Sequence[Row]) -> Iterator[Receipt]:
    for cells in (row.cells for row in rows if "moodle_id" in row.cells):
        time = read_local_time(cells.get("last_modified_submission", ""))
        is_draft = bool(DRAFT.match(cells["status"]))
        yield Receipt(cells["moodle_id"], time.isoformat() if time else "", is_draft)
