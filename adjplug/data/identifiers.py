"""Whole numbers that are labels: a row's identifier, or the code of a site or a ward."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from adjplug.data.columns import MOST_LEVELS, Column

SMOOTH_DEGREE = 5
JAGGED_ALPHA = 1e-5


def identifies_rows(column: Column, weights: np.ndarray | None) -> bool:
    """No value repeats, although a measurement with this range would have repeated many times."""
    values = column.values if column.missing is None else column.values[~column.missing]
    if weights is not None and weights.max() > 1:
        return False
    repeats_by_chance = len(values) ** 2 / (2 * (float(values.max()) - float(values.min()) + 1))
    return repeats_by_chance > 10 and pd.Series(values).is_unique


def acts_as_categories(column: Column, pair: list[Column], weights: np.ndarray | None) -> bool:
    """The exposure or the outcome jumps from one value to the next, as no smooth curve explains."""
    if len(pd.unique(column.values[: 4 * MOST_LEVELS])) > MOST_LEVELS + 1:
        return False
    codes, values = pd.factorize(column.values, sort=True)
    return len(values) <= MOST_LEVELS and any(is_jagged(codes, target, weights) for target in pair)


def is_jagged(codes: np.ndarray, target: Column, weights: np.ndarray | None) -> bool:
    """A lack-of-fit test of the target's means, level by level, against a polynomial in the levels' rank."""
    rows = codes >= 0 if target.missing is None else (codes >= 0) & ~target.missing
    codes, response, weights = codes[rows], target.values[rows], None if weights is None else weights[rows]
    counts = np.bincount(codes, weights)
    seen = np.flatnonzero(counts)
    freedom = len(seen) - SMOOTH_DEGREE - 1
    if freedom < 3 or counts.sum() < 3 * len(seen):
        return False
    response = response == np.bincount(response, weights).argmax() if target.discrete else response / target.unit
    response = response - np.average(response, weights=weights)
    sums = np.bincount(codes, response if weights is None else response * weights)
    means, counts = sums[seen] / counts[seen], counts[seen]
    variance = np.average(response**2, weights=weights)
    curve = np.polynomial.Legendre.fit(seen, means, SMOOTH_DEGREE, w=np.sqrt(counts))
    between, jagged = counts @ means**2, counts @ (means - curve(seen)) ** 2
    noise = freedom * variance
    return bool(variance > 0 and chdtrc(freedom, jagged / variance) < JAGGED_ALPHA and jagged - noise > between / 4)
