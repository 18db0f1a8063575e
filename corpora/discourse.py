"""A prepared discourse corpus, and the files that it is saved as."""

import json
from dataclasses import dataclass

from pa4.errors import UserError

from .relation import SPLITS, Relation, Splits

MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class Corpus:
    name: str
    splits: Splits
    redistributable: bool
    licence: str
    credit: str

    def __post_init__(self) -> None:
        empty = [split for split in SPLITS if not self.splits[split]]
        if empty:
            raise UserError(f"Found no relations for {' or '.join(empty)}.")

    @property
    def counts(self) -> dict[str, int]:
        return {split: len(self.splits[split]) for split in SPLITS}

    @property
    def labels(self) -> set[str]:
        return {relation.label for split in SPLITS for relation in self.splits[split]}

    def files(self) -> dict[str, bytes]:
        """Each file's content by its name, in the order of writing: the manifest comes last."""
        texts = {"LICENSE.txt": self.licence, "CREDIT.md": self.credit}
        first_id = 0
        for split in SPLITS:
            texts[f"{split}.json"] = _json_lines(self.splits[split], first_id)
            first_id += len(self.splits[split])
        manifest = {
            "format": MANIFEST_FORMAT,
            "name": self.name,
            "redistributable": self.redistributable,
            "counts": self.counts,
        }
        texts["corpus.json"] = json.dumps(manifest, indent=2) + "\n"
        return {name: text.encode("utf-8") for name, text in texts.items()}


def _json_lines(relations: list[Relation], first_id: int) -> str:
    # ASCII escapes let students' own scripts read the file under any default encoding.
    return "".join(
        json.dumps(relation.to_conll(relation_id)) + "\n"
        for relation_id, relation in enumerate(relations, start=first_id)
    )
