"""Inputs for `context_features`."""

from typing import Any

from pa4.kit import Array, Case, Code, expect, expect_tensor

MATCH, LEMMA, POS, NER = range(1), range(1, 2), range(2, 21), range(21, 40)


def tokens(text: str) -> list[list[str]]:
    """Read "Ran|run|VERB|": text, lemma and tags. What is left out is the usual value."""
    rows = (word.split("|") for word in text.split())
    return [[*row, *[row[0].lower(), "NOUN", ""][len(row) - 1 :]] for row in rows]


def _opening(text: list[list[str]], most: int = 16) -> str:
    words = " ".join(token[0] for token in text[:most])
    return f"{words} ..." if len(text) > most else words


def features_case(context: list[list[str]], question: list[list[str]]) -> Case:
    shown = [_opening(each) for each in (context, question)]
    tried = f"context_features for the paragraph {shown[0]!r} and the question {shown[1]!r}"
    return Case("features.describe", tried, context=context, question=question)


def story() -> Case:
    """Every way to match, and to seem to match, occurs once."""
    context = """The|the|DET Mice|mouse ran|run|VERB to|to|ADP Oslo|oslo|PROPN|GPE in|in|ADP
        1990|1990|NUM|DATE and|and|CCONJ saw|see|VERB a|a|DET cat ring run|run|VERB
        be|be|AUX running|running .|.|PUNCT ?|?|PUNCT the|the|DET ah|ah|"""
    question = """When|when|ADV was|be|AUX the|the|DET mouse running|run|VERB In|in|ADP
        OSLO|oslo|PROPN|ORG with|with|ADP saw|saw cats|cats ?|?|PUNCT"""
    return features_case(tokens(context), tokens(question))


def table_of(reply: Any, case: Case, dtype: str | None = None) -> Array:
    return expect_tensor(reply["returned"], "the features", (len(case["context"]), 40), dtype)


def expect_columns(code: Code, case: Case, columns: range = range(40)) -> None:
    got, expected = table_of(code.run(case), case), table_of(code.reference(case), case)
    for row, (text, lemma, pos, ner) in enumerate(case["context"]):
        for column in columns:
            if got[row, column] != expected[row, column]:
                token = f"Token({text!r}, {lemma!r}, {pos!r}, {ner!r})"
                values = f"{got[row, column]:g}, and should be {expected[row, column]:g}"
                expect(False, f"For token {row}, {token}, column {column} is {values}.")
