"""Turns a fact into JSON and back, by the types of its fields."""

import json
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from enum import Enum
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from pa4.classroom.ledger.facts import Fact

KINDS: dict[str, Any] = {kind.__name__: kind for kind in Fact.__subclasses__()}


def encode(fact: Fact) -> tuple[str, str]:
    return type(fact).__name__, json.dumps(asdict(fact), separators=(",", ":"))


def decode(kind: str, text: str) -> Fact:
    fact: Fact = _builder(KINDS[kind])(json.loads(text))
    return fact


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    if is_dataclass(kind) and isinstance(kind, type):
        fields = {name: _builder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda values: kind(**{name: fields[name](each) for name, each in values.items()})
    if get_origin(kind) is tuple:
        item = _builder(get_args(kind)[0]) if get_args(kind)[-1] is ... else _builder(Any)
        return lambda values: tuple(map(item, values))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind
    return lambda value: value
