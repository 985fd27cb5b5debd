"""Doubly robust estimates, each with a value per row whose mean is its error (Robins, Rotnitzky and Zhao 1994).

An estimate is the outcome model's mean prediction over the target, corrected by that model's weighted residuals. Its
bias is the product of the two models' errors.
"""

from typing import NamedTuple

import numpy as np

from adjplug.data import Sampling

TARGETS = ("all", "treated", "untreated", "overlap")


class Estimates(NamedTuple):
    values: np.ndarray
    influence: np.ndarray  # a row per value
    weights: np.ndarray  # that make each arm's rows stand for the target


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
    seen = target.seen / sampling.mean(target.seen)
    weights = np.array([capped(one, sampling) for one in in_arm * target.share / chances])
    residuals = y - predictions
    predicted, correction = sampling.mean(seen * predictions), sampling.mean(weights * residuals)
    influence = seen * (predictions - predicted[:, None]) + weights * (residuals - correction[:, None])
    return Estimates(predicted + correction, influence, weights.sum(axis=0))


def capped(weights: np.ndarray, sampling: Sampling) -> np.ndarray:
    """An arm's weights, with a mean of one. The cap loosens as the arm grows, so that its bias fades with the noise."""
    size = sampling.size(weights > 0)
    typical = np.average(weights, weights=sampling.weights * (weights > 0))
    weights = np.minimum(weights, typical * np.sqrt(size) * np.log(size + 2) / 2)
    return weights / sampling.mean(weights)


def mean_slope(
    y: np.ndarray,
    surplus: np.ndarray,
    predictions: np.ndarray,
    slopes: np.ndarray,
    spread: np.ndarray,
    sampling: Sampling,
) -> Estimates:
    """The mean outcome and its mean slope in the dose. `spread` is the variance of its `surplus`, given the set."""
    weights = surplus / spread / sampling.mean(surplus**2 / spread)
    terms = np.array([y, slopes + weights * (y - predictions)])
    values = sampling.mean(terms)
    return Estimates(values, terms - values[:, None], np.ones(len(y)))


def weighted_slope(y: np.ndarray, surplus: np.ndarray, means: np.ndarray, sampling: Sampling) -> Estimates:
    """The same among the people whose dose varies most, given the set (Robinson 1988). `means` omit the dose."""
    share = surplus**2 / sampling.mean(surplus**2)
    mean = sampling.mean(share * means)
    slope = sampling.mean(surplus * (y - means)) / sampling.mean(surplus**2)
    of_slope = surplus * (y - means - slope * surplus) / sampling.mean(surplus**2)
    return Estimates(np.array([mean, slope]), np.array([share * (y - slope * surplus - mean), of_slope]), share)
