"""Calls `context_features`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pa4.kit.probing import Program, snapshot

Rows = Sequence[Sequence[str]]


class Token(NamedTuple):
    text: str
    lemma: str
    pos: str
    ner: str


def describe(program: Program, context: Rows, question: Rows, earlier: Rows = ()) -> dict[str, Any]:
    """Describe the context for a question, after doing so for an `earlier` one."""
    function = program.find("squad/corpus.py", "context_features")
    given = _tokens(context), _tokens(question)
    before = function(given[0], _tokens(earlier)) if earlier else None
    kept = snapshot(before)
    returned = snapshot(function(*given))
    is_changed = given != (_tokens(context), _tokens(question))
    return {"returned": returned, "changed": is_changed, "earlier": [kept, snapshot(before)]}


def _tokens(rows: Rows) -> list[Token]:
    return [Token(*row) for row in rows]
