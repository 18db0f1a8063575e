"""The handout's worked examples and pictures. The reference computes them all."""

from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

from pa4.kit.runtime.loader import Program
from pa4.release.drawing import draw_steps, heat_map, rows, save

WORKED = "worked_examples.py"  # Students run these same examples on their own code.


def work_out(reference: Program, pictures: Path) -> dict[str, Any]:
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        return {
            **dataset(reference, pictures),
            **positions(reference, pictures),
            **attention(reference, pictures),
            **encoder(reference, pictures),
        }


def dataset(reference: Program, pictures: Path) -> dict[str, str]:
    worked = reference.find(WORKED, "dataset")()
    vocab, items = worked["vocabulary"], [worked["item 0"], worked["item 1"]]
    tokens = {index: token for token, index in reversed(vocab.items())}
    texts = torch.stack([text for _, text in items])

    figure = Figure((7, 1.15), layout="constrained")
    axes = figure.subplots()
    kinds = (texts > 0).int() + ((texts >= vocab["[SOS]"]) & (texts <= vocab["[EOS]"])).int()
    labels = [[f"{tokens[index]}\n{index}" for index in row] for row in texts.tolist()]
    heat_map(axes, kinds.numpy() / 4, labels)
    axes.set(yticks=[0, 1], yticklabels=["Item 0", "Item 1"], xticks=range(12))
    save(figure, pictures / "dataset.png")
    return {
        "vocab": ", ".join(f"`{tokens[index]}` {index}" for index in sorted(tokens)),
        "items": "\n".join(
            f"label {int(items[r][0])}   text {texts[r].tolist()}" for r in range(2)
        ),
    }


def positions(reference: Program, pictures: Path) -> dict[str, str]:
    module = reference.find("model.py", "PositionalEmbedding")
    figure = Figure((7, 2.1), layout="constrained")
    table, waves = figure.subplots(1, 2)
    vectors = module(64)(torch.arange(60).unsqueeze(0))[0].numpy()
    figure.colorbar(table.imshow(vectors, cmap="RdBu", aspect="auto"))
    table.set(xlabel="Column", ylabel="Position")
    for column, style in ((4, "-"), (12, "--"), (24, ":")):
        waves.plot(vectors[:, column], style, label=f"Column {column}")
    waves.set(xlabel="Position")
    waves.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    save(figure, pictures / "positions.png")
    (worked,) = reference.find(WORKED, "positions")().values()
    return {"positions": rows(worked[0], ["p = 0", "p = 1", "p = 2"])}


def attention(reference: Program, pictures: Path) -> dict[str, str]:
    x, weights, out = reference.find(WORKED, "attention")().values()
    draw_steps(
        pictures / "attention.png",
        [
            "project\n(B, L, H)",
            "split\n(B, heads, L, d)",
            "score, scale\n(B, heads, Lq, Lk)",
            "hide padding,\nsoftmax",
        ],
        ["weighted sum\n(B, heads, Lq, d)", "merge\n(B, Lq, H)", "fc_out\n(B, Lq, H)"],
    )
    draw_heads(pictures / "heads.png")
    names = ["token 0", "token 1", "padding"]
    return {
        "attention_input": rows(x[0], names),
        "head_0": rows(weights[0, 0], names[:2]),
        "head_1": rows(weights[0, 1], names[:2]),
        "attention_output": rows(out[0], names[:2]),
    }


def draw_heads(path: Path, length: int = 3, heads: int = 2, head_dim: int = 3) -> None:
    """Number the entries of one row of a batch, and show where each goes."""
    whole = torch.arange(length * heads * head_dim).reshape(length, -1)
    shades = 0.15 + 0.65 * (whole // head_dim % heads)
    figure = Figure((7, 1.45), layout="constrained")
    left, arrow, *right = figure.subplots(1, 2 + heads, width_ratios=[heads, 0.25, *[1] * heads])
    arrow.text(0.5, 0.5, "→", ha="center", va="center", size=16)
    arrow.set_axis_off()
    panels = [(left, "Projected: (L, H)", slice(None))]
    for head, axes in enumerate(right):
        panels.append((axes, f"Head {head}: (L, d)", slice(head * head_dim, (head + 1) * head_dim)))
    for axes, title, columns in panels:
        labels = [[str(entry) for entry in row] for row in whole[:, columns].tolist()]
        heat_map(axes, shades[:, columns].numpy(), labels)
        axes.set_title(title, size=9)
        axes.set(xticks=[], yticks=[])
    left.set_yticks(range(length), [f"token {token}" for token in range(length)], size=8)
    save(figure, path)


def encoder(reference: Program, pictures: Path) -> dict[str, str]:
    ids, tokens, mask, logits, weights = reference.find(WORKED, "encoder")().values()
    draw_steps(
        pictures / "encoder.png",
        [
            "ids\n(B, L)",
            "embed, add\npositions",
            "attention\n(B, L, H)",
            "feed-forward\n(B, L, H)",
            "fc_out\n(B, L, C)",
        ],
    )
    lines = {
        "ids": ids.tolist(),
        "attention's input": tokens,
        "mask": f"{tuple(mask.shape)}, with the rows {mask[:, 0, 0].int().tolist()}",
        "logits": logits,
        "weights": weights,
    }
    return {"encoder": "\n".join(f"{name:<19}{value}" for name, value in lines.items())}
