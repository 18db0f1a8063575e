"""Checks of `context_features`, a group of columns at a time."""

import numpy as np

from pa4.kit import Code, Task, check, expect

from .cases.features import (
    LEMMA,
    MATCH,
    NER,
    POS,
    expect_columns,
    features_case,
    story,
    table_of,
    tokens,
)

TASK = Task("features", "Features of paragraph tokens", "squad/corpus.py")
EVERY_POS = ",ADJ,ADP,ADV,AUX,CCONJ,DET,INTJ,NOUN,NUM,PART,PRON,PROPN,PUNCT,SCONJ,SPACE,SYM,VERB,X"
EVERY_NER = (
    ",CARDINAL,DATE,EVENT,FAC,GPE,LANGUAGE,LAW,LOC,MONEY,NORP,ORDINAL,ORG,PERCENT,PERSON,PRODUCT,"
    "QUANTITY,TIME,WORK_OF_ART"
)


@check(weight=0.5, public=True)
def test_shape(code: Code) -> None:
    """Returns float32 (M, 40), and changes neither list."""
    case = story()
    reply = code.run(case)
    table_of(reply, case, "float32")
    expect(not reply["changed"], "The call changed the list of the paragraph or of the question.")


@check(weight=1, public=True)
def test_text_matches(code: Code) -> None:
    """Column 0 marks the tokens whose text is in the question, ignoring case."""
    expect_columns(code, story(), MATCH)


@check(weight=1, public=True)
def test_lemma_matches(code: Code) -> None:
    """Column 1 marks the tokens whose lemma is a question token's lemma."""
    expect_columns(code, story(), LEMMA)


@check(weight=0.75, public=True)
def test_parts_of_speech(code: Code) -> None:
    """Columns 2 to 20 are one-hot over POS_TAGS."""
    expect_columns(code, story(), POS)


@check(weight=0.75, public=True)
def test_entity_types(code: Code) -> None:
    """Columns 21 to 39 are one-hot over NER_TAGS."""
    expect_columns(code, story(), NER)


@check(weight=0.75)
def test_every_tag(code: Code) -> None:
    """Every tag has its own column."""
    tags = (code.rng.permutation(each.split(",")).tolist() for each in (EVERY_POS, EVERY_NER))
    context = [["word", "word", pos, ner] for pos, ner in zip(*tags, strict=True)]
    expect_columns(code, features_case(context, tokens("Which")), range(2, 40))


@check(weight=0.75)
def test_matches_in_long_texts(code: Code) -> None:
    """Matches are right in long texts, with repeats, marks and accents."""
    asked = tokens("Émile|émile US|us 's|be , 3.5 won|win the The lay|lie New-York")
    near = tokens(
        "ÉMILE|émile emile us|we U.S.|u.s. s , . 35 3.5 wins|win win|won THE lay|lay York"
    )
    near.append([" ", " ", "SPACE", ""])
    context = [near[index] for index in code.rng.permutation(np.arange(450) % len(near))]
    filler = tokens(" ".join(f"w{number}" for number in range(35)))
    for question in (asked, filler + asked, [*asked[::-1], near[-1]]):
        expect_columns(code, features_case(context, question), range(2))


@check(weight=0.5)
def test_calls_stand_apart(code: Code) -> None:
    """One token is enough, and no call depends on or changes an earlier one."""
    for word in ("cat", "dog"):
        expect_columns(code, features_case(tokens(word), tokens("Cat")))
    case = features_case(tokens("cats|cat chase dogs|dog"), tokens("dogs|dog"))
    case = case.but("after a call with the question 'cats'", earlier=tokens("cats|cat"))
    expect_columns(code, case)
    expect(
        np.array_equal(*code.run(case)["earlier"]), "The second call changed the first's result."
    )
