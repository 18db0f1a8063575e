"""Finds the mutants that keep full marks, and the recorded reasons why they may."""

import ast
import math
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from tqdm import tqdm

from pa4.errors import UserError
from pa4.grading.grader import Grader, cores
from pa4.kit.suite import Suite
from pa4.proof.lines import Rank, changed_lines, rank
from pa4.proof.mutations import Mutant
from pa4.sandbox.session import Session
from pa4.spec.part import Part
from pa4.spec.toml_file import read_toml
from pa4.threads import thread_pool

REASONS = "equivalent_mutants.toml"


def read_reasons(part: Part, task: str) -> dict[str, str]:
    """Give the reason for each of a task's mutants that is recorded as right code."""
    path = part.folder / REASONS
    try:
        groups = read_toml(path).get(task, []) if path.exists() else []
        return {mutant: group["reason"] for group in groups for mutant in group["mutants"]}
    except (KeyError, TypeError):
        raise UserError(f"{path}: each [[{task}]] needs a reason and a list of mutants.") from None


class Fate(NamedTuple):
    survives: bool
    is_traced: bool
    rank: Rank


def fates(grader: Grader, suite: Suite, mutants: Sequence[Mutant], traced: int = 0) -> list[Fate]:
    """Grade each mutant as far as its first failure. About so many are `traced` to a line."""
    sample = mutants[:: math.ceil(len(mutants) / traced)] if traced and mutants else ()
    part, file = grader.part, suite.task.file
    unchanged = ast.unparse(ast.parse(part.reference[file]))
    checks = [check for each, check in part.checks if each is suite]

    def fate(mutant: Mutant) -> Fate:
        failures, trace = [], mutant in sample
        with closing(Session(grader.sandbox, {**part.reference, file: mutant.text})) as session:
            judge = grader.judge(session, grader.answers.strict(), explains=trace)
            for verdict in (judge.verdict(suite, check) for check in checks):
                if not verdict.passed:
                    failures.append(verdict)
                if failures and (
                    not trace or (verdict.diagnosis and verdict.diagnosis.location.lines)
                ):
                    break
        return Fate(not failures, trace, rank(failures, changed_lines(unchanged, mutant.text)))

    with thread_pool(cores()) as pool:
        found = pool.map(fate, mutants)
        return list(tqdm(found, suite.task.id, len(mutants), False, unit="mutant", disable=None))
