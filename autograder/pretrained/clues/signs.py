"""Symptoms that the tasks of pretrained/bert.py share."""

from collections.abc import Iterator

from pa4.kit import Case, Code
from pa4.kit.layers import Layer
from pa4.kit.signs import result_of, shape_of, unchecked


def squeeze_symptoms(code: Code, layer: Layer, usual: Case, one_row: Case) -> Iterator[str]:
    due = layer.results(one_row)[0].shape
    if result_of(code, layer, usual) is not None:
        if shape_of(unchecked(code, layer, one_row)) == tuple(size for size in due if size != 1):
            yield "bare-squeeze"
