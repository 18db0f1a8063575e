"""The given code of part pretrained: published weights, fine-tuning and answering."""

import json
import os
import shutil
import sys
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from support import ROOT, keep_parts, python, write
from tokenizers import BertWordPieceTokenizer

from pa4.release import student_files
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.spec.starter import starter_files

sys.path.append(str(ROOT / "solution_src"))

from pretrained import bert, borrowed, reading, run, shortcuts, training
from pretrained.published import Published
from pretrained.settings import ENCODER, READER, Config
from toolbox.errors import RunError
from toolbox.relations import read_relations

pytestmark = pytest.mark.xdist_group("pretrained-run")
SAMPLE = ROOT / "data/sample"
LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "|", *LETTERS, *(f"##{c}" for c in LETTERS)]
OUR_TASKS = ("attention", "layer-norm", "embeddings", "block", "stack", "fine-tune")


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny(transformers, tmp_path_factory):
    """A folder for each family, as `transformers` saves a small model that has a head for spans."""
    sizes = {"vocab_size": len(VOCABULARY), "initializer_range": 0.3}
    configs = {
        "bert": transformers.BertConfig(
            hidden_size=16,
            num_hidden_layers=2,
            num_attention_heads=4,
            intermediate_size=24,
            **sizes,
        ),
        "distilbert": transformers.DistilBertConfig(
            dim=16, n_layers=2, n_heads=4, hidden_dim=24, **sizes
        ),
    }
    torch.manual_seed(0)
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in configs}
    for kind, folder in folders.items():
        model = transformers.AutoModelForQuestionAnswering.from_config(configs[kind])
        for weight in model.parameters():  # Else every gain is 1 and every bias 0.
            weight.data += 0.1 * torch.randn_like(weight)
        model.save_pretrained(folder)
        ids = {token: number for number, token in enumerate(VOCABULARY)}
        BertWordPieceTokenizer(ids).save(str(folder / "tokenizer.json"))
    return folders


@pytest.fixture
def editable(tiny, tmp_path):
    return shutil.copytree(tiny["bert"], tmp_path / "model")


@pytest.fixture(scope="module")
def reader(tiny):
    return reading.Reader(Published(str(tiny["bert"])), "cpu", "float32")


def largest_difference(transformers, name):
    """Between our hidden states and attention, and theirs, at the real tokens of a padded batch."""
    published = Published(name)
    pairs = [("Who?", "Nobody."), ("What do bees make?", "Bees make honey, and wax. " * 4)]
    encoded = published.tokenizer().encode_batch(pairs)
    items = [training.Item(each.ids, each.type_ids, 0) for each in encoded]
    ids, segments, _ = training.make_batch(items, torch.device("cpu"))
    real = ids != 0
    assert not real.all()
    theirs = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
    named = {"token_type_ids": segments} if published.kind == "bert" else {}
    with torch.no_grad():
        due = theirs(input_ids=ids, attention_mask=real, output_attentions=True, **named)
        hidden, attentions = published.bert().eval()(ids, segments)
    gaps = [hidden - due.last_hidden_state]
    gaps += [(a - b).transpose(1, 2) for a, b in zip(attentions, due.attentions, strict=True)]
    return max(gap[real].abs().max() for gap in gaps)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_a_folder_s_model_gives_the_states_of_transformers(transformers, tiny, kind):
    assert largest_difference(transformers, str(tiny[kind])) < 1e-4


@pytest.mark.parametrize("name", [ENCODER, READER])
def test_the_published_models_give_the_states_of_transformers(transformers, name):
    try:
        assert Published(name).weights
    except RunError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip(str(error))
    assert largest_difference(transformers, name) < 1e-4


