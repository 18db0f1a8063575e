"""Time the fine-tuning of part pretrained against the same in the `transformers` library.

python benchmarks/fine_tuning.py --steps 24

Both train MiniLM in the same precision, with the same optimiser, frozen word embeddings and no
dropout inside attention. The loops take turns, step by step, so that a busy machine slows them all.
"""

import argparse
import random
import sys
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

from pretrained.settings import Config
from pretrained.training import Item, Trainer, length_of, make_batch
from pretrained.tuning import training_step
from toolbox.batching import shuffled_groups
from toolbox.relations import open_relations
from toolbox.speed import in_precision


class Theirs(nn.Module):
    def __init__(self, ours: Trainer) -> None:
        super().__init__()
        self.device, self.precision = ours.device, ours.model.precision
        self.model: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
            ours.config.model, num_labels=len(ours.senses), attention_probs_dropout_prob=0.0
        )
        self.model.get_input_embeddings().requires_grad_(False)
        weights = [weight for weight in self.to(self.device).parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(weights, ours.config.lr, fused=True)
        self.schedule = LambdaLR(self.optimizer, lambda _: 0.1)

    def forward(self, ids: Tensor, segment_ids: Tensor) -> Tensor:
        with in_precision(self.precision, self.device):
            logits: Tensor = self.model(ids, ids != 0, segment_ids).logits
        return logits.float()

    def step(self, items: list[Item]) -> float:
        batch = make_batch(items, self.device)
        return training_step(self, batch, self.optimizer, self.schedule, 1.0)


def spread(groups: list[list[Item]], count: int) -> list[list[Item]]:
    """Take batches at even steps from the shortest to the longest, as a fair sample of an epoch."""
    groups = sorted(groups, key=lambda group: max(map(length_of, group)))
    return [groups[int((each + 0.5) * len(groups) / count)] for each in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="corpus folder (default: as for run.py)")
    parser.add_argument("--steps", type=int, default=24, help="of each loop (default: 24)")
    args = parser.parse_args()

    ours = Trainer(Config(), open_relations(args.data))
    theirs, size = Theirs(ours).train(), ours.config.batch_size
    ours.model.train()
    by_length = spread(shuffled_groups(ours.train, length_of, size, "0"), args.steps)
    shuffled = random.Random(0).sample(ours.train, len(ours.train))
    at_random = [shuffled[start : start + size] for start in range(0, len(shuffled), size)]
    loops = {
        "ours": (ours.step, by_length),
        "theirs, on the same batches": (theirs.step, by_length),
        "theirs, on random batches": (theirs.step, spread(at_random, args.steps)),
    }
    for step, batches in loops.values():
        step(batches[-1])  # The first step allocates the optimiser's state.
    seconds = dict.fromkeys(loops, 0.0)
    for number in range(args.steps):
        for name, (step, batches) in loops.items():
            started = time.perf_counter()
            step(batches[number])
            seconds[name] += time.perf_counter() - started

    print(f"{ours.device}, {torch.get_num_threads()} threads, {ours.model.precision}")
    print(f"torch {torch.__version__}, transformers {transformers.__version__}")
    for name, total in seconds.items():
        ratio = total / seconds["ours"]
        print(f"{name:<28} {total / args.steps:6.3f} s a step   {ratio:.2f} times ours")


if __name__ == "__main__":
    main()
