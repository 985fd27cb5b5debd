"""Whether a number's effect bends, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from adjplug.compiling import compiled
from adjplug.data import Basis, Column, Sampling
from adjplug.data.basis import places_among
from adjplug.data.sampling import sums_by
from adjplug.independence.robust import squared_scores

# Sixteen bins see steps and cycles. Merged into five they have more power against a plain bowl.
BIN_EDGES = np.array([0.02, 0.05, 0.1, 0.17, 0.25, 0.33, 0.42, 0.5, 0.58, 0.67, 0.75, 0.83, 0.9, 0.95, 0.98])
COARSE_BINS = np.array([0, 2, 5, 11, 14])
MOST_KNOTS = 64
ROWS_PER_KNOT = 15
KNOT_COST = 10.0  # the chi-square that a knot must earn; chance gives the best of a grid about that much


class Bends(NamedTuple):
    """For each response: the p-value of a bend, and the chi-squares that the bend and the line explain."""

    p: np.ndarray
    bend: np.ndarray
    line: np.ndarray


class BendTest:
    """Tests numeric columns for a bend in their tie to each of some responses, which have variance one."""

    def __init__(self, responses: np.ndarray, sampling: Sampling) -> None:
        self.responses, self.sampling, self.weights = responses, sampling, np.ascontiguousarray(sampling.weights)
        self.amounts = np.ascontiguousarray(
            np.vstack([responses * sampling.weights, responses**2 * sampling.squared_weights]).T
        )

    def __call__(self, column: Column) -> Bends:
        values, count = column.values / column.unit, len(self.responses)
        edges = self.sampling.quantiles(values, BIN_EDGES)
        fine = _bin_sums(values, edges, self.weights, self.amounts)
        if np.count_nonzero(fine[:, 0]) < 3:
            return Bends(np.ones(count), np.zeros(count), np.zeros(count))
        found = coarse = lack_of_fit(self._by_unit(fine, values, edges), count)
        if len(edges) == len(BIN_EDGES):
            merged = self._by_unit(np.add.reduceat(fine, COARSE_BINS), values, edges[COARSE_BINS[1:] - 1])
            coarse = lack_of_fit(merged, count)
        return found._replace(p=2 * np.minimum(found.p, coarse.p))

    def _by_unit(self, bins: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The bins, with the variances of their sums taken over units."""
        if (units := self.sampling.units) is None:
            return bins
        count, known = len(self.responses), ~np.isnan(values)
        places = np.searchsorted(edges, values[known])
        cells, seen = pd.factorize(units[known].astype(np.int64) * len(bins) + places)
        means = bins[:, 2 : 2 + count] / np.maximum(bins[:, :1], 1e-300)
        totals = sums_by(cells, (self.responses[:, known] - means[places].T) * self.sampling.weights[known], len(seen))
        variances = sums_by(seen % len(bins), totals**2, len(bins)).T
        return np.hstack([bins[:, : 2 + count], np.maximum(variances, bins[:, 2 + count :])])


def lack_of_fit(bins: np.ndarray, count: int) -> Bends:
    """If a tie is straight, the bins' mean responses lie on a line through their mean values."""
    bins = bins[bins[:, 0] > 0]
    sizes, sums, squares = bins[:, :1], bins[:, 2 : 2 + count], bins[:, 2 + count :]
    places = bins[:, 1:2] / sizes - bins[:, 1].sum() / sizes.sum()
    sums = sums - sizes * sums.sum(axis=0) / sizes.sum()
    line = sizes * places * (places * sums).sum(axis=0) / max((sizes * places**2).sum(), 1e-300)
    bend = squared_scores(sums - line, squares, sizes).sum(axis=0)
    return Bends(chdtrc(max(len(bins) - 2, 1), bend), bend, (line**2 / sizes).sum(axis=0))


@compiled
def _bin_sums(values: np.ndarray, edges: np.ndarray, counts: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """A row per bin: its people, the sum of their values past the first edge, and the sums of the amounts."""
    sums = np.zeros((len(edges) + 1, 2 + amounts.shape[1]))
    places = places_among(values, edges)
    for row in range(len(values)):
        if not np.isnan(values[row]):
            totals, own = sums[places[row]], amounts[row]
            totals[0] += counts[row]
            totals[1] += counts[row] * (values[row] - edges[0])
            for at in range(len(own)):
                totals[2 + at] += own[at]
    return sums


def fit_knots(column: Column, responses: np.ndarray, sampling: Sampling, kept: Sequence[float] = ()) -> list[float]:
    """Start with a knot at every few rows, and take out the least useful until each one earns its place.

    Going backwards finds a step, whose two knots are each useless without the other.
    """
    if column.has_gaps:
        rows = column.known
        column, responses, sampling = column.take(rows), responses[:, rows], sampling.take(rows)
    count = min(MOST_KNOTS, sampling.size() // ROWS_PER_KNOT)
    tails = [share for share in (0.005, 0.995) if sampling.size() * 0.005 > ROWS_PER_KNOT / 2]
    grid = sampling.quantiles(column.values, np.array([*np.arange(1, count) / count, *tails]))
    points = Basis.of(column, sampling, {*grid, *kept}).points

    # With a feature that peaks at each point, the coefficients are the curve's heights there.
    # A row lies under two of those peaks, the one to its left and the one to its right.
    piece, size = np.searchsorted(points[1:-1], column.values), len(points)
    along = (column.values - points[piece]) / np.diff(points)[piece]
    peaks, shares = np.array([piece, piece + 1]), np.array([1 - along, along])
    weighted = shares * sampling.weights
    squares = np.bincount((peaks[:, None] * size + peaks).ravel(), (weighted[:, None] * shares).ravel(), size**2)
    inverse = np.linalg.inv(squares.reshape(size, size) + 1e-9 * np.eye(size))
    heights = inverse @ sum(sums_by(peaks[side], responses * weighted[side], size).T for side in (0, 1))
    residuals = responses - sum(heights.T.take(peaks[side], axis=1) * shares[side] for side in (0, 1))
    noise = np.maximum(sampling.mean(residuals**2), 1e-6)
    if sampling.has_design:
        zigzag = (shares * (peaks % 2 == 0)).sum(axis=0)
        noise *= [sampling.size() / sampling.effective_size(left * zigzag) for left in residuals]
    slopes = np.diff(np.eye(len(points)), axis=0) / np.diff(points / (points[-1] - points[0]))[:, None]
    turning = np.diff(slopes, axis=0)
    turning /= np.linalg.norm(turning, axis=1, keepdims=True)
    turns, covariance = turning @ heights / np.sqrt(noise), turning @ inverse @ turning.T

    knots, forced = points[1:-1], np.isin(points[1:-1], kept)
    while not forced.all():
        losses = np.where(forced, np.inf, np.square(turns).sum(axis=1) / np.maximum(covariance.diagonal(), 1e-300))
        if losses[weakest := losses.argmin()] > KNOT_COST + 2 * (len(responses) - 1):
            break
        pull, rest = covariance[weakest] / covariance[weakest, weakest], np.arange(len(knots)) != weakest
        turns = (turns - np.outer(pull, turns[weakest]))[rest]
        covariance = (covariance - np.outer(pull, covariance[weakest]))[np.ix_(rest, rest)]
        knots, forced = knots[rest], forced[rest]
    return knots.tolist()
