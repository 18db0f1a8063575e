"""`pa4 data`, on small made-up corpora. Downloads go to a loopback server."""

import ast
import hashlib
import json
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora import command, download, gdtb, standoff
from corpora.folder import write_folder
from pa4.commands import cli
from pa4.errors import UserError
from solution_src import corpus

TEXT = "Zoë stayed in\r\nbecause it rained . She read , I think , a novel ."
CORPUS_FILES = {"train.json", "dev.json", "test.json", "LICENSE.txt", "CREDIT.md", "corpus.json"}
WSJ = ("wsj_0201", "wsj_2201", "wsj_2301")


def spans(*phrases, text=TEXT):
    return ";".join(f"{text.index(part)}..{text.index(part) + len(part)}" for part in phrases)


def gold_line(changes=None):
    columns = {0: "Explicit", 1: spans("because"), 7: "because", 8: "Contingency.Cause.Reason"}
    columns |= {14: spans("Zoë stayed in"), 20: spans("it rained")} | (changes or {})
    return "|".join(columns.get(index, "") for index in range(34)) + "\n"


def conll_line(document="wsj_0201", **changes):
    record = {
        "Arg1": {"CharacterSpanList": [[0, 3]], "RawText": "Zoë", "TokenList": []},
        "Arg2": {"CharacterSpanList": [[4, 8]], "RawText": "left", "TokenList": []},
        "Connective": {"CharacterSpanList": [], "RawText": "", "TokenList": []},
        "DocID": document,
        "ID": 1,
        "Sense": ["EntRel"],
        "Type": "EntRel",
    }
    return json.dumps(record | changes) + "\n"


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def manifest(folder):
    return json.loads((folder / "corpus.json").read_bytes())


def read_standoff(folder, gold, text=TEXT):
    return standoff.read_document(write(folder / "gold", gold), write(folder / "raw", text))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "data" / "pdtb"


