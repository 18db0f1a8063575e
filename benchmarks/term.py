"""Grade a class with planted copies, compare it and give it feedback, beside nbgrader.

python benchmarks/term.py                          # needs the extra: pip install -e '.[notebooks]'
python benchmarks/term.py --size 3000 --out big    # and keep the class and its grades
python benchmarks/term.py --compare-only --seed 1  # rank without grading, so with no mistakes
python benchmarks/term.py --compare-only --partial --copydetect

Each honest student draws a solution to each task, from the model-written styles or the catalogue,
and gives it names and comments of their own. So many share a whole task by chance. Half draw a
wrong solution. A copy is another student's code, renamed, reordered and recommented.

With --partial, 30 students each have an answer to `attention` that nobody else draws. A model wrote
those. A copier takes that task alone from one of them.
"""

import argparse
import ast
import copy
import csv
import json
import lzma
import random
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from copy_detector import rank_by_copydetect
from grading import measure, time_nbgrader

from pa4.classroom.ledger.facts import Setup
from pa4.classroom.ledger.receiving import Receiver
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.lms.uploads import find_uploads
from pa4.files import write_whole
from pa4.spec.catalogue import Catalogue, EditError
from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.settings import load_course

COPIES, TOP = 10, 20
DISTINCTIVE = Path(__file__).with_name("attention_answers.json.xz")
SAMPLED_AFTER = 4  # seconds: `measure` sees only the start of a shorter command
CLASSES = {
    "dataset": "PDTBDataset",
    "positions": "PositionalEmbedding",
    "attention": "MultiHeadSelfAttention",
    "encoder": "MiniTransformerEncoder",
}
PREFIXES = ("my", "cur", "new", "all", "raw", "tmp", "the", "next")
NOUNS = ("out", "val", "res", "mat", "vec", "part", "data", "item", "state", "term", "block", "buf")
COMMENTS = ("check the shapes", "as in the handout", "next step", "see the lecture", "tricky!")


@dataclass(frozen=True)
class Solution:
    """One task's class, and the imports and helpers that it may need."""

    file: str
    definition: ast.ClassDef
    extras: Sequence[ast.stmt]


def names_in(node: ast.AST, context: type = ast.expr_context) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}


def defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.split(".")[0] for alias in node.names}
    is_named = isinstance(node, ast.FunctionDef | ast.ClassDef)
    return {getattr(node, "name", "")} if is_named else names_in(node, ast.Store)


