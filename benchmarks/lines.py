"""Score the lines and the names that the grader gives, on submissions whose faults are known.

python benchmarks/lines.py            # the model-written sets in tests/other_styles.json.xz
python benchmarks/lines.py new.json   # a blind set
python benchmarks/lines.py --as-at-home   # with the pools as students get them

A set is a list of objects, each with its `set`, `name`, `part`, `task` and `sources`, a `kind`
(right, listed or unlisted), the `mistake`'s id if it is listed, and the faulty `file` and `lines`.
"""

import argparse
import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pa4.grading.grader import Grader
from pa4.intake import Submission
from pa4.kit.runtime.replies import Case
from pa4.release.recording import without_operations
from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course


def judge(grader: Grader, entry: dict[str, Any]) -> dict[str, bool]:
    results = grader.grade(Submission(entry["sources"]))
    (task,) = (each for each in results["extra_data"]["tasks"] if each["id"] == entry["task"])
    tests = (test for test in results["tests"] if entry["task"] in test["tags"])
    shown: list[Any] = next(filter(None, (test["extra_data"].get("lines") for test in tests)), [])
    is_full = task["score"] == task["max_score"]
    if entry["kind"] == "right":
        return {"right": True, "in full, with no line": is_full and not shown}
    hits = [each["file"] == entry["file"] and each["line"] in entry["lines"] for each in shown]
    if others := set(task["mistakes"]) - {entry["mistake"]}:
        print(f"{entry['name']} is named {', '.join(sorted(others))}: {entry.get('about', '')}")
    return {
        "wrong": True,
        "caught": not is_full,
        "line first": hits[:1] == [True],
        "among three": any(hits),
        "listed": entry["kind"] == "listed",
        "named": entry["mistake"] in task["mistakes"],
    }


def hide_operations(grader: Grader) -> None:
    pools = grader.answers.pools
    whole = pools.as_data

    def as_students_get_it(task: str, cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
        return {key: pool and without_operations(pool) for key, pool in whole(task, cases).items()}

    pools.as_data = as_students_get_it  # type: ignore[assignment]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default = bundled_root() / "tests/other_styles.json.xz"
    parser.add_argument("path", type=Path, nargs="?", default=default)
    parser.add_argument("--as-at-home", action="store_true", help="hide the pools' operations")
    args = parser.parse_args()
    path = args.path
    content = path.read_bytes()
    entries = json.loads(lzma.decompress(content) if path.suffix == ".xz" else content)

    course = load_course(bundled_root())
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for part_id in course.points:
        with closing(Grader(Part(course, part_id))) as grader:
            if args.as_at_home:
                hide_operations(grader)
            for entry in (each for each in entries if each["part"] == part_id):
                counts[entry["set"]].update({k: int(v) for k, v in judge(grader, entry).items()})
    for name, count in counts.items():
        print(f"Set {name}:", ", ".join(f"{number} {what}" for what, number in count.items()))


if __name__ == "__main__":
    main()
