"""The observational rows as FAS uses them: distinct, counted, and in an order that their values alone decide."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from adjplug.data import Name, Table
from adjplug.progress import track

MOST_ROWS = 60_000  # distinct rows in a regression; the trial's noise outweighs what more would add
CACHED_ROWS = 1 << 15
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
        return self.table.columns[name].size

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

    def shares_within(self, arms: np.ndarray) -> np.ndarray:
        """Each row's share of each of these arms, a column per arm."""
        return self.in_arm[:, arms] * self.weights[:, None] / self.arm_sizes[arms]

    def cells(self, names: Iterable[Name]) -> tuple[np.ndarray, tuple[int, ...]]:
        """Each row's cell in the table of these categorical columns, and that table's shape."""
        cell, shape = np.zeros(len(self.index), np.intp), []
        for name in names:
            shape.append(self.levels(name))
            cell *= shape[-1]
            cell += self[name]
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
        chance = np.where(distinct <= quota, 1, quota / np.maximum(sizes, 1)).astype(np.float32)[stratum]
        chance *= self.counts
        kept = self.lottery < chance
        return replace(few := self.where(kept), weights=few.weights / np.minimum(chance[kept], 1))


def distinct_rows(table: Table, progress: bool) -> Rows:
    """The rows that have an exposure and an outcome, with repeats collapsed by a hash of their values."""
    hashes = row_hashes(table, progress)
    order = np.argsort(hashes).astype(np.uint32)
    if (paired := table.complete([table.exposure, table.outcome])) is not None:
        order = order[paired[order]]
    hashes = hashes[order]
    is_first = np.append(True, hashes[1:] != hashes[:-1])
    lottery = hashes[is_first].astype(np.uint32).astype(np.float32) / 2**32
    del hashes
    if table.weights is None:
        counts = np.diff(np.flatnonzero(np.append(is_first, True)).astype(np.uint32)).astype(float)
    else:
        counts = np.add.reduceat(table.weights[order], np.flatnonzero(is_first))
    return Rows(table, order[is_first], counts, counts, lottery)


def row_hashes(table: Table, progress: bool) -> np.ndarray:
    hashes = np.zeros(table.length, np.uint64)
    for name, column in track(table.columns.items(), "Collapsing rows", show=progress):
        for start in range(0, table.length, CACHED_ROWS):
            part, values = hashes[start : start + CACHED_ROWS], column.values[start : start + CACHED_ROWS]
            if not column.discrete:
                # Single precision, so that rounding in a standardised outcome cannot change the order.
                values = values.astype(np.float32 if name == table.outcome else float) + 0  # adding 0 clears -0
                if column.missing is not None:
                    values[np.isnan(values)] = np.inf
                values = values.view(f"i{values.itemsize}")
            np.add(part, values, out=part, dtype=np.uint64, casting="unsafe")
            for _ in range(1 if column.discrete else 2):  # a round number varies only in its top bits
                part *= MIXER
                part ^= part >> np.uint64(32)
    return hashes
