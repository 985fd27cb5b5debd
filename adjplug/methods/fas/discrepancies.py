"""The ways in which a set can fail to predict a trial, each as extra covariance around its prediction.

Each set comes in several versions. In the first it is valid. The others belong to "no set exists": the set is off by
a little or by a lot, or the trial's population differs in a way that it did not report.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adjplug.data import Basis, Name, Table
from adjplug.methods.fas.outcomes import Counts, Results


class Version(NamedTuple):
    share: float  # of the prior of "no set exists"
    bias: float  # its typical size, in standard deviations of the outcome
    shifted: bool


VERSIONS = (
    Version(0.00, 0.0, False),
    Version(0.25, 0.12, False),
    Version(0.32, 0.35, False),
    Version(0.15, 1.0, False),
    Version(0.18, 0.0, True),
    Version(0.07, 0.35, True),
)
VAGUE_SHARE = 0.03  # for the paper's form of "no set exists", in which the rows say nothing

MISFIT = 0.3  # the variance that a fitted model's own error adds, times the rows in the arm
OPPOSED = 0.15  # the part of a bias that raises one arm as it lowers the others
SHARED = 0.95  # the correlation of a set's bias between two populations
TILT = 0.55  # the typical log odds by which an unreported selection favours a covariate's level
UNSEEN_SHIFT = 0.05  # what selection on unmeasured variables adds, in standard deviations
AFTER_REPORTING = 0.3  # the part of that variance which is left when a trial gives its baseline table


class Unknowns:
    """The unknowns, as one vector: the observational population's arms, then each trial arm, split by split."""

    def __init__(self, results: Results, populations: np.ndarray) -> None:
        """`populations` gives each trial's: 0 is the observational one."""
        arms, splits = len(results.arms), results.scale.observed.shape[1]
        self.trial = np.append(np.full(arms, -1), results.trial).repeat(splits)
        self.arm = np.append(np.arange(arms), results.arm).repeat(splits)
        self.population = np.append(populations, 0)[self.trial]
        self.split = np.arange(len(self.trial)) % splits
        self.target, self.observed = slice(0, arms * splits), slice(arms * splits, None)
        self.linked = same(self.split) * np.where(same(self.population), 1, SHARED)

    def vague_spread(self, sd: float) -> np.ndarray:
        return sd**2 * self.linked * same(self.arm)

    def spreads(self, rows: Table, names: Sequence[Name], results: Results) -> np.ndarray:
        """A covariance matrix per version."""
        shares = rows.sampling.mean(rows.columns[rows.exposure].responses())[results.arms[self.arm]]
        misfit = self.linked * same(self.arm) * MISFIT / (shares * rows.size)
        # Only the people outside an arm can bias its estimate: the others' outcomes under it are seen.
        outside, balance = 1 - shares, np.sqrt(shares * (1 - shares))
        bias = self.linked * np.where(same(self.arm), np.outer(outside, outside), -OPPOSED * np.outer(balance, balance))
        moves = TILT * selection_effects(rows, names, results)[:, self.arm, self.split]
        shift = moves.T @ moves + UNSEEN_SHIFT**2 * same(self.split) * (1 + same(self.arm)) / 2
        shift *= same(self.trial) * (self.trial >= 0) * np.where(self.population > 0, AFTER_REPORTING, 1)
        return np.array([misfit + version.bias**2 * bias + version.shifted * shift for version in VERSIONS])


def same(labels: np.ndarray) -> np.ndarray:
    return labels[:, None] == labels


def shares_within(rows: Table, arms: np.ndarray) -> np.ndarray:
    """Each row's share of each of these arms, a row per arm."""
    weights = (rows[rows.exposure] == arms[:, None]) * rows.sampling.weights
    return weights / weights.sum(1, keepdims=True)


def selection_effects(rows: Table, names: Sequence[Name], results: Results) -> np.ndarray:
    """How each arm's outcome moves when selection favours one level of one covariate: (level, arm, split)."""
    weights, responses = shares_within(rows, results.arms), rows.columns[rows.outcome].responses()
    means = weights @ responses.T
    gaps = (weights[:, None] * (responses - means[..., None])).reshape(-1, rows.length)
    moves = [np.zeros((len(gaps), 1))]
    for name in names:
        values = rows[name]
        if rows.columns[name].size:
            moves.append(np.array([np.bincount(values, gap, rows.columns[name].size) for gap in gaps]))
        else:
            moves.append(gaps @ Basis.of(rows.columns[name], rows.sampling)(values).T / 2)
    moved = np.hstack(moves).T.reshape(-1, *means.shape)
    if isinstance(results.scale, Counts):
        return 2 * (results.scale.encode(means + moved / 2) - results.scale.encode(means))
    return moved
