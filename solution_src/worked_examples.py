"""The handout's examples, on your own code: `python worked_examples.py attention`.

Change the inputs as you like. A `breakpoint()` in your code stops as usual.
"""

import sys
from typing import Any

import torch

import corpus
import model
from toolbox.showing import show_example


def dataset() -> dict[str, Any]:
    relations = [
        corpus.PDTBRelation("It rained", "we stayed in", "so", "Contingency.Cause", "Explicit"),
        corpus.PDTBRelation("It hailed", "we stayed", "", "EntRel", "EntRel"),
    ]
    vocab = corpus.build_vocab(relations[0].features)
    items = corpus.PDTBDataset(relations, vocab, 12, corpus.build_label_index(relations))
    return {"vocabulary": vocab, "item 0": items[0], "item 1": items[1]}


def positions() -> dict[str, Any]:
    module = model.PositionalEmbedding(4)
    return {"positions 0, 1 and 2": module(torch.tensor([[0, 1, 2]]))}


def attention() -> dict[str, Any]:
    module = model.MultiHeadSelfAttention(4, 2)
    for layer in (module.values, module.keys, module.queries, module.fc_out):
        layer.weight.copy_(torch.eye(4))
        layer.bias.zero_()
    x = torch.tensor([[[1.0, 0, 0, 2], [0, 1, 1, 1], [3, 3, 3, 3]]])
    out, weights = module(x, x, x, torch.tensor([[[[True, True, False]]]]))
    # The padding's own rows are never used, so they are left out.
    return {"x": x, "weights, by head": weights[:, :, :2], "output": out[:, :2]}


def encoder() -> dict[str, Any]:
    ids = torch.tensor([[2, 5, 7, 4, 0], [2, 6, 4, 0, 0]])
    module = model.MiniTransformerEncoder(11, 3, 8, 4)
    handed: dict[str, Any] = {}

    def note(block: object, in_order: tuple[Any, ...], by_name: dict[str, Any]) -> None:
        handed.update(zip(("values", "keys", "query", "mask"), in_order, strict=False), **by_name)

    module.multihead_attn_block.register_forward_pre_hook(note, with_kwargs=True)
    logits, weights = module(ids)
    return {
        "ids": ids,
        "shape of attention's input": tuple(handed["query"].shape),
        "mask": handed.get("mask"),
        "shape of logits": tuple(logits.shape),
        "shape of weights": tuple(weights.shape),
    }


EXAMPLES = {"dataset": dataset, "positions": positions, "attention": attention, "encoder": encoder}

if __name__ == "__main__":
    sys.exit(show_example(EXAMPLES))
