"""Opens a published model, from Hugging Face or a folder, and pours its weights into yours."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from toolbox.errors import RunError
from toolbox.hub import model_file
from toolbox.json_files import read_json

from .bert import PAD_ID, Architecture, Bert
from .borrowed import SCORES_SCALE, lend_attention
from .families import FAMILIES, Family

MOST_WEIGHTS = 10**9
MOST_LAYERS = 100


class Published:
    """A model by its name on Hugging Face, or by its folder. A file is fetched when needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        config = read_json(model_file(self.name, "config.json"))
        self.kind = str(config.get("model_type")) if isinstance(config, dict) else "None"
        if self.kind not in FAMILIES:
            known = " and ".join(FAMILIES)
            raise RunError(f"{name} has the architecture {self.kind!r}. Your code fits {known}.")
        self.family = FAMILIES[self.kind]
        try:
            self.architecture = _architecture_in(config, self.family)
        except ValueError as error:
            raise RunError(f"{name} does not fit your code: in config.json, {error}.") from None

    def tokenizer(self) -> Tokenizer:
        path = model_file(self.name, "tokenizer.json")
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise RunError(f"{path} is not a tokenizer: {error}") from None
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if tokenizer.token_to_id("[PAD]") != PAD_ID or len(tokenizer.encode("").ids) != 2:
            raise RunError(f"{path} must add [CLS] and [SEP], and have [PAD] as id {PAD_ID}.")
        if tokenizer.get_vocab_size() > self.architecture.vocab_size:
            raise RunError(f"{path} has more tokens than config.json allows for.")
        tokenizer.encode_special_tokens = True  # "[SEP]" in a text is text, and not a marker.
        return tokenizer

    def bert(self, dropout: float = 0.0, random_weights: bool = False) -> Bert:
        """Build your `Bert` in this model's sizes, with its weights or with random ones."""
        lend_attention()
        bert = Bert(replace(self.architecture, dropout=dropout))
        for ours, theirs in self.family.layer_names(self.architecture.layers).items():
            try:
                layer = bert.get_submodule(ours)
            except AttributeError:
                raise RunError(f"Your Bert has no layer {ours}. Keep the given names.") from None
            if random_weights:
                randomise(layer)
            else:
                scale = math.sqrt(SCORES_SCALE) if ours.endswith(".queries") else 1
                self.fill(layer, theirs, scale)
        return bert

    @torch.no_grad()
    def fill(self, layer: nn.Module, name: str, scale: float = 1) -> None:
        """Give one of our layers the weights of the published layer with this name."""
        for ours, theirs in (("weight", "weight"), ("gain", "weight"), ("bias", "bias")):
            if (weight := getattr(layer, ours, None)) is not None:
                found = self.weights.get(f"{name}.{theirs}")
                if found is None or found.shape != weight.shape:
                    shape = tuple(weight.shape)
                    raise RunError(f"{self.name} has no {name}.{theirs} of shape {shape}.")
                weight.copy_(scale * found.float())

    @cached_property
    def weights(self) -> dict[str, Tensor]:
        """Only safetensors are read: the older format is a pickle, which can run any code."""
        path = model_file(self.name, "model.safetensors")
        try:
            stored = load_file(path)
        except SafetensorError as error:
            raise RunError(f"{path} is damaged, or is not a safetensors file: {error}") from None
        return {self._plain(name): weight for name, weight in stored.items()}

    def _plain(self, name: str) -> str:
        """A model with a head starts its names with its kind, and the first BERTs used Greek."""
        name = name.removeprefix(f"{self.kind}.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def randomise(layer: nn.Module) -> None:
    """Start a layer as BERT's started, before it was pretrained."""
    if isinstance(layer, nn.Linear | nn.Embedding):
        nn.init.normal_(layer.weight, std=0.02)
    if isinstance(layer, nn.Linear):
        nn.init.zeros_(layer.bias)


def _architecture_in(config: dict[str, Any], family: Family) -> Architecture:
    """Refuse whatever your blocks would get wrong in silence."""
    usual = {family.activation: "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    for key, value in usual.items():
        if config.get(key, value) != value:
            raise ValueError(f"{key} is {config[key]!r}, and not {value!r}")

    sizes: dict[str, Any] = {"segments": 0, "eps": Architecture.eps}
    for ours, theirs in family.sizes.items():
        sizes[ours] = value = config.get(theirs, sizes.get(ours))
        if type(value) is not (float if ours == "eps" else int) or not 0 < value < math.inf:
            raise ValueError(f"{theirs} must be a positive number, not {value!r}")
    found = Architecture(**sizes)
    if found.hidden_size % found.heads:
        raise ValueError(f"{found.heads} heads cannot share a width of {found.hidden_size}")
    rows = found.vocab_size + found.max_positions + found.segments
    rows += found.layers * (4 * found.hidden_size + 2 * found.inner_size)
    if rows * found.hidden_size > MOST_WEIGHTS or found.layers > MOST_LAYERS:
        raise ValueError(f"the sizes pass {MOST_WEIGHTS:,} weights or {MOST_LAYERS} layers")
    return found
