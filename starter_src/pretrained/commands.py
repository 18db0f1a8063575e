"""What each command of run.py does."""

import json
import random
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from toolbox.errors import RunError
from toolbox.files import run_folder, write_atomically
from toolbox.relations import open_relations, print_scores
from toolbox.settings import settings_in

from . import borrowed
from .pictures import draw_heads
from .published import Published
from .questions import GET_THE_QUESTIONS, find_dev, read_examples
from .reading import Question, Reader
from .settings import Config
from .training import RECORD_VERSION, fine_tune

RUNS = Path("runs", "pretrained")
MOST_ASKED_CHARS = 100_000


def discourse(args: Namespace) -> None:
    config = Config(**settings_in(args, Config))
    corpus = open_relations(args.data, config.sense_level, config.implicit_connectives)
    out = args.out or run_folder(RUNS, config, corpus.source)
    out.mkdir(parents=True, exist_ok=True)  # A bad path should fail now, not after training.
    record, predictions = fine_tune(config, corpus)
    print_scores(record)
    _save(out, record, predictions)


def squad(args: Namespace) -> None:
    path = find_dev(args.data)
    examples = every = read_examples(path)
    if 0 < args.questions < len(every):
        examples = random.Random(0).sample(every, args.questions)  # The same few in every run.
    print(f"Data: {path}, {len(examples):,} of {len(every):,} questions")
    if is_sample := path.resolve().parent.parent.name == "sample":
        print(f"This is the small, model-written sample. For SQuAD, {GET_THE_QUESTIONS}.")
    args.out.mkdir(parents=True, exist_ok=True)
    reader, started = _open_reader(args), time.perf_counter()

    asked = {each.id: Question(each.question, each.paragraph) for each in examples}
    answers = {question: each.text for question, each in reader.answer(asked.values()).items()}
    predictions = {name: answers.get(question, "") for name, question in asked.items()}
    scores = borrowed.scores([(predictions[each.id], each.answers) for each in examples])
    print("F1 {f1:.1f}   exact match {exact_match:.1f}".format(**scores))
    if scores["rough"]:
        print("These scores are rough. The official ones need task metrics, of part squad.")
    record = {
        "version": RECORD_VERSION,
        "model": args.model,
        "data": {"name": path.name, "sample": is_sample, "questions": len(examples)},
        "device": reader.device.type,
        "precision": reader.model.precision,
        "spans": "greedy" if reader.find_span is borrowed.greedy_span else "best_span",
        "seconds": time.perf_counter() - started,
        "dev": scores,
    }
    _save(args.out, record, predictions)


def ask(args: Namespace) -> None:
    for name, text in (("paragraph", args.paragraph), ("question", args.question)):
        if not text.strip() or len(text) > MOST_ASKED_CHARS:
            raise RunError(f"The {name} must have from 1 to {MOST_ASKED_CHARS:,} characters.")
    question = Question(_printable(args.question), _printable(args.paragraph))
    reader = _open_reader(args)
    answer = reader.answer([question]).get(question)
    if answer is None:
        raise RunError("The paragraph holds nothing that the model can read.")
    print(answer.text)
    args.out.mkdir(parents=True, exist_ok=True)
    draw_heads(reader, answer, args.out / "heads.png")
    print(f"Saved a picture of the heads in {args.out / 'heads.png'}")


def _open_reader(args: Namespace) -> Reader:
    return Reader(Published(args.model), args.device, args.precision)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _save(out: Path, record: dict[str, Any], predictions: Any) -> None:
    write_atomically(out / "predictions.json", json.dumps(predictions, indent=0).encode())
    write_atomically(out / "record.json", json.dumps(record, indent=2).encode())
    print(f"Saved record.json and predictions.json in {out}")
