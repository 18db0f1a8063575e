"""The handout's worked examples and pictures. The reference computes them all."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

from pa4.kit.runtime.loader import Program
from pa4.release.drawing import draw_steps, heat_map, rows, save

HERE = Path(__file__).parent
WORKED = "squad/worked_examples.py"  # Students run these same examples on their own code.
STEPS = {
    "reader": [
        ["word vectors,\nfeatures", "a biGRU reads\neach text", "attention\nblends them"],
        ["a biGRU reads\nthe blend", "probabilities of\nstart and end", "the best\nspan"],
    ],
    "basic": [["dot products\n(B, M, N)", "masked softmax\n(B, M, N)", "a\n(B, M, D)", "[c; a]"]],
    "bidaf": [
        ["S\n(B, M, N)", "c2q: softmax over j\n(B, M, N)", "a\n(B, M, D)"],
        ["S\n(B, M, N)", "m: maximum over j\n(B, M)", "q2c: softmax over i\n(B, M)", "c'\n(B, D)"],
    ],
    "normalise": [["lower-case", "delete\npunctuation", "articles become\nspaces", "split"]],
}


def work_out(reference: Program, pictures: Path) -> dict[str, Any]:
    for name, lines in STEPS.items():
        draw_steps(pictures / f"{name}.png", *lines)
    draw_features(reference, pictures / "features.png")
    draw_reading_order(pictures / "reverse.png")
    shutil.copyfile(HERE / "figures/squad-ladder.png", pictures / "ladder.png")
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        return {
            **attention(reference),
            **span(reference, pictures),
            "modeling": modeling(reference),
            "metrics": metrics(reference),
            **ladder(reference),
        }


def attention(reference: Program) -> dict[str, str]:
    worked = reference.load(WORKED)
    weights, blended = worked.basic_attention().values()
    c2q, q2c, both_ways = worked.bidaf().values()
    names = ["c_0", "c_1"]
    return {
        "context": rows(worked.CONTEXT[0], names),
        "question": rows(worked.QUESTION[0], ["q_0", "q_1", "pad"]),
        "basic_weights": rows(weights[0], names),
        "basic_blended": rows(blended[0], names),
        "w_sim": str(worked.W_SIM),
        "c2q": rows(c2q[0], names),
        "q2c": rows(q2c.T, names),
        "bidaf_blended": rows(both_ways[0], names),
    }


def span(reference: Program, pictures: Path) -> dict[str, str]:
    (p_start,), (p_end,), start, end = reference.find(WORKED, "span")().values()
    products = torch.outer(p_start, p_end).triu().tril(2)

    figure = Figure((4.6, 1.9), layout="constrained")
    axes = figure.subplots()
    labels = [[f"{value:.2f}" if value else "" for value in row] for row in products.tolist()]
    heat_map(axes, products / products.max(), labels)
    axes.set_yticks(range(5), [f"start {i}, p = {p:.1f}" for i, p in enumerate(p_start)], size=8)
    axes.set_xticks(range(5), [f"end {j}\np = {p:.1f}" for j, p in enumerate(p_end)], size=8)
    save(figure, pictures / "span.png")
    return {
        "span": f"from {int(start)} to {int(end)}",
        "separate": f"{int(p_start.argmax())} and {int(p_end.argmax())}",
    }


def draw_features(reference: Program, path: Path) -> None:
    corpus = reference.load("squad/corpus.py")
    features, columns, tokens = reference.find(WORKED, "features")().values()
    figure = Figure((7, 1.7), layout="constrained")
    axes = figure.subplots()
    heat_map(axes, features, [])
    axes.set_xticks(range(len(columns)), [tag or "(none)" for tag in columns], rotation=90, size=7)
    axes.set_yticks(range(len(tokens)), list(tokens), size=8)
    axes.vlines([1.5, 1.5 + len(corpus.POS_TAGS)], -0.5, len(tokens) - 0.5, "black", lw=0.8)
    save(figure, path)


def draw_reading_order(path: Path) -> None:
    orders = {"forward_gru": "ABCD--", "backward_gru": "DCBA--", "a plain flip, wrong": "--DCBA"}
    figure = Figure((4.6, 1.1), layout="constrained")
    axes = figure.subplots()
    labels = [[cell.replace("-", "pad") for cell in order] for order in orders.values()]
    heat_map(axes, [[0.3 * (cell != "pad") for cell in row] for row in labels], labels)
    axes.set_yticks(range(len(orders)), orders, size=8)
    axes.set_xticks(range(6), [f"step {step}" for step in range(1, 7)], size=8)
    save(figure, path)


def modeling(reference: Program) -> str:
    (probabilities,) = reference.find(WORKED, "modeling")().values()
    return rows(probabilities, ["row 0", "row 1"])


def metrics(reference: Program) -> str:
    return "\n".join(
        f"| {prediction} | {'; '.join(row['answers'])} | {row['exact match']:g} | {row['F1']:.2f} |"
        for prediction, row in reference.find(WORKED, "scores")().items()
    )


def ladder(reference: Program) -> dict[str, str]:
    """The scores are measured ones, so a rung that a course adds has none."""
    rungs = reference.find("squad/settings.py", "LADDER")
    measured = json.loads((HERE / "squad_scores.json").read_bytes())
    full, short = measured["full"], measured["short"]

    def pair(scores: Sequence[float] | None) -> str:
        return "{:.1f} / {:.1f}".format(*scores) if scores else ""

    return {
        "ladder": "\n".join(
            f"| `{name}` | {rung.adds} | {pair(rung.reported)} | {pair(full['rungs'].get(name))} |"
            for name, rung in rungs.items()
        ),
        "short_ladder": "\n".join(
            f"| `{name}` | {f1:.1f} | {exact_match:.1f} |"
            for name, (f1, exact_match) in short["rungs"].items()
        ),
        "short_ladder_source": short["provenance"],
    }
