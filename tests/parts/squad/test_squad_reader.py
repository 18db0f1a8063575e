import copy
import gzip
import json
import shutil
import sys
from dataclasses import astuple, fields, make_dataclass, replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, python, write

from pa4.spec.starter import starter_files

sys.path.append(str(ROOT / "solution_src"))

from squad import run, runs, training
from squad.batches import make_batch, scoring_groups, training_groups
from squad.data import Corpus
from squad.engine import Engine
from squad.fused_gru import fuse_grus
from squad.settings import LADDER, SHORT, SHORT_RUNGS, Config, config_of
from squad.spans import best_span
from squad.stock import Stock

SAMPLE = ROOT / "data/sample/squad"
DEV = json.loads((SAMPLE / "dev.json").read_bytes())
SMALL = {"hidden_size": 8, "batch_size": 18, "lr": 0.02, "precision": "float32"}
FLAGS = [f"--data={SAMPLE}", *(f"--{k.replace('_', '-')}={v}" for k, v in SMALL.items())]
EVERY_IDEA = {"tuned_words": 20, "extra_layers": 1}
EVERY_IDEA |= dict.fromkeys(["characters", "aligned", "self_attention"], True)


@pytest.fixture(scope="module")
def corpus():
    return Corpus(SAMPLE)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert run.main(["train", *FLAGS, "--epochs=2", f"--out={folder}"]) == 0
    return [f"--data={SAMPLE}", f"--run={folder}"]


def test_every_rung_learns_and_the_ladder_is_written(tmp_path):
    assert run.main(["ladder", *FLAGS, "--epochs=3", f"--out={tmp_path}"]) == 0
    records = [json.loads(path.read_bytes()) for path in tmp_path.glob("*/record.json")]
    assert {record["rung"] for record in records} == set(LADDER)
    for record in records:
        assert record["curves"][-1]["loss"] < record["curves"][0]["loss"], record["rung"]
    table = (tmp_path / "ladder.md").read_text(encoding="utf-8")
    assert "| 74.4 | 63.7 |" in table and "model-written sample" in table
    assert (tmp_path / "ladder.png").read_bytes().startswith(b"\x89PNG")


def test_the_short_ladder_has_its_own_rungs_and_settings_which_flags_override(tmp_path):
    assert run.main(["ladder", "--short", *FLAGS, f"--out={tmp_path}"]) == 0
    records = [json.loads(path.read_bytes()) for path in tmp_path.glob("*/record.json")]
    assert {record["rung"]: Config(**record["settings"]) for record in records} == {
        rung: config_of(rung, **SHORT | SMALL) for rung in SHORT_RUNGS
    }


def test_the_joint_span_is_scored_on_the_weights_of_the_rung_before(corpus, tmp_path, monkeypatch):
    def curves(rung, folder, twin=None):
        config = config_of(rung, **SMALL)
        return training.train(rung, config, corpus, tmp_path / folder, "cpu", twin)["curves"]

    separate, joint = curves("bidaf", "bidaf"), curves("span", "alone")
    assert joint != separate
    monkeypatch.delattr(training.Trainer, "step")
    assert curves("span", "borrowed", tmp_path / "bidaf") == joint == curves("span", "borrowed")
    with pytest.raises(AttributeError, match="step"):
        curves("features", "other", tmp_path / "borrowed")


def test_a_stopped_run_resumes_to_the_same_weights(corpus, tmp_path, monkeypatch):
    config = config_of("best", **SMALL, **EVERY_IDEA, epochs=2, averaging=True)
    whole = training.train("best", config, corpus, tmp_path / "whole", "cpu")
    step = training.Trainer.step

    def stop_in_epoch_two(trainer, examples):
        if trainer.progress.steps == 4:
            raise KeyboardInterrupt
        step(trainer, examples)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setattr(training.Trainer, "step", stop_in_epoch_two)
        training.train("best", config, corpus, tmp_path / "broken", "cpu")
    resumed = training.train("best", config, corpus, tmp_path / "broken", "cpu")
    assert resumed["curves"] == whole["curves"]
    old, new = (torch.load(tmp_path / name / "last.pt")["weights"] for name in ("whole", "broken"))
    assert all(torch.equal(old[name], new[name]) for name in old)


@pytest.mark.parametrize("rung", ["baseline", "best"])
def test_a_reading_does_not_depend_on_its_batch(corpus, rung):
    engine = Engine(config_of(rung, **SMALL, **EVERY_IDEA), corpus, "cpu")
    engine.reader.eval()
    shortest = min(corpus.dev, key=lambda example: len(example.paragraph.tokens))
    (alone,), among = engine.read([shortest]).start, engine.read([shortest, *corpus.dev]).start[0]
    assert len(among) > len(alone)
    assert torch.allclose(among[: len(alone)], alone, atol=1e-5)


@pytest.mark.parametrize("rung", ["baseline", "features", "best"])
@given(chosen=st.lists(st.integers(0, 16), min_size=1, max_size=5))
def test_a_batch_from_the_stock_is_the_one_that_would_be_made(corpus, rung, chosen):
    config, word_ids = config_of(rung, max_question=6), {"the": 1, "is": 2}
    stock = Stock(corpus.dev, word_ids, config, torch.device("cpu"))
    examples = [corpus.dev[place] for place in chosen]

    def spelled_out(batch):
        texts = batch.context, batch.question
        words = [table[text] for table in (batch.words, batch.spellings) for text in texts]
        return *words, *(text != 0 for text in texts), *batch[4:]

    made = make_batch(examples, word_ids, config)
    torch.testing.assert_close(spelled_out(stock.batch(examples)), spelled_out(made))
    assert stock.holds(examples) and not stock.holds([*examples, corpus.train[0]])


