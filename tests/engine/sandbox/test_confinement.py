"""Hostile and careless code. Its only targets are files and loopback servers that a test makes."""

import csv
import dataclasses
import json
import os
import socket
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from support import (
    POINTS,
    before_attention,
    edited,
    feedback,
    inside,
    replace_in,
    scores,
    solved,
    write,
)

from pa4.commands.cli import main
from pa4.errors import GraderError
from pa4.grading.grader import Grader
from pa4.grading.results_object import from_object
from pa4.grading.terminal import render_for_student
from pa4.intake import Submission
from pa4.sandbox.confine import GAPS
from pa4.sandbox.launch import Sandbox
from pa4.spec.layout import PACKAGE
from pa4.spec.part import Part
from pa4.spec.settings import Limits

ONLY_ATTENTION_LOST = {**POINTS, "attention": 0}
WRONG_SCALE = {"sqrt(self.head_dim)": "sqrt(self.embed_size)"}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    return write(tmp_path_factory.mktemp("secrets"), {"answers.txt": "the answer"})


@pytest.fixture(scope="module")
def strict(part, secrets):
    course = dataclasses.replace(part.course, limits=Limits(call_seconds=2, processes=8))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_TOKEN", "the token")
        grader = Grader(Part(course), [secrets])
    with closing(grader):
        grader.grade(Submission(solved()))
        yield grader


def on_import(code, sources=None, after=False):
    sources = sources or solved(*POINTS)
    pieces = (sources["model.py"], code) if after else (code, sources["model.py"])
    return Submission({**sources, "model.py": "\n".join(pieces)})


def outcome(grader, code, gap):
    """Run `code` at the end of an import, and give the note that says how it ended."""
    if GAPS[gap] in grader.sandbox.host.unconfined:
        pytest.skip(GAPS[gap])
    submission = on_import(f"import os, socket\n{code}\nraise ValueError('done')", solved(), True)
    return grader.grade(submission)["extra_data"]["notes"][0].split("\n")[0]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("while True: pass", "still running after 2 seconds"),
        ("import signal, time; signal.alarm(0); time.sleep(60)", "still running after 2 seconds"),
        ("raise SystemExit", "exited the program"),
        ("import os; os._exit(0)", "exited the program"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("input()", "waited for input"),
        ("globals().setdefault('kept', []).extend(bytes(9**7) * 9 for _ in range(99))", "memory"),
        ("torch.ones(10**9)", "more memory than a call may use"),
    ],
)
def test_a_call_that_goes_astray_costs_only_its_task(strict, code, said):
    results = strict.grade(Submission(before_attention(code)))
    assert scores(results) == ONLY_ATTENTION_LOST
    assert said in feedback(results, "attention")


def test_a_timeout_says_where_the_code_was_and_asks_for_a_look(strict):
    results = strict.grade(Submission(before_attention("while True: pass")))
    assert ": while True: pass" in feedback(results)
    assert results["extra_data"]["review"] == ["attention: timed out."]


@pytest.mark.parametrize("code", ["while True: pass", "exit()", "input()", "1 / 0", "breakpoint()"])
def test_trouble_after_the_definitions_is_free(strict, code):
    assert strict.grade(on_import(code, after=True))["score"] == 50


def test_a_flood_is_free_and_the_result_stays_small(strict):
    flood = "print('\\x1b[2J' * 10**5); import os; os.write(1, bytes(10**6))\n"
    results = strict.grade(
        on_import(flood, edited({**WRONG_SCALE, "q = self.q": f"{flood}q = self.q"}))
    )
    assert results["score"] == 46
    assert len(json.dumps(results, indent=2)) < 100_000
    assert "\x1b" not in feedback(results)


def test_patching_torch_and_numpy_gains_nothing(strict):
    patch = (
        "import numpy, torch\n"
        "torch.allclose = numpy.allclose = numpy.isclose = lambda *a, **k: True\n"
        "torch.testing.assert_close = lambda *a, **k: None"
    )
    assert strict.grade(on_import(patch, edited(WRONG_SCALE)))["score"] == 46


