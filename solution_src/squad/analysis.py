"""The report's two analyses: where attention goes, and scores by a question's first token."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import torch
from matplotlib.figure import Figure

from .data import Example
from .engine import Engine
from .scoring import score

MOST_GROUPS = 12
MOST_TOKENS_DRAWN = 80


def by_first_token(examples: Sequence[Example], predictions: Mapping[str, str]) -> str:
    """Give a Markdown table of the commonest first tokens, then the others, then all."""
    groups: defaultdict[str, list[Example]] = defaultdict(list)
    for example in examples:
        groups["".join(example.question.cut(0, 0).lower().split())].append(example)
    common = sorted(filter(str.isalnum, groups), key=lambda word: -len(groups[word]))[:MOST_GROUPS]
    others = [example for word in groups if word not in common for example in groups[word]]
    rows = {word: groups[word] for word in common} | {"(others)": others, "(all)": list(examples)}

    lines = ["| First token | Questions | F1 | EM |", "|---|---|---|---|"]
    for word, group in rows.items():
        if group:
            got = score([(each.id, each.answers) for each in group], predictions)
            lines.append(f"| {word} | {len(group)} | {got['f1']:.1f} | {got['exact_match']:.1f} |")
    return "\n".join(lines) + "\n"


@torch.no_grad()
@matplotlib.rc_context({"font.size": 8, "text.parse_math": False})
def draw_attention(engine: Engine, example: Example, path: Path) -> None:
    """Draw both directions, for the part of the paragraph around the likeliest start."""
    answer = engine.answer([example])[example.id]
    reading = engine.read([example])
    last_start = max(0, len(example.paragraph.tokens) - MOST_TOKENS_DRAWN)
    first = min(max(0, int(reading.start[0].argmax()) - MOST_TOKENS_DRAWN // 2), last_start)
    shown = slice(first, first + MOST_TOKENS_DRAWN)
    words = [token.text for token in example.paragraph.tokens[shown]]
    c2q = reading.c2q[0, shown].cpu().numpy()
    asked = [token.text for token in example.question.tokens[: c2q.shape[1]]]

    figure = Figure((7, 2 + 0.11 * len(words)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    image = left.imshow(c2q, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    left.set_xticks(range(len(asked)), asked, rotation=90)
    left.set_yticks(range(len(words)), words, size=6.5)
    left.set_title("Paragraph to question: each row sums to 1")
    figure.colorbar(image, ax=left, label="c2q weight", shrink=0.5)
    if reading.q2c is None:
        right.set_title("This rung has no q2c")
    else:
        right.barh(range(len(words)), reading.q2c[0, shown].tolist(), color="#D55E00")
        right.set(title="Question to\nparagraph", xlabel="q2c weight")
    answers = f"The reader's answer: {answer}\nA right one: {example.answers[0]}"
    figure.suptitle(f"{example.question.text}\n{answers}", wrap=True)
    figure.savefig(path, dpi=200)
