"""Time what an instructor waits for, in units of `import torch`.

python benchmarks/waits.py

Each job is a new process, in a new course. The first grade and the first build each have an empty
cache. A shared machine's speed drifts, so the unit is timed just before and just after each job.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PARTS = ("discourse", "squad", "pretrained")


def seconds_of(course: Path, cache: str, *arguments: str) -> float:
    environment = os.environ | {"PA4_CACHE": str(course.with_name(cache))}
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=course, env=environment, capture_output=True, check=True)
    return time.perf_counter() - started


def edit_settings(course: Path, pattern: str, replacement: str) -> None:
    path = course / "course.toml"
    text = path.read_text(encoding="utf-8")
    path.write_text(re.sub(pattern, replacement, text), encoding="utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        course = Path(temporary, "course")
        course.mkdir()
        seconds_of(course, "none", "-m", "pa4", "init", ".")
        edit_settings(course, rf"\[points\.(?!{'|'.join(PARTS)}).+\n(.+\n)+", "")

        def imports() -> list[float]:
            return [seconds_of(course, "none", "-c", "import torch") for _ in range(3)]

        def report(job: str, cache: str, *arguments: str) -> None:
            before = imports()
            seconds = seconds_of(course, cache, "-m", "pa4", *arguments)
            unit = median([*before, *imports()])
            print(f"{job}: {seconds:.1f} s, or {seconds / unit:.1f} times {unit:.2f} s", flush=True)

        for example in ("wrong-scale", "two-slips", "reshaped-keys"):
            report(f"The first grade, of {example}", example, "grade", f"examples/{example}")
        report(f"The first build of {', '.join(PARTS)}", "builds", "build")
        edit_settings(course, "To be announced", "The first of May")
        report("A rebuild after changing the due date", "builds", "build")


if __name__ == "__main__":
    main()
