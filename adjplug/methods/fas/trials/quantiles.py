"""Printed quantiles, as a smooth tilt of the rows.

A printed median of 3 says only that at most half are below 2.5, and at most half above 3.5. Matching the shares between
the quantiles would ignore such ties, and would leave the rows' own tails under a staircase of weights. So the rows are
tilted by smooth curves of their normal scores, which moves and stretches a bell or a skewed distribution as a whole,
just as far as it takes to make the printed figures likely. The curves' means under that tilt are the constraint.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from adjplug.methods.fas.trials.cells import Quantiles

KNOTS = ndtr(np.linspace(-3.5, 3.5, 29))  # the rows' quantiles between which a score is interpolated
BINS = 40  # per unit of a score
NARROWEST = 0.02  # the least spread that a trial is taken to have, against the rows'
SLOPE_SD = 4.0  # of a weak prior, which picks the mildest of the tilts that fit
FADE = 2.0  # how much more freely weights fall beyond a printed minimum or maximum


@dataclass(frozen=True, eq=False)
class Ranks:
    """The trial's quantiles of a column, as the means of smooth curves."""

    reported: Quantiles
    size: int
    knots: np.ndarray
    scores: np.ndarray  # the normal score of each knot among the rows, scaled to the trial's quartiles
    numbers: np.ndarray | None = None  # the value of each level of a categorical column
    means: np.ndarray | float = 0.0

    @classmethod
    def of(cls, reported: Quantiles, size: int, values: np.ndarray, numbers: np.ndarray | None) -> Self:
        ordered = np.sort(values if numbers is None else numbers[values])
        knots = np.unique(ordered[(KNOTS * len(ordered)).astype(int)])
        middle_ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
        if (ordered == ordered.round()).all():
            reported = reported._replace(step=max(reported.step, 1))
        scores = ndtri(middle_ranks / len(ordered))
        if reported.q1 is not None and reported.q3 is not None:  # so that a narrow trial needs no steeper slopes
            low, high = np.interp([reported.q1 - reported.step / 2, reported.q3 + reported.step / 2], knots, scores)
            scores = (scores - (low + high) / 2) / np.clip((high - low) / (2 * ndtri(0.75)), NARROWEST, 1)
        return cls(reported, size, knots, scores, numbers).aimed(values, np.ones(len(values)))

    def eligible(self, values: np.ndarray) -> np.ndarray:
        return np.ones(len(values), bool)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        return self.curves(self.measured(values)) - self.means

    def measured(self, values: np.ndarray) -> np.ndarray:
        return values if self.numbers is None else self.numbers[values]

    def curves(self, numbers: np.ndarray) -> np.ndarray:
        """A shift; a spread and a skew if the figures tell of them; and the distances beyond the extremes."""
        low, *inner, high, _ = self.reported
        score, lowest, highest = (np.interp(x, self.knots, self.scores) for x in (numbers, low or 0, high or 0))
        # The skew is scaled down, so that rounding, which makes quartiles lopsided, does not bend the tails.
        curves = [score / 2, score**2 / 8, np.tanh(score) / 4][: sum(value is not None for value in inner)]
        if low is not None:
            curves.append(FADE * np.maximum(lowest - score, 0))
        if high is not None:
            curves.append(FADE * np.maximum(score - highest, 0))
        return np.column_stack(curves)

    def limits(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each number is strictly beyond each figure on either side, and the most that may be."""
        low, q1, median, q3, high, step = self.reported
        outside = 1 / (self.size + 1)
        below = [(low, outside), (q1, 0.25), (median, 0.5), (q3, 0.75)]
        above = [(q1, 0.75), (median, 0.5), (q3, 0.25), (high, outside)]
        sides = [(numbers < value - step / 2, most) for value, most in below if value is not None]
        sides += [(numbers > value + step / 2, most) for value, most in above if value is not None]
        return np.column_stack([beyond for beyond, _ in sides]), np.array([most for _, most in sides])

    def noise(self, shares: np.ndarray) -> np.ndarray:
        return np.sqrt(shares * (1 - shares) / self.size)

    def misfit(self, values: np.ndarray, weights: np.ndarray) -> float:
        """The largest share of the weighted rows on the wrong side of a figure, beyond the trial's own noise."""
        beyond, most = self.limits(self.measured(values))
        return float((weights @ beyond / weights.sum() - most - 2 * self.noise(most)).max())

    def aimed(self, values: np.ndarray, weights: np.ndarray) -> Self:
        """With the means that the mildest tilt of these weighted rows gives."""
        from scipy.optimize import minimize

        numbers = self.measured(values)
        curves, (beyond, most) = self.curves(numbers), self.limits(numbers)
        # Rows with nearly one score share a weight, so the search takes as long for any number of rows.
        places = np.arcsinh(np.interp(numbers, self.knots, self.scores))
        bins = (BINS * (places - places.min())).astype(int)
        mass = np.bincount(bins, weights)
        binned, sides = (
            np.column_stack([np.bincount(bins, weights * part)[mass > 0] / mass[mass > 0] for part in parts.T])
            for parts in (curves, beyond)
        )
        noise = self.noise(most)

        def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            tilted = tilt(binned @ slopes, mass[mass > 0])
            room = (most - tilted @ sides) / noise
            pull = np.exp(-(room**2) / 2 - log_ndtr(room)) / np.sqrt(2 * np.pi) / noise
            gradient = (tilted * (sides @ pull)) @ (binned - tilted @ binned)
            return slopes @ slopes / 2 / SLOPE_SD**2 - log_ndtr(room).sum(), gradient + slopes / SLOPE_SD**2

        slopes = minimize(loss, np.zeros(curves.shape[1]), jac=True, method="BFGS").x
        return replace(self, means=tilt(curves @ slopes, weights) @ curves)


def tilt(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    tilted = weights * np.exp(logs - logs.max())
    return tilted / tilted.sum()
