"""How the two arms spread over their chances of treatment, and how many rows the weights leave."""

from typing import TypedDict

import numpy as np

from adjplug.data import Sampling
from adjplug.effects.summaries.privacy import FEWEST_SHOWN
from adjplug.effects.summaries.weighing import Dosed, TwoArms

MOST_BARS = 30
ROUND_WIDTHS = np.outer(10.0 ** np.arange(-7, 1), [1, 2, 5]).ravel()
TAIL_SHARE = 0.005  # of the people, who join the outermost bar


class Histogram(TypedDict):
    edges: np.ndarray
    before: np.ndarray  # the group's share in each bar
    after: np.ndarray


class Spread(TypedDict):
    """By arm, the reference first. A dose has one size, and histograms of its lower and upper half."""

    people: np.ndarray
    effective: np.ndarray
    histograms: tuple[Histogram, ...]


def spread_of(weighing: TwoArms | Dosed, sampling: Sampling, weights: np.ndarray) -> Spread:
    if isinstance(weighing, Dosed):
        left = sampling.mean(weighing.surplus**2) / sampling.mean(weighing.exposure**2)
        people, effective = np.array([sampling.size()]), np.array([sampling.effective_size() * min(left, 1)])
        upper = weighing.exposure > sampling.mean(weighing.exposure)
        groups, scores, weights = np.array([~upper, upper]), weighing.exposure - weighing.surplus, weights * np.nan
    else:
        groups = weighing.in_arm > 0
        people = np.array([sampling.size(rows) for rows in groups])
        if weighing.chances is None:
            return Spread(people=people, effective=np.full(2, np.nan), histograms=())
        weighted = sampling.recounted(sampling.counts, sampling.weights * weights)
        effective = np.array([weighted.within(rows).effective_size() for rows in groups])
        scores = weighing.chances[1] / weighing.chances.sum(axis=0)
    edges = round_edges(np.concatenate([span(scores[rows], sampling.take(rows)) for rows in groups]))
    bars = np.searchsorted(edges[1:-1], scores, side="right")
    loads = sampling.counts, sampling.recounted(sampling.counts).weights, sampling.weights * weights
    totals = [np.array([np.bincount(bars, load * rows, len(edges) - 1) for load in loads]) for rows in groups]
    return Spread(people=people, effective=effective, histograms=tuple(merged(edges, one) for one in totals))


def span(scores: np.ndarray, sampling: Sampling) -> np.ndarray:
    """Of a group, without its tails."""
    tail = min(max(TAIL_SHARE, FEWEST_SHOWN / 2 / sampling.size()), 0.25)
    return sampling.quantiles(scores, np.array([tail, 1 - tail]))


def round_edges(ends: np.ndarray) -> np.ndarray:
    """Round numbers that reach past these, so that no edge is anybody's own value."""
    low, high = ends.min(), ends.max()
    width = ROUND_WIDTHS[np.searchsorted(ROUND_WIDTHS[:-1], max(high - low, abs(high) / 2) / MOST_BARS)]
    return np.arange(np.floor(low / width), max(np.ceil(high / width), np.floor(low / width) + 1) + 1) * width


def merged(edges: np.ndarray, totals: np.ndarray) -> Histogram:
    """A bar with too few people takes in its neighbours. `totals` has the people, and the weights before and after."""
    occupied, starts, people = np.flatnonzero(totals[0]), [], np.inf
    for at in range(occupied[0], occupied[-1] + 1):
        if people >= FEWEST_SHOWN or (people == 0 and totals[0, at]):  # an empty stretch stays empty
            starts.append(at)
            people = 0
        people += totals[0, at]
    while len(starts) > 1 and (totals[0, starts[-1] :].sum() < FEWEST_SHOWN):
        starts.pop()
    before, after = np.add.reduceat(totals[1:], starts, axis=1) / totals[1:].sum(axis=1, keepdims=True)
    return Histogram(edges=edges[[*starts, occupied[-1] + 1]], before=before, after=after)
