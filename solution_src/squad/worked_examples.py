"""The handout's examples, on your own code: `python -m squad.worked_examples bidaf`.

Change the inputs as you like. A `breakpoint()` in your code stops as usual.
"""

import sys
from typing import Any

import torch

from toolbox.showing import show_example

from . import corpus, metrics, model, spans

CONTEXT = torch.tensor([[[1.0, 0], [1, 2]]])
QUESTION = torch.tensor([[[2.0, 0], [0, 2], [9, 9]]])
CONTEXT_MASK, QUESTION_MASK = torch.tensor([[True, True]]), torch.tensor([[True, True, False]])
W_SIM = [0, 0, 0, 0, 0.5, 1]
PREDICTIONS = {
    "The Moon.": ["moon"],
    "pull of the Moon": ["the Moon", "gravity"],
    "very very cold": ["very cold"],
}


def basic_attention() -> dict[str, Any]:
    blended, weights = model.BasicAttention()(CONTEXT, QUESTION, QUESTION_MASK)
    return {"weights": weights, "blended": blended}


def bidaf() -> dict[str, Any]:
    module = model.BiDAFAttention(2)
    module.w_sim.copy_(torch.tensor(W_SIM))
    blended, c2q, q2c = module(CONTEXT, QUESTION, CONTEXT_MASK, QUESTION_MASK)
    return {"c2q": c2q, "q2c": q2c, "blended": blended}


def span() -> dict[str, Any]:
    p_start = torch.tensor([[0.3, 0.1, 0.1, 0.4, 0.1]])
    p_end = torch.tensor([[0.1, 0.1, 0.5, 0.1, 0.2]])
    start, end = spans.best_span(p_start, p_end, 2)
    return {"p_start": p_start, "p_end": p_end, "start": start, "end": end}


def features() -> dict[str, Any]:
    context = [
        corpus.Token("Mills", "mill", "NOUN", ""),
        corpus.Token("opened", "open", "VERB", ""),
        corpus.Token("in", "in", "ADP", ""),
        corpus.Token("1966", "1966", "NUM", "DATE"),
    ]
    asked = {"When": "when", "did": "do", "mills": "mill", "open": "open"}
    question = [corpus.Token(text, lemma, "", "") for text, lemma in asked.items()]
    rows = corpus.context_features(context, question)
    columns = ["word", "lemma", *corpus.POS_TAGS, *corpus.NER_TAGS]
    marked = {
        token.text: [name for name, value in zip(columns, row, strict=False) if value]
        for token, row in zip(context, rows, strict=False)
    }
    return {"features": rows, "columns": columns, "the columns that are not 0": marked}


def modeling() -> dict[str, Any]:
    mask = torch.tensor([[True, True, True], [True, True, False]])
    output = model.SpanOutput(4, 2)
    output.start_layer.weight.zero_()
    start, _ = output(torch.randn(2, 3, 4), mask)
    return {"start probabilities": start.exp()}


def scores() -> dict[str, Any]:
    return {
        prediction: {
            "answers": answers,
            "exact match": metrics.exact_match(prediction, answers),
            "F1": metrics.f1_score(prediction, answers),
        }
        for prediction, answers in PREDICTIONS.items()
    }


EXAMPLES = {
    "basic-attention": basic_attention,
    "bidaf": bidaf,
    "span": span,
    "features": features,
    "modeling": modeling,
    "metrics": scores,
}

if __name__ == "__main__":
    sys.exit(show_example(EXAMPLES))
