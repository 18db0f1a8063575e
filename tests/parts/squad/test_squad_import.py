import gzip
import hashlib
import json
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import ROOT, write

from corpora.squad import source, tagging
from corpora.squad.vectors import read_vectors
from pa4.commands.cli import main
from pa4.errors import UserError

sys.path.append(str(ROOT / "solution_src"))

from squad.data import Corpus

spacy = pytest.importorskip("spacy")
TEXT = "The war of 1914–1918 ended.  Zoë’s rivers froze."
ANSWERS = {"1918": 16, "Zoë": 29, "river": 35, "froze": 3}
GLOVE = "the 0.5 -1\n. . . 3 3\nwar 0.25 1\nThe 9 9\nunused 1 1\n"


def squad_file(answers=ANSWERS):
    questions = [
        {"id": text, "question": "What ended?", "answers": [{"text": text, "answer_start": start}]}
        for text, start in answers.items()
    ]
    return json.dumps({"data": [{"paragraphs": [{"context": TEXT, "qas": questions}]}]}).encode()


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    """spaCy's real tokeniser, without the weights that would need a download."""
    folder = tmp_path_factory.mktemp("tagger")
    spacy.blank("en").to_disk(folder)
    return folder


@pytest.fixture
def prepare(tmp_path, tagger):
    def run(*origin, out="out"):
        write(tmp_path, {"glove.txt": GLOVE})
        places = {"--out": out, "--cache": "cache", "--vectors": "glove.txt", "--tagger": tagger}
        flags = [f"{flag}={tmp_path / name}" for flag, name in places.items()]
        return main(["data", "squad", *flags, *(origin or [f"--from={tmp_path / 'in'}"])])

    files = {"train-v1.1.json.gz": gzip.compress(squad_file()), "dev-v1.1.json": squad_file()}
    write(tmp_path / "in", files)
    return run


def test_answers_become_spans_and_what_is_dropped_is_counted(prepare, tmp_path, capsys):
    assert prepare() == 0
    assert "checksum differs" in capsys.readouterr().err
    corpus = Corpus(tmp_path / "out")
    assert [each.paragraph.cut(*each.span) for each in corpus.train] == [
        "1918",
        "Zoë",
        "rivers",
        "",
    ]
    facts = corpus.manifest["splits"]["train"]
    assert (facts["official"], facts["widened"]) == (False, 1)
    assert facts["dropped"] == {"the answer is not at its offset": 1}
    vectors = corpus.vectors(300)
    assert vectors.table[vectors.ids["the"]].tolist() == pytest.approx([0.5, -1], abs=0.01)
    assert set(vectors.ids) == {"the", "war"}


def test_a_second_run_tags_nothing_and_gives_the_same_bytes(prepare, tmp_path, monkeypatch):
    assert prepare() == 0
    monkeypatch.setattr(tagging, "_tokens", None)
    assert prepare(out="again") == 0
    for path in (tmp_path / "out").iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()


@pytest.mark.parametrize("is_intact", [True, False])
def test_a_download_is_checked(prepare, tmp_path, monkeypatch, is_intact):
    served = write(tmp_path / "served", dict.fromkeys(source.CHECKSUMS, squad_file()))
    checksum = hashlib.sha256(squad_file() if is_intact else b"").hexdigest()
    monkeypatch.setattr(source, "CHECKSUMS", dict.fromkeys(source.CHECKSUMS, checksum))
    monkeypatch.setattr("corpora.download.RETRIES", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        status = prepare(f"--url=http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert status == (0 if is_intact else 2)
    assert (tmp_path / "out").exists() == is_intact


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"data": [}', "line 2"),
        (b'{"data": []}', "no questions"),
        (squad_file().replace(b'"id": "river"', b'"id": "froze"'), "two questions have the id"),
        (squad_file().replace(b": 16", b': "16"'), "answer_start"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_is_written(prepare, tmp_path, capsys, content, cause):
    write(tmp_path / "in", {"dev-v1.1.json": content})
    assert prepare() == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "text",
    [f"\ufeff{GLOVE}", GLOVE.replace("\n", "\r\n\r\n"), f"5 2\n{GLOVE}", GLOVE.replace(" ", "\t")],
)
def test_vectors_read_the_same_however_they_were_saved(tmp_path, text):
    write(tmp_path, {"v.txt": text})
    found = read_vectors(str(tmp_path / "v.txt"), {"the", "war", ". . ."}).by_word
    assert {word: vector.tolist() for word, vector in found.items()} == {
        "the": [0.5, -1],
        ". . .": [3, 3],
        "war": [0.25, 1],
    }


@pytest.mark.parametrize("line", ["war 0.25", "war 0.25 nan", "war 0.25 1 7"])
def test_a_bad_vector_is_named_by_its_line(tmp_path, line):
    write(tmp_path, {"v.txt": f"the 0.5 -1\n\n{line}\n"})
    with pytest.raises(UserError, match="line 3"):
        read_vectors(str(tmp_path / "v.txt"), {"the", "war"})
