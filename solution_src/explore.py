"""Watch your model learn a toy task, or ask a trained one about sentences of your own.

python explore.py toy
python explore.py ask "It rained" "we stayed in" --connective so
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

import run
from corpus import PDTBRelation
from toolbox.errors import RunError, plain_errors
from toolbox.records import load_checkpoint, newest_run
from toolbox.splits import Data, encode_corpus, encode_split
from toolbox.toy import toy_corpus

TOY = run.Config(
    max_len=12, hidden_size=32, epochs=15, batch_size=32, lr=0.01, device="cpu", precision="float32"
)
SHOWN = 3  # senses, and tokens for each head


def toy(seed: int) -> None:
    """Train one small model with positions and one without, side by side."""
    config = replace(TOY, seed=seed)
    data = encode_corpus(toy_corpus(), config)
    trainers = [run.Trainer(replace(config, positions=on), data) for on in (True, False)]
    print("Does the rain come before the floods? Only the order of the words can tell.\n")
    for each in data.train.relations[:2]:
        print(f"    {each.arg1} / {each.arg2}: {each.label}")

    print(f"\n{'Dev accuracy':<14}{'with positions':>16}{'without':>10}")
    for epoch in range(1, config.epochs + 1):
        seeing, blind = (trainer.run_epoch(epoch)["dev_accuracy"] for trainer in trainers)
        print(f"{f'Epoch {epoch}':<14}{seeing:>16.0%}{blind:>10.0%}")
    if seeing > 0.9:
        print("\nYour model learns from order. Without positions it can only guess.")
    else:
        print("\nWith positions this should reach 100%. Run `pytest`, or try another --seed.")


@torch.no_grad()
def ask(arg1: str, arg2: str, connective: str, folder: Path) -> None:
    """Print a trained model's likeliest senses, and the tokens that [SOS] attends to most."""
    if not (arg1.strip() and arg2.strip()):
        raise RunError("Arg1 and Arg2 each need at least one word.")
    saved = load_checkpoint(folder)
    vocab, senses = saved["vocab"], saved["senses"]
    relation = PDTBRelation(arg1, arg2, connective, senses[0], "Explicit")  # The label is unused.
    split = encode_split([relation], vocab, senses, saved["settings"]["max_len"])
    data = Data(split, split, split, vocab, senses, source={})
    try:
        model = run.build_model(run.Config(**saved["settings"]), data, torch.device("cpu")).eval()
        weights = {name: saved["weights"][name] for name, _ in model.named_parameters()}
        model.load_state_dict(weights, strict=False)
    except (TypeError, KeyError, RuntimeError) as error:
        raise RunError(f"The run in {folder} does not fit your code as it is: {error}") from None

    token_of = {index: token for token, index in reversed(vocab.items())}
    tokens = [as_text(token_of[index]) for index in split.texts[0, : split.lengths[0]].tolist()]
    print(f"The model in {folder} reads: {' '.join(tokens)}\n")

    probabilities = run.classify(model, split.texts, "float32")[0].softmax(dim=0)  # (C,)
    for index in probabilities.argsort(descending=True)[:SHOWN]:
        print(f"{probabilities[index]:>6.1%}  {as_text(senses[index])}")

    print("\n[SOS] attends most to:")
    for head, row in enumerate(model(split.texts)[1][0, :, 0, : len(tokens)]):  # (heads, L)
        places = row.argsort(descending=True)[:SHOWN]
        print(f"  head {head}:", ", ".join(f"{tokens[place]} {row[place]:.0%}" for place in places))


def as_text(text: str) -> str:
    """Keep a terminal from obeying a control character in a corpus."""
    return "".join(char if char.isprintable() else "?" for char in text)


@plain_errors(if_stopped="Stopped.")
def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("toy", help="train on a toy task, with positions and without")
    command.add_argument("--seed", type=int, default=0)
    command = commands.add_parser("ask", help="classify a pair of sentences of your own")
    command.add_argument("arg1")
    command.add_argument("arg2")
    command.add_argument("--connective", default="", help="such as `because` (default: none)")
    command.add_argument("--run", type=Path, help="a run's folder (default: the newest)")

    args = parser.parse_args(argv)
    if args.command == "toy":
        toy(args.seed)
    else:
        ask(args.arg1, args.arg2, args.connective, args.run or newest_run())


if __name__ == "__main__":
    sys.exit(main())
