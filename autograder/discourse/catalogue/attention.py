"""Wrong and right ways to write `MultiHeadSelfAttention`."""

from pa4.spec import hints
from pa4.spec.catalogue import Edit, Mistake, RightWay

from ...shared import hints as shared

SOLUTION = """
class MultiHeadSelfAttention(nn.Module):
    def __init__(self, embed_size: int, heads: int) -> None:
        super().__init__()
        if embed_size % heads:
            raise ValueError(f"{heads} heads cannot share a width of {embed_size} equally")
        self.embed_size = embed_size
        self.heads = heads
        self.head_dim = embed_size // heads
        self.values = nn.Linear(embed_size, embed_size)
        self.keys = nn.Linear(embed_size, embed_size)
        self.queries = nn.Linear(embed_size, embed_size)
        self.fc_out = nn.Linear(embed_size, embed_size)

    def forward(
        self, values: Tensor, keys: Tensor, query: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        batch, query_len, _ = query.shape
        key_len = keys.shape[1]
        q = self.queries(query)
        k = self.keys(keys)
        v = self.values(values)
        q = q.reshape(batch, query_len, self.heads, self.head_dim).transpose(1, 2)
        k = k.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)
        v = v.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)
        scores = q @ k.transpose(-2, -1)
        scores = scores / math.sqrt(self.head_dim)
        if mask is not None:
            scores = scores.masked_fill(~mask, -math.inf)
        attention = torch.softmax(scores, dim=-1)
        gathered = attention @ v
        merged = gathered.transpose(1, 2).reshape(batch, query_len, self.embed_size)
        out = self.fc_out(merged)
        return out, attention
"""

Q, K, V = "self.queries(query)", "self.keys(keys)", "self.values(values)"
SPLITS = {
    "q": "q.reshape(batch, query_len, self.heads, self.head_dim).transpose(1, 2)",
    "k": "k.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)",
    "v": "v.reshape(batch, key_len, self.heads, self.head_dim).transpose(1, 2)",
}
SCORE = "q @ k.transpose(-2, -1)"
SCALE = "scores / math.sqrt(self.head_dim)"
GUARD = "if mask is not None:"
FILL = "scores.masked_fill(~mask, -math.inf)"
SOFTMAX = "torch.softmax(scores, dim=-1)"
GATHER = "attention @ v"
MERGE = "gathered.transpose(1, 2).reshape(batch, query_len, self.embed_size)"
PROJECT = "self.fc_out(merged)"
RETURN = "return out, attention"


def split(form: str) -> Edit:
    """Split q, k and v in another way. `form` calls each of them `{}`."""
    return {old: form.replace("{}", name) for name, old in SPLITS.items()}


def divide_by(divisor: str) -> Edit:
    return {SCALE: f"scores / ({divisor})"}


def fill_with(value: str) -> Edit:
    return {"-math.inf": value}


def after_softmax(code: str) -> Edit:
    return {f"gathered = {GATHER}": f"{code}\ngathered = {GATHER}"}


def before_scores(code: str) -> Edit:
    return {"q = q.reshape(": f"{code}\nq = q.reshape("}


ONE_HEAD = split("{}.unsqueeze(1)")
CAUSAL = "torch.ones(query_len, key_len).tril().bool()"
RENORMALISE = "attention * mask / ((attention * mask).sum(-1, True) + {})"
UNSCALED = divide_by("1")