class Author:
    """Writes submissions."""

    def __init__(self, part: Part, rng: random.Random) -> None:
        self.part, self.rng = part, rng
        self.starter = {file: ast.parse(text) for file, text in part.starter.items()}
        nodes = [node for tree in self.starter.values() for node in ast.walk(tree)]
        self.given_methods = {ast.dump(n): n for n in nodes if isinstance(n, ast.FunctionDef)}
        self.given_names = {getattr(n, "attr", None) or getattr(n, "name", "") for n in nodes}
        packed = (bundled_root() / "tests/other_styles.json.xz").read_bytes()
        self.styles = [
            style
            for style in json.loads(lzma.decompress(packed))
            if style["part"] == part.id and len(style["sources"]) == 1
        ]

    def solve(self) -> dict[str, Solution]:
        count = self.rng.choice((0, 0, 0, 1, 1, 2))
        wrong = self.rng.sample(sorted(CLASSES), count)
        return {task: self.draw(task, task in wrong) for task in CLASSES}

    def draw(self, task: str, is_wrong: bool) -> Solution:
        catalogue = self.part.catalogues[task]
        file = catalogue.task.file
        styles = [s for s in self.styles if (s["task"], s["kind"] != "right") == (task, is_wrong)]
        if styles and self.rng.random() < 0.7:
            text = self.rng.choice(styles)["sources"][file]
        else:
            text = self.edited_reference(catalogue, is_wrong)
        return self.solution_in(text, task)

    def solution_in(self, text: str, task: str) -> Solution:
        file, body = self.part.catalogues[task].task.file, ast.parse(text).body
        own = next(n for n in body if isinstance(n, ast.ClassDef) and n.name == CLASSES[task])
        given = {name for node in self.starter[file].body for name in defined_by(node)}
        wanted, extras = names_in(own), list[ast.stmt]()
        for node in (*reversed(body), *body):  # Helpers use helpers, above them and below.
            if node not in extras and (defined_by(node) - given) & wanted:
                extras.append(node)
                wanted |= names_in(node)
        return Solution(file, own, sorted(extras, key=lambda node: node.lineno))

    def edited_reference(self, catalogue: Catalogue, is_wrong: bool) -> str:
        """A mistake if one is wanted, and a right way if one of three does not clash with it."""
        edits = [self.rng.choice(self.rng.choice(catalogue.mistakes).ways)] if is_wrong else []
        for way in self.rng.sample(catalogue.right_ways, 3):
            with suppress(EditError):
                catalogue.variant("", (), *edits, way.edit)
                edits.append(way.edit)
                break  # Two right ways can apply cleanly and still be wrong together.
        return catalogue.variant("", (), *edits).sources[catalogue.task.file]

    def write(self, solutions: dict[str, Solution], copied: Sequence[str] = ()) -> dict[str, str]:
        """The answers to the tasks in `copied` are disguised."""
        files = {file: text.split("\n") for file, text in self.part.starter.items()}
        # From the end, so that lines keep their places.
        for task, solution in reversed(copy.deepcopy(solutions).items()):
            is_copy = task in copied
            lines, own = files[solution.file], solution.definition
            place = next(n for n in self.starter[solution.file].body if own.name in defined_by(n))
            self.rename_attributes(own)
            members = [self.member(node, solution.file, is_copy) for node in own.body]
            if is_copy and all(isinstance(node, ast.FunctionDef) for node in own.body[1:]):
                members[1:] = self.rng.sample(members[1:], len(members) - 1)
            extras = [f"{self.restyled(node, is_copy)}\n\n" for node in solution.extras]
            header = lines[place.lineno - 1]
            lines[place.lineno - 1 : place.end_lineno] = [*extras, header, "\n\n".join(members)]
        return {file: "\n".join(lines) for file, lines in files.items()}

    def member(self, node: ast.stmt, file: str, is_copy: bool) -> str:
        if given := self.given_methods.get(ast.dump(node)):
            lines = self.part.starter[file].split("\n")
            return "\n".join(lines[given.lineno - 1 : given.end_lineno])
        return textwrap.indent(self.restyled(node, is_copy), "    ")

    def restyled(self, node: ast.stmt, is_copy: bool) -> str:
        if not isinstance(node, ast.FunctionDef):
            return ast.unparse(node)
        if ast.get_docstring(node) and len(node.body) > 1:
            del node.body[0]
        self.rename_variables(node, 1 if is_copy else 0.5)
        if is_copy:
            self.reorder(node.body)
        return "\n".join(self.commented(ast.unparse(node)))

    def new_names(self, old: set[str]) -> dict[str, str]:
        choices = [f"{prefix}_{noun}" for prefix in PREFIXES for noun in NOUNS]
        return dict(zip(sorted(old), self.rng.sample(choices, len(old)), strict=True))

    def rename_variables(self, function: ast.FunctionDef, share: float) -> None:
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        variables = sorted(names_in(function, ast.Store) - parameters)
        new = self.new_names({name for name in variables if self.rng.random() < share})
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = new.get(node.id, node.id)

    def rename_attributes(self, definition: ast.ClassDef) -> None:
        nodes = list(ast.walk(definition))
        own = [n for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "self"]
        quoted = {node.value for node in nodes if isinstance(node, ast.Constant)}  # for getattr
        stored = {node.attr for node in own if isinstance(node.ctx, ast.Store)}
        new = self.new_names(stored - self.given_names - quoted)
        for node in own:
            node.attr = new.get(node.attr, node.attr)

    def reorder(self, body: list[ast.stmt]) -> None:
        """Swap neighbours that do not depend on each other."""
        for place in self.rng.choices(range(len(body) - 1), k=3 * (len(body) - 1)):
            first, second = body[place : place + 2]
            if all(isinstance(n, ast.Assign) and names_in(n, ast.Store) for n in (first, second)):
                written = names_in(first, ast.Store) | names_in(second, ast.Store)
                if not written & names_in(first) & names_in(second):
                    body[place : place + 2] = second, first

    def commented(self, text: str) -> Iterator[str]:
        for line in text.split("\n"):
            if (indent := len(line) - len(line.lstrip())) and self.rng.random() < 0.2:
                yield f"{' ' * indent}# {self.rng.choice(COMMENTS)}"
            yield line