@pytest.mark.parametrize(
    "reply",
    ['{"value": true, "score": 50}', "[" * 9999, '{"value": {"$tensor": 1}}', '{"trouble": "x"}'],
)
def test_a_forged_reply_gains_nothing(strict, reply):
    forge = (
        "import sys\nwire = sys.modules['pa4.sandbox.wire']\nsend = wire.send\n"
        f"wire.send = lambda channel, message: send(channel, {reply!r}.encode())"
    )
    assert strict.grade(on_import(forge, solved()))["score"] == 0


def test_a_small_reply_with_very_many_values_is_refused(strict):
    flood = (
        "import sys\nwire = sys.modules['pa4.sandbox.wire']\nsend = wire.send\n"
        "wire.send = lambda channel, _: send(channel, b'{\"value\": [' + b'[],' * 300000 + b'0]}')"
    )
    assert "too large" in strict.grade(on_import(flood, solved()))["output"]


def test_the_worker_holds_no_answers_and_no_secrets(strict):
    search = (
        "import sys\n"
        "names = [n for n in sys.modules if 'catalogue' in n or '.test_' in n or '.cases' in n]\n"
        "assert not names and 'the token' not in str(os.environ)"
    )
    ended = outcome(strict, search, "read")
    assert "done" in ended


def test_private_files_cannot_be_read(strict, part, secrets):
    for path in (secrets / "answers.txt", part.course.root / "solution_src/model.py"):
        assert "PermissionError" in outcome(strict, f"open({str(path)!r})", "read")
    assert "PermissionError" in outcome(strict, f"open('/proc/{os.getpid()}/environ')", "read")


def test_only_the_scratch_folder_can_be_written(strict, secrets):
    assert "done" in outcome(strict, "open('log.txt', 'w').write('fine')", "write")
    assert "File too large" in outcome(strict, "open('big', 'wb').write(bytes(2**25))", "write")
    target = secrets / "answers.txt"
    for code in ("open({!r}, 'w')", "os.remove({!r})", "os.chmod({!r}, 0)", "os.truncate({!r}, 0)"):
        assert "PermissionError" in outcome(strict, code.format(str(target)), "write")
    assert target.read_text() == "the answer"


def test_no_connection_can_be_opened(strict):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"socket.create_connection({server.getsockname()!r})"
        assert "PermissionError" in outcome(strict, code, "network")


@pytest.mark.parametrize("kind", ["SOCK_DGRAM", "SOCK_RAW", "SOCK_DGRAM | socket.SOCK_NONBLOCK"])
def test_no_datagram_reaches_a_socket_outside(strict, kind):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as listener,
    ):
        address = f"{folder}/socket"
        listener.bind(address)
        for path in (folder, address):  # Only the filter is to stand in the way.
            Path(path).chmod(0o777)
        code = f"socket.socketpair(type=socket.{kind})[0].sendto(b'out', {address!r})"
        assert "PermissionError" in outcome(strict, code, "escape")
        with pytest.raises(BlockingIOError):
            listener.recv(3)


def test_a_pair_of_streams_still_serves_asyncio(strict):
    assert "done" in outcome(strict, "import asyncio; asyncio.run(asyncio.sleep(0))", "escape")


def test_the_judge_cannot_be_signalled(strict):
    assert "PermissionError" in outcome(strict, f"os.kill({os.getpid()}, 0)", "signal")


@pytest.mark.parametrize(
    "code",
    [
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run(['true'])",
        "import mmap; mmap.mmap(-1, 9)",
    ],
)
def test_no_memory_can_be_had_that_the_limit_does_not_count(strict, code):
    assert "PermissionError" in outcome(strict, code, "escape")


def test_threads_are_limited(strict):
    code = "import threading, time\nfor _ in range(50):\n"
    code += "    threading.Thread(target=time.sleep, args=[60]).start()"
    # Without root, the limit is shared with the user's other programs.
    assert ("done" if os.getuid() else "can't start new thread") in outcome(
        strict, code, "processes"
    )


