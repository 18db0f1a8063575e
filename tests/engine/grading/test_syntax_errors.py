"""A syntax error costs only the definitions that it breaks, in a file and in a notebook."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import POINTS, feedback, notebook_of, scores, solved, write

from pa4.intake import read_submission
from pa4.kit.source.syntax import mend

RIGHT = solved(*POINTS)
MODEL, CORPUS = RIGHT["model.py"], RIGHT["corpus.py"]
LOGITS = "logits = self.fc_out(hidden)"
MERGE = f"\n<<<<<<< HEAD\n        {LOGITS}\n=======\n        logits = hidden\n>>>>>>> mine\n"
HARMLESS = [
    MODEL + 'if __name__ == "__main__":\n    print(PositionalEmbedding(4)\n',
    MODEL + "if __name__ == '__main__'\n    pass\n",
    MODEL + ")\n",
    MODEL + "\n    def debug(self):\n        print 'x'\n",
    MODEL + "return\n",
    MODEL + "x = 1\n    y = 2\n",
    f"Here's my code:\n```python\n{MODEL}```\nIt's done (I hope\n",
    "  import os\n" + MODEL,
    MODEL.replace("import torch\n", "import torch\n import os\n"),
    MODEL.replace("PAD_ID = 0", "PAD_ID = 0\n  print('hi')\n  print('there')\n#"),
    MODEL.replace("\nimport math", "\n import math"),
    MODEL + '\n if __name__ == "__main__":\n    print(1)\n',
    MODEL.replace("class MultiHead", "@staticmethod\ndef unused(:\n    pass\nclass MultiHead"),
    MODEL.replace("class MultiHead", "def unused():\nclass MultiHead"),
    MODEL.replace("class MultiHead", "notes = '''to do\nclass MultiHead"),
]
BREAKING = [
    ("encoder", LOGITS, LOGITS[:-1]),
    ("encoder", LOGITS, f"  {LOGITS}"),
    ("encoder", LOGITS, f"{LOGITS}\n\tpass"),
    ("encoder", LOGITS, f"{LOGITS}; break"),
    ("encoder", LOGITS, MERGE),
    (
        "encoder",
        "class MiniTransformerEncoder(nn.Module):",
        "class MiniTransformerEncoder(nn.Module)",
    ),
    ("positions", 'Nothing is learned."""', "Nothing is learned."),
    ("positions", "half = self.dim // 2", "half = [self.dim // 2"),
    ("attention", "if mask is not None:", "if mask is not None"),
    ("attention", "def __init__(self, embed_size", "deff __init__(self, embed_size"),
]


@pytest.fixture(params=["file", "notebook"])
def graded(request, grader, tmp_path):
    def grade(model):
        files = {**RIGHT, "model.py": model}
        if request.param == "notebook":
            files = {"mine.ipynb": notebook_of(CORPUS, model)}
        return grader.grade(read_submission(write(tmp_path, files), grader.part))

    return grade


@pytest.mark.parametrize("model", HARMLESS, ids=range(len(HARMLESS)))
def test_an_error_outside_the_tasks_is_free(graded, model):
    results = graded(model)
    assert (results["score"], results["extra_data"]["review"]) == (50, []), feedback(results)


def test_a_free_error_gets_a_note_with_its_line(grade):
    (note,) = grade({**RIGHT, "model.py": HARMLESS[0]})["extra_data"]["notes"]
    assert note.startswith(f"model.py, line {MODEL.count(chr(10)) + 2}, has a syntax error")


@pytest.mark.parametrize(("task", "old", "new"), BREAKING, ids=range(len(BREAKING)))
def test_an_error_in_a_task_costs_that_task(graded, task, old, new):
    results = graded(MODEL.replace(old, new))
    assert scores(results) == {**POINTS, task: 0}, feedback(results)
    said = "\n".join(test["output"] for test in results["tests"])
    assert ("a git merge" if new == MERGE else "has a syntax error") in said


def test_a_broken_constant_costs_what_uses_it_and_is_named(graded):
    results = graded("BASE = 10 000.0\n" + MODEL.replace("10000.0", "BASE"))
    assert scores(results) == {**POINTS, "positions": 0}
    assert "has a syntax error" in results["output"]


def test_a_point_lost_to_what_a_newer_python_takes_is_never_silent(graded):
    results = graded(MODEL.replace(LOGITS, f'{LOGITS}; f"{{dict(a=1)["a"]}}"'))
    assert results["score"] == 50 or "newer Python" in results["extra_data"]["review"][0]


JUNK = st.text("()[]{}'\":=,.@#\\ \t!x1", min_size=1, max_size=4) | st.sampled_from(
    ['"""', "def ", "\0"]
)


@settings(max_examples=200)
@given(st.integers(0, 4), st.integers(0, 3), st.integers(0, 20), JUNK)
def test_junk_in_one_function_leaves_the_others_as_they_are(broken, line, column, junk):
    functions = [
        [f"def f{n}(x):", f'    """Add {n}."""', f"    y = [x, ({n} + 1)]", "    return sum(y) - 1"]
        for n in range(5)
    ]
    text = functions[broken][line]
    column = max(column, 4 if line else 7)
    functions[broken][line] = text[:column] + junk + text[column:]
    source = "\n\n".join("\n".join(lines) for lines in functions)

    mended, defined = mend(source).text, {}
    assert mended.count("\n") == source.count("\n")
    others = [node for node in ast.parse(mended).body if getattr(node, "name", "") != f"f{broken}"]
    exec(compile(ast.Module(others, []), "mended", "exec"), defined)
    assert [defined[f"f{n}"](10) for n in range(5) if n != broken] == [
        10 + n for n in range(5) if n != broken
    ]


def test_a_stray_indent_in_a_cell_spares_the_import_above_it(grader, tmp_path):
    cells = ("from math import sqrt\n print('ok')", CORPUS, MODEL.replace("math.sqrt", "sqrt"))
    upload = write(tmp_path, {"a.ipynb": notebook_of(*cells)})
    assert grader.grade(read_submission(upload, grader.part))["score"] == 50


def test_a_stray_indent_below_a_docstring_is_told_once_and_at_its_own_line():
    (broken,) = mend('"""One.\n\nTwo: three\n"""\n\n import math\n').breaks
    assert broken.explanation.startswith("line 6,")
