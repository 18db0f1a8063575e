"""Draws where the question's tokens look, in every head of every layer."""

import textwrap
from pathlib import Path

import matplotlib
import torch
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from .reading import Answer, Reader

MOST_TOKENS_DRAWN = 60


@torch.no_grad()
@matplotlib.rc_context({"font.size": 8, "text.parse_math": False})
def draw_heads(reader: Reader, answer: Answer, path: Path) -> None:
    """Draw the part of the paragraph that lies around the answer."""
    window = answer.window
    _, attentions = reader.model.bert(*reader.inputs([window]))
    weights = torch.cat(list(attentions)).cpu().numpy()  # (layers, heads, L, L)
    from_question = weights[:, :, : window.first - 1].mean(axis=2)  # (layers, heads, L)

    middle, tokens = (answer.start + answer.end) // 2, len(window.offsets)
    first = max(0, min(middle - MOST_TOKENS_DRAWN // 2, tokens - MOST_TOKENS_DRAWN))
    shown = range(first, min(tokens, first + MOST_TOKENS_DRAWN))
    words = [reader.tokenizer.id_to_token(window.ids[window.first + place]) for place in shown]
    drawn = from_question[:, :, window.first + shown.start : window.first + shown.stop]

    layers, heads, _ = drawn.shape
    figure = Figure((2 + 1.25 * layers, max(3, 1.5 + 0.14 * len(words))), layout="constrained")
    panels = figure.subplots(1, layers, sharey=True, squeeze=False)[0]
    colours = PowerNorm(0.5, vmin=0, vmax=float(drawn.max()))  # The root lets faint weights show.
    for number, (axes, layer) in enumerate(zip(panels, drawn, strict=True), start=1):
        image = axes.imshow(layer.T, cmap="Blues", norm=colours, aspect="auto")
        axes.set(title=f"Layer {number}", xlabel="Head")
        axes.set_xticks(range(1, heads, 2), map(str, range(2, heads + 1, 2)), size=7)
    panels[0].set_yticks(range(len(words)), words)
    for place, label in zip(shown, panels[0].get_yticklabels(), strict=True):
        if answer.start <= place <= answer.end:
            label.set(color="#D55E00", weight="bold")
    figure.colorbar(image, ax=panels, label="Mean weight from the question's tokens", shrink=0.7)
    title = (window.question.text, f"Answer: {answer.text}")
    figure.suptitle("\n".join(textwrap.shorten(line, 110) for line in title), size=10)
    figure.savefig(path, dpi=150)
