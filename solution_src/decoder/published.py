"""Opens a published Llama model, from Hugging Face or a folder, and loads it into your layers."""

import math
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from toolbox.errors import RunError
from toolbox.hub import model_file
from toolbox.json_files import read_json

from .conventions import GAIN_OFFSET, ROPE_TURN
from .llama import Decoder, Sizes
from .tokenizer import Tokenizer

MOST_WEIGHTS = 2 * 10**9
MOST_LAYERS = 100
SIZES = {
    "vocab_size": "vocab_size",
    "size": "hidden_size",
    "inner_size": "intermediate_size",
    "layers": "num_hidden_layers",
    "heads": "num_attention_heads",
    "kv_heads": "num_key_value_heads",
    "max_length": "max_position_embeddings",
    "base": "rope_theta",
    "eps": "rms_norm_eps",
}
# Your layers would get anything else wrong in silence.
USUAL = {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False, "rope_type": "default"}
IN_A_BLOCK = {
    "attention_norm.gain": "input_layernorm",
    "attention.queries.weight": "self_attn.q_proj",
    "attention.keys.weight": "self_attn.k_proj",
    "attention.values.weight": "self_attn.v_proj",
    "attention.output.weight": "self_attn.o_proj",
    "feed_norm.gain": "post_attention_layernorm",
    "gate.weight": "mlp.gate_proj",
    "up.weight": "mlp.up_proj",
    "down.weight": "mlp.down_proj",
}


class Published:
    def __init__(self, name: str) -> None:
        self.name = name
        config = read_json(model_file(name, "config.json"))
        kind = config.get("model_type") if isinstance(config, dict) else None
        if kind != "llama":
            raise RunError(f"{name} has the architecture {kind!r}. Your code fits 'llama'.")
        try:
            self.sizes = _sizes_in(config)
        except ValueError as error:
            raise RunError(f"{name} does not fit your code: in config.json, {error}.") from None
        self._is_tied = bool(config.get("tie_word_embeddings"))
        ends = config.get("eos_token_id")
        self.end_id = ends[0] if isinstance(ends, list) and ends else ends
        self.tokenizer = Tokenizer(model_file(name, "tokenizer.json"))
        ids = [*self.tokenizer.ids.values(), *self.tokenizer.special.values()]
        if max(ids, default=0) >= self.sizes.vocab_size:
            raise RunError(f"{name} has more tokens than its config.json allows for.")

    @torch.no_grad()
    def decoder(self) -> Decoder:
        """Only safetensors are read: the older format is a pickle, which can run any code."""
        path = model_file(self.name, "model.safetensors")
        decoder = Decoder(self.sizes).eval().requires_grad_(False)
        if self._is_tied:
            decoder.logits.weight = decoder.words.weight
        own = dict(decoder.named_parameters(remove_duplicate=False))
        try:
            with safe_open(path, "pt") as stored:
                for ours, theirs in self._names().items():
                    if ours not in own:
                        raise RunError(f"Your Decoder has no {ours}. Keep the given names.")
                    weight = stored.get_tensor(f"{theirs}.weight")
                    if weight.shape != own[ours].shape:
                        shape = tuple(own[ours].shape)
                        raise RunError(f"{self.name} has no {theirs} of shape {shape}.")
                    self._adapt(ours, own[ours].copy_(weight))
        except SafetensorError as error:
            raise RunError(f"{path} is damaged, or lacks a weight: {error}") from None
        return decoder

    def _names(self) -> dict[str, str]:
        names = {"words.weight": "model.embed_tokens", "final_norm.gain": "model.norm"}
        if not self._is_tied:
            names["logits.weight"] = "lm_head"
        for layer in range(self.sizes.layers):
            for ours, theirs in IN_A_BLOCK.items():
                names[f"block{layer}.{ours}"] = f"model.layers.{layer}.{theirs}"
        return names

    def _adapt(self, name: str, weight: Tensor) -> None:
        """Change a weight so that it gives the same results under this course's conventions."""
        if name.endswith(".gain"):
            weight -= GAIN_OFFSET
        elif name.endswith((".queries.weight", ".keys.weight")):
            half = self.sizes.size // self.sizes.heads // 2
            weight.view(-1, 2, half, self.sizes.size)[:, 1] *= ROPE_TURN


def _sizes_in(config: dict[str, Any]) -> Sizes:
    rotary = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if not isinstance(rotary, dict):
        raise ValueError(f"the rotary settings are {rotary!r}")
    defaults = {"num_key_value_heads": config.get("num_attention_heads"), "rope_theta": 10000}
    config = {**defaults, "rope_type": rotary.get("type", "default"), **config, **rotary}
    for key, value in USUAL.items():
        if config.get(key, value) != value:
            raise ValueError(f"{key} is {config[key]!r}, and not {value!r}")
    for ours, theirs in SIZES.items():
        value, kinds = config.get(theirs), (int, float) if ours in ("base", "eps") else (int,)
        if type(value) not in kinds or not 0 < (value or 0) < math.inf:
            raise ValueError(f"{theirs} must be a positive number, not {value!r}")
    sizes = Sizes(**{ours: config[theirs] for ours, theirs in SIZES.items()})
    head_size = config.get("head_dim") or sizes.size // sizes.heads
    if head_size * sizes.heads != sizes.size or head_size % 2 or sizes.heads % sizes.kv_heads:
        raise ValueError("the heads do not share the width evenly")
    rows = 2 * sizes.vocab_size + sizes.layers * (4 * sizes.size + 3 * sizes.inner_size)
    if rows * sizes.size > MOST_WEIGHTS or sizes.layers > MOST_LAYERS:
        raise ValueError(f"the sizes pass {MOST_WEIGHTS:,} weights or {MOST_LAYERS} layers")
    return sizes
