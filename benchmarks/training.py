"""Time the loop of run.py against the plain loop, and compare their dev accuracy.

python benchmarks/training.py                            # speed
python benchmarks/training.py --epochs 25 --seeds 0 1 2  # speed and accuracy

The two loops take turns, epoch by epoch, so that a busy machine slows both.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import mean, median

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

import run
from corpus import PDTBDataset
from toolbox.errors import RunError
from toolbox.relations import find_data
from toolbox.splits import Data, read_data


class PlainLoop:
    """Rows padded to full length, float32, default Adam and a shuffled DataLoader."""

    def __init__(self, config: run.Config, data: Data, device: torch.device) -> None:
        self.dev = data.dev
        self.device = device
        self.model = run.build_model(config, data, device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=config.lr)
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.optimizer, config.epochs)
        label_to_index = {sense: index for index, sense in enumerate(data.senses)}
        dataset = PDTBDataset(data.train.relations, data.vocab, config.max_len, label_to_index)
        self.loader = DataLoader(dataset, config.batch_size, shuffle=True)

    def run_epoch(self) -> dict[str, float]:
        """Train for one epoch, then score dev. Only the training steps are timed."""
        started = time.perf_counter()
        self.model.train()
        for labels, texts in self.loader:
            logits, _ = self.model(texts.to(self.device))
            loss = cross_entropy(logits[:, 0], labels.to(self.device))
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        loss.item()  # A GPU has finished only when a value comes back.
        seconds = time.perf_counter() - started
        self.schedule.step()

        self.model.eval()
        with torch.no_grad():
            batches = self.dev.texts.to(self.device).split(128)
            logits = torch.cat([self.model(texts)[0][:, 0] for texts in batches]).cpu()
        return {"seconds": seconds, "dev_accuracy": run.score(logits, self.dev.labels)["accuracy"]}


def compare(folder: Path, epochs: int, seeds: list[int], device: str, precision: str) -> None:
    data = read_data(folder, run.Config())
    seconds: dict[str, list[float]] = {"plain": [], "run.py": []}
    best: dict[str, dict[int, float]] = {"plain": {}, "run.py": {}}
    for seed in seeds:
        config = run.Config(epochs=epochs, seed=seed, device=device, precision=precision)
        fast = run.Trainer(config, data)
        plain = PlainLoop(config, data, fast.device)
        for epoch in range(1, epochs + 1):
            line = f"seed {seed}, epoch {epoch:>2}"
            for name, point in (("plain", plain.run_epoch()), ("run.py", fast.run_epoch(epoch))):
                seconds[name].append(point["seconds"])
                best[name][seed] = max(best[name].get(seed, 0.0), point["dev_accuracy"])
                line += f"   {name} {point['seconds']:6.2f} s {point['dev_accuracy']:6.1%}"
            print(line, flush=True)

    print(f"\n{folder.name}: {len(data.train.labels):,} relations, torch {torch.__version__}")
    print(f"{fast.device}, {torch.get_num_threads()} threads, run.py in {fast.precision}")
    for name in seconds:
        epoch_time, accuracy = median(seconds[name]), mean(best[name].values())
        print(f"{name:<8} median epoch {epoch_time:6.2f} s   mean best dev {accuracy:6.1%}")
    ratio = median(seconds["plain"]) / median(seconds["run.py"])
    print(f"run.py, with its dev pass, is {ratio:.1f} times as fast as the plain training steps")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="corpus folder (default: as for run.py)")
    parser.add_argument("--epochs", type=int, default=3, help="epochs of each loop (default: 3)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="seeds (default: 0)")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto")
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto")
    args = parser.parse_args()
    try:
        compare(args.data or find_data(), args.epochs, args.seeds, args.device, args.precision)
    except RunError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
