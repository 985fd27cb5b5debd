"""Algorithm 3: weights that turn the observational population into a trial's.

Each reported covariate has its own chance of selection, so a row's weight is a product with a factor per covariate.
The factors that reproduce the baseline table are those at which iterative proportional fitting settles. Newton's
method finds the same ones in fewer steps, and takes means and standard deviations too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Name, Table
from adjplug.methods.fas.trials.marginals import MOST_UNREACHABLE, USUAL_SIZE, Marginal, Shares, unreachable
from adjplug.methods.fas.trials.quantiles import Ranks, tilt

SLACK = 1e-4  # keeps the factors finite when printed figures contradict each other slightly
DIFFERS_ALPHA = 0.05
MOST_ROUNDS = 20
SETTLED = 2e-3  # a change in a target, in the units of a gap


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


def fit_population(marginals: Mapping[Name, Marginal], rows: Table, participants: int | None) -> Population:
    eligible = np.ones(rows.length, bool)
    for name, marginal in marginals.items():
        eligible &= marginal.eligible(rows[name])
        if not eligible.any():
            raise unreachable(name, "no row meets the trial's criteria")
    values = {name: rows[name][eligible] for name in marginals}
    weights = rows.sampling.weights[eligible] / rows.sampling.weights.sum()
    marginals, slopes, matched = settle(dict(marginals), values, weights)
    left = {name: shortfall(marginal, values[name], matched) for name, marginal in marginals.items()}
    if left[worst := max(left, key=left.__getitem__)] > MOST_UNREACHABLE:
        raise unreachable(worst, "no weighting of the rows gives its reported figures")
    # Twice the divergence between the populations, per participant, is a likelihood-ratio statistic.
    divergence = matched @ np.log(np.maximum(matched, 1e-300) / weights)
    freedom = sum(len(slopes[name]) - isinstance(marginal, Shares) for name, marginal in marginals.items())
    statistic = 2 * max(divergence, 0) / (1 / (participants or USUAL_SIZE) + 1 / rows.sampling.effective_size())
    differs = bool(chdtrc(max(freedom, 1), statistic) < DIFFERS_ALPHA)
    return Population(marginals, slopes, differs)


def settle(
    marginals: dict[Name, Marginal], values: Mapping[Name, np.ndarray], weights: np.ndarray
) -> tuple[dict[Name, Marginal], dict[Name, np.ndarray], np.ndarray]:
    """The marginals, their slopes and the weights. Quantiles are aimed afresh at what the other factors leave."""
    for rounds_left in reversed(range(MOST_ROUNDS)):
        blocks = {name: marginal.gaps(values[name]) for name, marginal in marginals.items()}
        joined, matched = balance(np.hstack(list(blocks.values())), weights)
        cuts = np.cumsum([block.shape[1] for block in blocks.values()])[:-1]
        slopes = dict(zip(marginals, np.split(joined, cuts), strict=True))
        logs = {name: block @ slopes[name] for name, block in blocks.items()}
        aimed, change = {}, 0.0
        for name, marginal in marginals.items():
            if isinstance(marginal, Ranks):
                others = tilt(sum(logs.values()) - logs[name], weights)
                step = marginal.aimed(values[name], others).means - marginal.means
                # Half steps, because columns that go together would each make up the same shortfall.
                aimed[name], change = (
                    replace(marginal, means=marginal.means + step / 2),
                    max(change, np.abs(step).max()),
                )
        if change < SETTLED or not rounds_left:
            break
        marginals = marginals | aimed
    return marginals, slopes, matched


def shortfall(marginal: Marginal, values: np.ndarray, weights: np.ndarray) -> float:
    if isinstance(marginal, Ranks):
        return marginal.misfit(values, weights)
    return np.abs(weights @ marginal.gaps(values)).max()


def balance(gaps: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes for which `weights * exp(gaps @ slopes)` averages every gap to zero; and those weights, as shares."""

    def attempt(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logs = gaps @ slopes
        tilted = weights * np.exp(logs - logs.max())
        return logs.max() + np.log(tilted.sum()) + SLACK / 2 * slopes @ slopes, tilted / tilted.sum()

    slopes = np.zeros(gaps.shape[1])
    loss, tilted = attempt(slopes)
    for _ in range(100):
        mean = tilted @ gaps
        gradient = mean + SLACK * slopes
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.solve((gaps.T * tilted) @ gaps - np.outer(mean, mean) + SLACK * np.eye(len(mean)), gradient)
        while (tried := attempt(slopes - step))[0] > loss + 1e-12:
            step /= 2
        slopes, (loss, tilted) = slopes - step, tried
    return slopes, tilted
