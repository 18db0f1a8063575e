"""Whatever is uploaded, all of grading's processes together fit Gradescope's default tier."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import ROOT, edited, notebook_of, write, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
TIER = 768 * 10**6
# A wrong answer is also traced, in a second worker.
WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
HOARD = """
HOARD = []
try:
    while True:
        HOARD.append(bytearray(b"x") * 10**6)
except MemoryError:
    del HOARD[-12:]
"""


def with_an_ending(code):
    return {**WRONG, "model.py": WRONG["model.py"] + code}


def with_large_outputs():
    """One wide character makes Python keep the whole text at four bytes for each."""
    outputs = '["\N{GRINNING FACE}' + "a" * 45_000_000 + '",' + "{}," * 490_000 + "0]"
    return {"a.ipynb": notebook_of(*WRONG.values())[:-1] + f', "outputs": {outputs}}}'}


UPLOADS = {
    "a list past the limit": (lambda: with_an_ending(f"T = [{'1,' * 480_000}]"), None),
    "statements up to the limit": (lambda: with_an_ending("PAD_ID\n" * 47_000), 46),
    "a notebook up to the limit": (with_large_outputs, 46),
    "code that takes all it can": (lambda: with_an_ending(HOARD), 46),
}


@pytest.mark.parametrize("upload", UPLOADS)
def test_grading_fits_the_default_tier(tmp_path, upload):
    files, score = UPLOADS[upload]
    write(tmp_path, {"upload.zip": zipped(files())})
    command = [sys.executable, "-m", "pa4", "grade", tmp_path / "upload.zip", "--json"]
    peak = 0
    with (tmp_path / "results.json").open("wb") as results:
        grading = psutil.Popen(command, cwd=ROOT, stdout=results, stderr=subprocess.DEVNULL)
        while grading.poll() is None:
            with suppress(psutil.Error):
                family = [grading, *grading.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.02)
    assert json.loads((tmp_path / "results.json").read_bytes())["score"] == score
    assert 0 < peak < TIER
