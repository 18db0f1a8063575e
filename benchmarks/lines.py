"""Score the lines and the names that the grader gives, on submissions whose faults are known.

python benchmarks/lines.py            # the model-written sets in tests/other_styles.json.xz
python benchmarks/lines.py new.json   # a blind set
python benchmarks/lines.py --as-at-home   # with the pools as students get them

A set is a list of objects, each with its `set`, `name`, `part`, `task` and `sources`, a `kind`
(right, listed or unlisted), the `mistake`'s id if it is listed, and the faulty `file` and `lines`.
One with two faults also has `faults`, with the lines of each.
"""

import argparse
import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from pa4.grading.grader import Grader, Grading, cores
from pa4.intake import Submission
from pa4.kit.runtime.replies import Case
from pa4.release.recording import without_operations
from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.threads import thread_pool


def judge(grader: Grader, entry: dict[str, Any]) -> dict[str, bool]:
    """The lines that count as shown first are those of the first failed check that has any."""
    with closing(Grading(grader, Submission(entry["sources"]))) as grading:
        for suite, check in grader.part.checks:
            if suite.task.id == entry["task"]:
                grading.verdict(suite, check)
        (task,) = grading.result().tasks
    shown = next(filter(None, (check.lines for check in task.checks)), ())
    if entry["kind"] == "right":
        return {"right": True, "in full, with no line": task.score == task.most and not shown}

    def is_among(place: Mapping[str, Any], lines: Sequence[int]) -> bool:
        return bool(place["file"] == entry["file"] and place["line"] in lines)

    hits = [is_among(each, entry["lines"]) for each in shown]
    is_confirmed = next((check.is_confirmed for check in task.checks if check.lines), False)
    anywhere = [place for check in task.checks for place in check.lines]
    faults = [any(is_among(p, lines) for p in anywhere) for lines in entry.get("faults", ())]
    return {
        "wrong": True,
        "caught": task.score < task.most,
        "line first": hits[:1] == [True],
        "among three": any(hits),
        "confirmed": is_confirmed,
        "rightly confirmed": is_confirmed and hits[0],
        "with two faults": len(faults) > 1,
        "both shown": len(faults) > 1 and all(faults),
        "listed": entry["kind"] == "listed",
        "named": entry["mistake"] in task.mistakes,
        "named otherwise": bool(set(task.mistakes) - {entry["mistake"]}),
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
            own = [each for each in entries if each["part"] == part_id]
            with thread_pool(cores()) as pool:
                for entry, found in zip(own, pool.map(partial(judge, grader), own), strict=True):
                    for name in (entry["set"], "all"):
                        counts[name].update({what: int(is_so) for what, is_so in found.items()})
    for name, count in counts.items():
        print(f"Set {name}:", ", ".join(f"{number} {what}" for what, number in count.items()))


if __name__ == "__main__":
    main()
