"""The licensed Penn Discourse Treebank, or another corpus in either of its forms."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from pa4.errors import UserError

from . import conll, standoff
from .discourse import Corpus
from .relation import SPLITS, Relation, Splits
from .textfile import DEFAULT_ENCODING

SECTIONS = {"train": range(2, 22), "dev": range(22, 23), "test": range(23, 24)}
WSJ_DOCUMENT = re.compile(r"wsj_([0-9]{2})[0-9]{2}(\.\w+)?", re.IGNORECASE)

LICENCE = """\
These files hold the Penn Discourse Treebank and text of the Wall Street Journal. They are covered
by your agreement with the Linguistic Data Consortium. Give them only to people whom it covers,
and keep them out of public repositories.
"""
CREDIT = """\
# Credit

These relations are the work of the Penn Discourse Treebank's authors and annotators, distributed
by the Linguistic Data Consortium. Cite the release that you hold.

Changes: converted to JSON Lines; NoRel and rejected lines left out; split by WSJ section, with
2-21 for train, 22 for dev and 23 for test.
"""

OTHER_NAME = "pdtb-style"
OTHER_LICENCE = "These files are under the terms of the corpus that they were converted from.\n"
OTHER_CREDIT = """\
# Credit

These relations are the work of the authors and annotators of the corpus that they were converted
from. Cite that corpus.

Changes: converted to JSON Lines; NoRel and rejected lines left out; split by document, with a
tenth each for dev and test.
"""


def load(
    source: Path, encoding: str = DEFAULT_ENCODING, unknown: Counter[str] | None = None
) -> tuple[Corpus, int]:
    """Convert what `source` holds. Also count the relations that belong to no split.

    Senses outside the hierarchy are skipped, and counted in `unknown`.
    """
    relations = _read_relations(source, encoding, unknown)
    documents = {relation.document for relation in relations}
    if split_of := _split_by_section(documents):
        name, licence, credit = "pdtb", LICENCE, CREDIT
        needs = (
            "Train needs documents of WSJ sections 2-21 (such as wsj_0201), "
            "dev of section 22, and test of section 23."
        )
    else:
        split_of = _split_by_document(documents)
        name, licence, credit = OTHER_NAME, OTHER_LICENCE, OTHER_CREDIT
        needs = "Each split needs a document of its own, with senses of the PDTB hierarchy."
    splits: Splits = {
        split: [relation for relation in relations if split_of[relation.document] == split]
        for split in SPLITS
    }
    try:
        corpus = Corpus(name, splits, redistributable=False, licence=licence, credit=credit)
    except UserError as error:
        raise UserError(f"{source}: {error} {needs}") from None
    return corpus, len(relations) - sum(corpus.counts.values())


def _split_by_section(documents: Collection[str]) -> dict[str, str | None]:
    """Each document's split, if it has one. Empty unless there are documents of the WSJ."""
    split_of = {section: split for split, sections in SECTIONS.items() for section in sections}
    matches = filter(None, map(WSJ_DOCUMENT.fullmatch, documents))
    of_wsj = {match[0]: split_of.get(int(match[1])) for match in matches}
    return dict.fromkeys(documents) | of_wsj if of_wsj else {}


def _split_by_document(documents: Collection[str]) -> dict[str, str | None]:
    """Hold out a tenth each for dev and test. Names often sort by genre, so their hashes decide."""
    shuffled = sorted(documents, key=lambda name: hashlib.sha256(ascii(name).encode()).digest())
    tenth = max(1, len(shuffled) // 10)
    held_out = zip(shuffled, ["dev"] * tenth + ["test"] * tenth, strict=False)
    return {**dict.fromkeys(shuffled, "train"), **dict(held_out)}


def _read_relations(source: Path, encoding: str, unknown: Counter[str] | None) -> list[Relation]:
    if not source.exists():
        raise UserError(f"There is nothing at {source}.")
    conll_files = [source] if source.is_file() else sorted(source.rglob("relations.json"))
    gold_folders = sorted(path for path in source.rglob("gold") if path.is_dir())
    releases = [*gold_folders, *conll_files[:1]]
    if not releases:
        raise UserError(
            f"{source} holds no relations.json (CoNLL-2016), and no gold/ beside raw/ (PDTB-3)."
        )
    if len(releases) > 1:
        raise UserError(
            f"{source} holds more than one corpus: {releases[0]} and {releases[1]}. "
            "Point --from at the folder of one."
        )
    if conll_files:
        return _read_conll(conll_files, encoding, unknown)
    return _read_standoff(gold_folders[0], encoding, unknown)


def _read_conll(paths: list[Path], encoding: str, unknown: Counter[str] | None) -> list[Relation]:
    """A relation that several files repeat, as a trial set repeats train, is read once."""
    counts: Counter[Relation] = Counter()
    for path in paths:
        counts |= Counter(conll.read_relations(path, encoding, unknown))
    return list(counts.elements())


def _read_standoff(gold: Path, encoding: str, unknown: Counter[str] | None) -> list[Relation]:
    relations = []
    for path in sorted(gold.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            raw = _text_for(gold.with_name("raw") / path.relative_to(gold))
            relations += standoff.read_document(path, raw, encoding, unknown)
    return relations


def _text_for(raw: Path) -> Path:
    """The two files of a document may differ in their extensions, as a.ann and a.txt do."""
    if raw.is_file():
        return raw
    alike = [path for path in raw.parent.glob("*") if raw.stem == path.stem]
    return alike[0] if len(alike) == 1 else raw
