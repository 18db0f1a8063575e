"""The settings of a fine-tuning run."""

import math
from dataclasses import dataclass

from toolbox.settings import check_limits, setting
from toolbox.speed import DEVICES, PRECISIONS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
READER = "distilbert/distilbert-base-cased-distilled-squad"


@dataclass(frozen=True)
class Config:
    """Each field becomes a flag, and is saved in the run record."""

    model: str = setting(ENCODER, "a name on Hugging Face, or a folder")
    random_weights: bool = setting(False, "start from random weights, and train the words too")
    train_words: bool = setting(False, "train the word embeddings, which are half of the weights")

    sense_level: int = setting(2, "levels of the sense to keep in the label", low=1, high=3)
    implicit_connectives: bool = setting(True, "keep the connectives that annotators inserted")
    max_len: int = setting(80, "tokens in an input, its three markers included", low=8)

    epochs: int = setting(1, "passes over the training data", low=1)
    batch_size: int = setting(32, "relations in each step", low=1)
    lr: float = setting(2e-4, "AdamW's learning rate at its peak", above=0, below=math.inf)
    warmup: float = setting(0.1, "share of the steps in which the rate rises", low=0, below=1)
    max_norm: float = setting(1.0, "of the gradients, for clipping", above=0)
    dropout: float = setting(0.1, "share of values to drop", low=0, below=1)
    seed: int = setting(0, "of the head, the batches and dropout", low=0, high=2**32 - 1)

    device: str = setting("auto", "where to train", *DEVICES)
    precision: str = setting("auto", "auto is bfloat16 where that is faster", *PRECISIONS)

    def __post_init__(self) -> None:
        check_limits(self)
