"""What each command of run.py does. Its input is checked before the weights are loaded."""

import io
from argparse import Namespace
from pathlib import Path

from toolbox.errors import RunError
from toolbox.speed import choose_device

from . import measuring, talking
from .published import Published
from .reading import Reader, speed_up
from .tokenizer import as_text
from .trial import try_tasks

LAYERS = ("rms-norm", "rope", "causal-attention", "decoder-block")
TO_TALK = ("bpe", *LAYERS, "sampling", "generate")
MOST_TEXT_BYTES = 10**6
PASSAGE = (
    "A river begins as rain on high ground. Small streams join one another, and the water carries "
    "sand and stones down to the plain. There it slows, and drops its load before it meets the sea."
)


def open_reader(published: Published, device: str) -> Reader:
    place = choose_device(device)
    decoder = published.decoder().to(place)
    if place.type == "cpu":
        speed_up(decoder)
    return Reader(decoder)


def continue_text(args: Namespace) -> None:
    if not args.prompt:
        raise RunError("The prompt is empty. Give the start of a text.")
    try_tasks(TO_TALK)
    published = Published(args.model)
    prompt = published.tokenizer.encode(args.prompt)
    if not prompt:
        raise RunError("The model has no token for anything in this prompt.")
    talking.refuse_long(prompt, published, "The prompt")
    speaker = talking.Speaker(open_reader(published, args.device), published.tokenizer, args)
    print(as_text(args.prompt), end="", flush=True)
    speaker.speak(prompt, published.end_id, [])


def chat(args: Namespace) -> None:
    try_tasks(TO_TALK)
    published = Published(args.model)
    conversation = talking.Conversation(published, args.system)
    speaker = talking.Speaker(open_reader(published, args.device), published.tokenizer, args)
    room = min(args.tokens, published.sizes.max_length // 2)
    talking.chat(speaker, conversation, room, talking.questions(args.messages))


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MOST_TEXT_BYTES + 1)
    if len(content) > MOST_TEXT_BYTES:
        raise RunError(f"{path} is over the limit of {MOST_TEXT_BYTES:,} bytes.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise RunError(f"{path} is not UTF-8 text. Save it as that.") from None


def perplexity(args: Namespace) -> None:
    text = read_text(args.file) if args.file else PASSAGE
    try_tasks(("bpe", *LAYERS, "next-token-loss"))
    published = Published(args.model)
    ids = published.tokenizer.encode(text)
    if len(ids) < 2:
        raise RunError(f"{args.file} has fewer than two tokens, so there is nothing to predict.")
    found = measuring.perplexity(open_reader(published, args.device), ids)
    print(f"Perplexity {found:.2f}, over {len(ids) - 1:,} predicted tokens.")


def cache(args: Namespace) -> None:
    try_tasks(LAYERS)
    published = Published(args.model)
    sizes = published.sizes
    if args.tokens > sizes.max_length:
        raise RunError(f"--tokens can be at most {sizes.max_length:,}, for this model.")
    costs = measuring.cache_costs(open_reader(published, args.device), args.tokens)
    print("Tokens so far  Seconds with the cache  Without it  The cache in MB")
    for length, with_cache, without, megabytes in costs:
        print(f"{length:13}  {with_cache:22.3f}  {without:10.3f}  {megabytes:15.1f}")
    measuring.draw_costs(costs, sizes.heads // sizes.kv_heads, args.out / "cache.png")
    print(f"Drew {args.out / 'cache.png'}.")


COMMANDS = {"generate": continue_text, "chat": chat, "perplexity": perplexity, "cache": cache}
