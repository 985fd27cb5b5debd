"""Doubly robust estimates, each with a value per row whose mean is its error (Robins, Rotnitzky and Zhao 1994).

An estimate is the outcome model's mean prediction over the target, corrected by that model's weighted residuals. Its
bias is the product of the two models' errors.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from adjplug.data import Sampling

TARGETS = ("all", "treated", "untreated", "overlap")


Ratios = list[tuple[np.ndarray, np.ndarray]]  # the estimates are the sum of mean(top) / mean(bottom) over these


class Score(NamedTuple):
    """The influence values of some estimates, for the rows that gave them or for any others."""

    ratios: Callable[..., Ratios]
    solved: Ratios  # each ratio's value, and the mean of its bottom

    def __call__(self, *rows: np.ndarray) -> np.ndarray:
        return self.influence(self.ratios(*rows))

    def influence(self, ratios: Ratios) -> np.ndarray:
        pairs = zip(ratios, self.solved, strict=True)
        return reduce(np.add, ((top - value * bottom) / mean for (top, bottom), (value, mean) in pairs))


class Estimates(NamedTuple):
    values: np.ndarray
    influence: np.ndarray  # a row per value
    weights: np.ndarray  # that make each arm's rows stand for the target
    score: Score | None = None


class Target(NamedTuple):
    """The people whom an effect is about."""

    share: np.ndarray  # of the people like each row, as the exposure model has it
    seen: np.ndarray  # the same, as the row's own arm shows it. Its error does not follow that model's

    @classmethod
    def named(cls, name: str, chances: np.ndarray, in_arm: np.ndarray) -> "Target":
        """`chances` and `in_arm` have a row for the reference and one for the arm."""
        if name == "all":
            return cls(*np.ones_like(chances))
        if name == "overlap":  # Li, Morgan and Zaslavsky 2018
            other = chances[::-1] / chances.sum(axis=0)
            return cls(chances[0] * other[0], (in_arm * other**2).sum(axis=0))
        own = int(name == "treated")
        return cls(chances[own], in_arm[own])


def arm_means(
    y: np.ndarray, in_arm: np.ndarray, predictions: np.ndarray, chances: np.ndarray, target: Target, sampling: Sampling
) -> Estimates:
    """The target's mean outcome under the reference, and under the arm."""
    weights = in_arm * target.share / chances
    caps = np.array([[cap(one, sampling)] for one in weights])
    values, influence, score, ratios = solve(partial(arm_ratios, caps), sampling, y, predictions, weights, target.seen)
    return Estimates(values, influence, (ratios[1][1] / score.solved[1][1]).sum(axis=0), score)


def arm_ratios(
    caps: np.ndarray, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray, seen: np.ndarray
) -> Ratios:
    weights = np.minimum(weights, caps)
    return [(seen * predictions, seen[None]), (weights * (y - predictions), weights)]


def cap(weights: np.ndarray, sampling: Sampling) -> float:
    """On an arm's weights. It loosens as the arm grows, so that its bias fades with the noise."""
    size = sampling.size(weights > 0)
    typical = np.average(weights, weights=sampling.weights * (weights > 0))
    return float(typical * np.sqrt(size) * np.log(size + 2) / 2)


def solve(formula: Callable, sampling: Sampling, *rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Score, Ratios]:
    ratios = formula(*rows)
    means = [(sampling.mean(top)[:, None], sampling.mean(bottom)[:, None]) for top, bottom in ratios]
    score = Score(formula, [(top / bottom, bottom) for top, bottom in means])
    return np.sum([value[:, 0] for value, _ in score.solved], axis=0), score.influence(ratios), score, ratios


def mean_slope(
    y: np.ndarray,
    surplus: np.ndarray,
    predictions: np.ndarray,
    slopes: np.ndarray,
    spread: np.ndarray,
    sampling: Sampling,
) -> Estimates:
    """The mean outcome and its mean slope in the dose. `spread` is the variance of its `surplus`, given the set."""
    values, influence, score, _ = solve(mean_slope_ratios, sampling, y, surplus, predictions, slopes, spread)
    return Estimates(values, influence, np.ones(len(y)), score)


def mean_slope_ratios(
    y: np.ndarray, surplus: np.ndarray, predictions: np.ndarray, slopes: np.ndarray, spread: np.ndarray
) -> Ratios:
    weights, ones = surplus / spread, np.ones((1, len(y)))
    return [(np.array([y, slopes]), ones), (np.outer([0, 1], weights * (y - predictions)), (weights * surplus)[None])]


def weighted_slope(y: np.ndarray, surplus: np.ndarray, means: np.ndarray, sampling: Sampling) -> Estimates:
    """The same among the people whose dose varies most, given the set (Robinson 1988). `means` omit the dose."""
    variance = sampling.mean(surplus**2)
    share = surplus**2 / variance
    values = np.array([sampling.mean(share * means), sampling.mean(surplus * (y - means)) / variance])
    score = Score(partial(weighted_slope_ratios, values[1]), [(values[:, None], variance)])
    return Estimates(values, score(y, surplus, means), share, score)


def weighted_slope_ratios(slope: float, y: np.ndarray, surplus: np.ndarray, means: np.ndarray) -> Ratios:
    return [(np.array([surplus**2 * (y - slope * surplus), surplus * (y - means)]), surplus**2)]
