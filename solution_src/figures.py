"""The report's figures. Lines differ in dash and marker as well as colour, so they print well."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import Finished, Runs, confusions, gains, short_rows

WIDTH = 7  # inches, the width of a page's text
# Okabe and Ito's colours, which colour-blind readers can tell apart.
STYLES = (
    {"color": "#D55E00", "linestyle": "--", "marker": "s"},
    {"color": "#0072B2", "linestyle": "-", "marker": "o"},
    {"color": "#009E73", "linestyle": "-.", "marker": "^"},
    {"color": "#000000", "linestyle": ":", "marker": "D"},
    {"color": "#CC79A7", "linestyle": "-", "marker": "v"},
)
CURVES = {"train_loss": "Train loss", "dev_loss": "Dev loss", "dev_accuracy": "Dev accuracy (%)"}


def curves_figure(lines: Mapping[str, Sequence[Finished]]) -> Figure:
    """Draw each setting's mean over its seeds, in a band from the lowest seed to the highest."""
    figure = Figure((WIDTH, 2.4), layout="constrained")
    for axes, (name, label) in zip(figure.subplots(1, 3), CURVES.items(), strict=True):
        for (setting, seeds), style in zip(lines.items(), itertools.cycle(STYLES)):
            values = np.array([[point[name] for point in each.record["curves"]] for each in seeds])
            values *= 100 if name == "dev_accuracy" else 1
            epochs = np.arange(1, values.shape[1] + 1)
            axes.plot(epochs, values.mean(0), label=setting, markersize=3, markevery=4, **style)
            axes.fill_between(
                epochs, values.min(0), values.max(0), color=style["color"], alpha=0.15, lw=0
            )
        axes.set(xlabel="Epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(lines))
    return figure


def gains_figure(runs: Runs, attribute: str) -> Figure:
    found = gains(runs, attribute)
    before = [100 * gain.without_positions for gain in found]
    after = [100 * gain.with_positions for gain in found]
    figure = Figure((WIDTH, 0.9 + 0.16 * len(found)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{gain.group} ({gain.count})" for gain in found]
    axes.hlines(labels, before, after, color="0.6", zorder=1)
    axes.scatter(
        before, labels, 28, "white", marker="s", edgecolors="#D55E00", label="Without positions"
    )
    axes.scatter(after, labels, 14, "#0072B2", label="With positions")
    axes.set(xlabel="Dev accuracy (%). The number of relations is in brackets.", xlim=(-2, 102))
    axes.set_ylim(len(found) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def confusion_figure(seeds: Sequence[Finished]) -> Figure:
    counts, senses = confusions(seeds).numpy(), seeds[0].data.senses
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = Figure((WIDTH, 5.6), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    for (row, column), share in np.ndenumerate(shares):
        if share >= 5:
            ink = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", size=6, color=ink)
    sizes = counts.sum(axis=1) // len(seeds)
    axes.set_xticks(range(len(senses)), senses, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(senses)), [f"{s} ({n})" for s, n in zip(senses, sizes, strict=True)])
    axes.set(xlabel="Predicted sense", ylabel="True sense (relations in dev)")
    figure.colorbar(image, label="Share of the true sense (%)", shrink=0.7)
    return figure


def attention_figure(finished: Finished, row: int) -> Figure:
    """Draw what every token attends to, in each head. Only the top row reaches the classifier."""
    tokens, weights = finished.attention(row)
    columns = 2 if len(weights) <= 2 else 4
    rows = math.ceil(len(weights) / columns)
    figure = Figure((WIDTH, 1.1 + rows * 5.2 / columns), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flatten()
    for head, axes in enumerate(grid):
        axes.set_visible(head < len(weights))
        if head < len(weights):
            image = axes.imshow(weights[head], cmap="Blues", vmin=0, vmax=1)
            axes.set_title(f"Head {head}")
            axes.set_xticks(range(len(tokens)), tokens, rotation=90, size=6)
            axes.set_yticks(range(len(tokens)), tokens, size=6)
    figure.supxlabel("Key")
    figure.supylabel("Query")
    figure.suptitle(f"A dev relation of the sense {finished.data.dev.relations[row].label}")
    figure.colorbar(image, ax=grid, label="Attention weight", shrink=0.7)
    return figure


def example_row(finished: Finished) -> int:
    """Pick a short relation, with a connective and known words if there is one."""
    dev = finished.data.dev

    def merit(row: int) -> tuple[bool, bool, int]:
        is_known = not (dev.texts[row] == finished.data.vocab["<UNK>"]).any()
        return bool(dev.relations[row].connective), is_known, int(dev.lengths[row])

    return max(short_rows(finished.data, longest=14), key=merit)


# Corpus text is drawn as it is, even with a $ in it.
@matplotlib.rc_context({"font.size": 8, "text.parse_math": False})
def draw_figures(runs: Runs, folder: Path) -> None:
    figures = {}
    without = {"Without positions": runs.without_positions}
    if runs.without_positions:
        figures["1-curves"] = curves_figure(without)
    if runs.without_positions and runs.with_positions:
        first = runs.with_positions[0]
        figures["2-curves"] = curves_figure({**without, "With positions": runs.with_positions})
        figures["2-by-sense"] = gains_figure(runs, "label")
        figures["2-by-type"] = gains_figure(runs, "stype")
        figures["2-confusion"] = confusion_figure(runs.with_positions)
        figures["2-attention"] = attention_figure(first, example_row(first))
    if runs.by_heads:
        named = {f"{n} head{'s' * (n > 1)}": seeds for n, seeds in runs.by_heads.items()}
        figures["3-curves"] = curves_figure(named)
        most = runs.by_heads[max(runs.by_heads)][0]
        figures["3-attention"] = attention_figure(most, example_row(most))

    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=200)
