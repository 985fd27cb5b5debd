"""Algorithm 2's predictions for categorical columns: every subset's adjusted estimate, from a network's posterior."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.counts import tabulate
from adjplug.data.regression import FEW_LEVELS
from adjplug.methods.fas.trials.population import Population
from adjplug.progress import track
from adjplug.structure.exact import all_subsets, as_masks, learn_structure, subset_scores, sum_by_subset, with_totals

NETWORK_DRAWS = 64
CELLS_AT_ONCE = 4_000_000
FAMILY_PRIOR_ROWS = 0.4  # for each combination of a variable's parents
MOST_MISFIT = 1.2  # chi-square per degree of freedom
TIE = 1e-9


def table_cells(table: Table, names: Iterable[Name]) -> float:
    """The cells in the tables of all subsets of these covariates; infinite if a column has many values."""
    levels = [table.columns[name].size for name in (table.exposure, table.outcome, *names)]
    return (
        levels[0] * levels[1] * prod(size + 1 for size in levels[2:])
        if all(0 < size <= FEW_LEVELS for size in levels)
        else np.inf
    )


class Network:
    """Tables have an axis each for the exposure, the outcome and the covariates, then one for the draws."""

    def __init__(self, rows: Table, names: Sequence[Name], populations: Sequence[Population], arms: np.ndarray) -> None:
        self.names, self.arms = list(names), arms
        self.counts = counts = tabulate(
            [rows.columns[name] for name in (rows.exposure, rows.outcome, *names)], rows.sampling
        )
        self.structure = learn_structure(subset_scores(counts))
        self.dirichlets = [posterior(counts, node, parents) for node, parents in self.structure.parents.items()]
        self.mean = self.joint([alpha[..., None] for alpha in self.dirichlets])
        self.tilts = [self.tilt(population) for population in populations]

    def joint(self, amounts: list[np.ndarray]) -> np.ndarray:
        """The product of the conditional tables that are proportional to these amounts."""
        table = np.ones(1, amounts[0].dtype)
        for node, amount in zip(self.structure.parents, amounts, strict=True):
            table = table * (amount / amount.sum(node, keepdims=True))
        return table

    def fits(self) -> bool:
        """Whether the network reproduces each pair's table. Many weak causes of one variable are beyond it."""
        axes = range(self.counts.ndim)
        seen, expected = with_totals(self.counts, axes), with_totals(self.mean[..., 0] * self.counts.sum(), axes)
        statistics = sum_by_subset((seen - expected) ** 2 / (expected + 1), axes)
        pairs = all_subsets(len(axes)).sum(1) == 2
        freedom = sum(a * b for a, b in combinations(np.subtract(self.counts.shape, 1).tolist(), 2))
        return bool(statistics[pairs].sum() < MOST_MISFIT * freedom + 10)

    def tilt(self, population: Population) -> np.ndarray:
        logs = np.zeros([1] * self.mean.ndim)
        for name in population.marginals:
            axis = 2 + self.names.index(name)
            factor = population.log_factor(name, np.arange(self.mean.shape[axis]))
            logs = logs + factor.reshape(-1, *[1] * (self.mean.ndim - axis - 1))
        return np.exp(logs - logs.max())

    def adjust(self, joint: np.ndarray, unused: tuple[int, ...] = ()) -> np.ndarray:
        """Equation 1 for every subset of the covariates in use: (subset, draw, population, arm, level)."""
        tables = [joint, *(joint * tilt.astype(joint.dtype) for tilt in self.tilts)]
        estimates = []
        for table in tables:
            table = table.sum(unused) if unused else table
            axes = range(2, table.ndim - 1)
            pyxz = with_totals(table, axes)
            pxz = pyxz.sum(1, keepdims=True)
            pz = pxz.sum(0, keepdims=True)
            pxz += np.finfo(pxz.dtype).tiny
            pyxz *= np.divide(pz, pxz, out=pxz)
            estimate = sum_by_subset(pyxz, axes)[self.arms]
            estimates.append(estimate / estimate.sum(1, keepdims=True))
        return np.transpose(estimates, (3, 4, 0, 1, 2))

    def classes(self) -> np.ndarray:
        """A number for each subset, shared by the subsets that the network makes equivalent."""
        estimates = self.adjust(self.mean).reshape(2 ** len(self.names), -1)
        fingerprints = estimates @ np.sqrt(np.arange(2, estimates.shape[1] + 2))
        order = np.argsort(fingerprints)
        return np.cumsum(np.append(0, np.diff(fingerprints[order]) > TIE))[np.argsort(order)]

    def predict(self, sets: np.ndarray, rng: np.random.Generator, progress: bool) -> np.ndarray:
        """Posterior draws of each set's estimates: (set, draw, population, arm, level)."""
        used = sets.any(0)
        masks = as_masks(sets[:, used])
        unused = tuple((2 + np.flatnonzero(~used)).tolist())
        amounts = [
            rng.standard_gamma(alpha[..., None], (*alpha.shape, NETWORK_DRAWS)) + 1e-4 for alpha in self.dirichlets
        ]
        step = max(1, CELLS_AT_ONCE // prod(size + 1 for size in self.mean.shape[:-1]))
        batches = []
        for start in track(range(0, NETWORK_DRAWS, step), "Scoring sets", show=progress):
            joint = self.joint([amount[..., start : start + step].astype(np.float32) for amount in amounts])
            batches.append(self.adjust(joint, unused)[masks])
        return np.concatenate(batches, axis=1, dtype=float)

    def conditional(self, names: Sequence[Name]) -> "ConditionalTable":
        axes = [0, 1, *(2 + self.names.index(name) for name in names)]
        table = np.einsum(self.mean, range(self.mean.ndim), axes)[self.arms]
        return ConditionalTable(np.moveaxis(table / table.sum(1, keepdims=True), [0, 1], [-2, -1]))


def posterior(counts: np.ndarray, node: int, parents: list[int]) -> np.ndarray:
    """The Dirichlet parameters of one conditional table. The prior leans to the variable's overall shares."""
    family = counts.sum(tuple(set(range(counts.ndim)) - {node, *parents}), keepdims=True)
    overall = family.sum(tuple(parents), keepdims=True) + 1
    return family + FAMILY_PRIOR_ROWS * overall / overall.sum()


@dataclass(frozen=True, eq=False)
class ConditionalTable:
    """P(outcome | exposure, set), looked up by the codes of the set's columns."""

    table: np.ndarray

    def __call__(self, values: Mapping[Name, np.ndarray], length: int) -> np.ndarray:
        return np.broadcast_to(self.table[tuple(values.values())], (length, *self.table.shape[-2:]))
