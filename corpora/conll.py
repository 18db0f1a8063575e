"""Reads the `relations.json` files of the CoNLL-2016 shared task."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from .relation import Passage, Relation, Span, check_type, known_senses
from .textfile import DEFAULT_ENCODING, blame_line, numbered_lines


def read_relations(
    path: Path, encoding: str = DEFAULT_ENCODING, unknown: Counter[str] | None = None
) -> list[Relation]:
    """Senses outside the hierarchy are skipped, and counted in `unknown`."""
    relations = []
    for number, line in numbered_lines(path, encoding):
        with blame_line(path, number):
            if relation := _parse_line(line, unknown):
                relations.append(relation)
    return relations


def _parse_line(line: str, unknown: Counter[str] | None) -> Relation | None:
    """The line's relation, or None where the annotators found none or no sense is known."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not a JSON object: {error.msg} (column {error.colno})") from None
    if not isinstance(record, dict):
        raise ValueError("expected one JSON object on each line")
    relation_type = check_type(_text(record.get("Type"), "Type"))
    if relation_type == "NoRel":
        return None
    senses = record.get("Sense")
    if not isinstance(senses, list) or not senses:
        raise ValueError(f"Sense should be a list of one or more senses, not {senses!r}")
    known = known_senses((_text(sense, "Sense") for sense in senses), unknown)
    if not known:
        return None
    if "Connective" not in record:
        raise ValueError("Connective is missing")
    connective = record["Connective"]
    return Relation(
        document=_text(record.get("DocID"), "DocID"),
        type=relation_type,
        arg1=_passage(record.get("Arg1"), "Arg1"),
        arg2=_passage(record.get("Arg2"), "Arg2"),
        connective=Passage("") if connective is None else _passage(connective, "Connective"),
        senses=known,
    )


def _passage(value: Any, name: str) -> Passage:
    if not isinstance(value, dict):
        return Passage(_text(value, name))
    text = _text(value.get("RawText"), f"{name}.RawText")
    return Passage(text, _spans(value.get("CharacterSpanList", []), name))


def _spans(value: Any, name: str) -> tuple[Span, ...]:
    try:
        return tuple((int(start), int(end)) for start, end in value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name}.CharacterSpanList should look like [[0, 5], [9, 12]]") from None


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} is missing" if value is None else f"{name} is not text")
    return value.strip()
