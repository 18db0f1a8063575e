"""What `[variant]` in course.toml can change in this part, and the phrases that spell it."""

from itertools import permutations
from typing import Any

from pa4.spec.variants import Setting, number

TEXTS = ("handouts/discourse*", "notebooks/discourse/*")
FIELDS = ("arg1", "arg2", "connective")


def spell_base(base: Any) -> list[str]:
    return [str(number(base, 100, 100_000, whole=True))]


def find_base(base: int) -> str:
    digits = str(base).rstrip("0")
    return rf"(?<![\w.])({base}|{base:_}|{digits}(\.0*)?e\+?0?{len(str(base)) - len(digits)})\b"


def spell_scale(factor: Any) -> list[str]:
    """The scores are divided by the root of `factor` times a head's width."""
    times = "" if number(factor, 0.25, 8) == 1 else f"{factor:g}"
    return [
        f"math.sqrt({times and f'{times} * '}self.head_dim)",
        f"math.sqrt({times and f'{times} * '}head_dim)",
        f"√({times}·head_dim)" if times else "√head_dim",
        rf"\top}}{{\sqrt{{{times}d}}}}",
        f"SCORES_SCALE = {factor:g}",
    ]


def spell_layout(layout: Any) -> list[str]:
    fields = layout.lower().replace(",", " ").split() if isinstance(layout, str) else []
    if sorted(fields) != sorted(FIELDS):
        raise ValueError(f'must be "{" ".join(FIELDS)}" in any order, not {layout!r}')
    names = [field.capitalize() for field in fields]
    return [
        ", SEP, ".join(f"*{field}" for field in fields),
        f"first, second, third = {', '.join(fields)}",
        " [SEP] ".join(names),
        r"\ \text{[SEP]}\ ".join(rf"\text{{{name}}}" for name in names),
    ]


SETTINGS = [
    Setting(
        "positions-base",
        task="positions",
        about="the base of the frequencies",
        default=10000,
        others=(2000, 5000, 20000, 50000),
        spell=spell_base,
        files=("solution_src/model.py", "autograder/discourse/*positions.*", *TEXTS),
        find=find_base,
    ),
    Setting(
        "scores-scale",
        task="attention",
        about="the factor of head_dim under the scores' square root",
        default=1,
        others=(0.5, 2, 4),
        spell=spell_scale,
        files=(
            "solution_src/model.py",
            "solution_src/pretrained/borrowed.py",
            "autograder/discourse/*attention.*",
            *TEXTS,
        ),
        find=lambda factor: r"sqrt|\*\* *\(?-? *(0?\.5|1 */ *2)",
    ),
    Setting(
        "item-layout",
        task="dataset",
        about="the order of an item's fields",
        default=" ".join(FIELDS),
        others=[" ".join(order) for order in permutations(FIELDS)],
        spell=spell_layout,
        files=("solution_src/corpus.py", "autograder/discourse/*dataset.*", *TEXTS),
        find=lambda layout: r"(?i)\bsep|_sep",
    ),
]
