"""`pa4 upgrade`: merge this version's fixes into an instructor's own course."""

import argparse

from pa4 import __version__
from pa4.copies.contents import differences, shipped_files
from pa4.copies.draft import DRAFT
from pa4.copies.origin import RECORD
from pa4.copies.upgrade import UNKNOWN, Upgrade, began_empty, finish
from pa4.errors import UserError
from pa4.spec.layout import COURSE_FILE, JOURNAL, bundled_root, find_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="list the changes, and make none")
    parser.add_argument(
        "--no-trial", action="store_true", help="do not grade and verify the merged course first"
    )


def run(args: argparse.Namespace) -> int:
    root = find_root()
    if root == bundled_root():
        raise UserError("There is no course of yours here. Run this in one that `pa4 init` made.")
    if root.as_posix().endswith(f"/{DRAFT}"):
        raise UserError(f"This is the draft. Run `pa4 upgrade` in {root.parents[1]}.")
    if (root / JOURNAL).exists() and not args.dry_run:
        print(
            f"Finished the upgrade that was interrupted. The backups are in {finish(root).parent}."
        )

    upgrade = Upgrade.plan(root, shipped_files(began_empty(root)))
    if not upgrade.is_needed:
        print(f"The course in {root} is up to date with pa4 {__version__}.")
        return 0
    if upgrade.origin is UNKNOWN:
        print(f"{RECORD} is missing, so any line that differs from ours is a conflict.")
    else:
        print(f"Merging pa4 {__version__} into {root}, which is from {upgrade.origin.version}.")

    problems = list(upgrade.conflicts())
    if not problems and not args.no_trial:
        print("Trying the merged course. Each task that you edited is verified.", flush=True)
    problems = problems or upgrade.complete(with_trial=not args.no_trial)
    if problems:
        print(*problems, "Your course is unchanged.", sep="\n")
        if not args.dry_run:
            upgrade.put_off()
            print(f"Put that right in {root / DRAFT}, then run `pa4 upgrade` here again.")
        return 1

    _list_changes(upgrade, every_file=args.dry_run)
    if args.dry_run:
        print("This was a dry run, so your course is unchanged.")
    else:
        print(f"Upgraded. The course as it was is in {upgrade.make()}. Next, run `pa4 build`.")
    return 0


def _list_changes(upgrade: Upgrade, every_file: bool) -> None:
    changes = {
        name: "removed" if content is None else "changed" if name in upgrade.yours else "added"
        for name, content in differences(upgrade.yours, upgrade.result).items()
    }
    for name in changes if every_file else ():
        print(f"  {changes[name]:8}{name}")
    kinds = list(changes.values())
    print("Files:", ", ".join(f"{kinds.count(k)} {k}" for k in ("changed", "added", "removed")))
    for name, note in sorted(upgrade.notes.items()):
        print(f"{name} {note}.")
    for table in upgrade.on_offer:
        print(f"New, and not graded unless you add it to {COURSE_FILE}: {table}")