def test_the_first_berts_names_for_a_norm_are_read(editable):
    before = Published(str(editable)).bert().state_dict()
    weights = load_file(editable / "model.safetensors")
    greek = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value.clone()
        for name, value in weights.items()
    }
    save_file(greek, editable / "model.safetensors")
    torch.testing.assert_close(Published(str(editable)).bert().state_dict(), before)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"model_type": "gpt2"}, "architecture 'gpt2'. Your code fits bert and distilbert"),
        ({"hidden_act": "relu"}, "hidden_act is 'relu'"),
        ({"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ({"num_hidden_layers": 10**9}, "the sizes pass"),
        ({"num_hidden_layers": 3}, "has no encoder.layer.2"),
        ({"num_attention_heads": 5}, "5 heads cannot share"),
        ({"hidden_size": "16"}, "hidden_size must be a positive number"),
        ({"intermediate_size": 8}, "intermediate.dense.weight of shape (8, 16)"),
        ({"vocab_size": 9}, "more tokens than"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(editable, capsys, changes, said):
    config = json.loads((editable / "config.json").read_bytes())
    write(editable, {"config.json": json.dumps(config | changes)})
    assert run.main(["ask", "a", "b", f"--model={editable}"]) == 1
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_or_missing_file_is_named(editable, capsys, file):
    write(editable, {file: "{", "pytorch_model.bin": "A pickle is never read."})
    for said in (str(editable / file), f"has no {file}"):
        assert run.main(["ask", "a", "b", f"--model={editable}"]) == 1
        assert said in capsys.readouterr().err
        (editable / file).unlink(missing_ok=True)


def test_no_network_gets_a_way_out(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert run.main(["ask", "a", "b"]) == 1
    assert "your network, or pass --model a folder" in capsys.readouterr().err


def small(folder, **changes):
    config = Config(str(folder), max_len=24, lr=0.01, dropout=0, device="cpu", precision="float32")
    return replace(config, **changes)


def test_fine_tuning_learns_and_leaves_a_record(tiny, tmp_path):
    given = {"Arg2": "b", "Type": "Explicit"}
    lines = "".join(
        json.dumps({**given, "Arg1": "a " * words, "Connective": sense, "Sense": sense}) + "\n"
        for words in range(1, 21)
        for sense in "xyz"
    )
    data = write(tmp_path / "data", {f"{split}.json": lines for split in ("train", "dev", "test")})
    flags = [f"--model={tiny['bert']}", f"--data={data}", "--lr=0.01", "--batch-size=6"]
    assert run.main(["discourse", *flags, "--dropout=0", "--epochs=6", f"--out={tmp_path}"]) == 0
    record = json.loads((tmp_path / "record.json").read_bytes())
    curves, test = record["curves"], read_relations(data).test
    assert curves[-1]["train_loss"] < 0.5 * curves[0]["train_loss"]
    assert record["dev"]["accuracy"] == max(point["dev_accuracy"] for point in curves)
    predicted = json.loads((tmp_path / "predictions.json").read_bytes())
    hits = [sense == each.label for sense, each in zip(predicted, test, strict=True)]
    assert record["test"]["accuracy"] == sum(hits) / len(hits)


def test_random_weights_are_not_the_published_ones_and_train_their_words(tiny):
    corpus = read_relations(SAMPLE)
    trainers = (
        training.Trainer(small(tiny["bert"], random_weights=on), corpus) for on in (False, True)
    )
    published, random = (each.model.bert.embeddings.words.weight for each in trainers)
    assert (published.requires_grad, random.requires_grad) == (False, True)
    assert random.std() < 0.03 < published.std()


def losses_of(trainer):
    return [trainer.train_epoch(epoch) for epoch in (1, 2)]


def test_the_shortcuts_change_nothing_that_is_learned(tiny, capsys):
    corpus = read_relations(SAMPLE)
    fast, plain = (training.Trainer(small(tiny["bert"]), corpus) for _ in range(2))
    assert "Going without" not in capsys.readouterr().err
    plain.shortcuts.close()
    ids, segments, _ = training.make_batch(fast.train[:2], fast.device)
    assert [each.model.bert(ids, segments)[0].shape[1] for each in (fast, plain)] == [1, 24]
    assert losses_of(fast) == pytest.approx(losses_of(plain), rel=1e-3)


def test_a_norm_that_differs_from_torch_s_is_kept(tiny, monkeypatch, capsys):
    def unbiased(self, x):
        return (x - x.mean(-1, True)) / x.std(-1, keepdim=True) * self.gain + self.bias

    monkeypatch.setattr(bert.LayerNorm, "forward", unbiased)
    training.Trainer(small(tiny["bert"]), read_relations(SAMPLE))
    assert capsys.readouterr().err.startswith("Going without the fused norm,")


def test_a_layer_behind_a_closed_gate_stops_a_shortcut(tiny, capsys):
    trainer = training.Trainer(small(tiny["bert"]), read_relations(SAMPLE))
    trainer.shortcuts.close()
    last = trainer.model.bert.blocks[-1]
    last.gate = torch.nn.Parameter(torch.zeros(()))
    last.register_forward_hook(
        lambda _, __, out: (out[0] + last.gate * out[0].mean(1, True), out[1])
    )
    shortcuts.take_shortcuts(trainer.model, training.make_batch(trainer.train[:2], trainer.device))
    assert "Going without skipping" in capsys.readouterr().err


@given(words=st.integers(0, 1200), asked=st.integers(1, 500))
def test_some_window_holds_every_answer(reader, words, asked):
    windows = list(reader.windows(reading.Question("a " * asked, "b " * words)))
    assert all(len(each.ids) <= reading.WINDOW for each in windows)
    held = [range(each.offsets[0][0] // 2, each.offsets[-1][0] // 2 + 1) for each in windows]
    for start in range(words):
        end = min(start + reading.MOST_ANSWER_TOKENS, words) - 1
        assert any(start in each and end in each for each in held)


def test_the_answer_is_the_best_of_any_window_and_never_in_the_question(reader, monkeypatch):
    x, y = VOCABULARY.index("x"), VOCABULARY.index("y")
    monkeypatch.setattr(reader, "model", lambda ids, _: 9.0 * torch.stack([ids == x, ids == y], 2))
    questions = [
        reading.Question("x y", "a " * before + "X é Y" + " b" * 500) for before in (0, 900)
    ]
    assert [each.text for each in reader.answer(questions).values()] == ["X é Y"] * 2


def test_a_marker_in_a_text_is_text(reader):
    (window,) = reader.windows(reading.Question("[SEP]", "[PAD] [CLS]"))
    assert [each for each in window.ids if each in (0, 2, 3)] == [2, 3, 3]


def test_squad_s_scores_are_those_of_its_predictions(tiny, tmp_path, capsys):
    from squad import run as squad_run

    flags = [f"--model={tiny['distilbert']}", f"--data={SAMPLE / 'squad'}", f"--out={tmp_path}"]
    assert run.main(["squad", *flags]) == 0
    record = json.loads((tmp_path / "record.json").read_bytes())
    capsys.readouterr()
    squad_run.main(["evaluate", str(SAMPLE / "squad/dev.json"), str(tmp_path / "predictions.json")])
    official = json.loads(capsys.readouterr().out)
    assert record["dev"] == pytest.approx({**official, "rough": False}) and official["f1"] > 0
    assert record["spans"] == "best_span"


@pytest.mark.filterwarnings("ignore:Glyph")
def test_ask_prints_plain_text_and_draws_the_heads(tiny, tmp_path, capsys):
    flags = [f"--model={tiny['bert']}", f"--out={tmp_path}"]
    assert run.main(["ask", "a\x1b[2J $\\b$ " * 300, r"what is $\frac$?", *flags]) == 0
    assert "\x1b" not in capsys.readouterr().out
    assert (tmp_path / "heads.png").read_bytes().startswith(b"\x89PNG")


def test_without_part_squad_the_span_is_greedy_and_the_scores_rough(monkeypatch):
    for name in ("squad.spans", "squad.metrics"):
        monkeypatch.setitem(sys.modules, name, None)
    p_start, p_end = torch.tensor([0.1, 0.5, 0.4, 0]), torch.tensor([0.6, 0.1, 0.1, 0.2])
    assert borrowed.span_finder()(p_start, p_end, 2) == (1, 3)
    found = borrowed.scores([("The Moon.", ["moon"]), ("red sky", ["sea", "sky blue"])])
    assert found == {"f1": 75, "exact_match": 50, "rough": True}


def test_an_unwritten_task_is_named(tiny, tmp_path):
    write(tmp_path, starter_files(ROOT, set(OUR_TASKS) - {"block"}))
    done = python("-m", "pretrained.run", "ask", "a", "b", "--model", tiny["bert"], cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.startswith("Task block is not started")


@pytest.mark.parametrize("give", [(), ("attention",)])
def test_the_part_runs_alone_and_in_a_variant(tiny, reader, course_copy, tmp_path, give):
    """Its attention is then lent or given, and divides by another number than published ones."""
    keep_parts(course_copy, ["pretrained"])
    course = replace(load_course(course_copy), variant={"scores-scale": 4}, give=give)
    home = write(tmp_path / "home", student_files.starter([Part(course)]))
    assert not (home / "squad").exists() and not (home / "run.py").exists()
    assert ("4 * self.head_dim" in (home / "model.py").read_text("utf-8")) == bool(give)
    assert "not started" in (home / "pretrained/bert.py").read_text("utf-8")
    solution = student_files.solution(course)
    write(home, {name: solution[name] for name in ("pretrained/bert.py", "pretrained/tuning.py")})

    script = f"""
from pretrained import published, reading, run
reader = reading.Reader(published.Published({str(tiny["bert"])!r}), "cpu", "float32")
run.main(["squad", "--model", {str(tiny["bert"])!r}, "--data", {str(SAMPLE / "squad")!r}])
print(reader.logits(list(reader.windows(reading.Question("who", "you are")))).flatten().tolist())
"""
    done = python("-c", script, cwd=home, env=os.environ | {"PYTHONPATH": ""})
    assert "These scores are rough" in done.stdout, done.stderr
    assert ("ready-made one is used" in done.stdout) != bool(give)
    due = reader.logits(list(reader.windows(reading.Question("who", "you are")))).flatten()
    assert json.loads(done.stdout.splitlines()[-1]) == pytest.approx(due.tolist(), abs=1e-4)
