"""The sampling design: how much each stored row tells, and for whom it stands."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Sampling:
    """Averages go by `weights`, and their precision by `counts`. The two differ once rows are thinned or reweighted."""

    counts: np.ndarray  # the people seen with each row's values
    weights: np.ndarray  # the people for whom each row stands

    @classmethod
    def counted(cls, counts: np.ndarray) -> Self:
        return cls(counts, counts)

    @classmethod
    def plain(cls, length: int) -> Self:
        """One person a row, in no memory."""
        return cls.counted(np.broadcast_to(1.0, length))

    @property
    def is_plain(self) -> bool:
        return not any(self.weights.strides)

    def size(self, rows: np.ndarray | None = None) -> int:
        """The people seen, in all rows or in those of a mask."""
        if self.is_plain:
            return len(self.counts) if rows is None else int(np.count_nonzero(rows))
        return round(self.counts.sum() if rows is None else self.counts @ rows)

    def take(self, rows: np.ndarray | slice) -> Self:
        counts = self.counts[rows]
        return self.plain(len(counts)) if self.is_plain else type(self)(counts, self.weights[rows])

    def within(self, rows: np.ndarray | None) -> Self:
        """The same rows, of which only those of the mask count."""
        return self if rows is None else type(self)(self.counts * rows, self.weights * rows)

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
        scaled = influence * (self.weights / self.weights.sum() / np.sqrt(np.maximum(self.counts, 1)))
        return scaled @ scaled.T
