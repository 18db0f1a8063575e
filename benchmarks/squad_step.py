"""Time a training step of the SQuAD reader against other ways to take it.

python benchmarks/squad_step.py --rung shared-gru

The plain way has random batches, packed GRUs, dropout for each value and float32. Each other way
undoes one choice of squad.run. All take turns, so that a busy machine slows them alike, and all
count the making of their batches.
"""

import argparse
import random
import sys
from dataclasses import replace
from pathlib import Path

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

from squad.batches import length_of, training_groups
from squad.data import Corpus
from squad.descent import Descent
from squad.model import BiGRU
from squad.settings import LADDER, Config, config_of
from squad.training import Trainer


class PackedBiGRU(nn.Module):
    def __init__(self, like: nn.GRU) -> None:
        super().__init__()
        self.gru = nn.GRU(like.input_size, like.hidden_size, batch_first=True, bidirectional=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        packed = pack_padded_sequence(inputs, mask.sum(dim=1).cpu(), True, enforce_sorted=False)
        return pad_packed_sequence(self.gru(packed)[0], True, total_length=mask.shape[1])[0]


def with_packed_grus(config: Config, corpus: Corpus) -> Trainer:
    trainer = Trainer(config, corpus)
    reader = trainer.engine.reader
    for name, module in list(reader.named_modules(remove_duplicate=False)):
        if isinstance(module, BiGRU):
            reader.set_submodule(name, PackedBiGRU(module.forward_gru).to(trainer.engine.device))
    trainer.weights = list(reader.parameters())
    trainer.optimizer = Descent(trainer.weights, config.lr)
    return trainer


def plain_trainer(config: Config, corpus: Corpus) -> Trainer:
    trainer = with_packed_grus(replace(config, precision="float32"), corpus)
    trainer.engine.reader.drop = nn.Dropout(config.dropout).forward  # type: ignore[assignment]
    return trainer


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="corpus folder (default: as for squad.run)")
    parser.add_argument("--rung", choices=LADDER, default="hidden-100")
    parser.add_argument("--steps", type=int, default=12, help="steps of each way (default: 12)")
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto")
    args = parser.parse_args()

    config, corpus = config_of(args.rung, precision=args.precision), Corpus(args.data)
    fast, plain = Trainer(config, corpus), plain_trainer(config, corpus)
    groups = training_groups(fast.examples, config.batch_size, "benchmark")
    # A step's time follows its length, so take batches from across the lengths of an epoch.
    groups.sort(key=lambda group: length_of(group[-1]))
    spread = [groups[(2 * n + 1) * len(groups) // (2 * args.steps)] for n in range(args.steps)]
    ways = {"squad.run": fast}
    if fast.engine.device.type == "cuda":
        ways["packed GRUs"] = with_packed_grus(config, corpus)
        for trainer in ways.values():
            trainer.engine.expect([example for group in spread for example in group])
        ways["batches from the CPU"] = Trainer(config, corpus)

    shuffler = random.Random(0)
    for groups in (spread[-1:], spread):  # The first step only warms up.
        for trainer in (plain, *ways.values()):
            trainer.progress.seconds = 0
        for group in groups:
            plain.step(shuffler.sample(plain.examples, len(group)))
            for trainer in ways.values():
                trainer.step(group)

    print(f"{args.rung}, {fast.engine.vectors.name}, {fast.engine.hardware}")
    for name, trainer in (ways | {"plain": plain}).items():
        seconds = trainer.progress.seconds
        ratio = seconds / fast.progress.seconds
        print(f"{name:<21} {1000 * seconds / args.steps:8.1f} ms a step, {ratio:.1f} times as long")


if __name__ == "__main__":
    main()