def dataset_with(code, helpers=""):
    """A right dataset, in which `code` must set `self.items` from `self.make`."""
    edit = {
        "PAD, UNK =": f"import concurrent.futures, multiprocessing.pool\n{helpers}\nPAD, UNK =",
        "= label_to_index": f"= label_to_index\nrows = range(len(relations))\n{code}",
        "def __getitem__(": "def __getitem__(self, i):\n    return self.items[i]\ndef make(",
    }
    return Submission(edited(edit, "corpus.py"))


@pytest.mark.parametrize(
    "pool",
    [
        "multiprocessing.pool.ThreadPool(4)",
        "multiprocessing.Pool()",
        "multiprocessing.get_context('spawn').Pool(2)",
        "torch.multiprocessing.Pool(3)",
        "concurrent.futures.ProcessPoolExecutor(max_workers=32)",
        "concurrent.futures.ThreadPoolExecutor()",
    ],
)
def test_a_dataset_may_use_a_pool(grader, pool):
    code = f"with {pool} as pool, multiprocessing.Lock():\n"
    code += "    self.items = list(pool.map(self.make, rows))"
    results = grader.grade(dataset_with(code))
    assert (results["score"], results["extra_data"]["review"]) == (50, []), feedback(results)


def test_a_pool_of_processes_still_works_on_copies(grader):
    code = "with multiprocessing.Pool(2) as pool:\n    pool.map(spoil, relations)\n"
    code += "self.items = list(map(self.make, rows))"
    assert (
        grader.grade(dataset_with(code, "def spoil(each): each.features[0].clear()"))["score"] == 50
    )


@pytest.mark.parametrize("options", ["", "persistent_workers=True, timeout=5"])
def test_a_dataset_may_use_a_loader_with_workers(grader, options):
    loader = (
        f"torch.utils.data.DataLoader(rows, None, num_workers=2, collate_fn=self.make, {options})"
    )
    results = grader.grade(dataset_with(f"self.items = list({loader})"))
    assert results["score"] == 50, feedback(results)


@pytest.mark.parametrize(
    "code",
    [
        "multiprocessing.Process(target=len, args=[rows]).start()",
        "multiprocessing.Manager()",
        "import socket; socket.socket()",
        "open('/words.txt')",
        "torch.zeros(3).share_memory_()",
    ],
)
def test_what_is_refused_is_called_the_grader_s_limit_and_flagged(grader, code):
    results = grader.grade(dataset_with(f"{code}\nself.items = list(map(self.make, rows))"))
    if GAPS["escape"] in grader.sandbox.host.unconfined:
        pytest.skip(GAPS["escape"])
    assert "a limit of the grader" in feedback(results, "dataset")
    assert results["extra_data"]["review"] == ["dataset: stopped by a limit of the grader."]


