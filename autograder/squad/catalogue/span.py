"""Wrong and right ways to write `best_span`."""

from pa4.spec.catalogue import Edit, Mistake, RightWay

from ..cases.span import DEFAULT_CAP
from . import hints

SOLUTION = """
def best_span(p_start: Tensor, p_end: Tensor, max_span: int = 15) -> tuple[Tensor, Tensor]:
    choices = min(max_span + 1, p_end.shape[1])
    padded_ends = torch.nn.functional.pad(p_end, (0, choices - 1))
    ends_in_reach = padded_ends.unfold(1, choices, 1)
    span_scores = p_start.unsqueeze(2) * ends_in_reach
    best_scores, extra_tokens = span_scores.max(dim=2)
    start = best_scores.argmax(dim=1)
    end = start + extra_tokens.gather(1, start.unsqueeze(1)).squeeze(1)
    return start, end
"""

CAP = "max_span + 1,"
SCORE = "p_start.unsqueeze(2) * ends_in_reach"
START = "best_scores.argmax(dim=1)"
RETURN = "return start, end"
BEST = "best_scores, extra_tokens ="
GRID = """places = torch.arange(p_end.shape[1])
gaps = places - places.unsqueeze(1)
grid = {grid}
best = grid.masked_fill(~({allowed}), -torch.inf).flatten(1).argmax(1)
return best // len(places), best % len(places)"""
LOOPS = """spans = []
for a, b in zip(p_start.tolist(), p_end.tolist()):
    pairs = [(i, j) for i in range(len(a)) for j in range(i, min(i + max_span + 1, len(a)))]
    spans.append(max(reversed(pairs), key=lambda pair: a[pair[0]] * b[pair[1]]))
return [i for i, _ in spans], [j for _, j in spans]"""
PRODUCTS = "p_start.unsqueeze(2) * p_end.unsqueeze(1)"
BAND = "(gaps >= 0) & (gaps <= max_span)"


def first(code: str) -> Edit:
    return {"choices = min(": f"{code}\nchoices = min("}


def on_grid(allowed: str, grid: str = PRODUCTS) -> Edit:
    return first(GRID.format(allowed=allowed, grid=grid))


MISTAKES = [
    Mistake(
        "independent-argmax",
        """You get the likeliest start and the likeliest end, each by itself. They may be in the
        wrong order or far apart, and mending that afterwards does not find the best pair. Compare
        whole spans.""",
        first("return p_start.argmax(1), p_end.argmax(1)"),
        first("i, j = p_start.argmax(1), p_end.argmax(1)\nreturn i, j.maximum(i)"),
        first("i, j = p_start.argmax(1), p_end.argmax(1)\nreturn i, j.clamp(i, i + max_span)"),
        first("i, j = p_start.argmax(1), p_end.argmax(1)\nreturn i.minimum(j), j.maximum(i)"),
    ),
    Mistake(
        "cap-off-by-one",
        """Your longest span is one token off. The end may be exactly max_span after the start,
        which makes max_span + 1 tokens. Check a < against a ≤, and where your ranges stop.""",
        {CAP: "max(max_span, 1),"},
        {CAP: "max_span + 2,"},
    ),
    Mistake(
        "no-cap",
        """You allow an end at any distance after the start. Long spans are rarely answers, so
        max_span limits how far it may be.""",
        {CAP: "10**6,"},
    ),
    Mistake(
        "fixed-cap",
        f"Your limit is always {DEFAULT_CAP}, whatever max_span is. Use the argument.",
        {CAP: f"{DEFAULT_CAP + 1},"},
    ),
    Mistake(
        "no-single-token",
        """Your end is always after your start. Many answers are one token long, and then the two
        are equal.""",
        {BEST: f"span_scores[:, :, 0] = -1\n{BEST}"},
    ),
    Mistake(
        "end-before-start",
        """You allow an end before its start. Check both sides of i ≤ j ≤ i + max_span, and which
        axis of your scores is the start.""",
        on_grid("gaps <= max_span"),
        on_grid("gaps.abs() <= max_span"),
        on_grid("(gaps <= 0) & (gaps >= -max_span)"),
    ),
    Mistake(
        "greedy-start",
        """You fix the likeliest start, and then look for its best end. A start that is a little
        less likely may have a far better end, so compare whole spans.""",
        {START: "p_start.argmax(dim=1)"},
    ),
    Mistake(
        "greedy-end",
        """You fix the likeliest end, and then look for its best start. An end that is a little
        less likely may have a far better start, so compare whole spans.""",
        first("p_end = p_end * (p_end == p_end.amax(1, keepdim=True))"),
    ),
    Mistake(
        "adds-probabilities",
        """You add the two probabilities. A sum lets a likely start carry an end that is all but
        impossible. The chance of both is their product, or the sum of their logarithms.""",
        {SCORE: "p_start.unsqueeze(2) + ends_in_reach"},
    ),
    Mistake(
        "exclusive-end",
        """Your end is the position after the span, as in a slice. Here it is the span's last
        token.""",
        {RETURN: f"{RETURN} + 1"},
    ),
    Mistake(
        "end-is-offset",
        """Your end counts from the start of the span. It must count from the start of the
        paragraph.""",
        {"end = start + ": "end = "},
    ),
    Mistake(
        "swapped-return",
        """You return the end first. Check the order of your result, and which of // and % gives
        the row of a flattened table.""",
        {RETURN: "return end, start"},
    ),
    Mistake(
        "stops-short",
        """You never pick a span near the end of the paragraph. A late start has fewer than
        max_span tokens after it, and is still allowed, as is the very last token. Look at where
        your ranges or windows stop.""",
        {START: "best_scores[:, : max(1, p_end.shape[1] - max_span)].argmax(dim=1)"},
        {"pad(p_end, (0, choices - 1))": "pad(p_end[:, :-1], (0, choices))"},
    ),
    Mistake("bare-squeeze", hints.BARE_SQUEEZE, {RETURN: "return start.squeeze(), end.squeeze()"}),
    Mistake("changes-input", hints.CHANGES_INPUT, first("p_start *= 2")),
]

RIGHT_WAYS = [
    RightWay("a table of all pairs", on_grid(BAND)),
    RightWay(
        "a fill of -1", first(GRID.format(allowed=BAND, grid=PRODUCTS).replace("torch.inf", "1"))
    ),
    RightWay("a fill of 0", on_grid(BAND, f"({PRODUCTS}).triu().tril(max_span)")),
    RightWay(
        "logarithms",
        on_grid(BAND, "(p_start.log().unsqueeze(2) + p_end.log().unsqueeze(1))"),
    ),
    RightWay("loops, lists, and the last of a tie", first(LOOPS)),
    RightWay("NumPy arrays", {RETURN: "return start.numpy(), end.numpy().astype('int32')"}),
    RightWay("lists of tensors", {RETURN: "return list(start), list(end)"}),
]
