"""Grades the one submission in Gradescope's layout. `run_autograder` runs this module."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pa4.files import write_whole
from pa4.grading.grader import Grader
from pa4.grading.results_object import ResultsObject, as_object
from pa4.grading.terminal import render
from pa4.intake import read_submission
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.spec.times import read_time

DAY = timedelta(hours=24)


def main(root: Path, part_id: str) -> None:
    """run_autograder has written a result that blames us, and it stays if this raises."""
    part = Part(load_course(root / "source"), part_id)
    metadata = root / "submission_metadata.json"
    # The upload is read before torch is imported, so that they never need their memory at once.
    submission = read_submission(root / "submission", part)
    with closing(Grader(part, [root / "submission", root / "results", metadata])) as grader:
        result = grader.assess(submission)
    results = as_object(result)
    if result.is_unread:  # Gradescope has no way to leave a score out.
        results["score"], results["extra_data"]["unread"] = 0, True
        results["output"] += (
            "\n\nThe 0 that is shown is not your grade. Upload again, or tell staff."
        )
    elif limit := part.course.feedback.daily_limit:
        try:
            earlier = uploads_in_last_day(metadata)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            print(f"The daily limit was not applied, since {metadata.name} gave {error!r}.")
        else:
            apply_limit(results, earlier, limit)
    write_whole(root / "results" / "results.json", json.dumps(results, indent=2).encode())
    print(render(result))


def uploads_in_last_day(metadata: Path) -> list[datetime]:
    """Measure from this upload's own time, never from the clock, so that a regrade agrees."""
    fields = json.loads(metadata.read_bytes())
    now = read_time(fields["created_at"])
    if now is None:
        raise ValueError("created_at is not a time")
    counted = (each for each in fields["previous_submissions"] if not _may_have_failed(each))
    times = filter(None, (read_time(each["submission_time"]) for each in counted))
    return [*sorted(time for time in times if now - DAY < time < now), now]


def _may_have_failed(upload: Mapping[str, Any]) -> bool:
    """Our grader gives 0 when it fails, and of an older upload Gradescope tells only the score."""
    score = upload.get("score")
    return bool(upload.get("autograder_error")) or (score is not None and float(score) == 0)


def apply_limit(results: ResultsObject, uploads: Sequence[datetime], limit: int) -> None:
    """Withhold the feedback of an upload that is over the limit. Its score stands."""
    count = f"This is upload {len(uploads)} in 24 hours, and {limit} get feedback."
    if len(uploads) <= limit:
        results["output"] = f"{results['output']}\n\n{count}".strip()
        return
    for test in results["tests"]:
        if test["visibility"] == "visible":
            test["visibility"] = "after_due_date"
    again = (uploads[-limit] + DAY).astimezone(uploads[-1].tzinfo)
    notice = (
        f"{count} It has been graded and it counts, but its feedback is held back until the due "
        f"date. If you wait until {again:%Y-%m-%d %H:%M} (UTC{again:%z}), the next one gets "
        "feedback. The checks on your own machine have no limit."
    )
    results["output"] = "\n\n".join([notice, *results["extra_data"]["notes"]])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
