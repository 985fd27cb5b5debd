"""The rows' follow-up, on a grid of intervals up to the horizon."""

from typing import Any

import numpy as np

from adjplug.data import Sampling, Table
from adjplug.data.survival import CENSORED, EVENT, EVENT_FREE, TimeOf

EVEN_STEPS, EVEN_SHARES = 20, 12  # the grid cuts the time evenly, and also the endings, which may crowd together


class Course:
    """Of unfolded rows without gaps. Each of the `arms`, numbered from 0, has hazards of its own.

    A row's `slot` is its place in the order of endings, in which events come before censoring at the same time.
    """

    def __init__(self, rows: Table, arms: np.ndarray) -> None:
        outcome: Any = rows.outcome
        self.times, self.endings, self.horizon = rows[TimeOf(outcome)], rows[outcome], outcome.horizon
        self.arms, self.arm_count, self.sampling = arms, int(arms.max()) + 1, rows.sampling
        self.weights = rows.sampling.weights * (rows.size / rows.sampling.weights.sum())
        self.distinct, places = np.unique(self.times, return_inverse=True)
        self.slots = 2 * places + ((self.endings == CENSORED) | (self.endings == EVENT_FREE))
        self.edges = self._grid(rows.sampling)  # each interval's end
        self.bounds = np.append(0, 2 * np.searchsorted(self.distinct, self.edges, "right"))  # and its first slot
        self.last = np.searchsorted(self.edges, self.times).astype(np.int8)  # the interval in which each row ends

    def _grid(self, sampling: Sampling) -> np.ndarray:
        if len(self.distinct) <= EVEN_STEPS + EVEN_SHARES:
            return np.union1d(self.distinct, self.horizon)
        ended = self.endings != EVENT_FREE
        quantiles = sampling.take(ended).quantiles(self.times[ended], np.arange(1, EVEN_SHARES) / EVEN_SHARES)
        steps = np.arange(1, EVEN_STEPS) * self.horizon / EVEN_STEPS
        return np.unique([*quantiles, *steps, self.horizon, *self.distinct[:1][self.distinct[:1] == 0]])

    def mean_by_interval(self, values: np.ndarray, ending: int, otherwise: np.ndarray | float) -> np.ndarray:
        weights, count = self.weights * (self.endings == ending), len(self.edges)
        sums, sizes = np.bincount(self.last, weights * values, count), np.bincount(self.last, weights, count)
        return np.where(sizes > 0, sums / np.maximum(sizes, 1e-300), otherwise)

    def event_times(self) -> np.ndarray:
        """The mean time of the events in each interval."""
        return self.edges - self.mean_by_interval(self.edges[self.last] - self.times, EVENT, 0.0)

    def after_censoring(self) -> np.ndarray:
        """The share of each interval's events that come after a typical censoring in it."""
        ended = (self.endings != CENSORED) & (self.endings != EVENT_FREE)
        before = np.append(0, np.cumsum(np.bincount(self.slots, self.weights * ended, self.bounds[-1])))
        later = before[self.bounds[1:]][self.last] - before[self.slots]
        return self.mean_by_interval(later / np.maximum(np.diff(before[self.bounds]), 1e-300)[self.last], CENSORED, 0.0)
