"""How each row counts in a comparison, before and after adjusting, as amounts that add up over rows."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from adjplug.data import Sampling, Table
from adjplug.data.thinning import row_hashes


class TwoArms(NamedTuple):
    """Arrays with a row for the reference and one for the arm."""

    in_arm: np.ndarray
    chances: np.ndarray | None  # None where the arms do not overlap, so that no weights exist
    target: str

    @property
    def exposure(self) -> np.ndarray:
        return self.in_arm[1]

    @property
    def compared(self) -> np.ndarray:
        return self.in_arm.sum(axis=0) > 0

    def loads(self, sampling: Sampling, weights: np.ndarray) -> np.ndarray:
        """By arm: the people, their weights as seen, and their weights in the estimate."""
        seen = sampling.recounted(sampling.counts).weights
        return np.vstack([self.in_arm * one for one in (sampling.counts, seen, sampling.weights * weights)])

    def differences(self, known: np.ndarray, sums: np.ndarray, squares: np.ndarray, binary: np.ndarray) -> np.ndarray:
        """Standardised differences, from the `loads` of the rows with a value, times 1, the value and its square.

        Both have the same unit, the unadjusted standard deviation in the target (Austin and Stuart 2015).
        """
        means = sums / known
        variances = squares[2:4] / known[2:4] - means[2:4] ** 2
        variances = variances * np.where(binary, 1, known[:2] / np.maximum(known[:2] - 1, 1))
        pooled = variances.mean(axis=0)
        own = {"untreated": variances[0], "treated": variances[1]}.get(self.target, pooled)
        gaps = means[[3, 5]] - means[[2, 4]]
        return np.where(gaps == 0, 0, gaps / np.sqrt(np.where(own > 1e-12 * pooled, own, pooled).clip(0)))


class Dosed(NamedTuple):
    exposure: np.ndarray  # standardised
    surplus: np.ndarray  # over the dose that the set predicts

    @property
    def compared(self) -> np.ndarray:
        return np.ones(len(self.exposure), bool)

    def loads(self, sampling: Sampling, weights: np.ndarray) -> np.ndarray:
        """The people; then their weights as seen and in the estimate, times 1, the dose or surplus, and its square."""
        both = np.array([sampling.recounted(sampling.counts).weights, sampling.weights])
        doses = np.array([self.exposure, self.surplus])
        return np.vstack([sampling.counts, both, both * doses, both * doses**2])

    def differences(self, known: np.ndarray, sums: np.ndarray, squares: np.ndarray, binary: np.ndarray) -> np.ndarray:
        """Correlations with the dose, and with its surplus, which is the part that the estimate uses."""
        total = known[1:3]
        mean, dose = sums[1:3] / total, known[3:5] / total
        variances = (squares[1:3] / total - mean**2) * (known[5:7] / total - dose**2)
        return np.where(variances > 0, (sums[3:5] / total - mean * dose) / np.sqrt(np.abs(variances)), 0)


class Loads(NamedTuple):
    """Each row of a table bears a share of the loads of its group."""

    of_groups: np.ndarray  # (load, group)
    groups: np.ndarray | None = None  # None if each row is its own
    shares: np.ndarray = np.ones(0)

    @classmethod
    def carried(cls, loads: np.ndarray, rows: Table, wider: Table) -> Self:
        """The rows' loads, shared among the rows of a wider table that have the same values.

        An estimate's rows are merged and reordered, and hold the set alone. This finds them beside the other columns.
        """
        shared = [name for name in wider.names if name in rows.columns]
        ours, keys = pd.factorize(row_hashes(bare(rows, shared)))
        theirs = pd.Index(keys).get_indexer(row_hashes(bare(wider, shared))) + 1  # group 0 took no part
        own, count = wider.sampling.weights, len(keys) + 1
        totals = np.bincount(theirs, None if wider.sampling.is_plain else own, count)
        of_groups = np.array([np.bincount(ours + 1, load, count) for load in loads])
        return cls(of_groups * (totals > 0), theirs, own / np.maximum(totals, 1e-300)[theirs])

    def of(self, rows: slice) -> np.ndarray:
        if self.groups is None:
            return self.of_groups[:, rows]
        return self.of_groups.take(self.groups[rows], axis=1) * self.shares[rows]

    def by_level(self, codes: np.ndarray, size: int) -> np.ndarray:
        """Added up for each level. The code -1 counts for none."""
        count, slots = self.of_groups.shape[1], size + 1
        if self.groups is not None and count * slots < len(codes):  # one pass over the rows does for all the loads
            cells = self.groups * slots
            cells += codes
            cells += 1
            return self.of_groups @ np.bincount(cells, self.shares, count * slots).reshape(count, slots)[:, 1:]
        codes = codes.astype(np.intp) + 1
        return np.array([np.bincount(codes, load, slots)[1:] for load in self.of(slice(None))])


def bare(table: Table, names: list) -> Table:
    """Without the sampling, on which a row's hash would depend."""
    columns = {name: table.columns[name] for name in names}
    return replace(table, columns=columns, sampling=Sampling.counted(np.zeros(table.length)))
