"""The two scores of SQuAD v1.1.

Both compare texts after normalising them, by these steps in this order:
    1. Lower-case the text, with `str.lower`.
    2. Delete each character of `string.punctuation`, and leave no space in its place. Other
       marks, such as “ and –, stay.
    3. Replace the whole words "a", "an" and "the" with a space. A word ends where a regular
       expression sees a word boundary, so the "the" of “the” goes too.
    4. Split on any white space, into tokens.
"""

import re
import string
from collections import Counter
from collections.abc import Sequence


def normalise(text: str) -> list[str]:
    """Give the tokens of a text, by the steps above. This helper is not graded by itself."""
    # TODO (task metrics): write this, as the docstring above describes.
    raise NotImplementedError("Task metrics is not started: write normalise in squad/metrics.py.")


def exact_match(prediction: str, answers: Sequence[str]) -> float:
    """Give 1 if the prediction has the same tokens as some answer, in order, and 0 if not.

    Two texts without tokens match. True and False are accepted too. There is at least one
    answer; do not change the list.
    """
    # TODO (task metrics): write this, as the docstring above describes.
    raise NotImplementedError("Task metrics is not started: write exact_match in squad/metrics.py.")


def f1_score(prediction: str, answers: Sequence[str]) -> float:
    """Give the prediction's best F1 against any one answer, from 0 to 1.

        precision = shared / tokens of the prediction        recall = shared / tokens of the answer
        F1 = 2 · precision · recall / (precision + recall)

    A token is shared as many times as it occurs in the text that has it less often. If none is
    shared, F1 is 0, even when neither text has a token. Do not change the list.
    """
    # TODO (task metrics): write this, as the docstring above describes.
    raise NotImplementedError("Task metrics is not started: write f1_score in squad/metrics.py.")
