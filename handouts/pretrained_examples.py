"""The handout's worked examples and pictures. The reference computes them all."""

from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from torch.nn.functional import gelu, relu

from pa4.kit.runtime.loader import Program
from pa4.release.drawing import draw_steps, heat_map, rows, save

WORKED = "pretrained/worked_examples.py"  # Students run these same examples on their own code.
STEPS = {
    "bert": [
        [
            "ids, segment ids\n(B, L)",
            "Embeddings\n(B, L, H)",
            "Block, 6 times\n(B, L, H)",
            "a head: a class,\nor a span",
        ]
    ],
    "block": [
        ["x", "attention", "dropout", "add x", "attention_norm\ngives h"],
        ["expand, GELU", "contract", "dropout", "add h", "output_norm\ngives out"],
    ],
}
TOKENS = ["[CLS]", "it", "rained", "[SEP]", "we", "stayed", "in", "##doors", "[SEP]", "[PAD]"]


def work_out(reference: Program, pictures: Path) -> dict[str, Any]:
    for name, lines in STEPS.items():
        draw_steps(pictures / f"{name}.png", *lines)
    draw_lookups(pictures / "lookups.png")
    with torch.no_grad():
        return {
            "norm": norm(reference),
            "gelu": activations(),
            **sizes(reference),
            "shares": shares(reference, pictures / "rate.png"),
        }


def norm(reference: Program) -> str:
    inputs, normalised = reference.find(WORKED, "layer_norm")().values()
    return rows(normalised, [f"x = {row}" for row in inputs.long().tolist()])


def activations() -> str:
    x = torch.tensor([-2.0, -1, 0, 1, 2])
    values = torch.stack([x, gelu(x), gelu(x, approximate="tanh"), relu(x)])
    return rows(values, ["x", "GELU", "GELU by tanh", "ReLU"])


def sizes(reference: Program) -> dict[str, str]:
    in_all, in_words = reference.find(WORKED, "stack")().values()
    return {"parameters": f"{in_all:,}", "word_parameters": f"{in_words:,}"}


def draw_lookups(path: Path) -> None:
    segments = [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]
    labels = [TOKENS, [str(place) for place in range(len(TOKENS))], list(map(str, segments))]
    figure = Figure((7, 1), layout="constrained")
    axes = figure.subplots()
    heat_map(axes, [[0.1 + 0.2 * segment for segment in segments]] * 3, labels)
    axes.set_yticks(range(3), ["words", "positions", "segments"], size=8)
    axes.set_xticks([])
    save(figure, path)


def shares(reference: Program, path: Path) -> str:
    found = reference.find(WORKED, "fine_tune")()["shares"]
    figure = Figure((6, 1.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(found, "o-", color="#0072b2")
    axes.set_xticks(range(len(found)))
    axes.set_xlabel("Steps done", size=8)
    axes.set_ylabel("Share of the peak", size=8)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.3)
    save(figure, path)
    return ", ".join(f"{share:g}" for share in found[:5])
