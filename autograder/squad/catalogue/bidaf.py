"""Wrong and right ways to write `BiDAFAttention`."""

import itertools

from pa4.spec import hints as common
from pa4.spec.catalogue import Edit, Mistake, RightWay

from . import hints

SOLUTION = """
class BiDAFAttention(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        bound = 1 / math.sqrt(3 * size)
        self.w_sim = nn.Parameter(torch.empty(3 * size).uniform_(-bound, bound))

    def forward(
        self, context: Tensor, question: Tensor, context_mask: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        w_context, w_question, w_product = self.w_sim.chunk(3)
        from_context = (context @ w_context).unsqueeze(2)
        from_question = (question @ w_question).unsqueeze(1)
        from_product = context @ (question * w_product).transpose(1, 2)
        similarity = from_context + from_question + from_product
        real_words = question_mask.unsqueeze(1)
        c2q = masked_softmax(similarity, real_words, dim=2)
        attended = c2q @ question
        best_match = similarity.masked_fill(~real_words, -math.inf).amax(dim=2)
        q2c = masked_softmax(best_match, context_mask, dim=1)
        summary = q2c.unsqueeze(1) @ context
        blocks = [context, attended, context * attended, context * summary]
        return torch.cat(blocks, dim=2), c2q, q2c
"""

THIRDS = "w_context, w_question, w_product"
SUM = "from_context + from_question + from_product"
C2Q = "masked_softmax(similarity, real_words, dim=2)"
HIDE = "similarity.masked_fill(~real_words, -math.inf)"
MAX = ".amax(dim=2)"
Q2C = "masked_softmax(best_match, context_mask, dim=1)"
SUMMARY = "q2c.unsqueeze(1) @ context"
BLOCKS = ("context", "attended", "context * attended", "context * summary")
TILED = """c = context.unsqueeze(2).expand(-1, -1, question.shape[1], -1)
q = question.unsqueeze(1).expand_as(c)
similarity = torch.cat([c, q, c * q], dim=3) @ self.w_sim"""


def blocks(*names: str) -> Edit:
    return {f"[{', '.join(BLOCKS)}]": f"[{', '.join(names)}]"}


def first(code: str) -> dict[str, str]:
    return {f"{THIRDS} =": f"{code}\n{THIRDS} ="}


NO_C2Q_MASK, NO_MAX_MASK = {C2Q: "similarity.softmax(dim=2)"}, {HIDE: "similarity"}
NO_Q2C_MASK = {Q2C: "best_match.softmax(dim=1)"}
ZERO_QUESTION = "question = question * question_mask.unsqueeze(2)"
ZERO_CONTEXT = "context = context * context_mask.unsqueeze(2)"

