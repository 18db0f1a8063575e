"""Wrong and right ways to write `BiGRU` and `SpanOutput`."""

from pa4.spec import hints as common
from pa4.spec.catalogue import Edit, Mistake, RightWay

from . import hints

SOLUTION = """
class BiGRU(nn.Module):
    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forward_gru = nn.GRU(input_size, hidden_size, batch_first=True)
        self.backward_gru = nn.GRU(input_size, hidden_size, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(dim=1, keepdim=True)
        places = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, lengths - 1 - places, places)
        def reverse(rows: Tensor) -> Tensor:
            return rows.gather(1, mirrored.unsqueeze(2).expand_as(rows))
        forward_states, _ = self.forward_gru(inputs)
        backward_states, _ = self.backward_gru(reverse(inputs))
        return torch.cat([forward_states, reverse(backward_states)], dim=2)


class SpanOutput(nn.Module):
    def __init__(self, input_size: int, hidden_size: int, shared: bool = True) -> None:
        super().__init__()
        self.shared = shared
        self.start_layer = nn.Linear(2 * hidden_size, 1)
        self.end_layer = nn.Linear(2 * hidden_size, 1)
        self.start_gru = BiGRU(input_size, hidden_size)
        self.end_gru = self.start_gru if shared else BiGRU(input_size, hidden_size)

    def forward(self, blended: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        start_states = self.start_gru(blended, mask)
        end_states = start_states if self.shared else self.end_gru(blended, mask)
        start_logits = self.start_layer(start_states).squeeze(2)
        end_logits = self.end_layer(end_states).squeeze(2)
        def normalise(logits: Tensor) -> Tensor:
            return logits.masked_fill(~mask, -math.inf).log_softmax(dim=1)
        return normalise(start_logits), normalise(end_logits)
"""

MIRROR = "torch.where(mask, lengths - 1 - places, places)"
BACKWARD = "self.backward_gru(reverse(inputs))"
JOIN = "torch.cat([forward_states, reverse(backward_states)], dim=2)"
END_GRU = "self.start_gru if shared else BiGRU(input_size, hidden_size)"
END_STATES = "start_states if self.shared else self.end_gru(blended, mask)"
NORMALISE = "logits.masked_fill(~mask, -math.inf).log_softmax(dim=1)"
ONE_GRU = {
    "self.forward_gru = nn.GRU(input_size, hidden_size, batch_first=True)": "",
    "self.backward_gru = nn.GRU(input_size, hidden_size, batch_first=True)": (
        "self.gru = nn.GRU(input_size, hidden_size, batch_first=True, bidirectional=True)"
    ),
}
PACK = "nn.utils.rnn.pack_padded_sequence"
UNPACK = "nn.utils.rnn.pad_packed_sequence"
SORT = "lengths, order = mask.sum(1).sort(descending=True)"
SORTED_STATES = (
    f"{UNPACK}(self.gru({PACK}(inputs[order], lengths, True))[0], True, 0, len(mask.T))[0]"
)
PACKED = f"self.gru({PACK}(inputs, mask.sum(1), True, enforce_sorted=False))[0]"


def with_one_gru(code: str) -> Edit:
    return {**ONE_GRU, "lengths = mask.sum(": f"{code}\nlengths = mask.sum("}


