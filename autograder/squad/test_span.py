"""Checks of `best_span`. Most rows are planted, since random ones seldom meet an edge."""

import numpy as np

from pa4.kit import Code, Task, check, expect

from .cases.span import DEFAULT_CAP, Rows, expect_best, peaked, random_case, span_case, spans_of

TASK = Task("span", "The best span", "squad/spans.py")


@check(weight=0.5, public=True)
def test_form(code: Code) -> None:
    """Returns B starts and B ends, as integers, and changes no argument."""
    case = random_case(code.rng, 3, 24, None)
    reply = code.run(case)
    spans_of(reply, case)
    expect(not reply["changed"], "The call changed p_start or p_end.")


@check(weight=1.5, public=True)
def test_clear_winner(code: Code) -> None:
    """Finds a span whose start and end both stand out."""
    rows: Rows = [({2: 1}, {5: 1}), ({0: 1}, {1: 1}), ({7: 1}, {16: 1})]
    expect_best(code, peaked(30, None, "with one clear start and end in each row", rows))


@check(weight=1, public=True)
def test_order(code: Code) -> None:
    """A span may be one token long, and never ends before it starts."""
    rows: Rows = [
        ({4: 1}, {4: 1}),
        ({6: 1, 1: 0.5}, {3: 1, 8: 0.2}),
        ({6: 1, 1: 0.2}, {5: 1, 8: 0.6}),
    ]
    expect_best(code, peaked(30, None, "where the likeliest end is not after the start", rows))


@check(weight=1, public=True)
def test_cap(code: Code) -> None:
    """An end may be max_span after its start, and no more."""
    last = 2 + DEFAULT_CAP
    rows: Rows = [({2: 1}, {end: 1, 4: 0.5}) for end in (last, last + 1)]
    rows += [({1: 1}, {last + 13: 1, 3: 0.4})]
    about = "where the likeliest end is far from the start"
    expect_best(code, peaked(last + 23, None, about, rows))


@check(weight=1, public=True)
def test_joint_choice(code: Code) -> None:
    """The best product wins, even where neither its start nor its end is the likeliest."""
    rows: Rows = [({8: 1, 3: 0.4}, {1: 1, 5: 0.4, 9: 0.05}), ({9: 1, 2: 0.7}, {4: 1, 11: 0.2})]
    expect_best(code, peaked(30, None, "where the likeliest start has no good end", rows))


@check(weight=1)
def test_every_place(code: Code) -> None:
    """A span of any length is found at the very beginning, and at the very end."""
    length, extras = DEFAULT_CAP + int(code.rng.integers(5, 9)), range(DEFAULT_CAP + 1)
    spans = [(0, extra) for extra in extras] + [(length - 1 - k, length - 1) for k in extras]
    rows: Rows = [({start: 1.0}, {end: 1.0}) for start, end in spans]
    expect_best(code, peaked(length, None, "with one clear span in each row", rows))
    rows = [({610: 1}, {619: 1}), ({255: 1}, {257: 1})]
    expect_best(code, peaked(620, None, "with one clear span in each row", rows, floor=1e-5))


@check(weight=1)
def test_other_caps(code: Code) -> None:
    """Any max_span works: 0, a small one, and one that exceeds M."""
    for cap in (0, 1, 4, 20):
        rows: Rows = [({1: 1}, {1 + cap: 0.5, 2 + cap: 1})]
        rows += [({1: 1, 2: 0.6, 3: 0.1}, {2 + cap: 1})]
        expect_best(code, peaked(44, cap, "where the likeliest end is just out of reach", rows))
    for batch, length, max_span in ((1, 1, None), (3, 1, 0), (1, 6, None), (4, 4, 3), (2, 5, 99)):
        expect_best(code, random_case(code.rng, batch, length, max_span))


@check(weight=0.5)
def test_zeros_and_ties(code: Code) -> None:
    """Zeros, ties and small probabilities do no harm."""
    rows: Rows = [({5: 1}, {2: 1}), ({3: 1, 4: 1}, {3: 1, 6: 1}), ({1: 1, 22: 1}, {23: 1, 2: 1})]
    rows += [({9: 1, 2: 1e-4}, {0: 1, 4: 1e-4}), ({23: 1}, {0: 1})]
    expect_best(code, peaked(24, None, "most of them 0", rows, floor=0))
    expect_best(code, span_case(np.ones((2, 2, 20)), None, "all of them equal"))
    # The likeliest starts all come after the likeliest ends, so a shortlist of each fails.
    starts, ends = dict.fromkeys(range(70, 130), 1.0), dict.fromkeys(range(60), 1.0)
    rows = [({**starts, 62: 0.5}, {**ends, 66: 0.5})]
    expect_best(code, peaked(130, None, "where many likely starts have no end", rows))


@check(weight=0.5)
def test_random_rows(code: Code) -> None:
    """The best span is found in random rows."""
    expect_best(code, random_case(code.rng, 200, 7, 2))
    expect_best(code, random_case(code.rng, 6, 40, None))
