"""Compares arrays by the numbers that they hold, and by the order that they hold them in."""

import numpy as np

from ...runtime.values import Array

TOLERANCE = 3e-5  # of an array's largest number
HUGE = 1e30
LOWEST_SCORE, HIGHEST_SCORE = -2500, 1e12


def levelled(values: Array) -> Array:
    """Give the values as float64, with every huge fill made the same number.

    Right solutions hide a score with anything from -1e4 to -inf, and those must compare as equal.
    """
    numbers = values.astype(np.float64)
    if values.dtype.kind == "f":
        numbers[numbers < LOWEST_SCORE] = -HUGE
        numbers[numbers > HIGHEST_SCORE] = HUGE
    return numbers


def margin(numbers: Array) -> float:
    """Give the largest gap at which two of these numbers still count as equal."""
    sizes = np.abs(numbers)
    return TOLERANCE * float(sizes.max(initial=0, where=sizes < HUGE)) + 1e-12


def same(one: Array, other: Array, gap: float) -> bool:
    return one.shape == other.shape and bool((np.abs(one - other) <= gap).all())


def nearest(numbers: Array, ordered: Array) -> Array:
    """For each number, give the index of the nearest in a sorted array."""
    above = np.searchsorted(ordered, numbers).clip(0, len(ordered) - 1)
    below = (above - 1).clip(0)
    return np.where(numbers - ordered[below] < ordered[above] - numbers, below, above)


def are_among(numbers: Array, ordered: Array, gap: float) -> bool:
    return bool((np.abs(ordered[nearest(numbers, ordered)] - numbers) <= gap).all())


def core(numbers: Array) -> Array:
    """Drop each axis along which nothing changes, as broadcasting makes them."""
    for axis in reversed(range(numbers.ndim)):
        first = numbers.take([0], axis)
        if (numbers == first).all():
            numbers = first.squeeze(axis)
    return numbers


def keeps_axes(mine: Array, right: Array, gap: float) -> bool:
    """Whether `mine` only moves, joins, slices or repeats the axes of `right`.

    A reshape that cuts across an axis fails this, since that axis's index then changes along two
    of the new ones.
    """
    order = np.argsort(right, axis=None)
    ordered = right.ravel()[order]
    is_apart = np.diff(ordered, prepend=-np.inf, append=np.inf) > 2 * gap
    ranks = nearest(mine, ordered)
    # A number that occurs twice could have come from either place, so only the others count.
    is_distinctive = (is_apart[:-1] & is_apart[1:])[ranks]
    for index in np.unravel_index(order[ranks], right.shape):
        marked = np.where(is_distinctive, index, np.nan)
        if sum((np.abs(np.diff(marked, axis=axis)) > 0).any() for axis in range(mine.ndim)) > 1:
            return False
    return True