MISTAKES = [
    Mistake(
        "scale-by-width",
        """You divide by √embed_size; each head's scores need √head_dim. A score sums over one
        head's columns only, so yours come out too small and the weights too even. Look at step
        3.""",
        divide_by("math.sqrt(self.embed_size)"),
    ),
    Mistake(
        "no-scale",
        """Your scores reach the softmax unscaled. A dot product grows with the head's width, so the
        weights get too sharp and their gradients vanish. See step 3, and check that you keep the
        result of the division.""",
        UNSCALED,
    ),
    Mistake(
        "scale-without-root",
        """You divide the scores by a width, not by its square root, so they are too small. Check
        that you take the root and scale only once, and mind that `d ** 1/2` is half of d.""",
        divide_by("self.head_dim"),
        divide_by("self.embed_size"),
        divide_by("self.head_dim ** 1 / 2"),
    ),
    Mistake(
        "scale-by-length",
        """You scale by the length of the sequence, so a token's result changes with the padding.
        The scale comes from the width of one head. Check which axis you read the size from.""",
        divide_by("math.sqrt(key_len)"),
        divide_by("key_len"),
    ),
    Mistake(
        "scale-by-heads",
        """You scale by the number of heads. The scale comes from the width of one head, since that
        is how many products a score sums. Check which size you read.""",
        divide_by("math.sqrt(self.heads)"),
    ),
    Mistake(
        "scale-inverted",
        """You multiply the scores by √head_dim, which makes large scores larger. Either the
        operator or the sign of an exponent is the wrong way round in step 3.""",
        divide_by("1 / math.sqrt(self.head_dim)"),
    ),
    Mistake(
        "scale-after-softmax",
        """You scale after the softmax, so the weights are too sharp and no longer sum to 1. The
        scale belongs on the scores. Check the order of your steps, and your brackets.""",
        {**UNSCALED, **after_softmax("attention = attention / math.sqrt(self.head_dim)")},
        {**UNSCALED, GATHER: f"{GATHER} / math.sqrt(self.head_dim)"},
    ),
    Mistake(
        "split-without-transpose",
        """You split into heads by reshaping alone. A reshape never moves numbers, so the axis that
        you treat as heads or tokens holds a mix of both. Split the last axis first, and then swap
        axes to bring the heads forward. Look at step 2.""",
        split("{}.reshape(batch, self.heads, -1, self.head_dim)"),
        {**split("{}.unflatten(-1, (self.heads, -1))"), MERGE: "gathered.flatten(2)"},
    ),
    Mistake(
        "merge-without-transpose",
        """You merge the heads by reshaping (B, heads, L, head_dim) straight to (B, L, H). The shape
        is right, but each row now holds pieces of several tokens. Undo step 2 in reverse order, so
        that a token's heads are side by side before you join them.""",
        {"gathered.transpose(1, 2)": "gathered"},
    ),
    Mistake(
        "heads-interleaved",
        """Your heads take every heads-th column, where each should take a run of neighbouring
        columns. Check the order of heads and head_dim when you split H, and when you merge.""",
        {
            **split("{}.unflatten(-1, (-1, self.heads)).permute(0, 3, 1, 2)"),
            MERGE: "gathered.permute(0, 2, 3, 1).flatten(2)",
        },
        split("{}.unflatten(-1, (-1, self.heads)).permute(0, 3, 1, 2)"),
        {MERGE: "gathered.permute(0, 2, 3, 1).flatten(2)"},
    ),
    Mistake(
        "single-head",
        """You never split into heads: one set of weights is worked out over the whole width. Each
        head must score its own slice of the columns. Look at step 2.""",
        ONE_HEAD,
        {**ONE_HEAD, **divide_by("math.sqrt(self.embed_size)")},
    ),
    Mistake(
        "einsum-sums-out",
        """Your weights are right, but they never meet the values: every query gets the plain sum of
        all the values. In an einsum this happens when the key axis has one letter in the weights
        and another in the values. Look at step 6.""",
        {GATHER: "torch.einsum('bhqk,bhld->bhqd', attention, v)"},
    ),
    Mistake(
        "query-projection-reused",
        """You use one of the three input layers more than once, so another is never used or
        trained. Queries, keys and values each have a layer of their own. Look at step 1.""",
        {K: "self.queries(keys)", V: "self.queries(values)"},
        {K: "self.queries(keys)"},
        {V: "self.queries(values)"},
        {V: "self.keys(values)"},
        {Q: "self.keys(query)"},
        {Q: "self.values(query)", K: "self.values(keys)"},
    ),
    Mistake(
        "input-reused",
        """You project one input twice and leave another unused. That goes unseen in self-attention,
        where all three are equal, but they may differ. Check each argument in step 1.""",
        {K: "self.keys(query)", V: "self.values(query)"},
        {V: "self.values(keys)"},
        {K: "self.keys(query)"},
        {K: "self.keys(values)"},
        {V: "self.values(query)"},
        {Q: "self.queries(keys)"},
        {Q: "self.queries(values)", K: "self.keys(values)"},
    ),
    Mistake(
        "no-input-projection",
        """An input goes into the heads without passing through its layer, so that layer is never
        trained. Check that step 1 projects all three, and that later steps use the results.""",
        {Q: "query", K: "keys", V: "values"},
        {V: "values"},
        {K: "keys"},
        {Q: "query"},
    ),
    Mistake(
        "keys-values-swapped",
        """Your keys and values have changed roles. Keys are scored against the queries, and values
        are what gets summed. Check the order of forward's arguments, and which layer each gets.""",
        {K: "self.keys(values)", V: "self.values(keys)"},
        {K: "self.values(keys)", V: "self.keys(values)"},
        before_scores("k, v = v, k"),
    ),
    Mistake(
        "query-key-swapped",
        """Your queries and keys have changed roles, so the scores are those of K Qᵀ or come from
        the wrong layers. A row of the scores belongs to a query, and a column to a key. Look at
        steps 1 and 3.""",
        {SCORE: "k @ q.transpose(-2, -1)"},
        {Q: "self.keys(query)", K: "self.queries(keys)"},
        {Q: "self.queries(keys)", K: "self.keys(query)"},
    ),
    Mistake(
        "sums-keys",
        """Your weighted sum is taken over the keys. Keys only decide the weights; what a query
        gathers is the values. Look at step 6.""",
        {GATHER: "attention @ k"},
    ),
    Mistake(
        "no-output-projection",
        """You return the merged heads as they are. Without fc_out, nothing mixes what the different
        heads found. See step 7, and check that you return its result.""",
        {PROJECT: "merged"},
    ),
    Mistake(
        "adds-residual",
        """You add an input back on to the output. A full Transformer layer does that around its
        attention, but this module is the attention alone.""",
        {"return out,": "return out + query,"},
    ),
    Mistake(
        "tiny-fill",
        """Padded keys get a score of about 0, and the softmax gives a score of 0 plenty of weight.
        Multiplying by the mask does this, and so does -1e-9, which is tiny, not very negative. Ask
        which score the softmax turns into a weight of 0.""",
        fill_with("-1e-9"),
        {FILL: "scores * mask"},
    ),
    Mistake(
        "weak-fill",
        """The score that you give padded keys is not low enough. When the real keys score lower
        still, the padding gets the weight. It must be far below any real score.""",
        fill_with("-100.0"),
        fill_with("-1e3"),
        {FILL: "scores - 100.0 * ~mask"},
    ),
    Mistake(
        "mask-ignored",
        """The mask has no effect: padded keys get the same weight as without it. See step 4. If you
        do fill the scores, note that masked_fill returns a new tensor and leaves the old one as it
        was.""",
        {FILL: "scores"},
        {f"scores = {FILL}": FILL},
    ),
    Mistake(
        "mask-inverted",
        """You hide the real keys and keep the padding. In this mask True means a real token, which
        is the opposite of some PyTorch layers. Look at your condition in step 4.""",
        {"(~mask,": "(mask,"},
        {FILL: "scores.masked_fill(mask, -1e9)"},
    ),
    Mistake(
        "mask-on-queries",
        """You hide the rows of padded queries, and real queries still attend to padded keys. The
        mask runs along the last axis of the scores, the keys, and it arrives already shaped for
        that. Look for a transpose or reshape of it.""",
        {FILL: "scores.masked_fill(~mask.transpose(-2, -1), -1e9)"},
        {"(~mask,": "(~mask.transpose(-2, -1),"},
    ),
    Mistake(
        "mask-after-softmax",
        """You apply the mask after the softmax. By then the padding has taken its share, so the
        real keys' weights no longer sum to 1. Hide the padding in the scores.""",
        {FILL: "scores", **after_softmax(f"{GUARD}\n    attention = attention * mask")},
        {
            FILL: "scores",
            **after_softmax(f"{GUARD}\n    attention = attention.masked_fill(~mask, -1e9)"),
        },
    ),
    Mistake(
        "renormalised-mask",
        shared.RENORMALISED_MASK,
        *(
            {
                FILL: "scores",
                **after_softmax(f"{GUARD}\n    attention = {RENORMALISE.format(tiny)}"),
            }
            for tiny in ("1e-13", "0")
        ),
    ),
    Mistake(
        "crashes-without-mask",
        """Your code fails when the mask is None. That is a valid argument, and means that nothing
        is hidden. Check for it before you touch the mask.""",
        {GUARD: "if True:"},
    ),
    Mistake(
        "assumes-equal-lengths",
        """Your code works only when there are as many queries as keys. Keys and values have length
        Lk, and queries and the output have length Lq. Check where each reshape gets its length.""",
        {"key_len = keys.shape[1]": "key_len = query_len"},
        {"(batch, query_len, self.embed_size)": "(batch, key_len, self.embed_size)"},
    ),
    Mistake(
        "causal-mask",
        """You stop each token from seeing those after it, as a decoder does. This is an encoder:
        every token sees the whole sequence, and only padding is hidden.""",
        {GUARD: f"scores = scores.masked_fill(~{CAUSAL}, -1e9)\n{GUARD}"},
        {"(~mask,": f"(~(mask & {CAUSAL}),"},
    ),
    Mistake(
        "softmax-wrong-axis",
        """Your softmax runs along the wrong axis. Each query shares out a total weight of 1 among
        the keys, so find the axis of your scores that counts keys. Look at step 5.""",
        {"scores, dim=-1": "scores, dim=-2"},
        {"scores, dim=-1": "scores, dim=-2", **fill_with("-1e9")},
        {"scores, dim=-1": "scores, dim=1"},
        {"scores, dim=-1": "scores, dim=1", **fill_with("-1e9")},
        {"scores, dim=-1": "scores, dim=0"},
    ),
    Mistake(
        "no-softmax",
        """You weight the values by the raw scores, which can be negative and do not sum to 1. See
        step 5, and check that step 6 uses its result.""",
        {SOFTMAX: "scores"},
        {GATHER: "scores @ v"},
    ),
    Mistake(
        "log-softmax",
        """Your weights are logarithms of probabilities, so they are all negative. A weighted sum
        needs the probabilities themselves. Look at step 5.""",
        {"torch.softmax(": "torch.log_softmax("},
    ),
    Mistake(
        "weights-transposed",
        """Your weights are transposed, where you use them or where you return them. They are
        (B, heads, Lq, Lk): a row belongs to a query, and the sum over values runs along the
        keys.""",
        {GATHER: "attention.transpose(-2, -1) @ v"},
        {RETURN: f"{RETURN}.transpose(-2, -1)"},
        after_softmax("attention = attention.transpose(-2, -1)"),
    ),
    Mistake(
        "returns-scores",
        """Your output is right, but the second thing that you return is the scores from before the
        softmax. Return the weights that the sum really used.""",
        {RETURN: "return out, scores"},
        {RETURN: "return out, q @ k.mT"},
    ),
    Mistake(
        "weights-averaged",
        """You average the weights over the heads before you return them, as nn.MultiheadAttention
        does. The experiments look at each head, so keep that axis.""",
        {RETURN: f"{RETURN}.mean(dim=1)"},
    ),
    Mistake(
        "mutates-mask",
        """You change the caller's mask in place, so whoever uses it next gets a different one.
        Methods that end in an underscore, and assignments into a tensor, do this. Make a new
        tensor.""",
        {"(~mask,": "(mask.logical_not_(),"},
    ),
    Mistake(
        "unstable-softmax",
        """Your softmax fails on extreme scores: in float32, exp of 90 is infinite and exp of -110
        is 0, and the weights become NaN. Shifting all of a row's scores by the same amount changes
        no weight, so find a shift for each row that keeps exp small, or use PyTorch's softmax.""",
        {SOFTMAX: "scores.exp() / scores.exp().sum(dim=-1, keepdim=True)"},
    ),
    Mistake(
        "nan-gradients",
        """Your real tokens are right, but the gradients are NaN, so one training step would ruin
        the model. This happens when a whole row of scores is -inf, as when padded queries are
        hidden too. Hiding the padded keys is enough.""",
        {"(~mask,": "(~(mask & mask.transpose(-2, -1)),"},
    ),
    Mistake(
        "layer-built-in-forward",
        hints.LAYER_BUILT_IN_FORWARD,
        {PROJECT: "nn.Linear(self.embed_size, self.embed_size)(merged)"},
    ),
    Mistake(
        "dropout-in-eval",
        hints.DROPOUT_IN_EVAL,
        after_softmax("attention = nn.functional.dropout(attention, 0.1)"),
        {PROJECT: "self.fc_out(nn.Dropout(0.1)(merged))"},
    ),
    Mistake(
        "detached",
        hints.DETACHED,
        {GATHER: "attention.detach() @ v"},
        {"return out,": "return out.detach(),"},
    ),
    Mistake("no-attention-returned", shared.NO_ATTENTION_RETURNED, {RETURN: "return out"}),
    Mistake("swapped-return", shared.SWAPPED_RETURN, {RETURN: "return attention, out"}),
    Mistake(
        "hard-coded-device",
        hints.HARD_CODED_DEVICE,
        divide_by("torch.tensor(math.sqrt(self.head_dim)).cuda()"),
    ),
]

