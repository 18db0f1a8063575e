"""Lays an upload that has part of the code over the earlier ones, which supply the rest."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from pa4.classroom.ledger.store import Ledger
from pa4.intake import Submission
from pa4.intake.names import may_be_renamed, plain
from pa4.spec.part import Part


def submission_of(ledger: Ledger, work: Sequence[str], part: Part) -> Submission:
    """`work` has the files of the submissions, the uppermost first."""
    top, *below = map(ledger.submission, work)
    for depth, lower in enumerate(below, start=1):
        both = _over(top, lower, part, depth)
        rivals = [
            *(_over(each, lower, part, depth) for each in top.rivals),
            *(
                replace(_over(top, each, part, depth), choice=each.choice, is_tie=each.is_tie)
                for each in lower.rivals
            ),
        ]
        rivals = [replace(each, rivals=()) for each in rivals if each.sources != both.sources]
        top = replace(both, choice=top.choice or lower.choice, rivals=rivals)
    return top


def _over(top: Submission, lower: Submission, part: Part, depth: int) -> Submission:
    if top.is_unread:
        return top
    if lower.is_unread:
        doubt = f"An earlier upload may have had the rest. {lower.review[0]}"
        return replace(top, doubts=[*top.doubts, doubt])
    mended = {key: top.spare[plain(key)] for key in lower.wants if plain(key) in top.spare}
    unused = [
        f"{name} came later and is not used, though it may be meant to replace {key}."
        for key in lower.wants
        for name in top.spare
        if key not in mended and name not in map(plain, mended) and may_be_renamed(name, plain(key))
    ]
    lower = replace(lower, sources={**(top.spare if mended else {}), **lower.sources, **mended})
    sources, taken, whole_files = {**lower.sources, **top.sources}, [], []
    for file in part.files:
        names = sorted(part.written_names[file])
        own = [name for name in names if f"{file}:{name}" not in top.lacks]
        supplied = [
            name for name in names if name not in own and f"{file}:{name}" not in lower.lacks
        ]
        if supplied and own:
            # Each file gets the other's definitions at its end, so that no line moves.
            path = PurePosixPath(file)
            earlier = path.with_stem(f"{path.stem}_earlier_{depth}")
            sources[file] += f"\nfrom .{earlier.stem} import {', '.join(supplied)}\n"
            sources[str(earlier)] = (
                f"{lower.sources[file]}\nfrom .{path.stem} import {', '.join(own)}\n"
            )
            taken += supplied
        elif supplied:
            sources[file] = lower.sources[file]
            whole_files.append(file)
    others = [file for file in part.files if file not in whole_files]
    note = f"Took {' and '.join([*whole_files, *taken])} from an earlier upload."
    return replace(
        top,
        sources=sources,
        notes=[note, *_not_about(whole_files, top.notes), *_not_about(others, lower.notes)],
        review=[*_not_about(whole_files, top.review), *_not_about(others, lower.review)],
        doubts=[*top.doubts, *lower.doubts, *unused],
        spare={**lower.spare, **top.spare},
        lacks=[name for name in top.lacks if name in lower.lacks],
    )


def _not_about(files: Sequence[str], texts: Sequence[str]) -> list[str]:
    return [text for text in texts if not any(file in text for file in files)]
