"""The licensed Penn Discourse Treebank, in either form that its holders have."""

import re
from collections import Counter
from pathlib import Path

from ..errors import UserError
from . import conll, standoff
from .discourse import Corpus
from .relation import SPLITS, Relation, Splits
from .textfile import DEFAULT_ENCODING

SECTIONS = {"train": range(2, 22), "dev": range(22, 23), "test": range(23, 24)}
WSJ_DOCUMENT = re.compile(r"wsj_([0-9]{2})[0-9]{2}", re.IGNORECASE)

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


def load(source: Path, encoding: str = DEFAULT_ENCODING) -> tuple[Corpus, int]:
    """Convert what `source` holds. Also count the relations that belong to no split."""
    relations = _read_relations(source, encoding)
    splits: Splits = {split: [] for split in SPLITS}
    for relation in relations:
        if split := _split_of(relation.document):
            splits[split].append(relation)
    try:
        corpus = Corpus("pdtb", splits, redistributable=False, licence=LICENCE, credit=CREDIT)
    except UserError as error:
        raise UserError(
            f"{source}: {error} Train needs documents of WSJ sections 2-21 (such as wsj_0201), "
            "dev of section 22, and test of section 23."
        ) from None
    return corpus, len(relations) - sum(corpus.counts.values())


def _split_of(document: str) -> str | None:
    match = WSJ_DOCUMENT.fullmatch(document)
    section = int(match[1]) if match else None
    return next((split for split, sections in SECTIONS.items() if section in sections), None)


def _read_relations(source: Path, encoding: str) -> list[Relation]:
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
        return _read_conll(conll_files, encoding)
    return _read_standoff(gold_folders[0], encoding)


def _read_conll(paths: list[Path], encoding: str) -> list[Relation]:
    """A relation that several files repeat, as a trial set repeats train, is read once."""
    counts: Counter[Relation] = Counter()
    for path in paths:
        counts |= Counter(conll.read_relations(path, encoding))
    return list(counts.elements())


def _read_standoff(gold: Path, encoding: str) -> list[Relation]:
    relations = []
    for path in sorted(gold.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            raw = gold.with_name("raw") / path.relative_to(gold)
            relations += standoff.read_document(path, raw, encoding)
    return relations
