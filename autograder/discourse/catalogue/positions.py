"""Wrong and right ways to write `PositionalEmbedding`."""

from pa4.spec import hints
from pa4.spec.catalogue import Edit, Mistake, RightWay

SOLUTION = """
class PositionalEmbedding(nn.Module):
    def __init__(self, hidden_size: int, device: torch.device | str | None = None) -> None:
        super().__init__()
        if hidden_size % 2:
            raise ValueError(f"hidden_size must be even, not {hidden_size}")
        self.dim = hidden_size
        self.device = device

    def forward(self, x: Tensor) -> Tensor:
        half = self.dim // 2
        pair_index = torch.arange(half, device=x.device)
        frequencies = torch.exp(-math.log(10000.0) * pair_index / half)
        phases = x.unsqueeze(-1) * frequencies
        sines = torch.sin(phases)
        cosines = torch.cos(phases)
        pairs = torch.stack([sines, cosines], dim=-1)
        return pairs.flatten(start_dim=-2)
"""

START = "half = self.dim // 2"
INDEX = "torch.arange(half, device=x.device)"
FREQUENCIES = "torch.exp(-math.log(10000.0) * pair_index / half)"
PHASES = "x.unsqueeze(-1) * frequencies"
RETURN = "return pairs.flatten(start_dim=-2)"
ODD_COLUMN = "torch.cos(phases * frequencies[:2][-1] ** 0.5)"


def first(code: str) -> Edit:
    return {START: f"{code}\n{START}"}


def from_table(rows: str, lookup: str = "table[asked]") -> Edit:
    """Work out `rows` positions as a table, then look up those that were asked for."""
    return {
        **first(f"asked, x = x, torch.arange({rows})"),
        RETURN: f"table = pairs.flatten(start_dim=-2)\nreturn {lookup}",
    }


MISTAKES = [
    Mistake(
        "doubled-exponent",
        """Your frequencies fall twice as fast as they should. In the formula, i counts pairs of
        columns, so 2i is already the column's number. You double an index that counts columns, or
        divide 2i by half the width.""",
        {"* pair_index": "* 2 * pair_index"},
        {"* pair_index": "* 2 * pair_index", "torch.cos(phases)": ODD_COLUMN},
    ),
    Mistake(
        "halved-exponent",
        """Your frequencies fall half as fast as they should: the exponent is i/H, where the formula
        has 2i/H. Check whether your index counts pairs or columns, and what you divide it by.""",
        {"/ half)": "/ self.dim)"},
    ),
    Mistake(
        "half-dim-minus-one",
        """You divide the exponent by H/2 - 1, as some libraries do, so your last frequency is
        exactly 1/10000. The formula here never quite gets there. Compare your divisor with it.""",
        {"/ half)": "/ max(half - 1, 1))"},
        {"/ half)": "/ (half - 1))"},
    ),
    Mistake(
        "cosine-odd-index",
        """Your cosines use their own column's number, 2i+1, in the exponent. A sine and the cosine
        beside it share one frequency: both lines of the formula have 2i there.""",
        {"torch.cos(phases)": ODD_COLUMN},
    ),
    Mistake(
        "sin-cos-swapped",
        """Your sines and cosines have changed places. Position 0 should begin with sin(0) = 0, and
        yours begins with 1. Look at the order in which you join them.""",
        {"[sines, cosines]": "[cosines, sines]"},
    ),
    Mistake(
        "one-wave-twice",
        """You use the same function for both columns of a pair, so half of each vector repeats the
        other half. One column takes the sine and the other the cosine.""",
        {"cosines = torch.cos": "cosines = torch.sin"},
        {"sines = torch.sin": "sines = torch.cos"},
    ),
    Mistake(
        "growing-frequencies",
        """Your frequencies grow from 1 towards 10000, where they should decay. The formula divides
        the position by the power. Check the exponent's sign, and whether you multiply or
        divide.""",
        {"exp(-math": "exp(math"},
    ),
    Mistake(
        "wrong-base",
        """The base of your power is not 10000, so every frequency but the first is off. Count the
        zeros.""",
        {"(10000.0)": "(10000.0 / 10)"},
        {"(10000.0)": "(10000.0 * 10)"},
    ),
    Mistake(
        "wrong-logarithm",
        """Your logarithm does not undo your exponential, so the base is no longer 10000. exp pairs
        with the natural logarithm.""",
        {"math.log(": "math.log10("},
        {"math.log(": "math.log2("},
    ),
    Mistake(
        "starts-at-one",
        """You count from 1 where the formula counts from 0: either the positions or the pairs are
        shifted by one. Position 0 should give only zeros and ones, and the first frequency is
        1.""",
        {"x.unsqueeze(-1)": "(x + 1).unsqueeze(-1)"},
        {"arange(half,": "arange(1, half + 1,"},
    ),
    Mistake(
        "integer-division",
        """A division of yours rounds down, so fractions are lost and frequencies or phases collapse
        to the same few values. Look for `//`, or an integer dtype, in the exponent and the
        phases.""",
        {"pair_index / half": "(pair_index // half)"},
        {PHASES: f"torch.floor({PHASES} + 1e-4)"},
        {"pair_index / half": "pair_index // half"},
        {FREQUENCIES: "torch.exp(2 * pair_index * (-math.log(10000.0) // self.dim))"},
    ),
    Mistake(
        "ignores-input",
        """You count 0 to L-1 yourself, and use only the shape of x. x holds the positions, which
        may come in any order and differ between rows. The phases must come from its values.""",
        first("x = torch.arange(x.shape[1]).expand(x.shape)"),
    ),
    Mistake(
        "indexed-by-batch",
        """Your vectors follow the row's number, not the position: every token of a row gets the
        same one. Code written for inputs of shape (L, B) does this. Here axis 0 is the batch, and
        the positions are the values in x.""",
        first("x = torch.arange(x.shape[0]).unsqueeze(1).expand(x.shape)"),
        from_table("512", "table[: len(asked)].unsqueeze(1)"),
    ),
    Mistake(
        "stale-cache",
        """You keep something from the first call and reuse it, so a later call with other positions
        gets old values or fails. Either work the vectors out on each call, or make sure that what
        you keep covers what is asked.""",
        from_table("vars(self).setdefault('rows', int(x.max()) + 1)"),
        first("x = vars(self).setdefault('first', x)"),
    ),
    Mistake(
        "hard-coded-size",
        """A size in your code is a fixed number, so it works only at that size or up to it. The
        width comes from self.dim, B and L come from x, and positions go up to 511.""",
        {"pair_index / half": "pair_index / 128"},
        {"pair_index / half": "pair_index / 256"},
        {START: "half = 128"},
        from_table("60"),
        from_table("500"),
        {RETURN: "return pairs.reshape(*x.shape, 256)"},
        {RETURN: "return pairs.reshape(-1, 60, self.dim)"},
    ),
    Mistake(
        "table-sized-by-length",
        """You make a table with L rows and look positions up in it. A position can be larger than
        the input is long: x may be [[300, 7]].""",
        from_table("x.shape[1]"),
    ),
    Mistake(
        "adds-input",
        """You add x to the vectors. Here x holds positions, not word embeddings, and this module
        returns the position vectors alone. The encoder does the adding.""",
        {RETURN: f"{RETURN} + x.unsqueeze(-1)"},
    ),
    Mistake(
        "wrong-dtype",
        """Your result is not float32, which is what the rest of the model works in. NumPy makes
        float64, and a tensor made like x holds integers. Check the dtype of what you return.""",
        {RETURN: f"{RETURN}.double()"},
        {RETURN: f"{RETURN}.long()"},
    ),
    Mistake(
        "learned-positions",
        """Your vectors take a gradient, so training would move them away from the formula. Nothing
        here is a parameter: keep what you store in a buffer or a plain tensor.""",
        {PHASES: "x.unsqueeze(-1) * nn.Parameter(frequencies)"},
    ),
    Mistake("hard-coded-device", hints.HARD_CODED_DEVICE, {INDEX: f"{INDEX}.cuda()"}),
]

