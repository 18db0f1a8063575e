"""Ranks pairs with copydetect, which term.py sets beside `pa4 similarity`."""

from itertools import combinations
from pathlib import Path

import numpy as np

NOISE_THRESHOLD, WINDOW = 25, 1  # its defaults


def rank_by_copydetect(code: Path, top: int) -> dict[str, list[frozenset[str]]]:
    """`code` is the folder that `pa4 similarity` writes. Give the top pairs by each measure.

    copydetect compares files, so two uploads are as alike as their most alike files.
    """
    from copydetect import CodeFingerprint, compare_files

    starters = [CodeFingerprint(path, NOISE_THRESHOLD, WINDOW) for path in code.glob("base/*.py")]
    given = np.unique([each for starter in starters for each in starter.hashes])
    uploads = {
        folder.name: {
            path.name: CodeFingerprint(path, NOISE_THRESHOLD, WINDOW, given)
            for path in folder.glob("*.py")
        }
        for folder in sorted(code.glob("current/*"))
    }
    scores: dict[str, dict[frozenset[str], float]] = {"share": {}, "tokens": {}}
    for first, second in combinations(uploads, 2):
        files = uploads[first].keys() & uploads[second].keys()
        found = [compare_files(uploads[first][file], uploads[second][file]) for file in files]
        pair = frozenset([first, second])
        scores["share"][pair] = max((min(shares) for _, shares, _ in found), default=0)
        scores["tokens"][pair] = sum(tokens for tokens, _, _ in found)
    return {
        name: sorted(by_pair, key=by_pair.__getitem__, reverse=True)[:top]
        for name, by_pair in scores.items()
    }