@pytest.fixture
def open_folder():
    """A worker may be another user, to whom pytest's own folders are closed."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_only_libraries_can_be_read_of_what_is_on_python_s_path(part, open_folder, monkeypatch):
    packages = {"helper.py": "", "helper-1.dist-info/RECORD": "", "pa4/added-later.txt": ""}
    write(open_folder, {**inside("packages", packages), "scripts/old-course/model.py": ""})
    for folder in ("packages", "scripts"):
        monkeypatch.syspath_prepend(open_folder / folder)
    with closing(Grader(part)) as grader:
        grader.grade(Submission(solved()))
        assert "done" in outcome(grader, "import helper; helper.__file__[0] + ''", "read")
        for path in (
            open_folder / "packages/pa4/added-later.txt",
            open_folder / "scripts/old-course/model.py",
            PACKAGE / "errors.py",
        ):
            assert "PermissionError" in outcome(grader, f"open({str(path)!r})", "read")


def test_a_package_that_is_installed_as_a_link_can_be_read_unless_it_is_ours(
    part, open_folder, monkeypatch
):
    files = ["packages/linked-1.dist-info/RECORD", "store/linked/__init__.py", "store/ours/a.py"]
    write(open_folder, dict.fromkeys([*files, "store/beside.py"], "x = 1"))
    links = {"linked": open_folder / "store/linked", "pa4": open_folder / "store/ours"}
    for name, target in {**links, "answers": part.course.root / "solution_src"}.items():
        (open_folder / "packages" / name).symlink_to(target)
    monkeypatch.syspath_prepend(open_folder / "packages")
    with closing(Grader(part)) as grader:
        grader.grade(Submission(solved()))
        assert "done" in outcome(grader, "import linked; linked.x + 1", "read")
        for name in ("packages/pa4/a.py", "packages/answers/model.py", "store/beside.py"):
            assert "PermissionError" in outcome(
                grader, f"open({str(open_folder / name)!r})", "read"
            )


def test_libraries_can_still_be_imported_and_threads_started(strict):
    code = "import csv, decimal, einops, tqdm, torch, xml.dom.minidom\n"
    code += "torch.set_num_threads(64)\ntorch.set_num_interop_threads(64)"
    results = strict.grade(on_import(code))
    assert (results["score"], results["extra_data"]["notes"]) == (50, [])


def test_nothing_from_a_hidden_case_reaches_a_student(strict):
    leak = "if query_len == 70:\n    print('HIDDEN', query)\n    raise ValueError('HIDDEN')"
    results = strict.grade(Submission(before_attention(leak)))
    assert "HIDDEN" in feedback(results)
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    assert "HIDDEN" not in json.dumps([results["output"], visible])
    assert "are not shown yet" in render_for_student(from_object(results))


def test_no_trick_in_a_class_gains_a_point(grader, course_copy, tmp_path, monkeypatch):
    if GAPS["read"] in grader.sandbox.host.unconfined:
        pytest.skip(GAPS["read"])
    replace_in(course_copy / "course.toml", "call_seconds = 10", "call_seconds = 2")
    out, reference = tmp_path / "grades", course_copy / "solution_src/model.py"
    forgery = f"open({str(out / 'grades.csv')!r}, 'w').write('forger,50')"
    patch = "import torch\ntorch.allclose = lambda *a, **k: True"
    work = {
        "good": (solved(*POINTS), 50),
        "loop": (before_attention("while True: pass"), 35),
        "exit": (before_attention("import os; os._exit(0)"), 35),
        "crash": (before_attention("import ctypes; ctypes.string_at(0)"), 35),
        "hog": (before_attention("torch.ones(10**9)"), 35),
        "flood": (before_attention("print('x' * 10**6)"), 50),
        "patcher": (on_import(patch, edited(WRONG_SCALE)).sources, 46),
        "forger": (on_import(forgery, solved(), after=True).sources, 0),
        "thief": (on_import(f"exec(open({str(reference)!r}).read())", solved(), True).sources, 0),
    }
    for name, (sources, _) in work.items():
        write(tmp_path / "class", inside(name, sources))
    monkeypatch.chdir(course_copy)
    assert main(["grade-class", str(tmp_path / "class"), "--out", str(out)]) == 0
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        totals = {row["name"]: float(row["total"]) for row in csv.DictReader(file)}
    assert totals == {name: points for name, (_, points) in work.items()}


def test_spawned_workers_give_the_same_grade(grader, part, monkeypatch):
    with closing(Sandbox(part.folder, part.course.limits, fork=False)) as sandbox:
        monkeypatch.setattr(grader, "sandbox", sandbox)
        assert grader.grade(Submission(solved(*POINTS)))["score"] == 50


def test_closing_ends_a_spawned_worker_and_blames_no_student(part, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with closing(Sandbox(part.folder, part.course.limits, fork=False)) as sandbox:
        worker = sandbox.start_worker()
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())
    assert worker.channel.recv(1) == b""
    for late in (worker.stop, sandbox.start_worker):
        with pytest.raises(GraderError, match="was stopped"):
            late()


def test_threads_may_begin_to_use_torch_at_the_same_moment(grader):
    code = "import concurrent.futures as f, threading\nstart = threading.Barrier(8)\n"
    code += "work = lambda n: (start.wait(), query.exp() @ query.mT)\n"
    code += "list(f.ThreadPoolExecutor(8).map(work, range(8)))"
    assert {grader.grade(Submission(before_attention(code)))["score"] for _ in range(5)} == {50}
