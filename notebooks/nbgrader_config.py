"""Settings for nbgrader. `pa4 build` writes a copy that knows where your course is."""

import os
from pathlib import Path

from pa4.commands.nbgrader_autograde import take_over_autograde

HERE = Path(__file__).resolve().parent
c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "pa4"
c.CourseDirectory.root = str(HERE)
c.CourseDirectory.ignore = [".*", "*.pyc", "__pycache__", "feedback", "venv", "*.pt"]
# By default nbgrader refuses a folder of over 100 MB, and skips such a file. These are in KB.
c.CourseDirectory.max_dir_size = 50_000_000
c.CourseDirectory.max_file_size = 2_000_000
# The tasks are graded with this course's checks and settings.
os.environ.setdefault("PA4_COURSE", "@COURSE@")

# Students must be able to reach the exchange. On a hub, name the hub's in PA4_EXCHANGE.
c.Exchange.root = os.environ.get("PA4_EXCHANGE", str(HERE / "exchange"))
Path(c.Exchange.root).mkdir(parents=True, exist_ok=True)

c.ClearSolutions.code_stub = {
    "python": "# TODO: write this, as the docstring above describes.\nraise NotImplementedError()"
}
# It finds a notebook under any name, and applies the course's due time and late policy.
take_over_autograde()
# nbgrader's own steps, with two of ours in place of those that clear and run a notebook.
c.Autograde.sanitize_preprocessors = [
    "pa4.commands.nbgrader_steps.Repair",
    "nbgrader.preprocessors.OverwriteKernelspec",
    "nbgrader.preprocessors.OverwriteCells",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.Autograde.autograde_preprocessors = [
    "pa4.commands.nbgrader_steps.Grade",
    "nbgrader.preprocessors.LimitOutput",
    "nbgrader.preprocessors.SaveAutoGrades",
    "nbgrader.preprocessors.AssignLatePenalties",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.Execute.timeout = 180
