"""The settings of a run, and the ladder: each rung changes a few of them from the rung before."""

import argparse
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from toolbox import settings

setting = partial(settings.setting, low=1, below=2**31)


@dataclass(frozen=True)
class Config:
    """Each field becomes a flag. The defaults are those of the first rung."""

    attention: str = setting("basic", "between paragraph and question", "basic", "bidaf")
    joint_span: bool = setting(False, "pick start and end together")
    max_span: int = setting(15, "most tokens after the first, in a joint span", low=0)
    features: bool = setting(False, "give each paragraph token its features")
    vector_size: int = setting(100, "take the corpus's word vectors that are nearest this size")
    output: str = setting("relu", "the output layer", "relu", "two-gru", "shared-gru")
    hidden_size: int = setting(200, "of every GRU")

    question_features: bool = setting(False, "give question tokens the features too")
    characters: bool = setting(False, "add a CNN over each word's characters")
    tuned_words: int = setting(0, "train the vectors of this many common words", low=0)
    aligned: bool = setting(False, "give each paragraph token the question words most like it")
    extra_layers: int = setting(0, "more biGRUs before the output layer", low=0)
    schedule: str = setting("decay", "of the learning rate", "constant", "decay")
    averaging: bool = setting(False, "score a moving average of the weights")

    epochs: int = setting(2, "passes over the training data")
    batch_size: int = setting(50, "questions in each step")
    lr: float = setting(0.001, "Adam's learning rate", low=1e-9, below=math.inf)
    dropout: float = setting(0.15, "share of each layer's input to drop", low=0, below=1)
    l2: float = setting(0.0, "weight of the L2 penalty", low=0, below=math.inf)
    max_paragraph: int = setting(400, "tokens; longer paragraphs are not trained on")
    max_question: int = setting(30, "tokens; longer questions are cut")
    train_questions: int = setting(0, "train on this many questions; 0 is all", low=0)
    dev_questions: int = setting(0, "score on this many questions; 0 is all", low=0)
    seed: int = setting(0, "of the weights, the batches and dropout", low=0)
    precision: str = setting("auto", "auto is bfloat16 where that is faster", "auto", "float32")
    self_attention: bool = setting(False, "let the paragraph attend to itself before the output")

    def __post_init__(self) -> None:
        settings.check_limits(self)


class Rung(NamedTuple):
    adds: str
    changes: dict[str, Any]
    reported: tuple[float, float] | None  # dev F1 and EM in Truong and Lee-Heidenreich's report


LADDER = {
    "baseline": Rung("Dot-product attention and a ReLU layer", {}, (44.0, 34.8)),
    "bidaf": Rung("Attention in both directions", {"attention": "bidaf"}, (51.4, 41.6)),
    "span": Rung("The best joint span", {"joint_span": True}, (58.8, 47.2)),
    "features": Rung("Features on each paragraph token", {"features": True}, (68.8, 57.7)),
    "vectors": Rung("Word vectors of 300 values", {"vector_size": 300}, (70.7, 59.9)),
    "two-gru": Rung("A biGRU for start and one for end", {"output": "two-gru"}, (71.0, 59.8)),
    "shared-gru": Rung("One biGRU for both start and end", {"output": "shared-gru"}, (74.4, 63.7)),
    "hidden-100": Rung("Hidden size 100", {"hidden_size": 100}, (74.4, 63.5)),
    "best": Rung(
        "An aligned question, a second biGRU, tuned words, a lower rate and a third epoch",
        {
            "aligned": True,
            "question_features": True,
            "extra_layers": 1,
            "tuned_words": 1000,
            "lr": 0.0006,
            "epochs": 3,
        },
        None,
    ),
}

DEFAULT_RUNG = "hidden-100"
# These tell one rung from another.
RUNG_SETTINGS = (
    "attention",
    "joint_span",
    "features",
    "vector_size",
    "output",
    "hidden_size",
    "aligned",
)

# The short ladder has only the large steps. Its readers are small, and see each question once.
SHORT_RUNGS = ("baseline", "bidaf", "span", "features", "shared-gru")
SHORT = {"hidden_size": 64, "vector_size": 300, "epochs": 1, "lr": 0.002, "dropout": 0.0}


def config_of(rung: str, **overrides: Any) -> Config:
    config = Config()
    for name in list(LADDER)[: list(LADDER).index(rung) + 1]:
        config = replace(config, **LADDER[name].changes)
    return replace(config, **overrides)


def nearest_rung(config: Config) -> str:
    """Name the rung that these settings are most like. The default rung wins a tie."""

    def distance(rung: str) -> int:
        usual = config_of(rung)
        return sum(getattr(config, name) != getattr(usual, name) for name in RUNG_SETTINGS)

    return min([DEFAULT_RUNG, *LADDER], key=distance)


def add_flags(parser: argparse.ArgumentParser) -> None:
    means = " ".join(f"{settings.flag(name)} {value}" for name, value in SHORT.items())
    parser.add_argument("--short", action="store_true", help=f"for a laptop: {means}")
    settings.add_flags(parser, Config, "Brackets hold the first rung's value.", defaults=False)


def overrides_in(args: argparse.Namespace) -> dict[str, Any]:
    """The settings whose flags were given."""
    return (SHORT if vars(args).get("short") else {}) | settings.settings_in(args, Config)
