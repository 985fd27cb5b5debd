"""The observational rows as FAS uses them: distinct, counted, and in an order that their values alone decide."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from adjplug.data import Name, Table
from adjplug.progress import track

MOST_ROWS = 60_000  # distinct rows in a regression; the trial's noise outweighs what more would add
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table  # the exposure is categorical; a continuous outcome is standardised
    index: np.ndarray
    counts: np.ndarray  # the people seen with each row's values
    weights: np.ndarray  # the people whom each row stands for, which differs once rows are thinned or incomplete
    lottery: np.ndarray  # uniform numbers that the rows' values decide

    def __getitem__(self, name: Name) -> np.ndarray:
        return self.table.columns[name].values[self.index]

    def levels(self, name: Name) -> int:
        """The number of categories; 0 for a continuous column."""
        return len(self.table.columns[name].levels or ())

    def known(self, name: Name) -> np.ndarray:
        missing = self.table.columns[name].missing
        return np.ones(len(self.index), bool) if missing is None else ~missing[self.index]

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(self.table, self.index[mask], self.counts[mask], self.weights[mask], self.lottery[mask])

    @cached_property
    def in_arm(self) -> np.ndarray:
        """An indicator column per level of the exposure."""
        return np.eye(self.levels(self.table.exposure))[self[self.table.exposure]]

    @cached_property
    def responses(self) -> np.ndarray:
        """An indicator column per level of the outcome, or the continuous outcome as one column."""
        levels, values = self.levels(self.table.outcome), self[self.table.outcome]
        return np.eye(levels)[values] if levels else values[:, None]

    @cached_property
    def arm_sizes(self) -> np.ndarray:
        return self.weights @ self.in_arm

    def cells(self, names: Iterable[Name]) -> tuple[np.ndarray, tuple[int, ...]]:
        """Each row's cell in the table of these categorical columns, and that table's shape."""
        cell, shape = np.zeros(len(self.index), np.intp), []
        for name in names:
            shape.append(self.levels(name))
            cell = cell * shape[-1] + self[name]
        return cell, tuple(shape)

    def tabulate(self, names: Iterable[Name]) -> np.ndarray:
        cell, shape = self.cells(names)
        return np.bincount(cell, self.weights, int(np.prod(shape))).reshape(shape)

    def thinned(self) -> Self:
        """About MOST_ROWS rows that stand for all. Rare arms and rare outcomes keep every row."""
        if len(self.index) <= MOST_ROWS:
            return self
        stratum, _ = self.cells(name for name in (self.table.exposure, self.table.outcome) if self.levels(name))
        sizes, distinct = np.bincount(stratum, self.counts), np.bincount(stratum)
        ascending = np.sort(distinct)
        quota = np.max((MOST_ROWS - np.cumsum(ascending) + ascending) / np.arange(len(ascending), 0, -1))
        chance = np.where(distinct[stratum] <= quota, 1, np.minimum(1, quota * self.counts / sizes[stratum]))
        return replace(self, weights=self.weights / chance).where(self.lottery < chance)


def distinct_rows(table: Table, progress: bool) -> Rows:
    """The rows that have an exposure and an outcome, with repeats collapsed by a hash of their values."""
    hashes = np.zeros(table.length, np.uint64)
    for name, column in track(table.columns.items(), "Collapsing rows", show=progress):
        values = column.values
        if not column.discrete:
            # Single precision, so that rounding in a standardised outcome cannot change the order.
            values = values.astype(np.float32 if name == table.outcome else float) + 0
            values = np.nan_to_num(values, copy=False, nan=np.inf).view(f"i{values.itemsize}")
        np.add(hashes, values, out=hashes, dtype=np.uint64, casting="unsafe")
        hashes *= MIXER
        hashes ^= hashes >> np.uint64(32)
    order = np.argsort(hashes)
    if (paired := table.complete([table.exposure, table.outcome])) is not None:
        order = order[paired[order]]
    hashes = hashes[order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    counts = np.add.reduceat(np.ones(len(order)) if table.weights is None else table.weights[order], starts)
    return Rows(table, order[starts], counts, counts, hashes[starts] * MIXER / 2.0**64)
