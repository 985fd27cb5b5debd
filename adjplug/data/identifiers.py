"""Numbers that are labels: a row's identifier, or the code of a site or a diagnosis."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from adjplug.data.columns import MOST_CODES, Column
from adjplug.data.design import is_nested
from adjplug.data.sampling import Sampling

JAGGED_ALPHA = 1e-5
PROFILE_DEGREE = 4
CLEAR_ALPHA, FAINT_ALPHA = 0.01, 0.2
ROWS_PER_CODE = 1.2  # with fewer, the values hardly repeat
ROWS_PER_LEVEL = 5  # with fewer, a measurement of households or of pairs can pass for their code
MOST_ALONE = 0.05  # the share of rows that are alone in their level, and so keep its confounding


def identifies_rows(column: Column, sampling: Sampling) -> bool:
    """No value repeats, although a measurement with this range would have repeated many times."""
    values = column.values[column.known]
    repeats_by_chance = len(values) ** 2 / (2 * (float(values.max()) - float(values.min()) + 1))
    return sampling.counts.max() <= 1 and repeats_by_chance > 10 and pd.Series(values).is_unique


def repeats(values: np.ndarray) -> bool:
    ordered = np.sort(values)
    return bool((ordered[1:] == ordered[:-1]).any())


class CodeTest:
    """Numbers act as codes when the exposure or the outcome jumps from each value to the next."""

    def __init__(self, pair: list[Column], sampling: Sampling) -> None:
        self.pair, self.sampling = pair, sampling

    def __call__(self, column: Column) -> bool:
        first = column.values[:: max(len(column.values) // (4_096 if column.whole else 256), 1)]
        if not (repeats(first) or repeats(column.values[:64])):
            return False
        codes, values = pd.factorize(column.values, sort=True)
        if (units := self.sampling.units) is not None and is_nested(units, codes):
            return self.by_unit(column)
        if not MOST_CODES < len(values) <= self.sampling.size() / ROWS_PER_CODE:
            return False
        sizes = np.bincount(codes + 1, self.sampling.counts)[1:]
        if sizes.mean() < ROWS_PER_LEVEL and not (column.whole and self.tied_to_both(codes)):
            return False
        # Heaping and rounding can make a measurement look jagged in one of the two, but it takes both to confound.
        enough = all if looks_measured(sizes) else any
        return enough(is_jagged(*one) for one in self.profiles(codes))

    @cached_property
    def by_unit(self) -> "CodeTest":
        """For a trait of the clusters, each of which then counts once."""
        units, counts = self.sampling.units, self.sampling.counts
        assert units is not None
        return CodeTest(self.pair, Sampling.counted(counts / np.maximum(np.bincount(units, counts), 1)[units]))

    def profiles(self, codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return (level_means(codes, response, self.sampling) for response in self.responses)

    def tied_to_both(self, codes: np.ndarray) -> bool:
        """Clearly to one, and perhaps to the other: thin levels give a test little power."""
        clearer, fainter = sorted(chance_of_spread(*one) for one in self.profiles(codes))
        return clearer < CLEAR_ALPHA and fainter < FAINT_ALPHA

    def too_thin(self, column: Column) -> bool:
        """Categories that may confound, and that leave many rows with no other to be compared with."""
        if column.size <= MOST_CODES:
            return False
        sizes = np.bincount(column.values[column.known], self.sampling.counts[column.known])
        return np.sum(sizes == 1) > MOST_ALONE * sizes.sum() and self.tied_to_both(column.values)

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


def level_means(codes: np.ndarray, response: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """The response's centred mean at each value, in standard deviations within a value; and the people there."""
    rows = (codes >= 0) & ~np.isnan(response)
    codes, response, weights = codes[rows], response[rows], sampling.counts[rows]
    counts = np.bincount(codes, weights)
    seen = np.flatnonzero(counts)
    if len(seen) < 3 or counts.sum() <= len(seen) or not np.ptp(response):
        return np.zeros(3), np.full(3, 2.0)
    response = response - np.average(response, weights=weights)
    response /= np.sqrt(np.average(response**2, weights=weights))
    means, counts = np.bincount(codes, response * weights)[seen] / counts[seen], counts[seen]
    noise = max(1 - counts @ means**2 / counts.sum(), 1e-9) / (1 - len(seen) / counts.sum())
    return means / np.sqrt(noise), counts


def chance_of_spread(means: np.ndarray, counts: np.ndarray) -> float:
    """The p-value of the one-way analysis of variance."""
    between = len(means) - 1
    return float(fdtrc(between, counts.sum() - len(means), counts @ means**2 / between))


def is_jagged(means: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the means differ between neighbouring values about as much as between any two.

    Along an amount they do not, whatever the curve, since it has few steps (von Neumann 1941).
    """
    jumps, noises = np.diff(means) ** 2, 1 / counts[1:] + 1 / counts[:-1]
    jumps, noises = np.delete([jumps, noises], np.argmax(jumps / noises), axis=1)  # an amount may have one, as at zero
    # Neighbouring comparisons share a mean, which costs a third of their degrees of freedom.
    if fdtrc(len(jumps) / 1.5, counts.sum() - len(means), np.mean(jumps / noises)) > JAGGED_ALPHA:
        return False
    # Values count alike once their means are clear, or one step beside a heap (12 years of school) would decide.
    spread = max(counts @ means**2 - len(jumps), 0) / counts.sum()
    trust = 1 / (1 / counts + spread)
    between_any = np.average((means - np.average(means, weights=trust)) ** 2 - 1 / counts, weights=trust)
    return bool(np.average(jumps - noises, weights=1 / (noises + 2 * spread)) / 2 > between_any / 3)