RIGHT_WAYS = [
    RightWay("sines, then cosines", {"cosines], dim=-1)": "cosines], dim=-2)"}, layout=True),
    RightWay("frequencies by pow", {FREQUENCIES: "torch.pow(10000.0, -2 * pair_index / self.dim)"}),
    RightWay("frequencies by a reciprocal", {FREQUENCIES: "1 / 10000 ** (pair_index / half)"}),
    RightWay(
        "frequencies by a Python loop",
        {FREQUENCIES: "torch.tensor([10000 ** (-i / half) for i in range(half)])"},
    ),
    RightWay(
        "NumPy, in float64",
        {
            **first("import numpy"),
            PHASES: "torch.tensor(x.numpy()[..., None] / 10000 ** (numpy.arange(half) / half))",
            RETURN: f"{RETURN}.float()",
        },
    ),
    RightWay("a table of 512 rows", from_table("512")),
    RightWay("a table in halves", {**from_table("512"), "cosines], dim=-1)": "cosines], dim=-2)"}),
    RightWay(
        "frequencies from the even columns",
        {
            FREQUENCIES: "torch.exp(torch.arange(0, self.dim, 2) * (-math.log(10000) / self.dim))",
        },
    ),
    RightWay(
        "wavelengths from a rate",
        {
            FREQUENCIES: "torch.exp(pair_index * 2 * math.log(10000) / self.dim)",
            "x.unsqueeze(-1) *": "x.unsqueeze(-1) /",
        },
    ),
    RightWay(
        "a phase for every column",
        first(
            "columns = torch.arange(self.dim)\n"
            "angles = x[..., None] / 10000 ** ((columns - columns % 2) / self.dim)\n"
            "return torch.where(columns // 2 * 2 == columns, angles.sin(), angles.cos())"
        ),
    ),
    RightWay(
        "a table of wavelengths",
        {**from_table("512"), PHASES: "x[:, None] / 10000 ** (2 * pair_index / self.dim)"},
    ),
    RightWay(
        "a buffer that grows",
        {
            "self.dim = hidden_size": "self.dim = hidden_size\n"
            "self.register_buffer('table', torch.empty(0, hidden_size))",
            **first(
                "if x.max() < len(self.table):\n    return self.table[x]\n"
                "asked, x = x, torch.arange(int(x.max()) + 1)"
            ),
            RETURN: "self.table = pairs.flatten(start_dim=-2)\nreturn self.table[asked]",
        },
    ),
    RightWay("the given device", {"half, device=x.device": "half, device=self.device"}),
    RightWay("a print", first("print(x.shape)")),
]
