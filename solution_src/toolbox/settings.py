"""Turns the fields of a dataclass into flags, and checks their values."""

import argparse
import operator
from dataclasses import field, fields
from typing import Any

from .errors import RunError

LIMITS = {
    "low": (operator.ge, "at least"),
    "above": (operator.gt, "above"),
    "high": (operator.le, "at most"),
    "below": (operator.lt, "below"),
}


def setting(default: Any, about: str, *choices: str, **rules: Any) -> Any:
    """Declare a field, with its choices or its limits: `low`, `above`, `high` and `below`."""
    return field(default=default, metadata={"about": about, "choices": choices or None, **rules})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_limits(config: Any) -> None:
    for option in fields(config):
        value, rules = getattr(config, option.name), option.metadata
        for rule, (holds, words) in LIMITS.items():
            if option.type in (int, float) and rule in rules and not holds(value, rules[rule]):
                raise RunError(f"{flag(option.name)} must be {words} {rules[rule]}, not {value}.")


def add_flags(
    parser: argparse.ArgumentParser, config_class: Any, note: str = "", defaults: bool = True
) -> None:
    """Add a flag for each field. Without `defaults`, a flag that is not given is None."""
    group = parser.add_argument_group("settings", note or "Brackets hold the default.")
    for option in fields(config_class):
        how: dict[str, Any] = {"type": option.type, "choices": option.metadata.get("choices")}
        if option.type is bool:
            how = {"action": argparse.BooleanOptionalAction}
        about = f"{option.metadata.get('about', option.name)} [{option.default}]"
        default = option.default if defaults else None
        group.add_argument(flag(option.name), default=default, help=about, **how)


def settings_in(args: argparse.Namespace, config_class: Any) -> dict[str, Any]:
    """Give the value of each field's flag, unless it is None."""
    values = {option.name: getattr(args, option.name) for option in fields(config_class)}
    return {name: value for name, value in values.items() if value is not None}
