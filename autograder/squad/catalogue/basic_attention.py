"""Wrong and right ways to write `masked_softmax` and `BasicAttention`."""

from pa4.spec import hints as common
from pa4.spec.catalogue import Edit, Mistake, RightWay

from ...shared import hints as shared
from . import hints

SOLUTION = """
def masked_softmax(logits: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    hidden = logits.masked_fill(~mask, -math.inf)
    return torch.softmax(hidden, dim=dim)


class BasicAttention(nn.Module):
    def forward(
        self, context: Tensor, question: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        dot_products = context @ question.transpose(1, 2)
        weights = masked_softmax(dot_products, question_mask.unsqueeze(1), dim=2)
        answers = weights @ question
        return torch.cat([context, answers], dim=2), weights
"""

FILL = "hidden = logits.masked_fill(~mask, -math.inf)"
SOFTMAX = "torch.softmax(hidden, dim=dim)"
DOT = "context @ question.transpose(1, 2)"
WEIGH = "masked_softmax(dot_products, question_mask.unsqueeze(1), dim=2)"
GATHER = "weights @ question"
BLEND = "[context, answers]"
RENORMALISE = {
    f"return {SOFTMAX}": f"odds = mask * {SOFTMAX}\n"
    "return odds / (odds.sum(dim, keepdim=True) + 1e-13)"
}


def hide(expression: str) -> Edit:
    return {FILL: f"hidden = {expression}"}


MISTAKES = [
    Mistake(
        "softmax-ignores-mask",
        """Hidden entries still get probability, just as if there were no mask. Check that you
        use the mask, and that you keep what masked_fill returns: it makes a new tensor.""",
        hide("logits"),
        {WEIGH: "dot_products.softmax(dim=2)"},
        hide("logits + -1e-9 * ~mask"),
    ),
    Mistake(
        "softmax-ignores-dim",
        """Your softmax always runs along the same axis, whatever `dim` says. The reader needs it
        along the question in one place and along the paragraph in another.""",
        {"dim=dim)": "dim=-1)"},
        {"dim=dim)": "dim=1)"},
        {"dim=dim)": "dim=0)"},
    ),
    Mistake(
        "zeroed-not-renormalised",
        """You zero the hidden entries after the softmax. By then they have taken their share, so
        the rest no longer sum to 1. Hide them in the logits.""",
        {**hide("logits"), f"return {SOFTMAX}": f"return mask * {SOFTMAX}"},
        {**hide("logits * mask"), f"return {SOFTMAX}": f"return mask * {SOFTMAX}"},
        {WEIGH: "dot_products.softmax(dim=2) * question_mask.unsqueeze(1)"},
    ),
    Mistake(
        "tiny-fill",
        """You set the hidden logits to 0, or nearly 0, as with -1e-9 or a product with the mask.
        A logit of 0 is an ordinary one: exp(0) is 1. A hidden one must be far below all others.""",
        hide("logits * mask"),
        {WEIGH: "(dot_products * question_mask.unsqueeze(1)).softmax(dim=2)"},
    ),
    Mistake(
        "mask-inverted",
        """You hide the real entries and keep the others. In this mask True means real.""",
        hide("logits.masked_fill(mask, -1e9)"),
        {"dot_products, question_mask": "dot_products, ~question_mask"},
    ),
    Mistake(
        "renormalised-mask",
        shared.RENORMALISED_MASK,
        {**hide("logits"), **RENORMALISE},
        {**hide("logits * mask"), **RENORMALISE},
    ),
    Mistake("weak-fill", hints.WEAK_FILL, hide("logits.masked_fill(~mask, -100)")),
    Mistake(
        "unstable-softmax",
        hints.UNSTABLE_SOFTMAX,
        {SOFTMAX: "hidden.exp() / hidden.exp().sum(dim, keepdim=True)"},
    ),
    Mistake(
        "one-maximum-for-all-rows",
        """You subtract one maximum from the whole tensor. A row far below it turns to zeros, and
        then to NaN. Each row needs its own maximum, along `dim`.""",
        {SOFTMAX: "(odds := (hidden - hidden.max()).exp()) / odds.sum(dim, keepdim=True)"},
    ),
    Mistake(
        "zero-taken-for-hidden",
        """You hide every logit that is 0, but a real one may be 0 too. Only the mask says what is
        hidden.""",
        hide("logits.masked_fill(logits * mask == 0, -math.inf)"),
    ),
    Mistake(
        "scaled-dot-product",
        """You scale the dot products, as a Transformer does. This attention uses them as they
        are.""",
        {DOT: f"{DOT} / context.shape[2] ** 0.5"},
        {DOT: f"{DOT} / context.shape[2]"},
        {DOT: f"{DOT} / (2 * context.shape[2]) ** 0.5"},
        {DOT: f"{DOT} / question.shape[1] ** 0.5"},
    ),
    Mistake(
        "softmax-over-paragraph",
        """Your weights sum to 1 along the paragraph. Each paragraph token shares out a weight of
        1 among the question's tokens, so find the axis of the dot products that counts those.""",
        {"question_mask.unsqueeze(1), dim=2)": "question_mask.unsqueeze(1), dim=1)"},
    ),
    Mistake(
        "blend-order",
        """You put what was gathered from the question first. Each row of `blended` starts with
        the paragraph token itself.""",
        {BLEND: "[answers, context]"},
    ),
    Mistake(
        "sums-the-scores",
        """Your weights are right, but the sum over the question uses the raw dot products. Use
        the weights that you return.""",
        {GATHER: "dot_products @ question"},
    ),
    Mistake("changes-input", hints.CHANGES_INPUT, hide("logits.masked_fill_(~mask, -math.inf)")),
    Mistake("detached", common.DETACHED, {GATHER: "weights.detach() @ question.detach()"}),
]

RIGHT_WAYS = [
    *(
        RightWay(f"a fill of {fill}", hide(f"logits.masked_fill(mask == 0, {fill})"))
        for fill in ("-1e4", "-1e9", "-1e30", "torch.finfo(logits.dtype).min")
    ),
    RightWay("an additive mask", hide("logits + (1 - mask.float()) * -1e30")),
    RightWay("the mask's logarithm", hide("logits + mask.float().log()")),
    RightWay("torch.where", hide("torch.where(mask, logits, -math.inf)")),
    RightWay(
        "a stable softmax by hand",
        {
            f"return {SOFTMAX}": "odds = (hidden - hidden.amax(dim, keepdim=True)).exp()\n"
            "return odds / odds.sum(dim, keepdim=True)"
        },
    ),
    RightWay("einsum", {DOT: "torch.einsum('bmd,bnd->bmn', context, question)"}),
    RightWay(
        "a softmax of its own",
        {WEIGH: "dot_products.masked_fill(~question_mask[:, None], -1e9).softmax(-1)"},
    ),
    RightWay(
        "an argument of its own",
        {
            "dim: int = -1)": "dim: int = -1, log=False)",
            WEIGH: "masked_softmax(dot_products, mask=question_mask[:, None], log=False)",
        },
    ),
]
