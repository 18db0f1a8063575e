"""Checks of `rate_share` and `training_step`. The grader's own schedule serves the second."""

import numpy as np

from pa4.kit import Code, Task, check, close, expect

from .cases import fine_tune as cases
from .cases.fine_tune import (
    TIGHT,
    expect_real_work,
    expect_shares,
    expect_weights,
    has_right_weights,
    joined,
    training_case,
)

TASK = Task("fine-tune", "Fine-tuning", "pretrained/tuning.py")


@check(weight=1, public=True)
def test_warm_up(code: Code) -> None:
    """rate_share rises from 0 during the warm-up."""
    expect_shares(code, [(step, 13, 50) for step in (5, 0, 12)])


@check(weight=1.5, public=True)
def test_decay(code: Code) -> None:
    """rate_share falls from 1, at the end of the warm-up, to 0."""
    expect_shares(code, [(step, 13, 50) for step in (21, 13, 49, 50)])


@check(weight=1, public=True)
def test_edges(code: Code) -> None:
    """rate_share stays at 0 after the last step, and starts at 1 with no warm-up."""
    expect_shares(code, [(61, 13, 50), (0, 0, 50)])


@check(weight=1, public=True)
def test_loss(code: Code) -> None:
    """training_step returns the loss before the update, and leaves batch and mode alone."""
    cases.expect_loss(code, case := training_case(code.rng, 1))
    cases.expect_left_alone(code.run(case)[0])


@check(weight=2, public=True)
def test_one_step(code: Code) -> None:
    """The weights are right after one step that needs no clipping."""
    expect_weights(code, training_case(code.rng, 1))


@check(weight=1.5, public=True, needs=expect_real_work)
def test_old_gradients(code: Code) -> None:
    """Gradients from before the call do not count."""
    case = training_case(code.rng, 1)
    stale = cases.with_stale_gradients(case)
    if has_right_weights(code, case):
        expect_weights(code, stale)
    clean, got = (joined(code.run(each)[0]) for each in (case, stale))
    expect(close(got, clean), "The weights end up otherwise than with no gradients left over.")


@check(weight=2, public=True, needs=expect_real_work)
def test_clipping(code: Code) -> None:
    """Large gradients are scaled down to max_norm, also when some weights are frozen."""
    case = training_case(code.rng, 1)
    tight = case.but(f"then max_norm={TIGHT}", max_norm=TIGHT)
    for each in (tight, cases.with_frozen_layer(tight)):
        if has_right_weights(code, case):
            expect_weights(code, each)
        norm = np.linalg.norm(code.run(each)[0]["used"])
        expect(abs(norm - TIGHT) < 1e-3, f"The optimiser got gradients with a norm of {norm:.4g}.")


@check(weight=1.5, public=True, needs=expect_real_work)
def test_schedule(code: Code) -> None:
    """Each call moves the schedule on by one step."""
    case = training_case(code.rng, 3)
    steps = zip(code.run(case), code.reference(case), strict=True)
    for number, (got, expected) in enumerate(steps, start=1):
        rate, right_rate = got["rates"][0], expected["rates"][0]
        message = f"After step {number} the learning rate is {rate:.4g}, and not {right_rate:.4g}."
        expect(np.allclose(got["rates"], expected["rates"]), message)


@check(weight=1, public=True)
def test_several_steps(code: Code) -> None:
    """The weights are right after each of three steps."""
    expect_weights(code, training_case(code.rng, 3, TIGHT))


@check(weight=1)
def test_other_schedules(code: Code) -> None:
    """rate_share is right for short and long schedules."""
    expect_shares(code, [(1, 0, 1), (0, 0, 1), (7, 0, 9), (0, 1, 2), (1, 1, 2), (500, 8, 9)])
    warmup = int(code.rng.integers(1000, 5000))
    total = warmup + int(code.rng.integers(10_000, 50_000))
    steps = (1, warmup - 1, warmup + 1, total // 2, total - 1, total + 1)
    expect_shares(code, [(step, warmup, total) for step in steps])
    short = [(warmup, total) for total in (1, 2, 3, 6) for warmup in range(total)]
    cases.expect_many_shares(code, cases.every_step(*short, (10, 100), (90, 100)))
    steps = (1, 70_000, 100_000, 654_321, 999_990, 10**7)
    cases.expect_many_shares(code, [(step, 100_000, 1_000_000) for step in steps])


@check(weight=1.5)
def test_other_runs(code: Code) -> None:
    """The weights are right with AdamW, with one row, and with a norm close to max_norm."""
    runs = [
        training_case(code.rng, 1, TIGHT / 10, batch=1),
        training_case(code.rng, 1, batch=cases.CLASSES, length=cases.CLASSES),
        cases.with_frozen_layer(training_case(code.rng, 3, TIGHT)).but("AdamW", adam=True),
        training_case(code.rng, 5, batch=7),
    ]
    for case in runs:
        expect_weights(code, case)
    norm = float(np.linalg.norm(code.reference(case := training_case(code.rng, 1))[0]["found"]))
    for limit in (0.9 * norm, 1.1 * norm):
        expect_weights(code, case.but(f"then max_norm={limit:.3g}", max_norm=limit))


@check(weight=0.5, needs=expect_real_work)
def test_unusual_runs(code: Code) -> None:
    """Each step is right from a rate of 0, on a large batch, and at a very low or high loss."""
    case = training_case(code.rng, 2)
    runs = [
        training_case(code.rng, 12, TIGHT).but("one group, whose rate starts at 0", from_rest=True),
        training_case(code.rng, 1, batch=37, length=140),
        cases.with_sure_model(case, label=0, lead=7),
        cases.with_sure_model(training_case(code.rng, 1), label=1, lead=14),
        cases.with_steep_loss(training_case(code.rng, 1, max_norm=3)),
        cases.with_frozen_layer(cases.with_stale_gradients(case)),
    ]
    for each in runs:
        cases.expect_whole_steps(code, each)
