"""Reads SQuAD's files and predictions, and scores one against the other. It needs no torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from toolbox.errors import RunError
from toolbox.json_files import read_json

from .metrics import exact_match, f1_score


def read_answers(path: Path) -> list[tuple[str, list[str]]]:
    """Give each question's id and its right answers."""
    try:
        found = [
            (question["id"], [answer["text"] for answer in question["answers"]])
            for article in read_json(path)["data"]
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        ]
    except (KeyError, TypeError):
        found = []
    if not found:
        raise RunError(f"{path} holds no questions in SQuAD's layout. The data comes first.")
    for name, answers in found:
        if not answers or not all(isinstance(text, str) for text in (name, *answers)):
            raise RunError(f"{path}: question {name!r} needs an id and answers that are text.")
    return found


def read_predictions(path: Path) -> dict[str, str]:
    predictions = read_json(path)
    if not isinstance(predictions, dict):
        raise RunError(f'{path} must be one object, such as {{"ID": "the answer"}}.')
    for name, text in predictions.items():
        if not isinstance(text, str):
            raise RunError(f"{path}: the prediction for {name!r} is not text.")
    return predictions


def score(
    answers: Sequence[tuple[str, Sequence[str]]], predictions: Mapping[str, str]
) -> dict[str, float]:
    """Give the means in percent. A question without a prediction scores 0."""
    pairs = [(predictions[name], list(texts)) for name, texts in answers if name in predictions]
    return {
        "exact_match": 100 * sum(float(exact_match(*pair)) for pair in pairs) / len(answers),
        "f1": 100 * sum(float(f1_score(*pair)) for pair in pairs) / len(answers),
    }
