"""Run records are checked, and held against one another and against the report's PDF."""

import copy
import io
import json
import shutil
from contextlib import closing
from decimal import ROUND_HALF_EVEN, Decimal

import pytest
import typst
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import ROOT, python, write
from terms import work

from pa4.classroom.figures import pdfs
from pa4.classroom.figures.quotes import quotes_in
from pa4.intake import read_submission
from pa4.kit.records import Figure

pytestmark = pytest.mark.xdist_group("records")
CLASS = 40
TRAIN = """
import sys, run
for student in range(int(sys.argv[2])):
    for flag in ("--positions", "--no-positions"):
        flags = ["--epochs=2", "--hidden-size=8", "--lr=0.02", f"--seed={student % 4}", flag]
        assert run.main([*flags, "--device=cpu", f"--out={sys.argv[1]}/{student}{flag}"]) == 0
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Each student's two records, from real runs. Ten students share each seed."""
    folder = tmp_path_factory.mktemp("runs")
    shutil.copytree(ROOT / "solution_src", folder / "code")
    shutil.copytree(ROOT / "data/sample", folder / "data/sample")
    done = python("-c", TRAIN, folder, str(CLASS), cwd=folder / "code")
    assert done.returncode == 0, done.stderr
    return [
        [json.loads(path.read_bytes()) for path in sorted(folder.glob(f"{number}--*/record.json"))]
        for number in range(CLASS)
    ]


@pytest.fixture
def records(trained, term_course):
    shutil.copytree(ROOT / "data/sample", term_course / "data/sample", dirs_exist_ok=True)
    return copy.deepcopy(trained)


def hand_in(term, by_student, pdf=None):
    for who, own in by_student.items():
        folder = write(term.folder / "class" / who, {**work(), "records.json": json.dumps(own)})
        if pdf:
            (folder / "report.pdf").write_bytes(pdf[who])
    term.grade()
    return {who: row["review"] for who, row in term.rows("grades.csv").items() if row["review"]}


def raised(record, split, with_count=False):
    record[split]["accuracy"] = 0.975
    if with_count:
        record["predictions"][split]["correct"] = 39


def as_version_1(record):
    return {name: record[name] for name in record.keys() - {"id", "predictions"}} | {"version": 1}


def test_copied_and_edited_records_are_flagged_and_no_honest_one_is(term, records):
    assert records[0][0]["test"] == records[4][0]["test"]  # the same code and seed
    records[0] = records[10]
    records[1] = [records[1][0], records[11][1]]
    records[2] = [{**each, "id": f"mine-{n}"} for n, each in enumerate(records[12])]
    records[3] = [as_version_1(each) for each in records[13]]
    records[4] = [{**each, "curves": records[4][0]["curves"]} for each in records[14]]
    raised(records[5][0], "test")
    raised(records[6][1], "dev")
    raised(records[7][0], "test", with_count=True)
    raised(records[8][0], "dev", with_count=True)
    records[8][0]["curves"][0]["dev_accuracy"] = 0.975
    records[9][1]["test"]["accuracy"] += 0.025
    flags = hand_in(term, {f"s{number:02}": own for number, own in enumerate(records)})

    assert set(flags) == {f"s{number:02}" for number in range(15)}
    for copier in range(5):
        assert f"with s1{copier}." in flags[f"s0{copier}"]
        assert f"with s0{copier}." in flags[f"s1{copier}"]
    assert flags["s01"].endswith("(2 heads, seed 3).")
    assert "(2 heads, no positions, seed 1) does not support" in flags["s05"]
    assert "it gives 97.5% on test, and its predictions score" in flags["s07"]
    assert {row["total"] for row in term.rows("grades.csv").values()} == {"50"}
    assert "does not support" in term.explain("s05") and "with s10" in term.explain("s00")


def test_a_flag_holds_no_total_and_an_edited_score_is_not_shown_as_fact(term, records):
    raised(records[0][1], "test")
    hand_in(term, {"ann": records[0]})
    term.give_30()
    row = term.rows("marks.csv")["ann"]
    assert "97.5" in row["record flags"]
    assert not any("97.5" in cell for name, cell in row.items() if "records show" in name)
    assert term.total() == "80" and "needs a look: 1" in term.said


def test_teammates_and_one_student_s_own_uploads_share_nothing(term, records):
    files = {**work(), "records.json": json.dumps(records[0])}
    people = "".join(f"  - :name: {name}\n" for name in ("ann", "bo"))
    export = {f"submission_1/{name}": text for name, text in files.items()}
    term.read({**export, "submission_metadata.yml": f"submission_1:\n  :submitters:\n{people}"})
    term.email("ann", {**files, "report.pdf": "%PDF again"})
    assert not any("Shares" in row["review"] for row in term.table("grades.csv"))


def test_rounded_times_and_scores_and_a_run_that_stopped_early_are_honest(term, records):
    for record in (*records[0], *records[4]):
        record["settings"]["epochs"] = 25
        record["test"]["accuracy"] = round(record["test"]["accuracy"], 3)
        for point in record["curves"]:
            point["seconds"] = 0.02
    assert hand_in(term, {"ann": records[0], "bo": records[4]}) == {}


