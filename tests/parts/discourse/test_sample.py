"""The model-written sample that lets everything run offline."""

import json

from support import ROOT

from solution_src import corpus

SAMPLE = ROOT / "data/sample"
TRAIN, DEV, TEST = corpus.load_data(SAMPLE)
RELATIONS = TRAIN + DEV + TEST


def test_the_manifest_describes_the_files():
    manifest = json.loads((SAMPLE / "corpus.json").read_text(encoding="utf-8"))
    counts = {"train": len(TRAIN), "dev": len(DEV), "test": len(TEST)}
    assert counts == {"train": 200, "dev": 40, "test": 40}
    assert manifest == {"format": 1, "name": "sample", "redistributable": True, "counts": counts}


def test_every_split_has_every_label():
    train, dev, test = map(corpus.build_label_index, (TRAIN, DEV, TEST))
    assert len(train) == 15
    assert train == dev == test


def test_no_argument_pair_repeats():
    assert len({(relation.arg1, relation.arg2) for relation in RELATIONS}) == len(RELATIONS)


def test_it_has_every_type():
    types = {relation.stype for relation in RELATIONS}
    assert types == {"Explicit", "Implicit", "AltLex", "AltLexC", "EntRel", "Hypophora"}


def test_every_split_has_an_empty_connective_and_an_item_to_truncate():
    for split in (TRAIN, DEV, TEST):
        assert any(relation.connective == "" for relation in split)
        assert any(sum(map(len, relation.features)) + 4 > 60 for relation in split)
