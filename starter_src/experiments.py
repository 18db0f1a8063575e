"""Run the three experiments on your code, and write the tables and figures for your report.

    python experiments.py --quick        # a first look, with 3 epochs
    python experiments.py                # all three experiments
    python experiments.py 3 --seeds 3    # only the third, as a mean over three seeds

Every flag of run.py works here too. A run that is finished is never trained again, unless your
code or the data has changed, so you can stop at any time and start again.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import mean

import run
from analysis import Finished, Runs
from figures import draw_figures
from tables import write_tables
from toolbox.errors import RunError
from toolbox.files import write_atomically
from toolbox.records import code_digest, default_out
from toolbox.splits import Data, open_data

EXPERIMENTS = (1, 2, 3)
HEAD_COUNTS = (1, 2, 4, 8)
QUICK_EPOCHS = 3


def settings_of(experiment: int, base: run.Config, head_counts: Sequence[int]) -> list[run.Config]:
    """Experiment 2 is read against experiment 1, so it needs that run too."""
    without, with_positions = replace(base, positions=False), replace(base, positions=True)
    if experiment == 3:
        return [replace(with_positions, heads=heads) for heads in head_counts]
    return [without] if experiment == 1 else [without, with_positions]


class Shelf:
    """The runs that are kept in the folder of results."""

    def __init__(self, folder: Path, data: Data) -> None:
        self.folder = folder
        self.data = data
        self.code = code_digest()

    def folder_of(self, config: run.Config) -> Path:
        return self.folder / default_out(config, self.data)

    def find(self, config: run.Config) -> Finished | None:
        folder = self.folder_of(config)
        try:
            record = json.loads((folder / "record.json").read_bytes())
        except (OSError, ValueError):
            return None
        is_current = record.get("code") == self.code and (folder / "best.pt").exists()
        return Finished(config, self.data, folder, record) if is_current else None

    def train_missing(self, configs: Sequence[run.Config]) -> None:
        missing = [config for config in configs if not self.find(config)]
        print(f"{len(configs)} runs, of which {len(configs) - len(missing)} are already done.")
        seconds: list[float] = []
        for number, config in enumerate(missing):
            minutes = mean(seconds) * (len(missing) - number) / 60 if seconds else None
            left = "" if minutes is None else f" About {minutes:.1f} minutes are left in all."
            print(
                f"\nRun {number + 1} of {len(missing)}: heads {config.heads}, positions "
                f"{'on' if config.positions else 'off'}, seed {config.seed}.{left}"
            )
            started = time.perf_counter()
            run.run(config, self.data, self.folder_of(config), code=self.code)
            seconds.append(time.perf_counter() - started)

    def over_seeds(self, config: run.Config, seeds: Sequence[int]) -> list[Finished]:
        """Give a setting's run for each seed, or none if one is missing."""
        found = [self.find(replace(config, seed=seed)) for seed in seeds]
        return [each for each in found if each] if all(found) else []


def make_parser() -> argparse.ArgumentParser:
    parser = run.make_parser()
    parser.description, parser.formatter_class = __doc__, argparse.RawDescriptionHelpFormatter
    parser.add_argument("experiments", type=int, nargs="*", help="1, 2 or 3 (default: all)")
    parser.add_argument("--seeds", type=int, default=1, help="seeds for each run (default: 1)")
    about = "for experiment 3 (default: 1 2 4 8)"
    parser.add_argument("--head-counts", type=int, nargs="+", default=HEAD_COUNTS, help=about)
    about = f"train for {QUICK_EPOCHS} epochs, at ten times the learning rate"
    parser.add_argument("--quick", action="store_true", help=about)
    return parser


def experiment(args: argparse.Namespace) -> Path:
    if not set(args.experiments) <= set(EXPERIMENTS):
        raise RunError("The experiments are 1, 2 and 3.")
    if args.seeds < 1:
        raise RunError("--seeds must be at least 1.")
    base = run.Config(**{name: getattr(args, name) for name in asdict(run.Config())})
    if args.quick:  # At the usual rate, so few epochs learn only the majority class.
        base = replace(base, epochs=QUICK_EPOCHS, lr=10 * base.lr)
    seeds = range(base.seed, base.seed + args.seeds)
    head_counts = sorted(set(args.head_counts))
    configs = [
        replace(config, seed=seed)
        for seed in seeds
        for number in args.experiments or EXPERIMENTS
        for config in settings_of(number, base, head_counts)
    ]
    shelf = Shelf(args.out or Path("results"), open_data(args.data, base))
    shelf.train_missing(list(dict.fromkeys(configs)))

    # Experiments that were finished earlier, with these settings, are written up too.
    without, with_positions = (shelf.over_seeds(c, seeds) for c in settings_of(2, base, ()))
    fitting = [heads for heads in head_counts if base.hidden_size % heads == 0]
    by_heads = {c.heads: shelf.over_seeds(c, seeds) for c in settings_of(3, base, fitting)}
    runs = Runs(without, with_positions, by_heads if all(by_heads.values()) else {})
    write_tables(runs, shelf.folder / "tables")
    draw_figures(runs, shelf.folder / "figures")
    records = json.dumps([each.record for each in runs.all()], indent=1)
    write_atomically(shelf.folder / "records.json", records.encode())
    return shelf.folder


def main(argv: Sequence[str] | None = None) -> int:
    try:
        folder = experiment(make_parser().parse_args(argv))
    except (RunError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on from this run.", file=sys.stderr)
        return 130
    print(f"\nThe tables and figures are in {folder}. Write report.md, then run report.py.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
