"""Wrong and right ways to write `context_features`."""

import itertools

from pa4.spec.catalogue import Mistake, RightWay

from . import hints

SOLUTION = """
def context_features(context: Sequence[Token], question: Sequence[Token]) -> Tensor:
    asked_words = {token.text.lower() for token in question}
    asked_lemmas = {token.lemma for token in question}
    same_word = [token.text.lower() in asked_words for token in context]
    same_lemma = [token.lemma in asked_lemmas for token in context]
    matches = torch.tensor([same_word, same_lemma]).T
    pos_ids = [POS_TAGS.index(token.pos) for token in context]
    ner_ids = [NER_TAGS.index(token.ner) for token in context]
    pos_columns = torch.eye(len(POS_TAGS))[pos_ids]
    ner_columns = torch.eye(len(NER_TAGS))[ner_ids]
    return torch.cat([matches.float(), pos_columns, ner_columns], dim=1)
"""

WORDS = "{token.text.lower() for token in question}"
LEMMAS = "{token.lemma for token in question}"
IS_WORD = "token.text.lower() in asked_words"
IS_LEMMA = "token.lemma in asked_lemmas"
GROUPS = ("matches.float()", "pos_columns", "ner_columns")
JOIN = f"torch.cat([{', '.join(GROUPS)}], dim=1)"
BY_LOOP = """table = torch.zeros(len(context), 40)
for row, token in enumerate(context):
    table[row, 0], table[row, 1] = same_word[row], same_lemma[row]
    table[row, 2 + POS_TAGS.index(token.pos)] = table[row, 21 + NER_TAGS.index(token.ner)] = 1
return table"""

MISTAKES = [
    Mistake(
        "case-sensitive-match",
        """Column 0 minds the case, so "The" misses "the". Lower-case both sides: the paragraph's
        token, and the question's.""",
        {WORDS: "{token.text for token in question}", IS_WORD: "token.text in asked_words"},
        {IS_WORD: "token.text in asked_words"},
        {WORDS: "{token.text for token in question}"},
    ),
    Mistake(
        "substring-match",
        """You look for a token inside the question's text, so "cat" is found in "cats" and "a" in
        almost anything. `in` on a string looks for a substring. Compare whole tokens.""",
        {WORDS: "' '.join(token.text.lower() for token in question)"},
        {LEMMAS: "' '.join(token.lemma for token in question)"},
        {WORDS: f"' '.join({WORDS})", LEMMAS: f"' '.join({LEMMAS})"},
    ),
    Mistake(
        "lemma-against-text",
        """Column 1 compares a lemma with a text, or two texts. "ran" should match "running"
        there, which needs the lemma on both sides.""",
        {IS_LEMMA: "token.lemma in asked_words"},
        {IS_LEMMA: "token.text.lower() in asked_lemmas"},
        {LEMMAS: "{token.text for token in question}"},
        {IS_LEMMA: IS_WORD},
        {IS_LEMMA: "token.text in asked_lemmas"},
    ),
    Mistake(
        "column-order",
        """Your columns are right, but in other places. The docstring's table gives the order.""",
        {"[same_word, same_lemma]": "[same_lemma, same_word]"},
        *(
            {JOIN: f"torch.cat([{', '.join(order)}], dim=1)"}
            for order in list(itertools.permutations(GROUPS))[1:]
        ),
    ),
    Mistake(
        "empty-tag-skipped",
        """A token with an empty tag gets no 1 in that group. The empty tag is the first of each
        list, and has a column like any other.""",
        {"torch.eye(len(NER_TAGS))": "torch.diag(torch.arange(19).sign())"},
        {JOIN: f"{JOIN}.index_fill(1, torch.tensor([2, 21]), 0)"},
    ),
    Mistake(
        "wrong-offset",
        """A one-hot group starts in the wrong column, so it runs into its neighbour. Count the
        columns that come before each group.""",
        {f"return {JOIN}": BY_LOOP.replace("21 +", "19 +")},
        {f"return {JOIN}": BY_LOOP.replace("21 +", "20 +")},
        {f"return {JOIN}": BY_LOOP.replace("21 +", "2 +")},
        {f"return {JOIN}": BY_LOOP.replace("2 + POS", "POS")},
    ),
    Mistake(
        "ids-not-one-hot",
        """You give each tag as one number. The network would read tag 12 as twice tag 6, so each
        tag needs a column of its own.""",
        {JOIN: "torch.tensor([same_word, same_lemma, pos_ids, ner_ids]).T.float()"},
    ),
    Mistake(
        "wrong-dtype",
        """Your tensor is not float32. It is joined to the word vectors, which are.""",
        {JOIN: f"{JOIN}.long()"},
        {JOIN: f"{JOIN}.double()"},
    ),
    Mistake(
        "changes-input", hints.CHANGES_INPUT, {"asked_words =": "question.reverse()\nasked_words ="}
    ),
]

RIGHT_WAYS = [
    RightWay("a loop", {f"return {JOIN}": BY_LOOP}),
    RightWay(
        "casefold",
        {WORDS: WORDS.replace("lower", "casefold"), IS_WORD: IS_WORD.replace("lower", "casefold")},
    ),
    RightWay("unpacked tokens", {LEMMAS: "[lemma for _, lemma, _, _ in question]"}),
    RightWay(
        "one_hot",
        {"eye(len(POS_TAGS))[pos_ids]": "nn.functional.one_hot(torch.tensor(pos_ids), 19)"},
    ),
]
