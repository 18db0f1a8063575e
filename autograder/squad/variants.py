"""What `[variant]` in course.toml can change in this part, and the phrases that spell it."""

from typing import Any

from pa4.spec.variants import Setting, number


def spell_cap(cap: Any) -> list[str]:
    cap = number(cap, 10, 40, whole=True)
    return [f"max_span: int = {cap}", f"max_span: int = setting({cap}", f"DEFAULT_CAP = {cap}"]


SETTINGS = [
    Setting(
        "span-cap",
        task="span",
        about="the default of max_span",
        default=15,
        others=(10, 12, 20, 25, 30),
        spell=spell_cap,
        files=("solution_src/squad/*", "autograder/squad/*span.*"),
        find=lambda cap: rf"= *{cap}\b",
    )
]
