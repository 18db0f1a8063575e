"""Wrong and right ways to write `MiniTransformerEncoder`."""

from pa4.spec import hints
from pa4.spec.catalogue import Mistake, RightWay

from ...shared import hints as shared

SOLUTION = """
class MiniTransformerEncoder(nn.Module):
    def __init__(
        self,
        num_vocab: int,
        output_size: int,
        hidden_size: int,
        heads: int,
        device: torch.device | str | None = None,
    ) -> None:
        super().__init__()
        self.device = device
        self.embedding = nn.Embedding(num_vocab, hidden_size)
        with torch.no_grad():
            self.embedding.weight.mul_(0.001)
        self.pos_emb: nn.Module = PositionalEmbedding(hidden_size, device)
        self.multihead_attn_block = MultiHeadSelfAttention(hidden_size, heads)
        self.feedforward_block = nn.Sequential(
            nn.Linear(hidden_size, hidden_size),
            nn.LayerNorm(hidden_size),
            nn.ELU(),
            nn.Linear(hidden_size, hidden_size),
        )
        self.fc_out = nn.Linear(hidden_size, output_size)

    def forward(self, input_seq: Tensor) -> tuple[Tensor, Tensor]:
        batch, length = input_seq.shape
        positions = torch.arange(length, device=input_seq.device).unsqueeze(0)
        mask = (input_seq != PAD_ID).reshape(batch, 1, 1, length)
        words = self.embedding(input_seq)
        tokens = words + self.pos_emb(positions)
        attended, attention = self.multihead_attn_block(tokens, tokens, tokens, mask)
        hidden = self.feedforward_block(attended)
        logits = self.fc_out(hidden)
        return logits, attention
"""

POSITIONS = "torch.arange(length, device=input_seq.device).unsqueeze(0)"
MASK_SHAPE = ".reshape(batch, 1, 1, length)"
EMBED = "self.embedding(input_seq)"
ADD = " + self.pos_emb(positions)"
ATTEND = "(tokens, tokens, tokens, mask)"
FEED = "self.feedforward_block(attended)"
CLASSIFY = "self.fc_out(hidden)"
RETURN = "return logits, attention"