def make_class(
    size: int, seed: int, is_partial: bool = False
) -> tuple[dict[str, dict[str, str]], set[frozenset[str]]]:
    """Give each student's files, and the planted pairs."""
    rng = random.Random(seed)
    author = Author(Part(load_course(bundled_root())), rng)
    names = [f"s{number:04}" for number in rng.sample(range(size), size)]
    solved = {name: author.solve() for name in names[COPIES:]}
    sources = sorted(solved)
    if is_partial:
        answers = json.loads(lzma.decompress(DISTINCTIVE.read_bytes()))
        sources = rng.sample(sources, min(len(answers), len(sources)))
        for name, text in zip(sources, answers, strict=False):
            solved[name]["attention"] = author.solution_in(text, "attention")
    uploads = {name: author.write(solutions) for name, solutions in solved.items()}
    planted = dict(zip(names[:COPIES], rng.sample(sources, COPIES), strict=True))
    copied = ["attention"] if is_partial else list(CLASSES)
    for copier, source in planted.items():
        solutions = author.solve() | {task: solved[source][task] for task in copied}
        uploads[copier] = author.write(solutions, copied)
    return dict(sorted(uploads.items())), set(map(frozenset, planted.items()))


def store_ungraded(uploads: Path, out: Path) -> None:
    part, ledger = Part(load_course(bundled_root())), Ledger(out)
    out.mkdir()
    ledger.add(Setup(part.id, ""))
    with ExitStack() as opened:
        Receiver(ledger, part, uploads.name).receive(find_uploads(uploads, out, opened, part))
    ledger.finish()


def planted_ranks(table: Path, planted: set[frozenset[str]]) -> list[int]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [int(r["rank"]) for r in rows if {r["first_upload"], r["second_upload"]} in planted]


def run_term(folder: Path, args: argparse.Namespace) -> None:
    uploads, planted = make_class(args.size, args.seed, args.partial)
    commands = [["similarity", "grades"]]
    for name, sources in uploads.items():
        for file, text in sources.items():
            write_whole(folder / "uploads" / name / file, text.encode())
    if args.compare_only:
        store_ungraded(folder / "uploads", folder / "grades")
    else:
        grade = ["grade-class", "uploads", "--out", "grades"]
        commands = [grade, *commands, ["feedback", "grades"]]

    total, peak = 0.0, 0.0
    for command in commands:
        seconds, megabytes = measure(["-m", "pa4", *command], folder, watch=True)
        total, peak = total + seconds, max(peak, megabytes)
        memory = f", peak PSS {megabytes:.0f} MB" if seconds > SAMPLED_AFTER else ""
        print(f"pa4 {command[0]}: {seconds:.1f} s{memory}", flush=True)
    ranks = planted_ranks(folder / "grades/similarity/pairs.csv", planted)
    found = sum(rank <= TOP for rank in ranks)
    print(f"{found} of {COPIES} planted pairs are in the top {TOP}. Ranks: {ranks}", flush=True)
    if args.copydetect:
        for measure_name, pairs in rank_by_copydetect(
            folder / "grades/similarity/code", TOP
        ).items():
            print(f"copydetect, by {measure_name}: {len(planted & set(pairs))} of {COPIES}")
    if not args.compare_only:
        with tempfile.TemporaryDirectory() as temporary:
            theirs = time_nbgrader(Path(temporary), args.notebooks)
        print(f"nbgrader: {theirs:.2f} s for each of {args.notebooks}")
        print(
            f"class of {args.size}: {total:.1f} s, {theirs * args.size / total:.1f} times as fast, "
            f"peak PSS {peak:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=300, help="default: 300")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--notebooks", type=int, default=10, help="for nbgrader (default: 10)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder, to keep the class")
    parser.add_argument("--compare-only", action="store_true", help="run only `pa4 similarity`")
    parser.add_argument("--partial", action="store_true", help="a copier takes only `attention`")
    about = "rank with copydetect too, which needs `pip install copydetect`"
    parser.add_argument("--copydetect", action="store_true", help=about)
    args = parser.parse_args()
    if args.size < 2 * COPIES:
        parser.error(f"--size must be at least {2 * COPIES}")
    if args.out and args.out.exists():
        parser.error("--out must be a new folder, or stored grades would flatter the time")

    with tempfile.TemporaryDirectory() as temporary:
        run_term(args.out or Path(temporary), args)


if __name__ == "__main__":
    main()
