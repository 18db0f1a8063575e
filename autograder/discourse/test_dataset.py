"""Checks of `PDTBDataset`. Format, tokens, padding and cutting are each charged apart."""

from pa4.kit import Code, Task, check, describe, expect, expect_tensor

from .cases.dataset import (
    CAUSE,
    CONTRAST,
    LABELS,
    LONG,
    NO_CONNECTIVE,
    UNKNOWN_WORDS,
    changed,
    contrast,
    dataset_case,
    expect_padding,
    expect_real_work,
    expect_tokens,
    expect_truncation,
    labels_of,
    random_relation,
    texts_of,
)

TASK = Task("dataset", "The dataset", "corpus.py", traced=False)


@check(weight=1.5, public=True)
def test_format(code: Code) -> None:
    """An item is a long scalar label, then a long text of shape (max_len,)."""
    for item in code.run(dataset_case(code.rng, [CAUSE, NO_CONNECTIVE], 16))["items"]:
        is_pair = isinstance(item, list) and len(item) == 2
        expect(is_pair, f"Expected the pair (label, text), but got {describe(item)}.")
        expect_tensor(item[0], "the label, which comes first,", (), "int64")
        expect_tensor(item[1], "the text", (16,), "int64")


@check(weight=0.5, public=True)
def test_length(code: Code) -> None:
    """len() counts the relations."""
    expect_real_work(code)
    for relations in ([CAUSE], [CAUSE, LONG, NO_CONNECTIVE, CAUSE, UNKNOWN_WORDS], []):
        length = code.run(dataset_case(code.rng, relations, 14).but("len()", "dataset.count"))
        expect(length == len(relations), f"len() is {length}, not {len(relations)}.")


@check(weight=1, public=True)
def test_labels(code: Code) -> None:
    """A label's id is the one in label_to_index."""
    case = dataset_case(code.rng, [CAUSE, NO_CONNECTIVE, CONTRAST], 16)
    for relation, got in zip(case["relations"], labels_of(code.run(case)), strict=True):
        label = relation[3]
        shown = got[0] if len(got) == 1 else got[:9]
        expect(got == [LABELS[label]], f"{label} has the id {LABELS[label]}, but got {shown}.")


@check(weight=1.5, public=True)
def test_tokens(code: Code) -> None:
    """The text is [SOS] Arg1 [SEP] Arg2 [SEP] Connective [EOS]."""
    expect_tokens(code, dataset_case(code.rng, [CAUSE, CONTRAST, NO_CONNECTIVE], 20))


@check(weight=1, public=True)
def test_unknown_words(code: Code) -> None:
    """A word that the vocabulary lacks becomes <UNK>."""
    expect_real_work(code)
    case = dataset_case(code.rng, [UNKNOWN_WORDS], 16)
    as_unknown = {**case["vocab"], "zebra": 1, "whereupon": 1}
    (expected,) = texts_of(code.run(case.but("", vocab=as_unknown)))
    (got,) = texts_of(code.run(case.but("'zebra' and 'whereupon' are not in the vocabulary")))
    expect(
        got == expected,
        f"An unknown word is not treated as <UNK> is. {contrast(got, expected, case)}",
    )
    expect(1 in got, f"No token became <UNK>, which is id 1: got {got[:20]}.")


@check(weight=1, public=True)
def test_padding(code: Code) -> None:
    """A short text is padded on the right with 0."""
    expect_real_work(code)
    expect_padding(code, dataset_case(code.rng, [CAUSE, NO_CONNECTIVE], 15))


@check(weight=1, public=True)
def test_truncation(code: Code) -> None:
    """A long text is cut to max_len, by removing tokens only."""
    expect_real_work(code)
    expect_truncation(code, dataset_case(code.rng, [LONG, CAUSE], 13))