MISTAKES = [
    Mistake(
        "no-positions",
        """The position vectors never reach the attention block, so your model cannot tell one word
        order from another. See step 2, and check that step 4 uses the sum.""",
        {ADD: ""},
    ),
    Mistake(
        "ids-as-positions",
        """You hand pos_emb the token ids. It expects where each token stands, which is the same for
        every row whatever the words are. Look at step 2.""",
        {"pos_emb(positions)": "pos_emb(input_seq)"},
    ),
    Mistake(
        "positions-from-one",
        """Your positions start at 1. The first token stands at position 0, and the last at L-1.
        Look at step 2.""",
        {"arange(length,": "arange(1, length + 1,"},
    ),
    Mistake(
        "no-mask",
        """No mask hides padded keys from the attention block, so real tokens attend to padding
        and a result depends on how much there is. See step 3, and pass the mask on in step 4.""",
        {"tokens, mask)": "tokens, None)"},
        {"tokens, mask)": "tokens, torch.ones_like(mask))"},
    ),
    Mistake(
        "encoder-mask-inverted",
        """Your mask is True at the padding. The attention block expects True at real tokens, so it
        hides your words and keeps the padding. Look at the comparison in step 3.""",
        {"!= PAD_ID": "== PAD_ID"},
    ),
    Mistake(
        "mask-hides-unknown",
        """Your mask hides id 1, which is <UNK>: a real token. Only id 0 is padding. Look at the
        comparison in step 3.""",
        {"!= PAD_ID": "> 1"},
        {"!= PAD_ID": "!= 1"},
    ),
    Mistake(
        "mask-from-embeddings",
        """You build the mask from the embedded vectors. The vector of id 0 is not zero, so nothing
        is hidden. Only the ids tell what is padding. Look at step 3.""",
        {"tokens, mask)": "tokens, (words != 0).any(-1)[:, None, None])"},
        {"tokens, mask)": "tokens, (tokens.sum(-1) != 0)[:, None, None])"},
    ),
    Mistake(
        "mask-missing-axis",
        """Your mask has too few axes. Broadcasting lines axes up from the right, so its batch axis
        meets the heads or the queries: an error, or silently the wrong row's mask. See the shape in
        the attention block's docstring.""",
        {MASK_SHAPE: ".unsqueeze(1)"},
        {MASK_SHAPE: ""},
    ),
    Mistake(
        "mask-on-queries",
        """Your mask runs along the queries' axis, so real tokens still attend to padding. It must
        run along the keys. See the shape in the attention block's docstring.""",
        {MASK_SHAPE: ".reshape(batch, 1, length, 1)"},
    ),
    Mistake(
        "skips-attention",
        """The attention block's output never reaches the feed-forward block, so each token is
        classified without its context. Check what you pass from step 4 to step 5.""",
        {"block(attended)": "block(tokens)"},
    ),
    Mistake(
        "skips-feedforward",
        """The feed-forward block's output never reaches fc_out, so that block is never trained.
        Look at step 5, and check that you keep its result.""",
        {"fc_out(hidden)": "fc_out(attended)"},
    ),
    Mistake(
        "skips-classifier",
        """You return H numbers for each token, where the loss needs one for each class. The last
        layer of step 5 is missing, or its result is not what you return.""",
        {"return logits,": "return hidden,"},
    ),
    Mistake(
        "returns-probabilities",
        """You turn the logits into probabilities, or their logarithms. The loss applies its own
        softmax, and probabilities that pass through a second one barely train. Return the raw
        scores.""",
        {"return logits,": "return logits.softmax(-1),"},
        {"return logits,": "return logits.log_softmax(-1),"},
        {"return logits,": "return logits.softmax(1),"},
        {"return logits,": "return logits.log_softmax(1),"},
        {"return logits,": "return logits.sigmoid(),"},
    ),
    Mistake(
        "pooled-output",
        """You return one vector of logits for each row. forward returns one for every token, and
        the training loop picks position 0 itself. Keep the length axis.""",
        {"return logits,": "return logits[:, 0],"},
        {"return logits,": "return logits.mean(1),"},
    ),
    Mistake(
        "adds-residual",
        """You add a block's input back on to its output. The usual Transformer does, but the graded
        one has no residual connection. For the bonus, put it behind an argument that defaults to
        off.""",
        {"hidden = ": "attended = attended + tokens\nhidden = "},
        {"hidden = ": "attended = attended + tokens\nhidden = attended + "},
        {"hidden = ": "hidden = attended + "},
        {"hidden = ": "hidden = tokens + "},
    ),
    Mistake(
        "scales-embeddings",
        """You multiply the embeddings by √H, as the original paper does. The graded encoder has no
        such scale. For the bonus, put it behind an argument that defaults to off.""",
        {EMBED: f"{EMBED} * math.sqrt(self.embedding.embedding_dim)"},
        {"attended, attention =": "tokens *= tokens.shape[-1] ** 0.5\nattended, attention ="},
    ),
    Mistake(
        "extra-norm",
        """You normalise the vectors between the given blocks. The only norm in the graded encoder
        is the one inside the feed-forward block.""",
        {"block(attended)": "block(nn.functional.layer_norm(attended, attended.shape[-1:]))"},
        {"fc_out(hidden)": "fc_out(nn.functional.layer_norm(hidden, hidden.shape[-1:]))"},
    ),
    Mistake(
        "squeezes-batch",
        """Your code loses the batch axis when there is one row. A squeeze with no axis named
        removes every axis of size 1, and the last batch of an epoch may have just one example.""",
        {"return logits,": "return logits.squeeze(),"},
        {RETURN: f"{RETURN}.squeeze(0)"},
    ),
    Mistake(
        "no-attention-returned",
        shared.NO_ATTENTION_RETURNED,
        {RETURN: "return logits"},
        {RETURN: "return logits, None"},
    ),
    Mistake("swapped-return", shared.SWAPPED_RETURN, {RETURN: "return attention, logits"}),
    Mistake("dropout-in-eval", hints.DROPOUT_IN_EVAL, {EMBED: f"nn.functional.dropout({EMBED})"}),
    Mistake(
        "layer-built-in-forward",
        hints.LAYER_BUILT_IN_FORWARD,
        {CLASSIFY: "nn.Linear(*self.fc_out.weight.T.shape)(hidden)"},
    ),
    Mistake("detached", hints.DETACHED, {EMBED: f"{EMBED}.detach()"}),
    Mistake("hard-coded-device", hints.HARD_CODED_DEVICE, {POSITIONS: f"{POSITIONS}.cuda()"}),
]

RIGHT_WAYS = [
    RightWay("positions of shape (B, L)", {POSITIONS: "torch.arange(length).repeat(batch, 1)"}),
    RightWay("positions of shape (L,)", {POSITIONS: "torch.arange(length, device=self.device)"}),
    RightWay(
        "a call by keyword", {ATTEND: "(query=tokens, keys=tokens, values=tokens, mask=mask)"}
    ),
    RightWay("a mask by unsqueezing", {MASK_SHAPE: ".unsqueeze(1).unsqueeze(2)"}),
    RightWay(
        "adding in place",
        {f"tokens = words{ADD}": "tokens = words\ntokens += self.pos_emb(positions)"},
    ),
    RightWay(
        "a residual that defaults to off",
        {
            "input_seq: Tensor)": "input_seq: Tensor, residual: bool = False)",
            FEED: "self.feedforward_block(attended + tokens if residual else attended)",
        },
    ),
    RightWay(
        "dropout that obeys eval()",
        {EMBED: f"nn.functional.dropout({EMBED}, 0.1, self.training)"},
    ),
]
