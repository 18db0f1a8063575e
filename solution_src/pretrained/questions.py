"""Finds and reads SQuAD's dev questions."""

from pathlib import Path
from typing import NamedTuple

from toolbox.errors import RunError
from toolbox.json_files import read_json
from toolbox.relations import HERE

DEV_URL = "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v1.1.json"
GET_THE_QUESTIONS = f"download {DEV_URL} and pass it as --data"
NAMES = ("dev.json", "dev-v1.1.json", "dev-v1.1.json.gz")
FOLDERS = [
    root / "data" / name for name in ("squad", "sample/squad") for root in (HERE, HERE.parent)
]


class Example(NamedTuple):
    id: str
    question: str
    paragraph: str
    answers: list[str]


def find_dev(given: Path | None) -> Path:
    """Take a file as it is. In a folder, or by default in data/, look for the dev file."""
    if given and not given.is_dir():
        return given
    for folder in [given] if given else FOLDERS:
        for name in NAMES:
            if (folder / name).is_file():
                return folder / name
    raise RunError(f"Found no dev file in {given or 'data/squad'}. Please {GET_THE_QUESTIONS}.")


def read_examples(path: Path) -> list[Example]:
    try:
        examples = [
            Example(qa["id"], qa["question"], each["context"], [a["text"] for a in qa["answers"]])
            for article in read_json(path)["data"]
            for each in article["paragraphs"]
            for qa in each["qas"]
        ]
    except (KeyError, TypeError):
        examples = []
    if not examples:
        raise RunError(f"{path} holds no questions in SQuAD's layout.")
    seen = set()
    for *texts, answers in examples:
        if not answers or not all(isinstance(text, str) for text in (*texts, *answers)):
            raise RunError(f"{path}: question {texts[0]!r} needs an answer, as in v1.1, and text.")
        if texts[0] in seen:
            raise RunError(f"{path}: two questions have the id {texts[0]!r}.")
        seen.add(texts[0])
    return examples
