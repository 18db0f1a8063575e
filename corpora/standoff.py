"""Reads the PDTB-3 stand-off format: a text, and a file of relations that point into it."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pa4.errors import UserError

from .relation import Passage, Relation, Span, check_type, known_senses
from .textfile import DEFAULT_ENCODING, blame_line, numbered_lines, read_text

COLUMN_COUNT = 34
TYPE, CONNECTIVE_SPANS, CONNECTIVE, ARG1_SPANS, ARG2_SPANS, ADJUDICATION = 0, 1, 7, 14, 20, 27
SENSES = (8, 9, 11, 12)  # Two for the first connective, then two for the second.
TYPES_WITHOUT_SENSE = ("EntRel", "Hypophora")
SPAN = re.compile(r"([0-9]+)\.\.([0-9]+)")
BYTE_ORDER_MARK = "\ufeff"


def read_document(
    gold: Path, raw: Path, encoding: str = DEFAULT_ENCODING, unknown: Counter[str] | None = None
) -> list[Relation]:
    """The relations that the file `gold` marks in the text `raw`.

    Senses outside the hierarchy are skipped, and counted in `unknown`.
    """
    if not raw.is_file():
        raise UserError(f"{gold} annotates a text that is missing: {raw}")
    text = _text_as_annotated(gold, raw, encoding)
    relations = []
    for number, line in numbered_lines(gold, encoding):
        with blame_line(gold, number):
            if relation := _parse_line(line, text, gold.name, unknown):
                relations.append(relation)
    if _spans_are_shifted(relations, text):
        raise UserError(
            f"{gold}: many spans miss the edges of the words in {raw}. "
            "Were that file's line ends, spacing or encoding changed? Use the original."
        )
    return _merge_senses(relations)


def _text_as_annotated(gold: Path, raw: Path, encoding: str) -> str:
    """The PDTB Annotator counts a byte-order mark, but an editor may have added one since."""
    text = read_text(raw, encoding).removeprefix(BYTE_ORDER_MARK)
    if not raw.read_bytes().startswith(codecs.BOM_UTF8):
        return text
    spans = [(int(start), int(end)) for start, end in SPAN.findall(read_text(gold, encoding))]
    readings = (BYTE_ORDER_MARK + text, text)
    return max(readings, key=lambda reading: sum(_fits_words(span, reading) for span in spans))


def _parse_line(
    line: str, text: str, document: str, unknown: Counter[str] | None
) -> Relation | None:
    """The line's relation, or None where there is none, it was rejected, or no sense is known."""
    columns = [column.strip() for column in line.split("|")]
    if len(columns) != COLUMN_COUNT:
        raise ValueError(f"expected {COLUMN_COUNT} columns separated by |, found {len(columns)}")
    relation_type = check_type(columns[TYPE])
    # GDTB has this misspelling once.
    senses = [columns[i].replace("Cmparison", "Comparison") for i in SENSES if columns[i]]
    if "NoRel" in (relation_type, *senses) or columns[ADJUDICATION] == "Rejected":
        return None
    if not senses and relation_type not in TYPES_WITHOUT_SENSE:
        raise ValueError(f"this {relation_type} relation has no sense")
    known = known_senses(senses or [relation_type], unknown)
    if not known:
        return None

    if columns[CONNECTIVE_SPANS]:
        connective = _passage(columns[CONNECTIVE_SPANS], text, "the connective")
    else:
        connective = Passage("" if columns[CONNECTIVE] == "_" else columns[CONNECTIVE])
    return Relation(
        document=document,
        type=relation_type,
        arg1=_passage(columns[ARG1_SPANS], text, "Arg1"),
        arg2=_passage(columns[ARG2_SPANS], text, "Arg2"),
        connective=connective,
        senses=known,
    )


def _passage(column: str, text: str, name: str) -> Passage:
    spans = []
    for span in column.split(";"):
        match = SPAN.fullmatch(span)
        if not match:
            raise ValueError(f"the spans of {name} should look like 0..5;9..12, not {column!r}")
        start, end = map(int, match.groups())
        if not start < end <= len(text):
            raise ValueError(f"the span {span} of {name} does not fit {len(text)} characters")
        spans.append((start, end))
    words = (
        word for start, end in spans for word in text[start:end].lstrip(BYTE_ORDER_MARK).split()
    )
    return Passage(" ".join(words), tuple(spans))


def _spans_are_shifted(relations: Iterable[Relation], text: str) -> bool:
    """Whether the text has moved under its offsets. An annotator's rare slip does not count."""
    spans = {span for relation in relations for span in relation.arg1.spans + relation.arg2.spans}
    misses = sum(not _fits_words(span, text) for span in spans)
    return misses > max(1, len(spans) / 4)


def _fits_words(span: Span, text: str) -> bool:
    start, end = span
    if not start < end <= len(text):
        return False
    cuts_word = any(text[edge - 1 : edge + 1].isalnum() for edge in span if 0 < edge < len(text))
    return not (cuts_word or text[start].isspace() or text[end - 1].isspace())


def _merge_senses(relations: Iterable[Relation]) -> list[Relation]:
    """Lines that share their type and all three spans are one relation with several senses."""
    merged: dict[object, Relation] = {}
    for relation in relations:
        key = (relation.type, relation.arg1.spans, relation.arg2.spans, relation.connective.spans)
        first = merged.get(key, relation)
        merged[key] = replace(first, senses=tuple(dict.fromkeys(first.senses + relation.senses)))
    return list(merged.values())
