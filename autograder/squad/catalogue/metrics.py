"""Wrong and right ways to write `exact_match` and `f1_score`."""

from pa4.spec.catalogue import Mistake, RightWay

SOLUTION = r"""
def normalise(text: str) -> list[str]:
    lowered = text.lower()
    unpunctuated = "".join(char for char in lowered if char not in string.punctuation)
    without_articles = re.sub(r"\b(a|an|the)\b", " ", unpunctuated)
    return without_articles.split()


def exact_match(prediction: str, answers: Sequence[str]) -> float:
    return float(any(normalise(prediction) == normalise(answer) for answer in answers))


def f1_score(prediction: str, answers: Sequence[str]) -> float:
    predicted = normalise(prediction)
    scores = []
    for answer in answers:
        expected = normalise(answer)
        shared = (Counter(predicted) & Counter(expected)).total()
        if shared:
            precision, recall = shared / len(predicted), shared / len(expected)
            scores.append(2 * precision * recall / (precision + recall))
    return max(scores, default=0.0)
"""

PUNCTUATION = '"".join(char for char in lowered if char not in string.punctuation)'
ARTICLES = r're.sub(r"\b(a|an|the)\b", " ", unpunctuated)'
SAME = "normalise(prediction) == normalise(answer)"
ANY = f"any({SAME} for answer in answers)"
SHARED = "(Counter(predicted) & Counter(expected)).total()"
F1 = "2 * precision * recall / (precision + recall)"
BEST = "max(scores, default=0.0)"
FIRST_EM, FIRST_F1 = {"in answers))": "in answers[:1]))"}, {"in answers:": "in answers[:1]:"}
LAST_EM, LAST_F1 = {"in answers))": "in answers[-1:]))"}, {"in answers:": "in answers[-1:]:"}
MEAN_EM = {ANY: f"sum({SAME} for answer in answers) / len(answers)"}
MEAN_F1 = {BEST: "sum(scores) / len(answers)"}

MISTAKES = [
    Mistake(
        "f1-from-sets",
        """You count shared tokens with sets, which forget repeats. A token that is twice in both
        texts is shared twice, and every token counts towards a text's length.""",
        {SHARED: "len(set(predicted) & set(expected))"},
        {
            "predicted = normalise(prediction)": "predicted = set(normalise(prediction))",
            "expected = normalise(answer)": "expected = set(normalise(answer))",
        },
    ),
    Mistake(
        "repeats-overcounted",
        """You count a token each time that it occurs in one text, if the other has it at all. It
        is shared only as often as the text that has it less often.""",
        {SHARED: "sum(token in expected for token in predicted)"},
        {SHARED: "sum(token in predicted for token in expected)"},
    ),
    Mistake(
        "no-normalisation",
        """You skip some or all of the normalising, on one side or on both. Case, punctuation,
        articles and extra white space must not count, in the prediction or in the answer. The
        four steps are at the top of the file.""",
        {"lowered = text.lower()": "return text.split()"},
        {"text.lower()": "text"},
        {PUNCTUATION: "lowered"},
        {ARTICLES: "unpunctuated"},
        {"a|an|the": "a|the"},
        {SAME: "prediction == answer"},
        {"expected = normalise(answer)": "expected = answer.split()"},
    ),
    Mistake(
        "articles-as-substrings",
        """You remove "a", "an" or "the" from inside other words too.
        Remove them only as whole words. See step 3.""",
        {ARTICLES: 're.sub("an|a|the", "", unpunctuated)'},
        {ARTICLES: 're.sub("a|an|the", " ", unpunctuated)'},
        {ARTICLES: 'unpunctuated.replace("the ", "").replace("an ", "").replace("a ", "")'},
    ),
    Mistake(
        "punctuation-to-space",
        """You put a space where a punctuation mark was. SQuAD deletes it, so "well-known" is one
        token. See step 2.""",
        {PUNCTUATION: '"".join(" " if c in string.punctuation else c for c in lowered)'},
    ),
    Mistake(
        "first-answer-only",
        """You stop at the first answer, or at the first that shares a token. People gave several,
        and the best of them counts. Look for an index, or a return inside the loop.""",
        FIRST_EM | FIRST_F1,
        FIRST_F1,
        FIRST_EM,
        {f"scores.append({F1})": f"return {F1}"},
    ),
    Mistake(
        "last-answer-only",
        """Only the last answer counts in your result. Keep the best score over all of them.""",
        LAST_EM | LAST_F1,
        LAST_F1,
        LAST_EM,
    ),
    Mistake(
        "mean-over-answers",
        """You average over the answers. They are alternatives, so a prediction gets the best of
        its scores.""",
        MEAN_EM | MEAN_F1,
        MEAN_F1,
        MEAN_EM,
    ),
    Mistake(
        "not-harmonic",
        """You do not combine precision and recall as F1 does. It is their harmonic mean, which is
        low if either is low. Compare with the docstring's formula.""",
        {F1: "(precision + recall) / 2"},
        {F1: "precision * recall / (precision + recall)"},
        {F1: "precision"},
        {F1: "recall"},
    ),
    Mistake(
        "divides-by-zero",
        """You divide by zero when no token is shared. Decide that case before you divide.""",
        {"if shared:": "if True:"},
    ),
    Mistake(
        "empty-texts",
        """Two texts that have no tokens get the wrong score. In SQuAD v1.1 they match exactly, and
        yet their F1 is 0, since they share nothing. Version 2.0 differs in this.""",
        {"if shared:": "if not predicted and not expected:\n    return 1.0\nif shared:"},
    ),
    Mistake(
        "percent",
        """You return a percentage. Each score runs from 0 to 1.""",
        {BEST: f"100 * {BEST}"},
        {BEST: f"100 * {BEST}", ANY: f"100 * {ANY}"},
    ),
]

RIGHT_WAYS = [
    RightWay("a bool", {f"float({ANY})": ANY}),
    RightWay(
        "translate", {PUNCTUATION: "lowered.translate(str.maketrans('', '', string.punctuation))"}
    ),
    RightWay(
        "counting by hand",
        {SHARED: "sum(min(predicted.count(t), expected.count(t)) for t in set(predicted))"},
    ),
    RightWay("one fraction", {F1: "2 * shared / (len(predicted) + len(expected))"}),
    RightWay("a NumPy number", {BEST: f"__import__('numpy').float32({BEST})"}),
]
