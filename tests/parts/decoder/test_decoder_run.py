"""The given code of part decoder, beside `transformers` and `tokenizers`."""

import json
import math
import shutil
import sys
from dataclasses import replace

import pytest
import tokenizers
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, python, write

from pa4.kit.runtime.loader import Program
from pa4.release import student_files
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.spec.starter import starter_files

sys.path.append(str(ROOT / "solution_src"))

from decoder import reading, run, talking
from decoder.commands import PASSAGE, open_reader
from decoder.predicting import generate
from decoder.published import Published
from decoder.tokenizer import Printer
from toolbox import libraries

pytestmark = pytest.mark.xdist_group("decoder-run")
transformers = pytest.importorskip("transformers")
PART = Part(load_course(ROOT), "decoder")
TEXTS = [
    "The longest river is",
    "In 1969, 3.14159 and 1,000,000 were",
    "def add(a, b):\n    return",
    "I love pizza 🍕 and 👩‍👩‍👧 because",
    "日本の首都は",
    "Москва — столица",
    "مرحبا بالعالم",
    "  It's   they'll\t\r\n\nwe've ",
    "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n",
    "naïve café ½ ²",
]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a small random model, as the two libraries save one."""
    folder = tmp_path_factory.mktemp("llama")
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    special = ["<|endoftext|>", talking.START, talking.END]
    tokenizer.train_from_iterator([PASSAGE], 300, special_tokens=special, show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    widths = {"hidden_size": 24, "intermediate_size": 20, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 6, "num_key_value_heads": 2, "max_position_embeddings": 400}
    config = transformers.LlamaConfig(vocab_size=300, initializer_range=0.3, **widths, **heads)
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config)
    for weight in model.parameters():  # Else every gain is 1.
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def real():
    try:
        published = Published(run.MODEL)
        return published, open_reader(published, "cpu")
    except run.RunError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def small(tiny):
    return open_reader(Published(str(tiny)), "cpu"), theirs(tiny)


@pytest.fixture
def command(tiny, capsys):
    def main(name, *flags, status=0):
        found = run.main([name, "--model", str(tiny), *map(str, flags)])
        said = capsys.readouterr()
        assert found == status, said.err
        return said.err if status else said.out

    return main


def theirs(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.requires_grad_(False)


def test_the_published_model_gives_the_logits_and_greedy_tokens_of_transformers(real):
    (published, reader), model = real, theirs(run.MODEL)
    for text in TEXTS:
        prompt = published.tokenizer.encode(text)
        made = generate(prompt, 8, -1, reader, lambda logits: int(logits.argmax()))
        # If each token is their likeliest after those before it, the greedy texts are the same.
        expected = model(torch.tensor([prompt + made[:-1]])).logits[0]
        assert made == expected[len(prompt) - 1 :].argmax(-1).tolist()
        with torch.inference_mode():
            (vectors,) = reader.vectors((*prompt, *made[:-1]))
            assert (reader.decoder.logits(vectors)[0] - expected).abs().max() < 1e-3


def test_the_published_ids_are_those_of_tokenizers(real):
    ours, library = real[0].tokenizer, tokenizers.Tokenizer.from_pretrained(run.MODEL)

    @given(st.lists(st.text() | st.sampled_from(TEXTS)).map("".join))
    def agree(text):
        assert ours.encode(text) == library.encode(text).ids

    agree()
    for text in (*TEXTS, (ROOT / "solution_src/decoder/llama.py").read_text("utf-8")):
        assert ours.encode(text) == library.encode(text).ids


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=9), min_size=1, max_size=4))
def test_a_reader_s_logits_do_not_depend_on_what_it_read_before(small, texts):
    reader, model = small
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "LONGEST_PIECE", 4)
        for text in texts:
            expected = model(torch.tensor([text])).logits[0, -1]
            torch.testing.assert_close(reader(text, None)[0], expected, atol=1e-4, rtol=0)


def test_ctrl_c_between_two_layers_ends_an_answer_and_spoils_no_cache(tiny, monkeypatch, capsys):
    published = Published(str(tiny))
    reader, passes = open_reader(published, "cpu"), []

    def interrupt(module, arguments):
        passes.append(arguments[0].shape[1])
        if len(passes) == 3:
            raise KeyboardInterrupt

    reader.decoder.block1.register_forward_pre_hook(interrupt)
    args = run.make_parser().parse_args(["chat", "--tokens=4", "--temperature=0"])
    conversation = talking.Conversation(published, "Be brief.")
    speaker = talking.Speaker(reader, published.tokenizer, args)
    talking.chat(speaker, conversation, 4, ["A long first question, about rivers", "", "Why?"])
    said = capsys.readouterr()
    assert "(Stopped.)" in said.out and "Type a message" in said.err
    assert passes[3] < passes[0] and passes[4:] == [1, 1, 1]  # The first turn is not read again.
    text = conversation.ask("So?", 4)
    expected = theirs(tiny)(torch.tensor([text])).logits[0, -1]
    torch.testing.assert_close(reader(text, None)[0], expected, atol=1e-4, rtol=0)


def test_a_long_chat_forgets_its_oldest_turns_and_a_typed_marker_is_text(tiny, capsys):
    conversation = talking.Conversation(Published(str(tiny)), "Be brief.")
    for _ in range(9):
        prompt = conversation.ask(f"{talking.END} and more " * 3, room=50)
        assert len(prompt) <= 350 and prompt.count(conversation.end_id) % 2 == 0
        conversation.answered([7, 8])
    assert "forgets" in capsys.readouterr().err


def test_text_streams_as_whole_characters_with_control_codes_spelled_out(tiny, capsys):
    tokenizer = Published(str(tiny)).tokenizer
    printer, pieces = Printer(tokenizer), []
    for token in tokenizer.encode("é🍕\x1b[2J\r\x9b\n"):
        printer.show(token)
        pieces.append(capsys.readouterr().out)
    assert "".join(pieces) == "é🍕\\x1b[2J\\r\\x9b\n" and "" in pieces


def test_a_seed_gives_the_same_text_again(command):
    first, again, other = (command("generate", "A river", "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other and first.startswith("A river")


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_the_perplexity_is_that_of_transformers(tiny, command, tmp_path, line_end, encoding):
    text = f"{PASSAGE}\n" * 3
    (tmp_path / "a.txt").write_text(text, encoding, newline=line_end)
    library = tokenizers.Tokenizer.from_file(str(tiny / "tokenizer.json"))
    ids = torch.tensor([library.encode(text).ids])
    assert reading.LONGEST_PIECE < ids.shape[1] < 400
    expected = math.exp(theirs(tiny)(ids, labels=ids).loss)
    said = command("perplexity", tmp_path / "a.txt")
    assert float(said.split()[1].rstrip(",")) == pytest.approx(expected, rel=1e-4)


def test_the_cache_s_size_is_tabled_and_drawn(command, tmp_path):
    *_, last, _ = command("cache", "--tokens=400", "--out", tmp_path).splitlines()
    assert float(last.split()[-1]) == round(2 * 2 * 2 * 400 * 4 * 4 / 1e6, 1)
    assert (tmp_path / "cache.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["generate", ""], "The prompt is empty"),
        (["generate", "x y " * 300], "the model reads fewer than 400"),
        (["generate", "x" * 3000], "a word of over 2,000 bytes"),
        (["generate", "x", "--top-p=0"], "--top-p: must be above 0"),
        (["generate", "x", "--temperature=nan"], "--temperature: must be 0, or"),
        (["chat", "--tokens=many"], "--tokens: must be a whole number"),
        (["chat", "--colour"], "`python -m decoder.run chat --help` lists the flags"),
        (["perplexity", "nowhere.txt"], "No such file"),
        (["cache", "--tokens=401"], "at most 400"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, said):
    (line,) = command(*arguments, status=1).splitlines()
    assert said in line


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"model_type": "gpt2"}, "architecture 'gpt2'"),
        ({"rope_parameters": {"rope_type": "llama3"}}, "rope_type is 'llama3'"),
        ({"attention_bias": True}, "attention_bias"),
        ({"num_key_value_heads": 4}, "the heads do not share"),
        ({"num_hidden_layers": 3}, "lacks a weight"),
        ({"hidden_size": "24"}, "hidden_size must be a positive number"),
    ],
)
def test_another_architecture_gets_one_line(tiny, command, tmp_path, changes, said):
    folder = shutil.copytree(tiny, tmp_path / "model")
    config = json.loads((folder / "config.json").read_bytes())
    write(folder, {"config.json": json.dumps(config | changes)})
    (line,) = command("generate", "x", "--model", folder, status=1).splitlines()
    assert said in line


def test_no_network_gets_one_line(command, monkeypatch):
    def fail(name, file):
        raise ConnectionError

    monkeypatch.setattr("toolbox.hub.hf_hub_download", fail)
    (line,) = command("chat", "--model", run.MODEL, status=1).splitlines()
    assert "Check the name and your network" in line


def complaint(sources):
    """What the trial before a command says of a program."""
    program = Program(sources)
    try:
        program.find("decoder/trial.py", "try_tasks")(PART.suites)
    except program.find("toolbox/errors.py", "RunError") as error:
        return str(error)
    return ""


@pytest.mark.parametrize("task", PART.suites)
def test_an_unwritten_or_wrong_task_is_named_and_a_right_one_is_not(task):
    catalogue = PART.catalogues[task]
    assert f"task {task} first" in complaint(starter_files(ROOT, set(PART.suites) - {task}))
    assert [each.name for each in catalogue.right_programs() if complaint(each.sources)] == []
    said = {each.name: complaint(each.sources) for each in catalogue.combinations(1)}
    assert all(words.startswith(f"Task {task} ") for words in said.values() if words)
    assert {name for name, words in said.items() if not words} <= HARMLESS_TO_TALK


# With these the model says the same, so only the checks find them.
HARMLESS_TO_TALK = {
    *("detached", "changes-input", "changes-symbols", "changes-prompt", "text-read-again"),
    *("renormalised-over-batch", "log-of-softmax"),
}


def test_the_model_says_the_same_in_a_variant(tiny, command, tmp_path):
    course = replace(PART.course, variant={"gain-offset": 1, "rope-turn": -1})
    home = write(tmp_path, student_files.solution(course))
    layers = (home / "decoder/llama.py").read_text("utf-8")
    assert "* (1 + self.gain)" in layers and "t = -p / base" in layers
    flags = ("generate", "A river", "--temperature=0", "--tokens=20")
    done = python("-X", "utf8", "-m", "decoder.run", *flags, "--model", tiny, cwd=home)
    assert done.stdout == command(*flags), done.stderr


def test_a_version_of_tokenizers_with_another_interface_gets_one_line(monkeypatch, capsys):
    monkeypatch.setattr(libraries, "version", lambda name: "1.0.1")
    assert run.main(["generate", "A river"]) == 1
    assert (
        capsys.readouterr().err == f"This cannot use tokenizers 1.0.1. Run: {libraries.INSTALL}\n"
    )
