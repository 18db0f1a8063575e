"""Measure how the gradebook grows with a class whose students each hand in three times.

python benchmarks/gradebook.py                    # 300, 1,000 and 3,000 students
python benchmarks/gradebook.py --sizes 100 --out small

Each attempt is in a Canvas download, with code and a PDF of its own. What is measured is the
gradebook, so the real grader sees each of a few programs once, and its result stands for the rest.
Every command is a new process.
"""

import argparse
import csv
import random
import resource
import sys
import tempfile
import zipfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest import mock

from grading import measure

from pa4.commands import cli, grade_class
from pa4.grading.grader import Grader
from pa4.grading.result import Result
from pa4.intake import Submission
from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course

ATTEMPTS, PROGRAMS, PDF_BYTES = 3, 10, 20_000
SIGNATURE = "\nAUTHOR = "


class RememberingGrader(Grader):
    results: dict[tuple[str, ...], Result]

    def assess(self, submission: Submission) -> Result:
        program = tuple(text.partition(SIGNATURE)[0] for text in submission.sources.values())
        if program not in self.results:
            self.results[program] = super().assess(submission)
        return replace(self.results[program], notes=[submission.sources["model.py"][-12:]])


def write_downloads(folder: Path, size: int) -> None:
    part, rng = Part(load_course(bundled_root())), random.Random(0)
    wrong = [each.sources for each in part.catalogues["attention"].combinations(1)]
    programs = [part.reference, *wrong[: PROGRAMS - 1]]
    rows = (f"Student {number},{number},{10_000 + number}\n" for number in range(size))
    (folder / "roster.csv").write_text("name,sid,canvas_id\n" + "".join(rows), encoding="utf-8")
    for attempt in range(ATTEMPTS):
        with zipfile.ZipFile(folder / f"download{attempt}.zip", "w") as download:
            for number in range(size):
                upload = 100_000 + attempt * size + number
                start, program = f"student{number}_{10_000 + number}_{upload}", rng.choice(programs)
                for file in part.files:
                    download.writestr(f"{start}_{file}", f"{program[file]}{SIGNATURE}{upload}\n")
                download.writestr(f"{start}_report.pdf", b"%PDF" + rng.randbytes(PDF_BYTES))


def fill_in(sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    marked = [
        ["3" if "(of " in name else cell for name, cell in zip(header, row, strict=True)]
        for row in rows
    ]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *marked])


def run_class(folder: Path, size: int) -> dict[str, float]:
    """Give each command's seconds."""
    folder.mkdir(parents=True)
    write_downloads(folder, size)
    seconds: dict[str, float] = {}

    def run(*command: str) -> None:
        seconds[command[0]], pss = measure([__file__, "pa4", *command], folder, watch=True)
        rss = float((folder / "peak").read_text(encoding="utf-8"))
        print(f"{size}: {command[0]} {seconds[command[0]]:.1f} s, {max(pss, rss):.0f} MB")

    for attempt in range(ATTEMPTS):
        run("grade-class", f"download{attempt}.zip", "--out=grades", "--roster=roster.csv")
    run("sheet", "grades", "--markers", "a", "b", "c")
    for sheet in folder.glob("grades/marks*.csv"):
        fill_in(sheet)
    run("merge", "grades")
    run("explain", "grades", "7")
    run("feedback", "grades")
    with (folder / "grades/final.csv").open(encoding="utf-8-sig", newline="") as file:
        totals = sum(bool(row["total"]) for row in csv.DictReader(file))
    stored = sum(path.stat().st_size for path in folder.glob("grades/**/*") if path.is_file())
    print(f"{size}: {totals} totals, {stored / 2**20:.0f} MB on disk", flush=True)
    return seconds


def run_command(arguments: list[str]) -> int:
    """Run pa4 here, and note this process's peak, which sampling could miss."""
    RememberingGrader.results = {}
    with mock.patch.object(grade_class, "Grader", RememberingGrader):
        status = cli.main(arguments)
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    Path("peak").write_text(str(kilobytes / 2**10), encoding="utf-8")
    return status


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 1000, 3000])
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder, to keep the classes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root = args.out or Path(temporary)
        times = {size: run_class(root / str(size), size) for size in args.sizes}
    for small, large in pairwise(args.sizes):
        ratios = (f"{name} {times[large][name] / times[small][name]:.1f}" for name in times[small])
        print(f"{large / small:.1f} times the class takes, in times as long: {', '.join(ratios)}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["pa4"]:
        sys.exit(run_command(sys.argv[2:]))
    main()