@check(weight=1, public=True)
def test_fetching_changes_nothing(code: Code) -> None:
    """Fetching an item twice gives the same item, and changes no argument."""
    expect_real_work(code)
    case = dataset_case(code.rng, [CAUSE, LONG, NO_CONNECTIVE], 16)
    result = code.run(case.but("each item fetched twice", indices=[0, 1, 2, 0, 1, 2]))
    expect(not result["changed"], f"The dataset changed the {' and '.join(result['changed'])}.")
    texts = texts_of(result)
    expect(texts[:3] == texts[3:], "The second fetch of an item differs from the first.")


@check(weight=3)
def test_tokens_of_many_relations(code: Code) -> None:
    """Texts are right for relations of many shapes."""
    shapes = [(1, 1, 1), (9, 2, 0), (2, 11, 3), (5, 5, 2), (70, 4, 1), (3, 66, 5), (6, 7, 0)]
    relations = [random_relation(code.rng, *shape) for shape in [*shapes, (0, 3, 1), (3, 0, 0)]]
    # Relations that are alike, or the same, are still items of their own.
    original = random_relation(code.rng, 3, 4, 1)
    relations += [original, original, *(changed(original, field) for field in range(3))]
    relations.append(("  We  left\tearly ", "RAIN , Café\nrain", " But  so ", "EntRel", "Implicit"))
    expect_tokens(code, dataset_case(code.rng, relations, 90))


@check(weight=1.5)
def test_truncation_at_every_length(code: Code) -> None:
    """Cutting is right just under, at and just over max_len, and far over it."""
    expect_real_work(code)
    shapes = [(3, 3, 1), (4, 3, 1), (4, 4, 1), (4, 4, 0), (5, 4, 0), (30, 1, 2), (1, 30, 0)]
    relations = [random_relation(code.rng, *shape) for shape in [*shapes, (15, 16, 3)]]
    expect_truncation(code, dataset_case(code.rng, relations, 12))
    relations = [random_relation(code.rng, *shape) for shape in [(41, 40, 2), (29, 29, 1)]]
    expect_truncation(code, dataset_case(code.rng, relations, 61))
    no_room_for_arguments = [random_relation(code.rng, 3, 2, 2)]
    expect_truncation(code, dataset_case(code.rng, no_room_for_arguments, 6))
    long_connectives = [random_relation(code.rng, *shape) for shape in [(3, 2, 5), (1, 4, 12)]]
    case = dataset_case(code.rng, long_connectives, 8)
    expect_truncation(code, case.but("connectives that leave no room even for the markers"))


@check(weight=0.5)
def test_padding_at_every_length(code: Code) -> None:
    """Padding is right for any max_len."""
    expect_real_work(code)
    for max_len in (10, 75):
        relations = [random_relation(code.rng, 2, 2, 1), random_relation(code.rng, 1, 1, 0)]
        expect_padding(code, dataset_case(code.rng, relations, max_len))


@check(weight=1.5)
def test_items_in_any_order(code: Code) -> None:
    """Items can be fetched in any order, with a second dataset in use."""
    expect_real_work(code)
    relations = [random_relation(code.rng, 2 + index % 4, 3, index % 3) for index in range(8)]
    case = dataset_case(code.rng, relations, 18)
    alone = [code.run(case.but(f"item {index} alone", indices=[index])) for index in (7, 0, 4)]
    mixed = code.run(
        case.but("items 7, 0 and 4, after a second dataset", indices=[7, 0, 4], decoy=True)
    )
    for read in (texts_of, labels_of):
        is_same = read(mixed) == [read(result)[0] for result in alone]
        expect(is_same, "An item depends on the other items fetched, or on the other dataset.")

    senses = [*LABELS, "Contingency.Cause.Reason", "Contingency.Cause.Result", "Temporal"]
    shuffled = dict(zip(senses, code.rng.permutation(len(senses)).tolist(), strict=True))
    relations = [(*relations[0][:3], sense, "Implicit") for sense in senses]
    case = case.but("one text under senses of every level", relations=relations, labels=shuffled)
    labels = labels_of(code.run(case))
    expected = [[shuffled[relation[3]]] for relation in relations]
    expect(labels == expected, f"Expected the labels {expected}, but got {str(labels)[:80]}.")
