"""What each command of run.py does, apart from `evaluate`."""

import json
import sys
from argparse import Namespace

from toolbox.errors import RunError

from . import analysis, runs, training
from . import ladder as ladder_report
from .batches import length_of
from .data import GET_THE_CORPUS, Corpus, Example
from .engine import Engine
from .metrics import f1_score
from .settings import DEFAULT_RUNG, LADDER, SHORT_RUNGS, config_of, nearest_rung, overrides_in
from .tagging import Tagger

MOST_ASKED_CHARS = 100_000


def train(args: Namespace) -> None:
    flags, corpus = overrides_in(args), _open_corpus(args)
    rung = args.rung or DEFAULT_RUNG
    folder = args.out or runs.find_folder(rung, flags, corpus)
    config = runs.settings_for(folder, args.rung, flags, corpus)
    if args.rung is None and config != config_of(rung, **flags):
        rung = nearest_rung(config)
    best = training.train(rung, config, corpus, folder, args.device)["best"]
    print("Best: epoch {epoch}, dev F1 {f1:.1f}, EM {exact_match:.1f}.".format(**best))
    print(f"Saved best.pt and record.json in {folder}")


def ladder(args: Namespace) -> None:
    wanted = args.rungs or (SHORT_RUNGS if args.short else LADDER)
    flags, corpus, records, previous = overrides_in(args), _open_corpus(args), [], None
    for rung in [name for name in LADDER if name in wanted]:
        folder = runs.find_folder(rung, flags, corpus, args.out)
        config = runs.settings_for(folder, rung, flags, corpus)
        records.append(training.train(rung, config, corpus, folder, args.device, previous))
        previous = folder
    table = ladder_report.table(records)
    (args.out / "ladder.md").write_text(table, encoding="utf-8")
    ladder_report.plot(records, args.out / "ladder.png")
    print(f"\n{table}\nSaved ladder.md and ladder.png in {args.out}")


def predict(args: Namespace) -> None:
    corpus, engine = _open_reader(args)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps(engine.answer(corpus.dev), indent=0), encoding="utf-8")
    print(f"Saved {len(corpus.dev):,} answers in {args.out}. To score them:")
    print(f"python -m squad.run evaluate {corpus.folder / 'dev.json'} {args.out}")


def ask(args: Namespace) -> None:
    for name, text in (("paragraph", args.paragraph), ("question", args.question)):
        if not text.strip() or len(text) > MOST_ASKED_CHARS:
            raise RunError(f"The {name} must have from 1 to {MOST_ASKED_CHARS:,} characters.")
    corpus, engine = _open_reader(args)
    tagger = Tagger(corpus)
    example = Example("yours", tagger.tag(args.paragraph), tagger.tag(args.question))
    answer = engine.answer([example])[example.id]
    print("".join(char if char.isprintable() else " " for char in answer) or "(no answer)")


def analyze(args: Namespace) -> None:
    corpus, engine = _open_reader(args)
    chosen = [each for each in corpus.dev if args.example in (None, each.id)]
    if not chosen:
        raise RunError(f"No dev question has the id {args.example!r}.")
    answers = engine.answer(corpus.dev)
    table = analysis.by_first_token(corpus.dev, answers)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "first-token.md").write_text(table, encoding="utf-8")
    print(f"{table}\nSaved {args.out / 'first-token.md'}")

    chosen.sort(key=lambda each: abs(length_of(each) - 50))  # That many tokens fit on a page.
    scores = [f1_score(answers[each.id], each.answers) for each in chosen]
    pictures = {"attention.png": chosen[scores.index(max(scores))]}
    if args.example is None:
        pictures["attention-wrong.png"] = chosen[scores.index(min(scores))]
    for name, example in pictures.items():
        analysis.draw_attention(engine, example, args.out / name)
        print(f"Saved {args.out / name}, of question {example.id!r}")


def _open_corpus(args: Namespace) -> Corpus:
    corpus = Corpus(args.data)
    if corpus.is_sample:
        print("This is the small, model-written sample: its scores mean nothing.", file=sys.stderr)
        print(f"To get SQuAD, {GET_THE_CORPUS}.", file=sys.stderr)
    return corpus


def _open_reader(args: Namespace) -> tuple[Corpus, Engine]:
    folder, corpus = args.run or runs.newest(), _open_corpus(args)
    print(f"Using the reader in {folder}", file=sys.stderr)
    return corpus, runs.trained_engine(folder, corpus, args.device)
