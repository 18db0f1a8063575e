"""Time the reference's generation beside that of `transformers`, in float32 on the same threads.

python benchmarks/generation.py            # needs the extra: pip install -e '.[dev]'
python benchmarks/generation.py --memory   # the peak, with the model's whole length in the cache

Both sides make the same number of tokens greedily, and the time to read the prompt counts.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

from decoder.commands import PASSAGE, open_reader
from decoder.predicting import generate, next_token_probabilities
from decoder.published import Published
from decoder.reading import Reader
from decoder.run import MODEL

NEVER = -1  # as the end token, so that every run makes all of its tokens


def greedy(logits: torch.Tensor) -> int:
    return int(next_token_probabilities(logits[None], 0, 1).argmax())


def seconds_of(job: Callable[[list[int]], list[int]], prompt: list[int]) -> float:
    started = time.perf_counter()
    job(prompt)
    return time.perf_counter() - started


def compare(reader: Reader, text: list[int], lengths: list[int], tokens: int, turns: int) -> None:
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    model.generation_config.eos_token_id = None

    def ours(prompt: list[int]) -> list[int]:
        return generate(prompt, tokens, NEVER, Reader(reader.decoder), greedy)

    def theirs(prompt: list[int]) -> list[int]:
        ids = torch.tensor([prompt])
        made = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=tokens)
        return list(made[0, len(prompt) :].tolist())

    if ours(text[:8]) != theirs(text[:8]):
        sys.exit("The two sides give different tokens.")
    for length in lengths:
        times = [[seconds_of(job, text[:length]) for job in (ours, theirs)] for _ in range(turns)]
        own, other = map(median, zip(*times, strict=True))
        print(
            f"A prompt of {length}, then {tokens} tokens: ours {own:.2f} s, transformers "
            f"{other:.2f} s, so {other / own:.2f} times as fast"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--prompts", type=int, nargs="+", default=[8, 256, 1024], metavar="LENGTH")
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()

    published = Published(MODEL)
    reader, most = open_reader(published, "cpu"), published.sizes.max_length
    text = (published.tokenizer.encode(PASSAGE) * most)[:most]
    if args.memory:
        generate(text[:-4], 4, NEVER, reader, greedy)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        print(f"With {most} tokens, the peak is {peak:.0f} MB.")
    else:
        compare(reader, text, args.prompts, args.tokens, args.turns)


if __name__ == "__main__":
    main()
