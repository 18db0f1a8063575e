"""Settings for nbgrader. `pa4 build` writes a copy that knows where your course is."""

import os

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "pa4"
# The hidden test cells grade with this course's checks and settings.
os.environ.setdefault("PA4_COURSE", "@COURSE@")

c.ClearSolutions.code_stub = {
    "python": "# TODO: write this, as the docstring above describes.\nraise NotImplementedError()"
}
# Otherwise autograde replaces a student's own files with the starter.
c.Autograde.exclude_overwriting = {
    "discourse": ["corpus.py", "model.py", "run.py", "report.md"],
    "squad": ["corpus.py", "metrics.py", "model.py", "spans.py"],
}
c.OverwriteCells.add_missing_cells = True
c.Execute.timeout = 180
