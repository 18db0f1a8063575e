"""Time one grade beside `import torch`, and a class beside nbgrader's autograde.

python benchmarks/grading.py                   # needs the extra: pip install -e '.[notebooks]'
python benchmarks/grading.py --sizes 100 1000  # and how time and memory grow

Every time is of a new process, so start-up counts. Submissions are distinct, four in five are
wrong, and no result is stored beforehand. nbgrader gets an easier job: one function, one test.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

import nbformat
import psutil

from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course

NBGRADER_CELLS = {
    "answer": "import torch\ndef half(x):\n"
    "    ### BEGIN SOLUTION\n    return x / 2\n    ### END SOLUTION",
    "test": "assert half(torch.ones(1)).item() == 0.5",
}


def measure(arguments: Sequence[object], folder: Path, watch: bool = False) -> tuple[float, float]:
    """Run Python. Give its seconds and, if watched, the peak PSS in MB of all that it starts."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, *map(str, arguments)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = (parent, *parent.children(recursive=True))
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=3)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - started, peak / 2**20


def write_class(folder: Path, size: int) -> None:
    part, rng = Part(load_course(bundled_root())), random.Random(0)
    wrong = [each for catalogue in part.catalogues.values() for each in catalogue.combinations(1)]
    for number in range(size):
        sources = rng.choice(wrong).sources if number % 5 else part.reference
        (folder / f"s{number}").mkdir(parents=True)
        for file in part.files:
            text = f"{sources[file]}\nSTUDENT = {number}\n"
            (folder / f"s{number}" / file).write_text(text, encoding="utf-8")


def time_nbgrader(folder: Path, size: int) -> float:
    notebook = nbformat.v4.new_notebook(
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    )
    for name, source in NBGRADER_CELLS.items():
        is_test = name == "test"
        kind = {"grade": is_test, "solution": not is_test, "locked": is_test}
        metadata = {
            "schema_version": 3,
            "grade_id": name,
            **kind,
            **({"points": 1} if is_test else {}),
        }
        notebook.cells.append(nbformat.v4.new_code_cell(source, metadata={"nbgrader": metadata}))
    for place in ("source", *(f"submitted/s{number}" for number in range(size))):
        (folder / place / "one").mkdir(parents=True)
        nbformat.write(notebook, folder / place / "one/one.ipynb")
    (folder / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'benchmark'")
    measure(["-m", "nbgrader", "generate_assignment", "one"], folder)
    return measure(["-m", "nbgrader", "autograde", "one"], folder)[0] / size


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[100], help="default: 100")
    parser.add_argument("--notebooks", type=int, default=10, help="for nbgrader (default: 10)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        grade = ["-m", "pa4", "grade", bundled_root() / "examples/reshaped-keys"]
        turns = [[measure(a, folder)[0] for a in (["-c", "import torch"], grade)] for _ in range(5)]
        torch, one = map(median, zip(*turns, strict=True))
        print(f"import torch {torch:.2f} s, one grade {one:.2f} s: {one / torch:.2f} times")

        theirs = time_nbgrader(folder, args.notebooks)
        print(f"nbgrader: {theirs:.2f} s for each of {args.notebooks}")
        for size in args.sizes:
            write_class(folder / f"class{size}", size)
            command = ["-m", "pa4", "grade-class", f"class{size}", "--out", f"out{size}"]
            seconds, megabytes = measure(command, folder, watch=True)
            print(
                f"class of {size}: {seconds:.1f} s, {seconds / size:.3f} s for each, "
                f"{theirs * size / seconds:.1f} times as fast, peak PSS {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