@pytest.fixture
def pa4_data(out, capsys):
    """Runs the command, and gives its status and all that it printed."""

    def run(*arguments):
        status = cli.main(["data", *map(str, arguments), "--out", str(out)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def gum(tmp_path, monkeypatch):
    """A tiny GUM repository, pinned in place of the real one."""
    root = tmp_path / "gum"
    documents = {
        "dev": ["GUM_bio_a"],
        "test": ["GUM_bio_b"],
        "test2": ["GENTLE_poetry_c"],
        "train": ["GUM_bio_d", "GUM_reddit_e", "GUM_news_f"],
    }
    listing = "# Splits\n"
    for split, names in documents.items():
        listing += f"\n## {split}\n\n" + "".join(f"  * {name}\n" for name in names)
        for name in names:
            write(root / gdtb.GOLD / name, gold_line())
            write(root / gdtb.RAW / name, TEXT)
    write(root / "splits.md", listing)
    write(root / "LICENSE.txt", "The licence.")
    write(root / "rst/gdtb/README.md", "The paper.")
    checksums = "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(root).as_posix()}\n"
        for path in sorted(root.rglob("*"))
        if path.is_file()
    )
    monkeypatch.setattr(gdtb, "CHECKSUMS", write(tmp_path / "gum.sha256", checksums))
    return root


@pytest.fixture
def requested(gum, tmp_path, monkeypatch):
    """Serves `gum` in place of the real address, and lists the paths that are asked for."""
    paths = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            super().do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=gum)) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(gdtb, "URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "RETRIES", 0)
        monkeypatch.setattr(command, "default_cache", lambda: tmp_path / "cache")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield paths
        server.shutdown()


class TestStandoff:
    def test_offsets_count_characters_and_line_ends(self, tmp_path):
        [relation] = read_standoff(tmp_path, gold_line({20: spans("She read", "a novel")}))
        texts = (relation.arg1.text, relation.arg2.text, relation.connective.text)
        assert texts == ("Zoë stayed in", "She read a novel", "because")

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
    @pytest.mark.parametrize(
        ("annotated", "first"),
        [
            ("\ufeff" + TEXT, "Zoë stayed"),
            ("\ufeff" + TEXT, "\ufeffZoë stayed"),
            (TEXT, "Zoë stayed"),
        ],
        ids=["counted", "counted-and-selected", "added-later"],
    )
    def test_a_byte_order_mark_moves_no_span(self, tmp_path, annotated, first, encoding):
        phrases = {1: "because", 14: first, 20: "a novel ."}
        line = gold_line({column: spans(each, text=annotated) for column, each in phrases.items()})
        gold, raw = write(tmp_path / "gold", line), write(tmp_path / "raw", "\ufeff" + TEXT)
        [relation] = standoff.read_document(gold, raw, encoding)
        texts = (relation.arg1.text, relation.arg2.text, relation.connective.text)
        assert texts == ("Zoë stayed", "a novel .", "because")

    def test_lines_with_the_same_spans_merge_their_senses(self, tmp_path):
        second = gold_line({8: "Cmparison.Contrast ", 11: "Temporal.Synchronous"})
        other = gold_line({20: spans("She read")})
        relations = read_standoff(tmp_path, gold_line() + other + second + gold_line())
        assert [relation.senses for relation in relations] == [
            ("Contingency.Cause.Reason", "Comparison.Contrast", "Temporal.Synchronous"),
            ("Contingency.Cause.Reason",),
        ]

    @pytest.mark.parametrize("changes", [{0: "NoRel", 8: ""}, {8: "NoRel"}, {27: "Rejected"}])
    def test_dropped_lines(self, tmp_path, changes):
        assert read_standoff(tmp_path, gold_line(changes)) == []

    @pytest.mark.parametrize(
        ("changes", "connective", "label"),
        [
            ({7: "as"}, "because", "Contingency.Cause"),
            ({0: "Implicit", 1: "", 7: "as"}, "as", "Contingency.Cause"),
            ({0: "EntRel", 1: "", 7: "_", 8: "EntRel"}, "", "EntRel"),
            ({0: "Hypophora", 1: "", 7: "", 8: ""}, "", "Hypophora"),
        ],
    )
    def test_connective_and_label(self, tmp_path, changes, connective, label):
        [relation] = read_standoff(tmp_path, gold_line(changes))
        assert (relation.connective.text, relation.label) == (connective, label)

    @pytest.mark.parametrize(
        ("changes", "cause"),
        [
            ({33: "|"}, "expected 34 columns separated by |, found 35"),
            ({0: "explicit"}, "the type 'explicit' is none of"),
            ({8: ""}, "this Explicit relation has no sense"),
            ({14: "0-3"}, "the spans of Arg1 should look like"),
            ({20: "4..999"}, "the span 4..999 of Arg2 does not fit"),
        ],
    )
    def test_a_bad_line_gives_its_file_number_and_cause(self, tmp_path, changes, cause):
        with pytest.raises(UserError) as caught:
            read_standoff(tmp_path, f"{gold_line()}\n{gold_line(changes)}")
        assert str(caught.value).startswith(f"{tmp_path / 'gold'}, line 3: {cause}")

    @pytest.mark.parametrize("text", ["\n" + TEXT, TEXT.replace("\r\n", "\n") + "\n"])
    def test_a_text_that_moved_under_its_offsets_is_refused(self, tmp_path, text):
        with pytest.raises(UserError, match="many spans miss the edges of the words"):
            read_standoff(tmp_path, gold_line() + gold_line({20: spans("She read")}), text)

    @settings(derandomize=True, max_examples=40, deadline=None, database=None)
    @given(
        first=st.text("aé語😀.", min_size=1),
        gap=st.sampled_from([" ", "\n", "\r\n", "\r\n\r\n", "\x85"]),
        second=st.text("bß|—", min_size=1),
    )
    def test_spans_recover_any_text(self, tmp_path_factory, first, gap, second):
        text = first + gap + second
        changes = {1: "", 14: f"0..{len(first)}", 20: f"{len(first + gap)}..{len(text)}"}
        [relation] = read_standoff(tmp_path_factory.getbasetemp(), gold_line(changes), text)
        assert (relation.arg1.text, relation.arg2.text) == (first, second)


class TestGdtb:
    def test_a_local_copy_becomes_what_students_read(self, pa4_data, gum, out):
        status, printed = pa4_data("gdtb", "--from", gum)
        assert status == 0
        assert "2 train, 1 dev, 1 test relations" in printed
        assert set(contents(out)) == CORPUS_FILES
        counts = {"train": 2, "dev": 1, "test": 1}
        assert manifest(out) == {
            "format": 1,
            "name": "gdtb",
            "redistributable": True,
            "counts": counts,
        }
        assert contents(out)["LICENSE.txt"] == b"The licence."
        assert contents(out)["CREDIT.md"].endswith(b"The paper.")
        _, [relation], _ = corpus.load_data(out)
        assert relation.features == (["Zoë", "stayed", "in"], ["it", "rained"], ["because"])
        assert json.loads(contents(out)["dev.json"])["DocID"] == "GUM_bio_a"

    def test_a_changed_copy_is_refused(self, pa4_data, gum, out):
        changed = write(gum / gdtb.RAW / "GUM_bio_a", TEXT.replace("\r", ""))
        status, printed = pa4_data("gdtb", "--from", gum)
        assert (status, out.exists()) == (2, False)
        assert f"{changed} differs from that of GUM V11.1.0" in printed

    def test_the_wrong_folder_is_named(self, pa4_data, gum):
        assert "it has no LICENSE.txt" in pa4_data("gdtb", "--from", gum / "rst")[1]

    def test_the_default_folder_is_in_the_course(self, gum, tmp_path, out, monkeypatch):
        write(tmp_path / "course.toml", "")
        (tmp_path / "autograder").mkdir()
        monkeypatch.chdir(tmp_path / "autograder")
        assert cli.main(["data", "gdtb", "--from", str(gum)]) == 2
        shutil.copytree(Path(gdtb.__file__).parent, tmp_path / "corpora")
        monkeypatch.setattr("sys.path", list(sys.path))
        assert cli.main(["data", "gdtb", "--from", str(gum)]) == 0
        assert set(contents(out)) == CORPUS_FILES

    def test_the_pinned_list_has_both_files_of_each_document(self):
        names = download.read_checksums(gdtb.CHECKSUMS)
        gold, raw = (
            {Path(name).name for name in names if name.startswith(folder)}
            for folder in (gdtb.GOLD, gdtb.RAW)
        )
        assert gold == raw
        assert len(gold) == 237


class TestDownload:
    def test_it_shows_progress_and_fetches_each_file_once(self, pa4_data, requested, out):
        status, printed = pa4_data("gdtb")
        assert (status, len(requested)) == (0, 15)
        assert "15/15" in printed
        assert manifest(out)["counts"] == {"train": 2, "dev": 1, "test": 1}
        assert (pa4_data("gdtb")[0], len(requested)) == (0, 15)

    def test_it_resumes_after_a_failure(self, pa4_data, requested, gum, out):
        moved = (gum / "splits.md").rename(gum / "elsewhere")
        status, printed = pa4_data("gdtb")
        assert (status, out.exists()) == (2, False)
        assert "splits.md: 404" in printed

        moved.rename(gum / "splits.md")
        requested.clear()
        assert pa4_data("gdtb")[0] == 0
        assert requested == ["/splits.md"]

    def test_a_wrong_file_is_not_kept(self, pa4_data, requested, gum, out, tmp_path):
        write(gum / "splits.md", "<html>Sign in to this network</html>")
        status, printed = pa4_data("gdtb")
        assert (status, out.exists()) == (2, False)
        assert "splits.md: what arrived does not match its checksum" in printed
        assert list((tmp_path / "cache").rglob("splits.md")) == []

    def test_a_damaged_cache_is_repaired(self, pa4_data, requested, tmp_path):
        pa4_data("gdtb")
        write(next((tmp_path / "cache").rglob("splits.md")), "")
        requested.clear()
        assert (pa4_data("gdtb")[0], requested) == (0, ["/splits.md"])


class TestPdtb:
    def test_conll_folders_split_by_section(self, pa4_data, tmp_path, out):
        names = ["wsj_0101", "wsj_0201", "wsj_2199", "wsj_2201", "wsj_2301", "wsj_2401", "wiki_1"]
        write(tmp_path / "ldc/all/relations.json", "".join(map(conll_line, names)))
        write(tmp_path / "ldc/trial/relations.json", "\ufeff" + conll_line("wsj_0201"))
        status, printed = pa4_data("pdtb", "--from", tmp_path / "ldc")
        assert status == 0
        assert "not in WSJ sections 2-23: 3" in printed
        assert manifest(out)["counts"] == {"train": 2, "dev": 1, "test": 1}
        assert manifest(out)["redistributable"] is False
        _, _, [relation] = corpus.load_data(out)
        assert (relation.features, relation.label) == ((["Zoë"], ["left"], []), "EntRel")

    @pytest.mark.parametrize("form", ["conll", "standoff"])
    def test_unknown_senses_are_counted_and_skipped(self, pa4_data, tmp_path, out, form):
        senses = [("Q/A", "Q/A"), ("Cause", "Temporal.Synchronous")]
        for name in WSJ:
            if form == "conll":
                lines = "".join(conll_line(name, Sense=pair) for pair in senses)
                write(tmp_path / "ldc" / name / "relations.json", lines)
            else:
                lines = "".join(gold_line({8: first, 9: second}) for first, second in senses)
                write(tmp_path / "ldc/gold" / name, lines)
                write(tmp_path / "ldc/raw" / name, TEXT)
        status, printed = pa4_data("pdtb", "--from", tmp_path / "ldc")
        assert status == 0
        assert "not in the PDTB hierarchy: 'Q/A' (6), 'Cause' (3)" in printed
        assert json.loads(contents(out)["dev.json"])["Sense"] == ["Temporal.Synchronous"]

    @pytest.mark.parametrize(("gold", "raw"), [(".txt", ".txt"), (".ann", ".txt"), (".pipe", "")])
    def test_wsj_files_may_have_extensions(self, pa4_data, tmp_path, out, gold, raw):
        for name in WSJ:
            write(tmp_path / "ldc/gold" / f"{name}{gold}", gold_line())
            write(tmp_path / "ldc/raw" / f"{name}{raw}", TEXT)
        assert pa4_data("pdtb", "--from", tmp_path / "ldc")[0] == 0
        assert json.loads(contents(out)["dev.json"])["DocID"] == f"wsj_2201{gold}"

    @pytest.mark.parametrize(("documents", "counts"), [(3, [2, 2, 2]), (25, [42, 4, 4])])
    def test_other_names_are_split_by_document(self, pa4_data, tmp_path, out, documents, counts):
        for number in range(documents):
            lines = gold_line() + gold_line({20: spans("She read")})
            write(tmp_path / f"talks/gold/talk {number}_é.txt", lines)
            write(tmp_path / f"talks/raw/talk {number}_é.txt", TEXT)
        status, printed = pa4_data("pdtb", "--from", tmp_path / "talks")
        assert (status, list(manifest(out)["counts"].values())) == (0, counts)
        assert "a tenth each went to dev and test" in printed
        assert b"Wall Street" not in contents(out)["LICENSE.txt"]
        splits = [contents(out)[f"{split}.json"].splitlines() for split in ("train", "dev", "test")]
        assert (
            sum(len({json.loads(line)["DocID"] for line in each}) for each in splits) == documents
        )

    def test_standoff_files_in_latin_1_need_their_encoding_named(self, pa4_data, tmp_path, out):
        for name in WSJ:
            write(tmp_path / "ldc/data/gold" / name[4:6] / name, gold_line())
            write(tmp_path / "ldc/data/raw" / name[4:6] / name, TEXT, "latin-1")
        status, printed = pa4_data("pdtb", "--from", tmp_path / "ldc")
        assert status == 2
        assert "wsj_0201, line 1: this is not utf-8 text" in printed

        assert pa4_data("pdtb", "--from", tmp_path / "ldc", "--encoding", "latin-1")[0] == 0
        assert [split[0].arg1 for split in corpus.load_data(out)] == ["Zoë stayed in"] * 3

    @pytest.mark.parametrize(
        ("files", "message"),
        [
            ({"notes.txt": ""}, "holds no relations.json"),
            ({"relations.json": conll_line()}, "Found no relations for dev or test"),
            ({"relations.json": conll_line("talk")}, "needs a document of its own"),
            ({"relations.json": conll_line() + "{"}, "line 2: not a JSON object"),
            ({"relations.json": conll_line(Sense="EntRel")}, "line 1: Sense should be a list"),
            ({"relations.json": conll_line(Arg2={})}, "line 1: Arg2.RawText is missing"),
            ({"relations.json": conll_line(Arg2=" ")}, "line 1: Arg2 is empty"),
            ({"gold/02/wsj_0201": gold_line()}, "annotates a text that is missing"),
            ({"gold/02/wsj_0201": "", "relations.json": ""}, "holds more than one corpus"),
        ],
    )
    def test_bad_input_writes_nothing(self, pa4_data, tmp_path, out, files, message):
        for name, text in files.items():
            write(tmp_path / "ldc" / name, text)
        status, printed = pa4_data("pdtb", "--from", tmp_path / "ldc")
        assert (status, out.exists()) == (2, False)
        assert message in printed


class TestFolder:
    def test_other_files_stay_and_missing_ones_return(self, out):
        write(out / "notes.txt", "mine")
        write(out / "a", "1")
        write_folder(out, {"a": b"1", "b": b"2"})
        assert contents(out) == {"notes.txt": b"mine", "a": b"1", "b": b"2"}

    def test_another_corpus_is_never_overwritten(self, out):
        write(out / "b", "old")
        with pytest.raises(UserError, match="already holds a different b"):
            write_folder(out, {"a": b"1", "b": b"2"})
        assert contents(out) == {"b": b"old"}

    @pytest.mark.parametrize("step", ["write_bytes", "rename"])
    def test_an_interruption_leaves_the_folder_as_it_was(self, out, monkeypatch, step):
        write(out / "notes.txt", "mine")
        original = getattr(Path, step)

        def interrupt_at_b(path, argument):
            if path.name == "b":
                raise KeyboardInterrupt
            return original(path, argument)

        monkeypatch.setattr(Path, step, interrupt_at_b)
        with pytest.raises(KeyboardInterrupt):
            write_folder(out, {"a": b"1", "b": b"2"})
        assert contents(out) == {"notes.txt": b"mine"}


def test_the_importers_stand_apart_from_the_grader():
    imported = set()
    for path in Path(gdtb.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert not imported & {"torch", "numpy"}
    assert {name for name in imported if name.startswith("pa4")} == {"pa4.errors"}
