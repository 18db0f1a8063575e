"""A discourse relation, as every importer hands it over and as it is written out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

Span = tuple[int, int]  # Characters of the document, the end exclusive.


@dataclass(frozen=True)
class Passage:
    """An argument or a connective. An inserted connective has text but no spans."""

    text: str
    spans: tuple[Span, ...] = ()

    def to_conll(self) -> dict[str, object]:
        return {"CharacterSpanList": self.spans, "RawText": self.text}


@dataclass(frozen=True)
class Relation:
    document: str
    type: str
    arg1: Passage
    arg2: Passage
    connective: Passage
    senses: tuple[str, ...]

    def __post_init__(self) -> None:
        for name, argument in (("Arg1", self.arg1), ("Arg2", self.arg2)):
            if not argument.text:
                raise ValueError(f"{name} is empty")

    @property
    def label(self) -> str:
        """The first sense at level 2, which is what the assignment predicts by default."""
        return ".".join(self.senses[0].split(".")[:2])

    def to_conll(self, relation_id: int) -> dict[str, object]:
        return {
            "Arg1": self.arg1.to_conll(),
            "Arg2": self.arg2.to_conll(),
            "Connective": self.connective.to_conll(),
            "DocID": self.document,
            "ID": relation_id,
            "Sense": self.senses,
            "Type": self.type,
        }


Splits = dict[str, list[Relation]]
SPLITS = ("train", "dev", "test")
TYPES = ("Explicit", "Implicit", "AltLex", "AltLexC", "EntRel", "Hypophora", "NoRel")
SENSE_CLASSES = ("Comparison", "Contingency", "Expansion", "Temporal", "EntRel", "Hypophora")


def check_type(relation_type: str) -> str:
    if relation_type not in TYPES:
        raise ValueError(f"the type {relation_type!r} is none of {', '.join(TYPES)}")
    return relation_type


def check_sense(sense: str) -> str:
    """Reject what is not in the PDTB hierarchy, or it would become a class of its own."""
    if sense.split(".")[0] not in SENSE_CLASSES:
        raise ValueError(f"the sense {sense!r} starts with none of {', '.join(SENSE_CLASSES)}")
    return sense


def known_senses(senses: Iterable[str], unknown: Counter[str] | None = None) -> tuple[str, ...]:
    """The senses that are in the hierarchy. The others are counted in `unknown`."""
    known = []
    for sense in senses:
        try:
            known.append(check_sense(sense))
        except ValueError:
            if unknown is not None:
                unknown[sense] += 1
    return tuple(known)
