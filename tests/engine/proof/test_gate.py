"""`pa4 build` ships nothing while the reference, the suites and the texts disagree."""

from contextlib import closing

import pytest
from support import replace_in

from pa4.commands.cli import main
from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.proof.gate import refuse_disagreement
from pa4.spec.part import Part
from pa4.spec.settings import load_course

ATTEND = "attended, attention = self.multihead_attn_block("
PRE_NORM = f"tokens = nn.functional.layer_norm(tokens, tokens.shape[-1:])\n        {ATTEND}"


@pytest.fixture
def encoder_course(tmp_path, monkeypatch):
    """A course that grades the encoder alone, and has few mistakes for it."""
    assert main(["init", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    settings = tmp_path / "course.toml"
    text = settings.read_text(encoding="utf-8")
    tables = text[text.index("[points.discourse]") : text.index("# The lines of the report")]
    replace_in(settings, tables, "[points.discourse]\nencoder = 10\n")
    replace_in(settings, "\ngive = []", '\ngive = ["dataset", "positions", "attention"]')
    return tmp_path


def problems(root):
    with closing(Grader(Part(load_course(root)))) as grader:
        try:
            refuse_disagreement([grader.part], lambda _: grader)
        except UserError as error:
            return str(error)
    return ""


def test_a_pre_norm_reference_stops_the_build_until_all_else_follows(encoder_course, capsys):
    root = encoder_course
    replace_in(root / "solution_src/model.py", ATTEND, PRE_NORM)
    assert main(["build"]) == 2
    said = capsys.readouterr().err
    for place in (
        "own solution",
        "examples/all-right",
        "its docstring",
        "discourse.md",
        "tasks.md",
    ):
        assert place in said
    assert not (root / "build").exists()

    for catalogue in root.glob("autograder/discourse/catalogue/encoder.*"):
        catalogue.unlink()
    (root / "examples/all-right").rename(root / "examples/post-norm")
    replace_in(root / "solution_src/model.py", "4. Let the", "4. Normalise, and let the")
    replace_in(root / "handouts/discourse.md", "4. Let the", "4. Normalise, and let the")
    assert "tasks.md" in problems(root)
    replace_in(root / "notebooks/discourse/tasks.md", "<!-- answer enc", "Norm!\n\n<!-- answer enc")
    assert problems(root) == ""


@pytest.mark.slow
def test_a_suite_that_lets_a_mistake_through_stops_the_build(encoder_course):
    suite = encoder_course / "autograder/discourse/test_encoder.py"
    with suite.open("a", encoding="utf-8") as file:
        file.write("\ndel test_repeatable, test_gradients\n")
    assert "the mistake detached keeps full marks" in problems(encoder_course)


def test_a_mistake_that_cannot_be_forgiven_stops_the_build(encoder_course):
    """The handout would promise full marks, but random results can be compared with nothing."""
    forgive = 'forgive = ["dropout-in-eval", "detached"]'
    replace_in(encoder_course / "course.toml", "forgive = []", forgive)
    _, problem = problems(encoder_course).splitlines()
    assert problem.startswith("encoder: the mistake dropout-in-eval cannot be forgiven")
