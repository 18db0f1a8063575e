"""What the handouts' examples are drawn and printed with."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from pa4.release.readable import DRAWN_BY_US, PICTURE_TEXT

BOX = {"boxstyle": "round,pad=0.5", "facecolor": "#e4eff8", "edgecolor": "#0072b2"}


def save(figure: Figure, path: Path) -> None:
    """Write a PNG that carries its own words, so that the leak check can read it."""
    words = "\n".join(each.get_text() for each in figure.findobj(Text))
    figure.savefig(
        path, dpi=200, metadata={"Software": None, "Source": DRAWN_BY_US, PICTURE_TEXT: words}
    )


def rows(values: Any, labels: Sequence[str]) -> str:
    """Print a matrix, with a label before each row."""
    width = max(map(len, labels))
    lines = ("".join(f"{value:9.4f}" for value in row) for row in values.tolist())
    return "\n".join(f"{label:<{width}} {line}" for label, line in zip(labels, lines, strict=True))


def heat_map(axes: Axes, values: Any, labels: Sequence[Sequence[str]]) -> None:
    """Shade values from 0 to 1, and write a label in each cell."""
    axes.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, cells in enumerate(labels):
        for column, label in enumerate(cells):
            ink = "white" if values[row][column] > 0.6 else "black"
            axes.text(column, row, label, ha="center", va="center", size=8, color=ink)


def draw_steps(path: Path, *lines: Sequence[str]) -> None:
    """Draw boxes with arrows between them, a line of boxes at a time.

    A line goes on from the one above, unless both begin with the same box.
    """
    figure = Figure((7, 0.65 * len(lines)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, max(map(len, lines)) - 0.5))
    axes.set(ylim=(len(lines) - 0.5, -0.5))
    axes.set_axis_off()
    for row, steps in enumerate(lines):
        for column, step in enumerate(steps):
            axes.text(column, row, step, ha="center", va="center", size=8, bbox=BOX)
            if column or step != lines[0][0]:
                axes.text(column - 0.46, row, "→", ha="center", va="center", size=12)
    save(figure, path)
