"""The ways in which a set can fail to predict a trial, each as extra covariance around its prediction.

Each set comes in versions: its contrasts are right or off, and the trial's people are as reported or are not. The
estimate weighs the versions boldly and the interval warily, as effects/reference.py does for one number.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from adjplug.data import Basis, Name, Table
from adjplug.effects.reference import BIAS_SCALE
from adjplug.methods.fas.cohorts import Cohorts
from adjplug.methods.fas.outcomes import Counts, Results
from adjplug.methods.fas.sight import Sight


class Version(NamedTuple):
    """Sizes are typical ones, in standard deviations of the outcome."""

    prior: float = 1.0
    bias: float = 0.0  # of the set's contrasts
    level: float = 0.0  # of a bias that moves all its arms one way
    lift: float = 0.0  # by which the participants are healthier or sicker; for a risk, a log ratio
    selected: bool = False  # on a covariate, in a way that the trial did not report

    @property
    def valid(self) -> bool:
        return not (self.bias or self.selected)


# The bold prior: sizes of bias with their shares, and what else may be so.
BIASES = {0.09: 0.33, 0.27: 0.45, 0.8: 0.22}
USUAL = (Version(0.81), Version(0.04, lift=0.25), Version(0.02, lift=0.8), Version(0.13, selected=True))
# The wary one, with `bias` and `level` in the trial's standard errors. Three normals make the rule's Student's t.
WARY_BIASES = {0.75 * BIAS_SCALE: 0.45, 1.75 * BIAS_SCALE: 0.42, 6 * BIAS_SCALE: 0.12}
GROSS_BIAS, GROSS_SHARE = 2.0, 0.01  # its far tail, in standard deviations, or wild rows would drag a large trial along
POSSIBLE = (
    Version(0.5),
    Version(0.1, lift=0.2),
    Version(0.1, lift=0.8),
    Version(0.07, selected=True),
    Version(0.23, level=2.5),
)

MISFIT = 0.3  # the variance that a fitted model's own error adds, times the rows in the arm
FAINT = 0.02  # covariates that move the outcome less, in standard deviations, say little about a hidden one
LEAST_CROSSING = 0.2
UNEVEN = 0.05  # the variance of a bias between a trial's two halves, as a share of its square
TILT = 0.55  # the typical log odds by which an unreported selection favours a covariate's level
UNSEEN_SHIFT = 0.05  # what selection on unmeasured variables adds, in standard deviations
AFTER_REPORTING = 0.3  # the part of that variance which is left when a trial gives its baseline table


def bold(unbiased: float, crossing: float) -> list[Version]:
    """`crossing` is the size of a bias common to all arms, as a share of the contrasts'."""
    sizes = {0.0: unbiased} | {size: (1 - unbiased) * share for size, share in BIASES.items()}
    return [
        people._replace(prior=people.prior * share, bias=size, level=crossing * size)
        for (size, share), people in product(sizes.items(), USUAL)
    ]


def wary(unbiased: float, noise: float) -> list[Version]:
    """Biases are as large as the trial's `noise` makes most harmful, and a right level vouches for no contrast."""
    sizes = {0.0: unbiased} | {size * noise: (1 - unbiased) * share for size, share in WARY_BIASES.items()}
    sizes[max(GROSS_BIAS, 2 * max(sizes))] = (1 - unbiased) * GROSS_SHARE
    return [
        people._replace(prior=people.prior * share, bias=size, level=people.level * noise)
        for (size, share), people in product(sizes.items(), POSSIBLE)
    ]


class Discrepancies:
    """Covariances of the truth, a vector by population, arm and split, for a size of 1."""

    def __init__(self, results: Results, cohorts: Cohorts, rows: Table, names: Sequence[Name]) -> None:
        count, splits = len(results.arms), np.eye(results.scale.observed.shape[1])
        shares = rows.sampling.mean(rows.columns[rows.exposure].responses())[results.arms]
        linked = 1 + UNEVEN * cohorts.departures()
        # Only the people outside an arm can bias its estimate: the others' outcomes under it are seen.
        outside, together = np.outer(1 - shares, 1 - shares), np.full((count, count), 1 / count)
        self.contrasts = contrasts = np.kron(2 * outside * (np.eye(count) - together * (count > 1)), splits)
        self.bias = np.kron(linked, contrasts) * np.outer(
            *[relative_sizes(results, cohorts, rows).repeat(count, 0).ravel()] * 2
        )
        self.level = np.kron(linked, np.kron(2 * outside * together, splits))
        response = rows.columns[rows.outcome].responses()[-1]
        size = rows.sampling.effective_size(response) if rows.sampling.has_design else rows.size
        self.misfit = np.kron(linked, np.kron(np.diag(MISFIT / (shares * size)), splits))
        moves = selection_effects(rows, names, results)
        self.crossing, moves = crossing(moves), TILT * moves.reshape(-1, len(contrasts))
        self.selection = moves.T @ moves + UNSEEN_SHIFT**2 * np.kron((1 + np.eye(count)) / 2, splits)
        self.unreported = np.array([1.0 if one is None else AFTER_REPORTING for one in cohorts.trials])

    def seen(self, sight: Sight) -> np.ndarray:
        """In the outputs: what is always there, then what goes with each of a version's sizes."""
        misfit, bias, level = (sight.slopes @ one @ sight.slopes.T for one in (self.misfit, self.bias, self.level))
        selection = np.tensordot(self.unreported, sight.by_trial @ self.selection @ sight.by_trial.mT, 1)
        return np.array([misfit + sight.doubts @ sight.doubts.T, bias, level, sight.lifts @ sight.lifts.T, selection])


def crossing(moves: np.ndarray) -> float:
    """How differently the covariates act in different arms, from 0 for alike to 1 for unrelated.

    A hidden confounder that acts alike in all arms biases them in opposite ways, and leaves their common level. It is
    taken to resemble the measured ones.
    """
    common = moves.mean(1, keepdims=True)
    alike, apart = moves.shape[1] * np.sum(common**2), np.sum((moves - common) ** 2) / max(moves.shape[1] - 1, 1)
    return (
        1.0
        if moves.shape[1] == 1
        else float(np.clip(np.sqrt((apart + FAINT**2 / 4) / (alike + FAINT**2)), LEAST_CROSSING, 1))
    )


def relative_sizes(results: Results, cohorts: Cohorts, rows: Table) -> np.ndarray:
    """How large one bias is in each population, for each split. That of a risk keeps its size as a ratio."""
    if not isinstance(results.scale, Counts):
        return np.ones((len(cohorts.shares), 1))
    sizes = np.tan(results.scale.encode(cohorts.shares @ rows.columns[rows.outcome].responses().T) / 2).clip(1e-6, 1)
    return sizes / (cohorts.trial_shares @ sizes)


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