RIGHT_WAYS = [
    RightWay(
        "einsum",
        {
            SCORE: "torch.einsum('bhqd,bhkd->bhqk', q, k)",
            GATHER: "torch.einsum('bhqk,bhkd->bhqd', attention, v)",
        },
    ),
    RightWay(
        "bmm, with the heads in the batch",
        {SCORE: "q.flatten(0, 1).bmm(k.flatten(0, 1).mT).unflatten(0, (batch, -1))"},
    ),
    RightWay(
        "einops",
        {
            "q = self.queries": "from einops import rearrange\nq = self.queries",
            **split("rearrange({}, 'b l (h d) -> b h l d', h=self.heads)"),
            MERGE: "rearrange(gathered, 'b h l d -> b l (h d)')",
        },
    ),
    RightWay(
        "a loop over the heads",
        {
            SCORE: "torch.stack([q[:, h] @ k[:, h].mT for h in range(self.heads)], dim=1)",
            MERGE: "torch.cat(gathered.unbind(1), dim=-1)",
        },
    ),
    RightWay(
        "one fused product",
        before_scores(
            "layers = (self.queries, self.keys, self.values)\n"
            "weight, bias = map(torch.cat, zip(*(layer.parameters() for layer in layers)))\n"
            "if query is keys is values:\n"
            "    q, k, v = (query @ weight.T + bias).chunk(3, -1)"
        ),
    ),
    RightWay(
        "scaling the query", {**UNSCALED, **before_scores("q = q / math.sqrt(self.head_dim)")}
    ),
    RightWay(
        "scaling both sides",
        {
            **UNSCALED,
            **before_scores("q, k = (x / math.sqrt(self.head_dim) ** 0.5 for x in (q, k))"),
        },
    ),
    *(
        RightWay(
            f"a fill of {fill}, before scaling",
            {
                **UNSCALED,
                **fill_with(fill),
                "softmax(scores": "softmax(scores / math.sqrt(self.head_dim)",
            },
        )
        for fill in ("-1e4", "-1e20")
    ),
    *(
        RightWay(f"a fill of {fill}", fill_with(fill))
        for fill in ("-1e4", "-1e9", "-1e20", "torch.finfo(scores.dtype).min")
    ),
    RightWay("an additive mask", {FILL: "scores + (1 - mask.float()) * -1e4"}),
    RightWay("scaling the keys", {**UNSCALED, **before_scores("k = k / math.sqrt(self.head_dim)")}),
    RightWay("torch.where", {FILL: "torch.where(mask, scores, -1e9)"}),
    RightWay("mask == 0, in place", {FILL: "scores.masked_fill_(mask == 0, -math.inf)"}),
    RightWay(
        "a stable softmax by hand",
        {
            SOFTMAX: "(scores - scores.amax(-1, True)).exp()\n"
            "attention = attention / attention.sum(-1, True)"
        },
    ),
    RightWay(
        "padded queries zeroed", after_softmax(f"{GUARD}\n    attention = attention * mask.mT")
    ),
    RightWay("padded queries filled", {FILL: "scores.masked_fill(~(mask & mask.mT), -1e9)"}),
    RightWay(
        "dropout that obeys eval()",
        after_softmax("attention = nn.functional.dropout(attention, 0.1, self.training)"),
    ),
    RightWay("float64", {SOFTMAX: "torch.softmax(scores.double(), dim=-1).float()"}),
    RightWay(
        "an extra argument and buffer",
        {
            **divide_by("self.root"),
            "embed_size: int, heads: int)": "embed_size: int, heads: int, dropout: float = 0.0)",
            "self.fc_out = ": "self.register_buffer('root', torch.tensor(math.sqrt(self.head_dim)))"
            "\nself.fc_out = ",
        },
    ),
    RightWay(
        "a ready-made part, named but never run",
        before_scores("def self_test():\n    return nn.MultiheadAttention(4, 2)"),
    ),
]