def test_what_cannot_be_worked_out_again_is_said_to_be_unchecked(tmp_path, part, records):
    old, elsewhere = as_version_1(records[0][0]), records[0][1]
    elsewhere["data"]["sha256"] = "another corpus"

    def read():
        files = {**work(), "records.json": json.dumps([old, elsewhere])}
        return read_submission(write(tmp_path, files), part)

    said = read().report["records"]
    assert "Unchecked, since they have no predictions" in said
    assert "Unchecked, since the grader does not have their corpus: 1" in said
    assert "worked out" not in said and not read().review
    raised(elsewhere, "test")
    assert "it gives 97.5% on test, and counts" in read().review[0]


def test_one_run_that_is_passed_off_as_several_is_flagged(tmp_path, part, records):
    real = records[0][1]
    real["data"]["sample"] = False
    others = [{**real, "id": str(n), "settings": {**real["settings"], "heads": n}} for n in (1, 4)]

    def read(own):
        return read_submission(write(tmp_path, {**work(), "records.json": json.dumps(own)}), part)

    assert len(read([real, *others]).review) == 3
    honest = read([real, real])
    assert not honest.review and "Trained on the sample" in honest.report["head-count"]


def typeset(*pages):
    return typst.compile("\n#pagebreak()\n".join(pages).encode())


def test_the_marker_sees_which_figures_the_records_support_and_where(term, records):
    dev, test = (100 * records[0][1][split]["accuracy"] for split in ("dev", "test"))
    table = f"#table(columns: 3, [Model], [Dev], [Test], [Ours], [{dev:.1f}], [81.2])"
    scan = io.BytesIO()
    Image.new("RGB", (50, 50)).save(scan, "PDF")
    reports = {
        "ann": typeset(f"We get {test:.1f}% with Python 3.11 on 1,622 relations.", table),
        "bo": scan.getvalue(),
        "cy": b"%PDF-1.7 cut short",
        "di": typeset(*["74.0"] * 61),
    }
    assert hand_in(term, dict(zip(reports, records, strict=False)), reports) == {}
    term.pa4("sheet", term.out, "--markers", "kim")
    shown = {who: row["numbers in the pdf"] for who, row in term.rows("marks-kim.csv").items()}
    assert shown == {
        "ann": "2 of its 3 numbers are in the run records. These are not: 81.2 (page 2).",
        "bo": "Not read, since it has no text, so it may be a scan.",
        "cy": "Not read, since it is damaged, or locked with a password.",
        "di": "Not read, since it has more than 60 pages.",
    }
    page = (term.out / "markers/kim/index.html").read_text("utf-8")
    assert "#page=2" in page and "accuracy, 2 heads" in page


def test_a_pdf_that_hangs_its_reader_costs_only_itself(tmp_path, monkeypatch):
    (tmp_path / "good.pdf").write_bytes(typeset("74.0"))
    with closing(pdfs.PdfReader()) as reader:
        with monkeypatch.context() as patch:
            patch.setattr(
                pdfs, "WORKER", write(tmp_path, {"hang.py": "while True: pass"}) / "hang.py"
            )
            patch.setattr(pdfs, "MOST_SECONDS", 0.2)
            with pytest.raises(pdfs.NotRead, match="too long"):
                reader.pages(tmp_path / "good.pdf")
        assert reader.pages(tmp_path / "good.pdf") == ["74.0"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("test 74,0 % and 0.740, or 74%", {"74,0": "test", "0.740": "share", "74": "test"}),
        ("4,559,123 weights, heads 1,2,4,8, torch 2.13.0, rate 1.5e-4, Table 3.1", {}),
        ("3.1 Results\r\n0.2\r\n0.4\r\n0.6\r\n0.8\r\nwe get 73.9.", {"73.9": ""}),
        ("a share of .740, or 93 per cent", {".740": "share", "93": ""}),
        ("Implicit 81.2", {"81.2": "on Implicit"}),
        ("We get 81.2", {"81.2": ""}),
    ],
)
def test_what_counts_as_a_figure(text, expected):
    figures = [
        Figure(74.04, "test"),
        Figure(0.7404, "share"),
        Figure(81.2, "on Implicit", "implicit"),
    ]
    assert {each.number: "".join(each.sources) for each in quotes_in([text], figures)} == expected


@given(st.integers(1, 1620), st.integers(1, 3), st.integers(-2, 2))
def test_a_figure_is_supported_only_if_it_is_the_true_one_rounded(correct, decimals, error):
    step = Decimal(10) ** -decimals
    true = (Decimal(100 * correct) / 1621).quantize(step, ROUND_HALF_EVEN)
    (quote,) = quotes_in(
        [f"We get {abs(true + error * step)}."], [Figure(100 * correct / 1621, "it")]
    )
    assert bool(quote.sources) == (abs(true + error * step) == true)


def test_a_number_that_equals_several_figures_is_not_said_to_be_the_first():
    (quote,) = quotes_in(["Test: 15.0"], [Figure(15, "dev"), Figure(15, "test")])
    assert quote.sources == ["dev", "test"]
