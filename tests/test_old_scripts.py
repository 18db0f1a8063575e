"""What students wrote against the first release's starter works beside today's given files."""

import ast
import json
import shutil
import sys
from functools import reduce
from importlib import import_module

import pytest
from support import POINTS, ROOT, python, solved, write
from test_moved import takes_old_calls

from pa4.copies.origin import FIRST_RELEASE, Snapshot
from pa4.intake import read_submission
from pa4.spec.starter import starter_files

OLD = {
    name.removeprefix("starter_src/"): text
    for name, text in Snapshot.read(FIRST_RELEASE).texts.items()
    if name.startswith("starter_src/") and name.endswith(".py") and "__init__" not in name
}
SMALL = ["--data", ROOT / "data/sample", "--hidden-size=16", "--device=cpu"]


def public_names(body, prefix=""):
    """Yield each dotted name, with the parameters that it had if it was a function."""
    for node in body:
        if isinstance(node, ast.Assign) and not prefix:
            targets = (each for target in node.targets for each in ast.walk(target))
            yield from ((each.id, None) for each in targets if isinstance(each, ast.Name))
        elif isinstance(node, ast.AnnAssign) and not prefix:
            yield prefix + node.target.id, None
        elif isinstance(node, ast.ClassDef):
            yield node.name, None
            yield from public_names(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            for each in ast.walk(node.args):
                each.annotation = None
            node.args.defaults = [ast.Constant(None) for _ in node.args.defaults]
            node.args.kw_defaults = [each and ast.Constant(None) for each in node.args.kw_defaults]
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            yield prefix + node.name, None if is_property else ast.unparse(node.args)


@pytest.fixture(scope="module")
def importable():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "solution_src")
        yield
    for path in (ROOT / "solution_src").glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize("file", OLD)
def test_every_released_name_is_in_its_old_place(importable, file):
    module, broken = import_module(file.removesuffix(".py").replace("/", ".")), []
    for name, parameters in public_names(ast.parse(OLD[file]).body):
        if name.rpartition(".")[2].startswith("_") and not name.endswith("__init__"):
            continue
        try:
            value = reduce(getattr, name.split("."), module)
        except AttributeError:
            broken.append(f"{name} is gone")
            continue
        if parameters is not None and not takes_old_calls(value, parameters):
            broken.append(f"{name}({parameters}) has changed")
    assert not broken


def test_the_old_helpers_of_run_still_work(importable):
    run = import_module("run")
    config, cpu = run.Config(hidden_size=16), run.choose_device("cpu")
    data = run.read_data(ROOT / "data/sample", config)
    model, rows = run.build_model(config, data, cpu), data.dev.labels.argsort()
    expected = run.classify(model, data.dev.texts, "float32")
    run.skip_unread_tokens(model, data.dev.texts[:3])
    assert run.try_bfloat16(model, data.dev.texts[:3]) in ("float32", "bfloat16")
    for chunk, texts in run.chunks(data.dev, rows, 16, cpu):
        logits, _ = model(texts)
        assert logits.shape[1] == 1 and logits[:, 0].allclose(expected[chunk], atol=1e-5)


@pytest.mark.slow
def test_the_old_run_py_serves_today_s_experiments_and_its_runs_can_be_asked(tmp_path):
    today = starter_files(ROOT, keep=POINTS)
    write(tmp_path, {**today, "run.py": OLD["run.py"]})
    done = python("experiments.py", "1", "--quick", *SMALL, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (record,) = json.loads((tmp_path / "results/records.json").read_bytes())
    assert not record["settings"]["positions"]

    write(tmp_path, today)
    asked = python("explore.py", "ask", "It rained", "we left", cwd=tmp_path)
    assert "[SOS] attends most to" in asked.stdout, asked.stderr


@pytest.mark.parametrize("is_old", [True, False], ids=["old", "today's"])
def test_a_run_py_that_comes_without_the_toolbox_is_tried(grader, tmp_path, is_old):
    script = OLD["run.py"] if is_old else starter_files(ROOT)["run.py"]
    write(tmp_path, {**solved(*POINTS), "run.py": script, "errors.py": "", "speed.py": ""})
    shutil.copytree(ROOT / "starter_src/squad", tmp_path / "squad")  # It has a settings.py too.
    results = grader.grade(read_submission(tmp_path, grader.part, with_script=True))
    assert results["extra_data"]["report"]["script"] == "Tried run.py for one epoch: it ran"
