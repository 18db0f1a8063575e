"""run.py, used as a student uses it: in a folder of its own, far from pa4."""

import importlib
import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
import torch
from support import ROOT
from torch.nn.functional import cross_entropy

SOLUTION = ROOT / "solution_src"
FILES = ("corpus", "model", "bonus", "run", "explore")
TASKS = ("dataset", "positions", "attention", "encoder")
SENSES = {"because": "Contingency.Cause", "but": "Comparison.Contrast", "": "EntRel"}
SMALL = {"hidden_size": 16, "max_len": 24, "batch_size": 40, "lr": 0.02, "device": "cpu"}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]

FILL = "scores.masked_fill(~mask, -math.inf)"
PHASES = "x.unsqueeze(-1) * frequencies"
POSITIONS = "torch.arange(length, device=input_seq.device).unsqueeze(0)"
SOFTMAX = "torch.softmax(scores, dim=-1)"
TABLE = "pairs.flatten(start_dim=-2)"


def relation(connective, sense, arg1="a b", arg2="c"):
    texts = {"Arg1": arg1, "Arg2": arg2, "Connective": connective}
    record = {name: {"RawText": text} for name, text in texts.items()}
    return json.dumps({**record, "Sense": [sense], "Type": "Explicit"}) + "\n"


def write_corpus(folder):
    """Write relations of many lengths, whose connective gives the sense."""
    folder.mkdir(parents=True)
    rng = random.Random(0)

    def words():
        return " ".join(rng.choices("abcdefgh", k=rng.randint(1, 12)))

    for split, size in (("train", 90), ("dev", 36), ("test", 12)):
        connectives = ["because", "but", "because", "", "because", "but"] * (size // 6)
        lines = [relation(word, SENSES[word], words(), words()) for word in connectives]
        (folder / f"{split}.json").write_text("".join(lines), encoding="utf-8")
    return folder


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny models run faster on one thread, above all on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "data" / "pdtb")


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import run.py from a copy of its files, with model.py edited or tasks unwritten."""
    folder = tmp_path / "student"
    folder.mkdir()
    monkeypatch.chdir(folder)
    shutil.copytree(SOLUTION / "toolbox", folder / "toolbox")

    def load(edits=(), unwritten=(), bfloat16=False, script="run"):
        for name in FILES:
            source = (SOLUTION / f"{name}.py").read_text(encoding="utf-8")
            for old, new in dict(edits).items() if name == "model" else ():
                assert source.count(old) == 1, old
                source = source.replace(old, new)
            for task in unwritten:
                region = rf"# BEGIN SOLUTION {task}\n.*?# END SOLUTION"
                source = re.sub(region, "raise NotImplementedError", source, flags=re.DOTALL)
            (folder / f"{name}.py").write_text(source, encoding="utf-8")

        def forget():
            ours = [name for name in sys.modules if name.split(".")[0] in (*FILES, "toolbox")]
            return {name: sys.modules.pop(name) for name in ours}

        others = forget()
        try:
            with monkeypatch.context() as patch:
                patch.syspath_prepend(folder)
                patch.setattr(sys, "dont_write_bytecode", True)  # It could outlive an edit.
                module = importlib.import_module(script)
            # The same path on every machine.
            sys.modules["toolbox.speed"].has_native_bfloat16 = lambda device: bfloat16
        finally:
            forget()
            sys.modules.update(others)
        return module

    return load


def train(run, *flags, epochs=2):
    assert run.main([*FLAGS, f"--epochs={epochs}", "--out=out", *flags]) == 0
    return json.loads(Path("out/record.json").read_text(encoding="utf-8"))


def make_trainer(run, corpus, **settings):
    config = run.Config(**{**SMALL, **settings})
    return run.Trainer(config, importlib.import_module("toolbox.splits").read_data(corpus, config))


def losses(record):
    return [(point["train_loss"], point["dev_loss"]) for point in record["curves"]]


def test_defaults_are_the_assignments(load):
    flags = vars(load().make_parser().parse_args([]))
    stated = {"lr": 1e-4, "schedule": "cosine", "epochs": 25, "batch_size": 128, "max_len": 60}
    stated |= {"hidden_size": 256, "heads": 2, "sense_level": 2, "positions": True}
    assert {name: flags[name] for name in stated} == stated


def test_a_run_learns_and_is_recorded(load, corpus, capsys):
    record = train(load(), epochs=40)
    # Every seed learns the two connectives, 5 in 6. Only some learn what having none means.
    assert record["dev"]["accuracy"] > 0.8
    assert record["version"] == 2
    assert record["settings"].items() >= SMALL.items()
    assert record["data"].items() >= {"sample": False, "train": 90, "dev": 36, "test": 12}.items()
    assert [point["epoch"] for point in record["curves"]] == list(range(1, 41))
    assert record["curves"][0]["lr"] == 0.02
    assert record["curves"][20]["lr"] == pytest.approx(0.01)
    assert sorted(path.name for path in Path("out").iterdir()) == ["best.pt", "record.json"]
    printed = capsys.readouterr().out
    assert re.search(r"Majority class +50.0% +50.0%\nConnective lookup +100.0% +100.0%", printed)
    assert "pa4 data gdtb" not in printed


def test_dev_picks_the_weights_and_test_is_scored_once(load, corpus):
    # Dev contradicts train, so the last epoch is not the best.
    contrary = relation("but", SENSES["because"]) + relation("", SENSES["because"])
    (corpus / "dev.json").write_text(contrary, encoding="utf-8")
    run = load()
    predict, sizes = run.Trainer.predict, []

    def counting_predict(self, split):
        sizes.append(len(split.labels))
        return predict(self, split)

    run.Trainer.predict = counting_predict
    record = train(run, epochs=14)
    assert sizes == [2] * 14 + [12]
    accuracies = [point["dev_accuracy"] for point in record["curves"]]
    assert record["dev"]["accuracy"] == max(accuracies) > accuracies[-1]
    assert record["best_epoch"] == accuracies.index(max(accuracies)) + 1

    saved = torch.load("out/best.pt", weights_only=True)
    trainer = make_trainer(run, corpus, **saved["settings"])
    trainer.model.load_state_dict(saved["weights"])
    for name in ("dev", "test"):
        split = getattr(trainer.data, name)
        logits = trainer.model(split.texts)[0][:, 0]
        assert run.score(logits, split.labels) == pytest.approx(record[name], abs=1e-5)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_seed_reproduces(load, corpus, bfloat16):
    run = load(bfloat16=bfloat16)
    first, again, other = (losses(train(run, f"--seed={seed}")) for seed in (1, 1, 2))
    assert first == again != other


HIDDEN = "hidden = self.feedforward_block(attended)"
NEEDS_WHOLE_BATCHES = {
    "averages-padding": {HIDDEN: f"attended = attended + tokens.mean(1, keepdim=True); {HIDDEN}"},
    "batch-norm": {
        "self.fc_out = nn.Linear(hidden_size, output_size)": (
            "self.fc_out = nn.Linear(hidden_size, output_size); self.norm = nn.BatchNorm1d(16)"
        ),
        HIDDEN: f"attended = attended + self.norm(attended[:, 0])[:, None]; {HIDDEN}",
    },
}


@pytest.mark.parametrize("model", ["reference", *NEEDS_WHOLE_BATCHES])
def test_a_step_has_the_plain_steps_gradient(load, corpus, model):
    run = load(NEEDS_WHOLE_BATCHES.get(model, {}))
    trainer = make_trainer(run, corpus)
    split = trainer.data.train
    trainer.model.train()
    trainer.step(torch.arange(20))  # What this step leaves behind must not reach the next.
    plain = run.build_model(trainer.config, trainer.data, trainer.device)
    plain.load_state_dict(trainer.model.state_dict())
    rows = torch.arange(5, 80)
    plain_loss = cross_entropy(plain(split.texts[rows])[0][:, 0], split.labels[rows])
    plain_loss.backward()

    widths = []
    trainer.model.register_forward_pre_hook(lambda _, inputs: widths.append(inputs[0].shape[1]))
    assert trainer.step(rows).item() == pytest.approx(plain_loss.item())
    assert (min(widths) < SMALL["max_len"]) == (model == "reference")
    for ours, theirs in zip(trainer.model.parameters(), plain.parameters(), strict=True):
        assert torch.allclose(ours.grad, theirs.grad, atol=1e-6 if model == "reference" else 1e-4)


GATED_LAYER = {
    "nn.Linear(hidden_size, output_size)": (
        "nn.Linear(hidden_size, output_size); self.gate = nn.Parameter(torch.zeros(1))"
    ),
    "logits = self.fc_out(hidden)": (
        "logits = self.fc_out(hidden + self.gate * hidden.mean(dim=1, keepdim=True))"
    ),
}


@pytest.mark.parametrize("edits", [{}, GATED_LAYER])
def test_tokens_are_skipped_only_if_training_never_needs_them(load, corpus, capsys, edits):
    run = load(edits)
    trainer = make_trainer(run, corpus)
    assert ("Running every token" in capsys.readouterr().err) == bool(edits)
    fresh = run.build_model(trainer.config, trainer.data, trainer.device)
    assert all(map(torch.equal, trainer.model.parameters(), fresh.parameters()))


@pytest.mark.parametrize("shape", ["", ".unsqueeze(0)", ".expand(batch, length)"])
def test_no_positions_makes_the_model_blind_to_order(load, corpus, shape):
    run = load({POSITIONS: f"torch.arange(length){shape}"})
    texts = torch.tensor([[2, 5, 6, 7, 8], [2, 8, 7, 6, 5]])
    for positions in (True, False):
        model = make_trainer(run, corpus, positions=positions).model
        with torch.no_grad():
            model.embedding.weight.mul_(1000)
        forwards, backwards = run.classify(model, texts, "float32")
        assert torch.allclose(forwards, backwards, atol=1e-5) != positions


RIGHT_WAYS = {
    "fill-1e20": ({FILL: "scores.masked_fill(mask == 0, -1e20)"}, "bfloat16"),
    "fill-own-min": ({"-math.inf": "torch.finfo(scores.dtype).min"}, "bfloat16"),
    "fill-float32-min": ({"-math.inf": "torch.finfo(torch.float32).min"}, "float32"),
    "additive-mask": ({FILL: "scores + ~mask * torch.finfo(torch.float32).min"}, "bfloat16"),
    "float64": ({SOFTMAX: "torch.softmax(scores.double(), dim=-1).float()"}, "bfloat16"),
    "numpy-positions": ({TABLE: f"torch.from_numpy({TABLE}.numpy())"}, "bfloat16"),
    "numpy-attention": ({SOFTMAX: f"{SOFTMAX}; scores.detach().numpy()"}, "float32"),
    "rows-overflow-to-nan": (
        {FILL: "(scores + ~(mask & mask.mT) * torch.finfo(torch.float32).min).to(scores.dtype)"},
        "float32",
    ),
    "cached-table": (
        {
            "self.dim = hidden_size": "self.dim = hidden_size; self.register_buffer('t', None)",
            f"return {TABLE}": f"self.t = {TABLE}; return self.t",
        },
        "bfloat16",
    ),
}


@pytest.mark.parametrize("way", RIGHT_WAYS)
def test_right_solutions_train_where_bfloat16_is_native(load, corpus, way):
    edits, precision = RIGHT_WAYS[way]
    expected = train(load())
    record = train(load(edits, bfloat16=True))
    assert record["precision"] == precision
    assert record["dev"]["loss"] == pytest.approx(expected["dev"]["loss"], abs=0.05)


ATTEND = "self.multihead_attn_block(tokens, tokens, tokens, mask)"
BY_NAME = "self.multihead_attn_block(tokens, keys=tokens, query=tokens, mask=mask)"


@pytest.mark.parametrize(
    ("edits", "is_cut"),
    [
        ({}, True),
        ({ATTEND: BY_NAME}, True),
        ({"key_len = keys.shape[1]": "key_len = query_len"}, False),
        ({HIDDEN: f"tokens = tokens + attended; attended, _ = {ATTEND}; {HIDDEN}"}, False),
        ({HIDDEN: f"attended = (tokens * attended).mean(1, keepdim=True); {HIDDEN}"}, False),
    ],
)
@pytest.mark.parametrize("positions", [True, False])
def test_tokens_are_skipped_only_where_that_changes_nothing(load, corpus, edits, is_cut, positions):
    trainer = make_trainer(load(edits), corpus, positions=positions)
    _, attention = trainer.model(trainer.data.dev.texts)
    assert attention.shape[2] == (1 if is_cut else SMALL["max_len"])


def test_float32_can_be_asked_for(load, corpus):
    assert train(load(bfloat16=True), "--precision=float32")["precision"] == "float32"


def test_positions_by_matmul_keep_their_precision(load, corpus):
    run = load({PHASES: "x.unsqueeze(-1).float() @ frequencies.unsqueeze(0)"}, bfloat16=True)
    trainer = make_trainer(run, corpus)
    exact = trainer.model.pos_emb(torch.arange(SMALL["max_len"]).unsqueeze(0))
    seen = []
    trainer.model.pos_emb.register_forward_hook(lambda _, inputs, table: seen.append(table))
    run.classify(trainer.model, trainer.data.dev.texts, "bfloat16")
    assert torch.equal(seen[0], exact)


@pytest.mark.parametrize("unwritten", [TASKS, TASKS[1:], TASKS[2:], *[(task,) for task in TASKS]])
def test_the_first_unwritten_task_is_named(load, corpus, capsys, unwritten):
    assert load(unwritten=unwritten, bfloat16=True).main(FLAGS) == 1
    assert f"Do task {unwritten[0]} first" in capsys.readouterr().err
    assert not Path("runs").exists()


def test_a_sense_that_train_lacks_is_only_a_miss(load, corpus):
    unseen = relation("BUT", SENSES["but"]) + relation("novel", "Temporal.Synchronous")
    (corpus / "test.json").write_text(unseen, encoding="utf-8")
    record = train(load())
    assert record["baselines"]["connective"]["test"] == 0.5
    assert record["baselines"]["majority"]["test"] == 0
    assert record["test"]["accuracy"] <= 0.5


def test_the_sample_is_a_last_resort_and_says_so(load, tmp_path, capsys):
    run = load()
    assert run.main(FLAGS) == 1
    assert "pa4 data gdtb" in capsys.readouterr().err

    write_corpus(tmp_path / "student" / "data" / "sample")
    Path("get_data.py").touch()  # Students have this, and no pa4.
    assert train(load())["data"]["sample"]
    assert "run `python get_data.py gdtb`." in capsys.readouterr().out

    write_corpus(tmp_path / "data" / "pdtb")
    assert not train(run)["data"]["sample"]


def test_other_settings_or_data_get_a_folder_of_their_own(load, corpus):
    run = load()
    for extra in ([], [], ["--heads=4"], ["--no-positions"]):
        assert run.main([*FLAGS, "--epochs=1", *extra]) == 0
    (corpus / "test.json").write_text(relation("but", SENSES["but"]) * 12, encoding="utf-8")
    assert run.main([*FLAGS, "--epochs=1"]) == 0
    records = [json.loads(path.read_bytes()) for path in Path("runs").glob("*/record.json")]
    assert len(records) == 4
    assert len({record["data"]["sha256"] for record in records}) == 2


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--epochs=0", "--epochs must be at least 1"),
        ("--sense-level=4", "--sense-level must be at most 3"),
        ("--heads=0", "--heads must be at least 1"),
        ("--heads=3", "--heads 3 must divide --hidden-size 16"),
        ("--hidden-size=15", "--hidden-size must be even"),
        ("--lr=nan", "--lr must be above 0"),
        ("--lr=1e30", "The loss is not finite in epoch 1"),
        ("--device=cuda", "--device cuda is not available"),
        ("--data=nowhere", "there is none at nowhere"),
        ("--data=.", "train.json"),
        ("--out=run.py", "run.py"),
    ],
)
def test_a_bad_flag_is_explained(load, corpus, capsys, monkeypatch, flag, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert load().main([*FLAGS, flag]) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert "Epoch" not in printed.out


@pytest.mark.parametrize(("text", "message"), [("\n{\n", "line 2"), ("", "no relations")])
def test_a_bad_corpus_is_explained(load, corpus, capsys, text, message):
    (corpus / "dev.json").write_text(text, encoding="utf-8")
    assert load().main(FLAGS) == 1
    assert re.search(rf"dev\.json.*{message}", capsys.readouterr().err)


@pytest.mark.parametrize(
    "flag", ["--residuals=pre", "--residuals=post", "--activation=gelu", "--schedule=warmup"]
)
def test_each_bonus_flag_changes_a_run_that_still_learns(load, corpus, flag):
    run = load()
    changed = losses(train(run, flag, epochs=6))
    assert changed != losses(train(run, epochs=6))
    assert changed[-1][0] < changed[0][0]


def test_only_inserted_connectives_are_blanked(load, corpus):
    implicit = relation("so", "Contingency.Cause").replace("Explicit", "Implicit")
    (corpus / "dev.json").write_text(implicit + relation("so", "Contingency.Cause"))
    dev = make_trainer(load(), corpus, implicit_connectives=False).data.dev
    assert [each.connective for each in dev.relations] == ["", "so"]
    assert dev.lengths.tolist() == [7, 8]


def test_auto_falls_back_to_the_cpu_and_says_why(load, corpus, capsys):
    run = load({"torch.arange(half, device=x.device)": "torch.arange(half)"})
    # Like a GPU, it refuses CPU tensors.
    run.speed.choose_device = lambda wanted: torch.device("meta")
    assert make_trainer(run, corpus, device="auto").device.type == "cpu"
    assert "Using the CPU, since this model fails on meta" in capsys.readouterr().err
    with pytest.raises(RuntimeError, match="device"):
        make_trainer(run, corpus, device="cuda")


def test_the_toy_task_is_learned_with_positions_and_never_without(load, capsys):
    assert load(script="explore").main(["toy"]) == 0
    printed = capsys.readouterr().out
    scores = re.findall(r"Epoch \d+ +(\d+)% +(\d+)%", printed)
    assert (scores[0], scores[-1]) == (("50", "50"), ("100", "50"))
    assert {without for _, without in scores} == {"50"}
    assert "learns from order" in printed


def test_the_toy_task_shows_up_an_encoder_that_drops_its_positions(load, capsys):
    assert load({"words + self.pos_emb(positions)": "words"}, script="explore").main(["toy"]) == 0
    assert "should reach 100%" in capsys.readouterr().out


def test_ask_answers_from_the_newest_run_with_no_corpus(load, corpus, capsys):
    explore = load(script="explore")
    for epochs in (1, 40):
        assert explore.run.main([*FLAGS, f"--epochs={epochs}"]) == 0
    shutil.rmtree(corpus)
    Path("runs/other").mkdir()
    torch.save({"weights": {}}, "runs/other/best.pt")
    capsys.readouterr()
    for word in ("but", "because"):
        assert explore.main(["ask", "a b c d \x1b[2J", "e f g h", "--connective", word]) == 0
        reads, _, likeliest, *rest = capsys.readouterr().out.splitlines()
        assert reads.endswith(f"[SOS] a b c d <UNK> [SEP] e f g h [SEP] {word} [EOS]")
        assert likeliest.endswith(SENSES[word])
        assert rest[-1].startswith("  head 1: ")


def test_ask_explains_what_stops_it(load, corpus, capsys):
    def refusal(*arguments, edits=()):
        assert load(edits, script="explore").main(["ask", *arguments]) == 1
        return capsys.readouterr().err

    train(load(), epochs=1)
    assert "no trained encoder" in refusal("a", "b")
    assert "at least one word" in refusal("a", " ", "--run=out")
    assert "has no best.pt" in refusal("a", "b", "--run=nowhere")
    assert "does not fit your code" in refusal("a", "b", "--run=out", edits=GATED_LAYER)
    for content in (b"", b"text", Path("out/best.pt").read_bytes()[:-100]):
        Path("out/best.pt").write_bytes(content)
        assert "is damaged" in refusal("a", "b", "--run=out")
