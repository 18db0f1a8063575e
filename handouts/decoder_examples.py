"""The handout's worked examples and pictures. The reference computes them all."""

from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

from pa4.kit.runtime.loader import Program
from pa4.release.drawing import draw_steps, heat_map, rows, save

WORKED = "decoder/worked_examples.py"  # Students run these same examples on their own code.
STEPS = (
    ["text", "merges\ngive ids", "a vector\nfor each id", "30 blocks, each\nwith its cache"],
    ["a last norm", "logits\n(V,)", "temperature\nand top-p", "one token\nis drawn"],
)


def work_out(reference: Program, pictures: Path) -> dict[str, Any]:
    def example(name: str) -> Any:
        return reference.find(WORKED, name)()

    draw_steps(pictures / "decoder.png", *STEPS)
    draw_turns(reference, pictures / "turns.png")
    draw_masks(pictures / "cache.png")
    with torch.no_grad():
        inputs, normalised = example("norm").values()
        (turned,) = example("rotation").values()
        tokens, *outputs = example("attention").values()
        distributions, generation = example("sampling"), example("generation")
    calls = [f"model({ids}, {cache})" for ids, cache in generation["calls"]]
    return {
        "tokens": " ".join(example("merges")["tokens"]),
        "norm": rows(normalised, [f"x = {row}" for row in inputs.long().tolist()]),
        "rope": rows(turned + 0, [f"position {place}" for place in range(len(turned))]),
        "attention": rows(torch.cat(outputs), [f"x = {row}" for row in tokens.long().tolist()]),
        "loss": f"{float(example('loss')['loss']):.4f}",
        "sampling": rows(torch.stack(list(distributions.values())), list(distributions)),
        "generate": "\n".join([*calls, f"The result is {generation['result']}."]),
    }


def draw_turns(reference: Program, path: Path) -> None:
    rope = reference.find("decoder/llama.py", "rope")
    hands = torch.tensor([[[[1.0, 0], [0.5, 0.6]]]])
    figure = Figure((6, 1.9), layout="constrained")
    for axes, first in zip(figure.subplots(1, 3), (0, 1, 3), strict=True):
        positions = [first + 2, first]
        turned = rope(hands, torch.tensor(positions), 100.0)[0, 0].tolist()
        for name, tip, colour in zip(("query", "key"), turned, ("#0072b2", "#d55e00"), strict=True):
            axes.arrow(0, 0, *tip, width=0.02, color=colour, length_includes_head=True)
            axes.text(1.3 * tip[0], 1.25 * tip[1], name, color=colour, size=8, ha="center")
        axes.set(xlim=(-1.7, 1.7), ylim=(-1.4, 1.4), aspect="equal", xticks=[], yticks=[])
        axes.set_title("Query at {}, key at {}".format(*positions), size=8)
    save(figure, path)


def draw_masks(path: Path) -> None:
    figure = Figure((6.5, 1.8), layout="constrained")
    panels = figure.subplots(1, 2, width_ratios=(3, 5))
    for axes, past, length in zip(panels, (0, 3), (3, 2), strict=True):
        queries, keys = range(past, past + length), range(past + length)
        kinds = [["cached" if k < past else "new" if k <= q else "" for k in keys] for q in queries]
        shades = [[{"cached": 0.3, "new": 0.7, "": 0}[kind] for kind in row] for row in kinds]
        heat_map(axes, shades, [[kind or "hidden" for kind in row] for row in kinds])
        axes.set_xticks(keys, [f"key {key}" for key in keys], size=8)
        axes.set_yticks(range(length), [f"query {query}" for query in queries], size=8)
        axes.set_title(f"A call with P = {past} and L = {length}", size=8)
    save(figure, path)
