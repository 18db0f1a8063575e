"""Talk to a published language model, through your own code.

python -m decoder.run generate "The longest river is" --tokens 24 --temperature 0.8 --seed 1
python -m decoder.run chat
python -m decoder.run perplexity my-text.txt
python -m decoder.run cache
"""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from toolbox.errors import RunError, plain_errors
from toolbox.libraries import require_libraries
from toolbox.speed import DEVICES

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "You are a helpful assistant."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RunError(f"{message}. `{self.prog} --help` lists the flags.")


def number(kind: type, is_allowed: Callable[[float], bool], words: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            value: float = kind(text)
        except ValueError:
            value = float("nan")
        if not is_allowed(value):
            raise argparse.ArgumentTypeError(f"must be {words}, not {text!r}")
        return value

    return read


COUNT = number(int, lambda n: n >= 1, "a whole number from 1 up")
SEED = number(int, lambda n: 0 <= n < 2**63, "a whole number from 0 up")
TEMPERATURE = number(float, lambda t: t == 0 or 0.01 <= t <= 100, "0, or from 0.01 to 100")
TOP_P = number(float, lambda p: 1e-6 <= p <= 1, "above 0 and at most 1")


def make_parser() -> Parser:
    parser = Parser(
        "python -m decoder.run", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, about: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about)
        where = "a name on Hugging Face, or a folder [%(default)s]"
        command.add_argument("--model", default=MODEL, help=where)
        command.add_argument("--device", choices=DEVICES, default="cpu", help="[%(default)s]")
        return command

    def add_talker(name: str, about: str, tokens: int) -> argparse.ArgumentParser:
        command = add_command(name, about)
        most = "the most new tokens [%(default)s]"
        command.add_argument("--tokens", type=COUNT, default=tokens, metavar="N", help=most)
        greedy = "0 always takes the likeliest token [%(default)s]"
        command.add_argument("--temperature", type=TEMPERATURE, default=0.5, help=greedy)
        share = "the share of the probability that is kept [%(default)s]"
        command.add_argument("--top-p", type=TOP_P, default=0.9, help=share)
        command.add_argument("--seed", type=SEED, help="gives the same text again [a new one]")
        return command

    add_talker("generate", "Continue a text.", 64).add_argument("prompt")
    chat = add_talker("chat", "Hold a conversation.", 256)
    chat.add_argument("messages", nargs="*", help="your turns [typed as you go]")
    chat.add_argument("--system", default=SYSTEM, help="the model's instructions [%(default)s]")
    perplexity = add_command("perplexity", "Measure how well the model predicts a text file.")
    perplexity.add_argument("file", type=Path, nargs="?", help="[a short passage of our own]")
    cache = add_command("cache", "Plot each token's time and memory, with and without the cache.")
    longest = "the longest text [%(default)s]"
    cache.add_argument("--tokens", type=COUNT, default=512, metavar="N", help=longest)
    cache.add_argument("--out", type=Path, default="results/decoder", help="[%(default)s]")
    return parser


@plain_errors(if_stopped="Stopped.")
def main(argv: Sequence[str] | None = None) -> None:
    args, unknown = make_parser().parse_known_args(argv)
    if unknown:
        raise RunError(
            f"{' '.join(unknown)!r} is not understood. A text with spaces goes in quotes, and "
            f"`python -m decoder.run {args.command} --help` lists the flags."
        )
    require_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The model knows more scripts than a console.
    from .commands import COMMANDS  # Only these import the libraries.

    COMMANDS[args.command](args)


if __name__ == "__main__":
    sys.exit(main())
