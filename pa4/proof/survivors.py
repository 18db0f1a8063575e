"""Finds the mutants that keep full marks, and the recorded reasons why they may."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tqdm import tqdm

from pa4.errors import UserError
from pa4.grading.grader import Grader, cores
from pa4.grading.part import Part
from pa4.kit.judging import Judge
from pa4.kit.suite import Suite
from pa4.proof.mutations import Mutant
from pa4.sandbox.session import Session

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

REASONS = "equivalent_mutants.toml"


def read_reasons(part: Part, task: str) -> dict[str, str]:
    """Give the reason for each of a task's mutants that is recorded as right code."""
    path = part.folder / REASONS
    try:
        groups = tomllib.loads(path.read_text("utf-8-sig")).get(task, []) if path.exists() else []
        return {mutant: group["reason"] for group in groups for mutant in group["mutants"]}
    except (KeyError, TypeError):
        raise UserError(f"{path}: each [[{task}]] needs a reason and a list of mutants.") from None
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None


def survivors(grader: Grader, suite: Suite, mutants: Sequence[Mutant]) -> list[str]:
    part = grader.part

    def survives(mutant: Mutant) -> bool:
        sources = {**part.reference, suite.task.file: mutant.text}
        with closing(Session(grader.sandbox, sources)) as session:
            judge = Judge(part.suites, session, grader.answers.strict(), diagnose=False)
            return all(judge.verdict(suite, check).passed for check in suite.checks)

    with ThreadPoolExecutor(cores()) as pool:
        fates = pool.map(survives, mutants)
        shown = tqdm(fates, suite.task.id, len(mutants), leave=False, unit="mutant", disable=None)
        return [mutant.description for mutant, lives in zip(mutants, shown, strict=True) if lives]