def test_every_question_gets_words_of_its_paragraph(corpus, trained, tmp_path, capsys):
    out = tmp_path / "predictions.json"
    assert run.main(["predict", *trained, f"--out={out}"]) == 0
    answers = json.loads(out.read_bytes())
    assert all(answers[each.id] and answers[each.id] in each.paragraph.text for each in corpus.dev)

    capsys.readouterr()
    assert run.main(["evaluate", str(SAMPLE / "dev.json"), str(out)]) == 0
    record = json.loads((ROOT / trained[1].partition("=")[2] / "record.json").read_bytes())
    scored = {name: record["best"][name] for name in ("exact_match", "f1")}
    assert json.loads(capsys.readouterr().out) == pytest.approx(scored)


def test_a_reader_that_trains_in_bfloat16_is_scored_in_float32(corpus):
    engine = Engine(config_of("hidden-100", **SMALL), corpus, "cpu")
    engine.reader.eval()
    exact = engine.read(corpus.dev).start
    engine.in_bfloat16 = True
    assert torch.equal(engine.read(corpus.dev).start, exact)


def test_a_paragraph_far_past_the_training_limit_is_answered(trained, capsys):
    paragraph = "Ferns grow in shade. " * 300
    assert run.main(["ask", *trained, paragraph, "Where do ferns grow?"]) == 0
    assert capsys.readouterr().out.strip() in paragraph
    assert run.main(["ask", *trained, " ", "Where?"]) == 1


def test_the_analyses_are_written(trained, tmp_path):
    assert run.main(["analyze", *trained, f"--out={tmp_path}"]) == 0
    table = (tmp_path / "first-token.md").read_text(encoding="utf-8")
    assert "| who | 3 |" in table and "| (all) | 17 |" in table
    assert (tmp_path / "attention.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_prints_only_the_scores_and_reads_gzip(tmp_path, capsys):
    predictions = {"dev-1": "in EGYPT.", "dev-2": "100", "unknown": "x"}
    files = {"d.json.gz": DEV, "p.json.gz": predictions}
    write(tmp_path, {name: gzip.compress(json.dumps(v).encode()) for name, v in files.items()})
    assert run.main(["evaluate", *(str(tmp_path / name) for name in files)]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out) == pytest.approx({"exact_match": 100 / 17, "f1": 500 / 3 / 17})
    assert "15 of 17 questions have no prediction" in printed.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{\n"a": }', "line 2"), ("[]", "must be one object"), ('{"a": 1}', "'a' is not text")],
)
def test_bad_predictions_are_explained(tmp_path, capsys, content, cause):
    write(tmp_path, {"p.json": content})
    assert run.main(["evaluate", str(SAMPLE / "dev.json"), str(tmp_path / "p.json")]) == 1
    assert cause in capsys.readouterr().err


def test_a_checkpoint_refuses_other_settings(trained, capsys):
    assert run.main(["train", *FLAGS, "--dropout=0.2", trained[1].replace("run", "out", 1)]) == 1
    assert "other settings" in capsys.readouterr().err


def test_a_run_begun_before_a_setting_existed_keeps_its_folder(corpus):
    released = make_dataclass("Config", [each.name for each in fields(Config)[:25]])
    config = config_of("hidden-100")
    before = released(*astuple(config)[:25])
    folder = runs.default_folder("hidden-100", config, corpus)
    assert folder == runs.default_folder("hidden-100", before, corpus)
    other = runs.default_folder("hidden-100", replace(config, self_attention=True), corpus)
    assert other.name[-8:] != folder.name[-8:]


def test_the_starter_names_the_task_to_do(tmp_path):
    write(tmp_path, starter_files(ROOT))
    shutil.copytree(SAMPLE, tmp_path / "data/sample/squad")
    done = python("-m", "squad.run", "train", cwd=tmp_path)
    assert done.returncode == 1
    assert "is not started" in done.stderr and "Traceback" not in done.stderr
    assert "model-written sample" in done.stderr


@given(st.integers(1, 60), st.text(max_size=3))
def test_batches_hold_every_example_once(corpus, size, seed):
    for groups in (training_groups(corpus.train, size, seed), scoring_groups(corpus.train)):
        ids = [example.id for group in groups for example in group]
        assert sorted(ids) == sorted(example.id for example in corpus.train)


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1), st.integers(0, 20))
def test_no_allowed_span_beats_the_best(pairs, cap):
    p_start, p_end = torch.tensor(pairs).T / 8
    start, end = map(int, best_span(p_start[None], p_end[None], cap))
    assert start <= end <= start + cap
    assert p_start[start] * p_end[end] == torch.outer(p_start, p_end).triu().tril(cap).max()


@given(*[st.integers(1, 5)] * 4)
def test_the_fused_gru_has_pytorchs_values_and_gradients(batch, length, size, hidden):
    torch.manual_seed(0)
    plain = torch.nn.GRU(size, hidden, batch_first=True).double()
    fused = copy.deepcopy(plain)
    fuse_grus(fused)
    inputs = torch.randn(batch, length, size, dtype=torch.double, requires_grad=True)

    def run(gru):
        states, last = gru(inputs)
        loss = states.sin().sum() + last.sum()
        return states, last, *torch.autograd.grad(loss, [inputs, *gru.parameters()])

    assert type(fused) is not type(plain)
    torch.testing.assert_close(run(fused), run(plain))
