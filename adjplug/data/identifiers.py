"""Numbers that are labels: a row's identifier, or the code of a site or a diagnosis."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from adjplug.data.columns import MOST_CODES, Column
from adjplug.data.sampling import Sampling

JAGGED_ALPHA = 1e-5
PROFILE_DEGREE = 4
ROWS_PER_CODE = 2


def identifies_rows(column: Column, sampling: Sampling) -> bool:
    """No value repeats, although a measurement with this range would have repeated many times."""
    values = column.values[column.known]
    repeats_by_chance = len(values) ** 2 / (2 * (float(values.max()) - float(values.min()) + 1))
    return sampling.counts.max() <= 1 and repeats_by_chance > 10 and pd.Series(values).is_unique


class CodeTest:
    """Numbers act as codes when the exposure or the outcome jumps from each value to the next."""

    def __init__(self, pair: list[Column], sampling: Sampling) -> None:
        self.pair, self.sampling = pair, sampling

    def __call__(self, column: Column) -> bool:
        first = column.values[:: max(len(column.values) // (4_096 if column.whole else 256), 1)]
        if len(pd.unique(first)) == len(first) and len(pd.unique(column.values[:64])) == len(column.values[:64]):
            return False
        codes, values = pd.factorize(column.values, sort=True)
        if not MOST_CODES < len(values) <= self.sampling.size() / ROWS_PER_CODE:
            return False
        # Heaping and rounding can make a measurement look jagged in one of the two, but it takes both to confound.
        enough = all if looks_measured(np.bincount(codes + 1, self.sampling.counts)[1:]) else any
        return enough(is_jagged(codes, response, self.sampling) for response in self.responses)

    @cached_property
    def responses(self) -> list[np.ndarray]:
        """For each of the pair, its commonest level or its ranks, which have no outliers. NaN where it is missing."""
        responses = []
        for column in self.pair:
            codes = column.values if column.discrete else pd.factorize(column.values, sort=True)[0]
            sizes = np.bincount(codes + 1, self.sampling.counts)[1:]
            scores = np.arange(len(sizes)) == sizes.argmax() if column.discrete else np.cumsum(sizes) - sizes / 2
            responses.append(np.append(scores, np.nan)[codes])
        return responses


def looks_measured(sizes: np.ndarray) -> bool:
    """A measurement's values grow rare towards an end of its range. A code's frequency is unrelated to its place."""
    places, logs = np.linspace(-1, 1, len(sizes)), np.log(np.maximum(sizes, 1))
    left = np.var(logs - np.polynomial.Polynomial.fit(places, logs, PROFILE_DEGREE)(places))
    spare, explained = len(sizes) - PROFILE_DEGREE - 1, np.var(logs) - left
    return bool(
        explained > left / 3
        and fdtrc(PROFILE_DEGREE, spare, explained / PROFILE_DEGREE / (left / spare + 1e-12)) < 0.01
    )


def is_jagged(codes: np.ndarray, response: np.ndarray, sampling: Sampling) -> bool:
    """Whether the response's means differ between neighbouring values about as much as between any two.

    Along an amount they do not, whatever the curve, since it has few steps (von Neumann 1941).
    """
    rows = (codes >= 0) & ~np.isnan(response)
    codes, response, weights = codes[rows], response[rows], sampling.counts[rows]
    counts = np.bincount(codes, weights)
    seen = np.flatnonzero(counts)
    if len(seen) < 3 or counts.sum() < ROWS_PER_CODE * len(seen) or not np.ptp(response):
        return False
    response = response - np.average(response, weights=weights)
    response /= np.sqrt(np.average(response**2, weights=weights))
    means, counts = np.bincount(codes, response * weights)[seen] / counts[seen], counts[seen]
    noise = max(1 - counts @ means**2 / counts.sum(), 1e-9) / (1 - len(seen) / counts.sum())
    sizes = 1 / (1 / counts[1:] + 1 / counts[:-1])  # of each comparison between neighbours
    jumps = sizes @ np.diff(means) ** 2 / noise
    between_neighbours = (jumps - len(sizes)) / sizes.sum() / 2
    between_any = (counts @ means**2 / noise - len(sizes)) / counts.sum()
    # Neighbouring comparisons share a mean, which costs a third of their degrees of freedom.
    return bool(chdtrc(len(sizes) / 1.5, jumps / 1.5) < JAGGED_ALPHA and between_neighbours > between_any / 3)