MISTAKES = [
    Mistake(
        "gru-reads-padding",
        """Your backward GRU starts at the end of the padded row, so it has read the padding before
        it meets a real token. It must start at each row's last real token. See step 2.""",
        {MIRROR: "places.flip(0).expand_as(mask)"},
        {
            MIRROR: "places.flip(0).expand_as(mask)",
            BACKWARD: "self.backward_gru(reverse(inputs * mask[..., None]))",
        },
        with_one_gru("return self.gru(inputs)[0]"),
    ),
    Mistake(
        "unsorted-after-packing",
        """You sort the rows by length, and return them in that order, or in some other wrong one.
        Row b of the result must belong to row b of the input. Undo the sort with its inverse, or
        let the packing do the sorting.""",
        with_one_gru(f"{SORT}\nreturn {SORTED_STATES}"),
        with_one_gru(f"{SORT}\nreturn {SORTED_STATES}[order]"),
        with_one_gru(f"{SORT}\nreturn {SORTED_STATES.replace('True, 0,', 'True, -1,')}"),
    ),
    Mistake(
        "output-too-short",
        """Your result is only as long as the longest real row. When that row is padded too, the
        result no longer lines up with the mask. Unpacking can be told the length to pad to.""",
        with_one_gru(f"return {UNPACK}({PACKED}, True)[0]"),
    ),
    Mistake(
        "states-left-reversed",
        """The backward GRU's states are still in reversed order, so each sits beside another
        token's forward state. See step 4.""",
        {"reverse(backward_states)": "backward_states"},
        {"reverse(backward_states)": "backward_states.flip(1)"},
    ),
    Mistake(
        "never-reversed",
        """Your backward GRU reads from left to right, like the other.
        See step 2.""",
        {MIRROR: "places.expand_as(mask)"},
        {BACKWARD: "self.backward_gru(inputs)"},
    ),
    Mistake(
        "one-gru-both-ways",
        """You run one GRU in both directions, or each in the other's. `forward_gru` reads left to
        right, and `backward_gru` right to left.""",
        {BACKWARD: "self.forward_gru(reverse(inputs))"},
        {"self.forward_gru(inputs)": "self.backward_gru(inputs)"},
    ),
    Mistake(
        "direction-order",
        """You put the backward state first. See step 5.""",
        {JOIN: "torch.cat([reverse(backward_states), forward_states], dim=2)"},
    ),
    Mistake(
        "start-layer-reused",
        """You score the start and the end with one and the same layer. Even a shared GRU has two
        layers on top, since the first and the last word of an answer look different.""",
        {"self.end_layer(": "self.start_layer("},
        {"self.start_layer(": "self.end_layer("},
        {"normalise(end_logits)": "normalise(start_logits)"},
    ),
    Mistake(
        "end-gru-unused",
        """When the GRUs are not shared, you still score the end from the start's states, so
        `end_gru` learns nothing. Look at step 1.""",
        {END_STATES: "start_states"},
    ),
    Mistake(
        "unmasked-output",
        """Your log-softmax gives probability to the padding, so the reader can answer with it,
        and the real tokens' probabilities depend on it. Hide it in the logits, before the softmax,
        with a value that loses to every real one. See step 3.""",
        {NORMALISE: "logits.log_softmax(dim=1)"},
        {NORMALISE: "(logits * mask).log_softmax(dim=1)"},
        {"normalise(end_logits)": "end_logits.log_softmax(1)"},
        {"normalise(start_logits)": "start_logits.log_softmax(1)"},
    ),
    Mistake(
        "returns-probabilities",
        """You return probabilities. The loss takes their logarithms. See step 3.""",
        {".log_softmax(dim=1)": ".softmax(dim=1)"},
    ),
    Mistake(
        "returns-logits",
        """You return the logits as they are. They must become log-probabilities. See step 3.""",
        {".log_softmax(dim=1)": ""},
    ),
    Mistake(
        "log-of-softmax",
        """You take a softmax and then its logarithm. A small probability rounds to 0, or to the
        small number that you add, and then its logarithm is wrong and teaches nothing. PyTorch
        has one function that does both steps safely.""",
        {".log_softmax(dim=1)": ".softmax(dim=1).clamp_min(1e-12).log()"},
    ),
    Mistake(
        "not-shared",
        """With shared=True you still build two GRUs, which train apart. A copy starts out equal,
        but is another module. Both names must refer to the very same one.""",
        {END_GRU: "BiGRU(input_size, hidden_size)", END_STATES: "self.end_gru(blended, mask)"},
        {END_GRU: "BiGRU(input_size, hidden_size)"},
    ),
    Mistake(
        "always-shared",
        """With shared=False you still use one GRU under both names. Each needs weights of its
        own then.""",
        {END_GRU: "self.start_gru"},
    ),
    Mistake("weak-fill", hints.WEAK_FILL, {NORMALISE: NORMALISE.replace("-math.inf", "-100")}),
    Mistake(
        "nan-gradients",
        hints.NAN_GRADIENTS,
        {".log_softmax(dim=1)": ".double().softmax(dim=1).log().float()"},
    ),
    Mistake(
        "bare-squeeze",
        hints.BARE_SQUEEZE,
        {"normalise(end_logits)": "normalise(end_logits).squeeze()"},
    ),
    Mistake("detached", common.DETACHED, {JOIN: f"{JOIN}.detach()"}),
]

RIGHT_WAYS = [
    RightWay("packing", with_one_gru(f"return {UNPACK}({PACKED}, True, 0, len(mask.T))[0]")),
    RightWay(
        "sorting, then packing", with_one_gru(f"{SORT}\nreturn {SORTED_STATES}[order.argsort()]")
    ),
    RightWay(
        "a loop over the rows",
        {
            "return rows.gather(1, mirrored.unsqueeze(2).expand_as(rows))": (
                "pairs = zip(rows, mask.sum(1))\n"
                "return torch.stack([torch.cat([row[:n].flip(0), row[n:]]) for row, n in pairs])"
            )
        },
    ),
    RightWay("padding that is clamped", {MIRROR: "(lengths - 1 - places).clamp_min(0)"}),
    RightWay("padding that is zeroed", {JOIN: f"{JOIN} * mask.unsqueeze(2)"}),
    RightWay("a shared GRU run twice", {END_STATES: "self.end_gru(blended, mask)"}),
    RightWay("no end_gru when shared", {"self.start_gru if shared": "None if shared"}),
    RightWay("a fill of -1e4", {NORMALISE: NORMALISE.replace("-math.inf", "-1e4")}),
    RightWay("an additive mask", {NORMALISE: "(logits - 1e30 * ~mask).log_softmax(-1)"}),
]
