"""What each family of published models calls our sizes and our layers."""

from typing import NamedTuple


class Family(NamedTuple):
    sizes: dict[str, str]  # the key in config.json, for each field of `Architecture`
    activation: str  # likewise
    embeddings: dict[str, str]  # their name for each layer of `Embeddings`
    blocks: str  # what they put before a block's number
    block: dict[str, str]  # their name for each layer of `Block`

    def layer_names(self, layers: int) -> dict[str, str]:
        """Give their name for each layer of a `Bert` with this many blocks."""
        names = {f"embeddings.{a}": f"embeddings.{b}" for a, b in self.embeddings.items()}
        for number in range(layers):
            for ours, theirs in self.block.items():
                names[f"blocks.{number}.{ours}"] = f"{self.blocks}.{number}.{theirs}"
        return names


BERT = Family(
    sizes={
        "vocab_size": "vocab_size",
        "hidden_size": "hidden_size",
        "layers": "num_hidden_layers",
        "heads": "num_attention_heads",
        "inner_size": "intermediate_size",
        "max_positions": "max_position_embeddings",
        "segments": "type_vocab_size",
        "eps": "layer_norm_eps",
    },
    activation="hidden_act",
    embeddings={
        "words": "word_embeddings",
        "positions": "position_embeddings",
        "segments": "token_type_embeddings",
        "norm": "LayerNorm",
    },
    blocks="encoder.layer",
    block={
        "attention.queries": "attention.self.query",
        "attention.keys": "attention.self.key",
        "attention.values": "attention.self.value",
        "attention.fc_out": "attention.output.dense",
        "attention_norm": "attention.output.LayerNorm",
        "expand": "intermediate.dense",
        "contract": "output.dense",
        "output_norm": "output.LayerNorm",
    },
)

DISTILBERT = Family(
    sizes={
        "vocab_size": "vocab_size",
        "hidden_size": "dim",
        "layers": "n_layers",
        "heads": "n_heads",
        "inner_size": "hidden_dim",
        "max_positions": "max_position_embeddings",
    },
    activation="activation",
    embeddings={
        "words": "word_embeddings",
        "positions": "position_embeddings",
        "norm": "LayerNorm",
    },
    blocks="transformer.layer",
    block={
        "attention.queries": "attention.q_lin",
        "attention.keys": "attention.k_lin",
        "attention.values": "attention.v_lin",
        "attention.fc_out": "attention.out_lin",
        "attention_norm": "sa_layer_norm",
        "expand": "ffn.lin1",
        "contract": "ffn.lin2",
        "output_norm": "output_layer_norm",
    },
)

FAMILIES = {"bert": BERT, "distilbert": DISTILBERT}  # by the `model_type` in config.json