MISTAKES = [
    Mistake(
        "max-over-padding",
        """Your maximum in step 3 also looks at the question's padding. When a padded token has the
        top similarity, it decides q2c. The softmax of step 2 hides padding only for itself.""",
        NO_MAX_MASK,
    ),
    Mistake(
        "max-sees-zeros",
        """Before the maximum of step 3 you set the padding's similarities to 0. That wins whenever
        all the real ones are negative. Padding must lose to every real token.""",
        {HIDE: "(similarity * real_words)"},
    ),
    Mistake(
        "context-mask-unused",
        """q2c gives weight to the paragraph's padding, so c' depends on it. Look at step 4.""",
        NO_Q2C_MASK,
        {Q2C: "best_match.softmax(dim=1) * context_mask"},
    ),
    Mistake(
        "question-mask-unused",
        """c2q gives weight to the question's padding. Use the question's mask in step 2, and in
        the maximum of step 3 as well.""",
        NO_C2Q_MASK | NO_MAX_MASK,
        NO_C2Q_MASK,
        {C2Q: "similarity.softmax(dim=2) * real_words"},
    ),
    Mistake(
        "zeroed-vectors-not-scores",
        """You set the padding's vectors, or its similarities, to 0. It then still gets its share
        of each softmax, so your results change with the amount of padding. Hide it in the scores,
        with a value that loses to every real one.""",
        first(f"{ZERO_QUESTION}\n{ZERO_CONTEXT}") | NO_C2Q_MASK | NO_MAX_MASK | NO_Q2C_MASK,
        first(ZERO_QUESTION) | NO_C2Q_MASK | NO_MAX_MASK,
        first(ZERO_CONTEXT) | NO_Q2C_MASK,
        first(ZERO_QUESTION) | NO_MAX_MASK,
        {C2Q: "(similarity * real_words).softmax(dim=2)", HIDE: "(similarity * real_words)"},
        {C2Q: "(similarity * real_words).softmax(dim=2)"},
        {Q2C: "(best_match * context_mask).softmax(dim=1)"},
        {SUM: f"({SUM}) * context_mask[:, :, None] * question_mask[:, None]"}
        | NO_C2Q_MASK
        | NO_MAX_MASK
        | NO_Q2C_MASK,
    ),
    Mistake(
        "c2q-wrong-axis",
        """Your c2q sums to 1 along the paragraph. Each paragraph token shares out a weight of 1
        among the question's tokens. Look at step 2.""",
        {C2Q: "masked_softmax(similarity, context_mask.unsqueeze(2), dim=1)"},
        {C2Q: "masked_softmax(similarity, real_words, dim=1)"},
        {C2Q: "masked_softmax(similarity, real_words & context_mask.unsqueeze(2), dim=1)"},
    ),
    Mistake(
        "two-softmax-q2c",
        """Your question-to-paragraph part is built from softmaxed weights, as in coattention and
        QANet. Here it takes each paragraph token's largest raw similarity, then one softmax over
        the paragraph, and gives one c' for the whole row. See steps 3 and 4.""",
        {SUMMARY: "c2q @ masked_softmax(similarity, context_mask[..., None], 1).mT @ context"},
        {f"{HIDE}{MAX}": f"c2q{MAX}"},
        {
            Q2C: f"masked_softmax(similarity, context_mask[..., None], 1){MAX}",
            SUMMARY: "c2q @ masked_softmax(similarity, context_mask[..., None], 1).mT @ context",
        },
    ),
    Mistake(
        "mean-not-max",
        """In step 3 you average or add a token's similarities. One good match in the question
        should be enough, so take the largest.""",
        {f"{HIDE}{MAX}": "(similarity * real_words).sum(2) / real_words.sum(2)"},
        {f"{HIDE}{MAX}": "(similarity * real_words).sum(2)"},
        {f"{HIDE}{MAX}": "(similarity * real_words).mean(2)"},
    ),
    Mistake(
        "product-term-only",
        """Your similarity has only the term of c ∘ q. The first two thirds of w_sim score c and q
        by themselves, and belong in the sum. Look at step 1.""",
        {SUM: "from_product"},
        {SUM: "context @ question.mT"},
    ),
    Mistake(
        "term-missing",
        """One of the similarity's three terms is missing, or has lost its third of w_sim. Look at
        step 1.""",
        {SUM: "from_context + from_question"},
        {SUM: "from_context + from_product"},
        {SUM: "from_question + from_product"},
        {"(question * w_product)": "question"},
    ),
    Mistake(
        "weight-order",
        """You pair the thirds of w_sim with the wrong things. Their order is that of the vector in
        step 1: paragraph token, question token, product.""",
        *(
            {f"{THIRDS} =": f"{', '.join(order)} ="}
            for order in list(itertools.permutations(THIRDS.split(", ")))[1:]
        ),
    ),
    Mistake(
        "scaled-similarity",
        """You scale the similarities, as a Transformer does. BiDAF uses them as they are.""",
        {SUM: f"({SUM}) / self.size**0.5"},
        {SUM: f"({SUM}) / (3 * self.size) ** 0.5"},
    ),
    Mistake(
        "block-order",
        """Your four blocks are right, but in another order. Compare them with step 5.""",
        *(blocks(*order) for order in list(itertools.permutations(BLOCKS))[1:]),
    ),
    Mistake(
        "wrong-block",
        """One block of `blended` is not that of step 5. The last two are both products with the
        paragraph token.""",
        blocks(*BLOCKS[:3], "summary.expand_as(context)"),
        blocks(*BLOCKS[:3], "attended * summary"),
        blocks(*BLOCKS[:3], "context * context * q2c.unsqueeze(2)"),
        blocks(*BLOCKS[:3], "context * q2c.unsqueeze(2)"),
    ),
    Mistake(
        "bare-squeeze",
        hints.BARE_SQUEEZE,
        {"c2q, q2c\n": "c2q, q2c.squeeze()\n"},
        {MAX: ".amax(dim=2, keepdim=True).squeeze()"},
    ),
    Mistake(
        "return-order",
        """You return the right three things in another order. See the docstring's Returns.""",
        {"c2q, q2c\n": "q2c, c2q\n"},
    ),
    Mistake(
        "nan-gradients",
        hints.NAN_GRADIENTS,
        {
            C2Q: "(similarity + (real_words & context_mask[..., None]).log()).softmax(2)"
            ".nan_to_num()"
        },
    ),
    Mistake(
        "unstable-softmax",
        hints.UNSTABLE_SOFTMAX,
        {C2Q: f"{HIDE}.exp() / {HIDE}.exp().sum(2, keepdim=True)"},
    ),
    Mistake("changes-input", hints.CHANGES_INPUT, first("question *= question_mask.unsqueeze(2)")),
    Mistake("detached", common.DETACHED, first("question = question.detach()")),
    Mistake(
        "dropout-in-eval",
        common.DROPOUT_IN_EVAL,
        first("context = nn.functional.dropout(context, 0.1)"),
    ),
]

RIGHT_WAYS = [
    RightWay("a tiled concatenation", {f"similarity = {SUM}": TILED}),
    RightWay(
        "a loop over the question",
        {
            SUM: "torch.stack([torch.cat([context, q[:, None].expand_as(context), "
            "context * q[:, None]], 2) @ self.w_sim for q in question.unbind(1)], 2)"
        },
    ),
    RightWay("max, not amax", {MAX: ".max(dim=-1).values"}),
    RightWay("a fill of -1e4", {HIDE: "similarity.masked_fill(real_words == 0, -1e4)"}),
    RightWay(
        "softmaxes of its own",
        {
            C2Q: "similarity.masked_fill(~real_words, -1e30).softmax(-1)",
            Q2C: "best_match.masked_fill(~context_mask, -math.inf).softmax(-1)",
        },
    ),
    RightWay(
        "one finite fill for both masks",
        {SUM: f"({SUM}).masked_fill(~(context_mask[:, :, None] & question_mask[:, None]), -1e9)"},
    ),
    RightWay("zeroed vectors and hidden scores", first(f"{ZERO_QUESTION}\n{ZERO_CONTEXT}")),
    RightWay(
        "padded rows zeroed",
        {"torch.cat(blocks, dim=2)": "torch.cat(blocks, dim=2) * context_mask[..., None]"},
    ),
    RightWay(
        "dropout that obeys eval",
        first("context = nn.functional.dropout(context, 0.1, self.training)"),
    ),
]
