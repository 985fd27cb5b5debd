"""The sampling design: how much each stored row tells, and for whom it stands."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Sampling:
    """Averages go by `weights`, and their precision by `counts`. The two differ once rows are thinned or reweighted.

    People are drawn in `units`, such as clusters, and those independently within `strata`.
    """

    counts: np.ndarray  # the people seen with each row's values
    weights: np.ndarray  # the people for whom each row stands
    expansion: np.ndarray | None = None  # the survey weight of each of a row's people, which `weights` include
    units: np.ndarray | None = None  # a code per row; None if each person is a unit
    strata: np.ndarray | None = None  # a code per row
    stratum_sizes: np.ndarray | None = None  # the units drawn in each, even those whose rows are since left out
    drawn_from: float = 0.0  # the people in a lazy table, if these rows are only a sample of it

    @classmethod
    def counted(cls, counts: np.ndarray) -> Self:
        return cls(counts, counts)

    @classmethod
    def plain(cls, length: int) -> Self:
        """One person a row, in no memory."""
        return cls.counted(np.broadcast_to(1.0, length))

    @classmethod
    def drawn(
        cls, counted: "Sampling", expansion: np.ndarray | None, units: np.ndarray | None, strata: np.ndarray | None
    ) -> Self:
        counts = counted.counts
        if strata is None:
            sizes = np.array([counted.size() if units is None else np.count_nonzero(np.bincount(units))])
        else:
            sizes = np.bincount(strata, counts) if units is None else np.bincount(strata_of_units(units, strata))
        weights = counts if expansion is None else counts * expansion
        sampling = cls(counts, weights, expansion, units, strata, sizes, counted.drawn_from)
        return sampling.reweighted(counted.weights / counts) if counted.drawn_from else sampling

    @property
    def is_plain(self) -> bool:
        """Whether every row counts and weighs one."""
        return not any(self.weights.strides)

    @property
    def has_design(self) -> bool:
        return self.stratum_sizes is not None

    @property
    def squared_weights(self) -> np.ndarray:
        """Added up over each row's people."""
        return self.weights**2 / np.maximum(self.counts, 1)

    @property
    def freedom(self) -> float:
        """The degrees of freedom of `covariance`."""
        strata = 1 if self.strata is None else np.count_nonzero(np.bincount(self.strata, self.counts))
        count = self.unit_count()
        return float(count - strata if count > strata else max(count - 1, 1))

    def unit_count(self, rows: np.ndarray | None = None) -> int:
        """The independent units, in all rows or in those of a mask."""
        if self.units is None:
            return self.size(rows)
        return int(np.count_nonzero(np.bincount(self.units, self.counts if rows is None else self.counts * rows)))

    def effective_size(self, values: np.ndarray | None = None) -> float:
        """How many independent people would give the mean of these values as precisely, and at most those seen.

        Without values, it is what the weights alone leave (Kish 1965).
        """
        if values is None:
            return float(self.weights.sum() ** 2 / self.squared_weights.sum())
        centred = values - self.mean(values)
        variance = self.covariance(centred[None]).item()
        return float(min(self.mean(centred**2) / variance, self.size())) if variance > 0 else self.size()

    def size(self, rows: np.ndarray | None = None) -> int:
        """The people seen, in all rows or in those of a mask."""
        if self.is_plain:
            return len(self.counts) if rows is None else int(np.count_nonzero(rows))
        return round(self.counts.sum() if rows is None else self.counts @ rows)

    def take(self, rows: np.ndarray | slice) -> Self:
        counts = self.counts[rows]
        expansion, units, strata = (
            None if one is None else one[rows] for one in (self.expansion, self.units, self.strata)
        )
        counts, weights = (np.broadcast_to(1.0, len(counts)),) * 2 if self.is_plain else (counts, self.weights[rows])
        return type(self)(counts, weights, expansion, units, strata, self.stratum_sizes, self.drawn_from)

    def recounted(self, counts: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """The same rows and design with other counts. By default only the survey weighs them."""
        if weights is None:
            weights = counts if self.expansion is None else counts * self.expansion
        return replace(self, counts=counts, weights=weights)

    def within(self, rows: np.ndarray | None) -> Self:
        """The same rows, of which only those of the mask count."""
        return self if rows is None else self.recounted(self.counts * rows, self.weights * rows)

    def reweighted(self, factors: np.ndarray) -> Self:
        """With a second stage of sampling, whose weights the tests must keep, as they keep a survey's."""
        expansion = factors if self.expansion is None else factors * self.expansion
        expansion, weights = expansion / np.average(expansion, weights=self.counts), self.weights * factors
        sizes = np.array([self.size()]) if self.stratum_sizes is None else self.stratum_sizes
        weights *= self.counts.sum() / weights.sum()
        return replace(self, weights=weights, expansion=expansion, stratum_sizes=sizes)

    def subsample(self, share: float, rng: np.random.Generator) -> Self:
        """Each unit stays with this chance."""
        if self.units is None:
            return self.recounted(rng.binomial(self.counts.astype(np.int64), share).astype(float))
        return self.within((rng.random(self.units.max() + 1) < share)[self.units])

    def mean(self, values: np.ndarray) -> Any:
        """Along the last axis."""
        return values.mean(axis=-1) if self.is_plain else values @ self.weights / self.weights.sum()

    def quantiles(self, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The distinct values below which these shares of the people lie. NaN is left out."""
        if self.is_plain:
            ordered = np.sort(values)
            ranks = np.ceil(shares * np.searchsorted(ordered, np.inf)).astype(int) - 1
        else:
            order = np.argsort(values)
            ordered, people = values[order], np.cumsum(self.counts[order])
            ranks = np.searchsorted(people, shares * people[np.searchsorted(ordered, np.inf) - 1])
        return np.unique(ordered[ranks]).astype(float)

    def covariance(self, influence: np.ndarray) -> np.ndarray:
        """Of estimates whose errors are the means of these influence values, a row for each estimate."""
        parts = self.contributions(influence)
        return parts @ parts.T

    def contributions(self, influence: np.ndarray) -> np.ndarray:
        """A column per unit, or per row of people, whose products add up to the covariance.

        Under a design it is that of units drawn with replacement within strata. A unit that is alone in its stratum is
        held against the overall mean.
        """
        shares = self.weights / self.weights.sum()
        if self.stratum_sizes is None:
            return influence * (shares / np.sqrt(np.maximum(self.counts, 1)))
        totals, sizes = self.totals(influence * shares), self.stratum_sizes
        present = self.counts if self.units is None else np.bincount(self.units, self.counts) > 0
        if self.strata is None:
            strata = np.zeros(len(present), np.intp)
        else:
            strata = self.strata if self.units is None else strata_of_units(self.units, self.strata)
        means = sums_by(strata, totals, len(sizes)) / np.maximum(sizes, 1) * (sizes > 1)
        absent = np.maximum(sizes - np.bincount(strata, present, len(sizes)), 0)  # their totals are zero
        correction = np.sqrt(sizes / np.maximum(sizes - 1, 1))
        seen = (totals - means[:, strata] * present) * (correction[strata] / np.sqrt(np.maximum(present, 1)))
        return np.hstack([seen, means * correction * np.sqrt(absent)])

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Each row of values, added up by unit."""
        return values if self.units is None else sums_by(self.units, values, self.units.max() + 1)


def sums_by(codes: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.array([np.bincount(codes, one, count) for one in values]).reshape(len(values), count)


def strata_of_units(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    homes = np.zeros(units.max() + 1, np.intp)
    homes[units] = strata
    return homes
