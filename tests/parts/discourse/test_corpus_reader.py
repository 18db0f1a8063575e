"""The functions that corpus.py gives to students."""

import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from solution_src import corpus

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)

PLAIN = {
    "Arg1": "Zoë stayed in",
    "Arg2": "it rained",
    "Connective": "because",
    "Sense": "Contingency.Cause.Reason",
    "Type": "Explicit",
}
FEATURES = (["Zoë", "stayed", "in"], ["it", "rained"], ["because"])


def line(without=None, **changes):
    record = {name: value for name, value in (PLAIN | changes).items() if name != without}
    return json.dumps(record, ensure_ascii=False)


def read(folder, text, encoding="utf-8", **options):
    path = folder / "train.json"
    path.write_bytes(text.encode(encoding))
    return corpus.load_relations(path, **options)


def test_plain_strings_and_conll_objects_read_alike(tmp_path):
    objects = {name: {"RawText": PLAIN[name]} for name in ("Arg1", "Arg2", "Connective")}
    conll = line(**objects, Sense=["Contingency.Cause.Reason", "Temporal.Synchronous"])
    relations = read(tmp_path, f"{line()}\n{conll}\n")
    found = [(relation.features, relation.label, relation.stype) for relation in relations]
    assert found == [(FEATURES, "Contingency.Cause", "Explicit")] * 2


@pytest.mark.parametrize(
    "text",
    [line(Connective=empty) for empty in ("", None, {"RawText": ""}, {"RawText": None})]
    + [line(without="Connective")],
)
def test_no_connective(tmp_path, text):
    [relation] = read(tmp_path, text)
    assert (relation.connective, relation.features[2]) == ("", [])


@pytest.mark.parametrize("layout", ["\ufeff{0}\n{0}", "{0}\r\n{0}\r\n", "\n{0}\n \t\n\n{0}\n\n"])
def test_a_bom_line_ends_and_blank_lines_change_nothing(tmp_path, layout):
    relations = read(tmp_path, layout.format(line()))
    assert [relation.features for relation in relations] == [FEATURES] * 2


@pytest.mark.parametrize(
    ("level", "label"), [(1, "Contingency"), (2, "Contingency.Cause"), (3, PLAIN["Sense"])]
)
def test_sense_levels(tmp_path, level, label):
    [relation] = read(tmp_path, line(Sense=[PLAIN["Sense"] + " "]), sense_level=level)
    assert relation.label == label


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line()[:-1], "not a JSON object"),
        (f"[{line()}]", "expected one JSON object on each line"),
        (line(without="Arg2"), "Arg2 is missing or empty"),
        (line(Arg1=" "), "Arg1 is missing or empty"),
        (line(Arg1=["a", "b"]), "Arg1 should be a string or an object with RawText"),
        (line(Connective={"Text": "so"}), "Connective should be a string"),
        (line(Connective=0), "Connective should be a string"),
        (line(without="Connective", connective="so"), "'connective' should be spelled"),
        (line(Sense=[]), "Sense is missing or empty"),
        (line(Sense=[3]), "Sense should be a string"),
        (line(without="Type"), "Type is missing or empty"),
    ],
)
def test_a_bad_line_gives_its_file_number_and_cause(tmp_path, bad, cause):
    with pytest.raises(corpus.CorpusError) as caught:
        read(tmp_path, f"{line()}\r\n\r\n{bad}\r\n")
    assert str(caught.value).startswith(f"{tmp_path / 'train.json'}, line 3: {cause}")


def test_another_encoding_is_an_error(tmp_path):
    with pytest.raises(corpus.CorpusError, match="line 1: 'utf-8' codec can't decode"):
        read(tmp_path, line(), encoding="latin-1")


@quick
@given(text=st.text().filter(str.strip))
def test_any_text_keeps_its_tokens(tmp_path_factory, text):
    [relation] = read(tmp_path_factory.getbasetemp(), line(Arg1=f"{text}\u2028end"))
    assert relation.features[0] == [*text.split(), "end"]


@quick
@given(st.lists(st.lists(st.sampled_from(["a", "b", "B", "SOS", "[SEP]", "<PAD>"]))))
def test_vocabulary_ids_have_no_gaps_and_ignore_order(texts):
    vocab = corpus.build_vocab(texts)
    assert set(vocab.values()) == set(range(max(vocab.values()) + 1))
    assert (vocab["<PAD>"], vocab["<UNK>"], vocab["[SOS]"], vocab["SOS"]) == (0, 1, 2, 2)
    assert vocab == corpus.build_vocab(texts[::-1])


def test_rare_words_encode_as_unknown():
    vocab = corpus.build_vocab([["tea", "or", "tea"]], min_freq=2)
    assert corpus.encode(["tea", "or", "Tea"], vocab) == [5, 1, 1]


def test_padding_and_truncation():
    padded = corpus.pad_or_truncate_sequences([[7], [1, 2, 3, 4], []], max_length=3, pad_token=9)
    assert padded.dtype == torch.long
    assert padded.tolist() == [[7, 9, 9], [1, 2, 3], [9, 9, 9]]
