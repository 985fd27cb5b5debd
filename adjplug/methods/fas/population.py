"""Algorithm 3: weights that turn the observational population into a trial's.

Each reported covariate has its own chance of selection, so a row's weight is a product with a factor per covariate.
The factors that reproduce the baseline table are those at which iterative proportional fitting settles. Newton's
method finds the same ones in fewer steps, and takes means and standard deviations too.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Name, Table
from adjplug.methods.fas.marginals import MOST_UNREACHABLE, Marginal, Shares, unreachable

SLACK = 1e-4  # keeps the factors finite when printed figures contradict each other slightly
DIFFERS_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Population:
    """How one trial's population differs from the observational one."""

    marginals: Mapping[Name, Marginal]
    slopes: Mapping[Name, np.ndarray]
    differs: bool  # by more than the noise in the reported figures

    def log_factor(self, name: Name, values: np.ndarray) -> np.ndarray:
        marginal = self.marginals[name]
        return np.where(marginal.eligible(values), marginal.gaps(values) @ self.slopes[name], -np.inf)

    def weights(self, rows: Table) -> np.ndarray:
        logs = np.sum([self.log_factor(name, rows[name]) for name in self.marginals], axis=0)
        return rows.sampling.weights * np.exp(logs - logs.max())


def fit_population(marginals: Mapping[Name, Marginal], rows: Table, participants: int) -> Population:
    eligible, blocks = np.ones(rows.length, bool), []
    for name, marginal in marginals.items():
        values = rows[name]
        eligible &= marginal.eligible(values)
        if not eligible.any():
            raise unreachable(name, "no row meets the trial's criteria")
        blocks.append(marginal.gaps(values))
    gaps, weights = np.hstack(blocks), rows.sampling.weights / rows.sampling.weights.sum()
    slopes, matched = balance(gaps[eligible], weights[eligible])
    cuts = np.cumsum([block.shape[1] for block in blocks])[:-1]
    left = dict(zip(marginals, (np.abs(gap).max() for gap in np.split(matched @ gaps[eligible], cuts)), strict=True))
    if left[worst := max(left, key=left.__getitem__)] > MOST_UNREACHABLE:
        raise unreachable(worst, "no weighting of the rows gives its reported figures")
    # Twice the divergence between the populations, per participant, is a likelihood-ratio statistic.
    divergence = matched @ np.log(np.maximum(matched, 1e-300) / weights[eligible])
    freedom = gaps.shape[1] - sum(isinstance(marginal, Shares) for marginal in marginals.values())
    statistic = 2 * max(divergence, 0) / (1 / participants + 1 / rows.sampling.counts.sum())
    differs = bool(chdtrc(max(freedom, 1), statistic) < DIFFERS_ALPHA)
    return Population(marginals, dict(zip(marginals, np.split(slopes, cuts), strict=True)), differs)


def balance(gaps: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes for which `weights * exp(gaps @ slopes)` averages every gap to zero; and those weights, as shares."""

    def tilt(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logs = gaps @ slopes
        tilted = weights * np.exp(logs - logs.max())
        return logs.max() + np.log(tilted.sum()) + SLACK / 2 * slopes @ slopes, tilted / tilted.sum()

    slopes = np.zeros(gaps.shape[1])
    loss, tilted = tilt(slopes)
    for _ in range(100):
        mean = tilted @ gaps
        gradient = mean + SLACK * slopes
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.solve((gaps.T * tilted) @ gaps - np.outer(mean, mean) + SLACK * np.eye(len(mean)), gradient)
        while (tried := tilt(slopes - step))[0] > loss + 1e-12:
            step /= 2
        slopes, (loss, tilted) = slopes - step, tried
    return slopes, tilted
