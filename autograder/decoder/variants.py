"""What `[variant]` in course.toml can change in this part, and the phrases that spell it.

The published weights are changed as they are loaded, so the model talks the same in each.
"""

from typing import Any

from pa4.spec.variants import Setting, number

FILES = ("solution_src/decoder/*", "handouts/decoder.md", "notebooks/decoder/*")


def spell_offset(offset: Any) -> list[str]:
    offset = number(offset, 0, 3, whole=True)
    gain = f"({offset} + {{}})" if offset else "{}"
    return [
        f"by {gain.format('self.gain')}",
        f"* {gain.format('self.gain')}",
        gain.format(r"\text{gain}_i"),
        f"GAIN_OFFSET = {offset}",
    ]


def spell_turn(turn: Any) -> list[str]:
    if type(turn) is not int or turn not in (1, -1):
        raise ValueError(f"must be 1 or -1, not {turn!r}")
    sign = "-" if turn < 0 else ""
    return [f"t = {sign}p /", f"torch.outer({sign}positions", f"ROPE_TURN = {turn}"]


SETTINGS = [
    Setting(
        "gain-offset",
        task="rms-norm",
        about="the number that is added to the gain",
        default=0,
        others=(1, 2, 3),
        spell=spell_offset,
        files=(*FILES, "autograder/decoder/catalogue/rms_norm.txt"),
        find=lambda offset: r"\bgain\b",
    ),
    Setting(
        "rope-turn",
        task="rope",
        about="the sign of the angles",
        default=1,
        others=(-1,),
        spell=spell_turn,
        files=(*FILES, "autograder/decoder/catalogue/rope.txt"),
        find=lambda turn: r"\bpositions\b",
    ),
]
