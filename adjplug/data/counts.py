"""Contingency tables of categorical columns."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pandas as pd
from numba import njit

from adjplug.data.columns import Column

BLOCK = 512  # rows whose cells are worked out together, in vector registers


def strata(columns: Sequence[Column], length: int) -> tuple[np.ndarray, int]:
    """A code per row for its combination of levels (-1 where any is missing), and a bound on the codes."""
    small = prod(column.size for column in columns) <= length
    codes, bound = np.zeros(length, np.int32 if small else np.int64), 1
    for column in columns:
        if bound * column.size >= 2**63:
            codes, bound = renumber(codes)
            codes = codes.astype(np.int64)
        codes, bound = join(codes, column), bound * column.size
    return (codes, bound) if small else renumber(codes)


def join(codes: np.ndarray, column: Column) -> np.ndarray:
    """Codes for the combinations of `codes` and the column's levels; -1 where either is missing."""
    return _join(codes, column.values, column.size)


@njit(cache=True)
def _join(codes: np.ndarray, values: np.ndarray, levels: int) -> np.ndarray:
    joined = np.empty_like(codes)
    for row in range(len(codes)):
        joined[row] = codes[row] * levels + values[row] if (codes[row] | values[row]) >= 0 else -1
    return joined


def renumber(codes: np.ndarray) -> tuple[np.ndarray, int]:
    """Number only the codes that occur."""
    numbers, seen = pd.factorize(codes)
    return np.where(codes < 0, -1, numbers).astype(np.int32), len(seen)


def within_strata(column: Column, codes: np.ndarray) -> Column:
    """The column with its levels renumbered inside each stratum, where few of them may occur."""
    cells, positions = np.unique(join(codes.astype(np.int64), column), return_inverse=True)
    stratum = cells // column.size
    ranks = np.where(cells < 0, -1, np.arange(len(cells)) - np.searchsorted(stratum, stratum))
    return Column(ranks.astype(column.values.dtype)[positions], tuple(range(max(ranks.max(), 0) + 1)), column.missing)


def crosstab(codes: np.ndarray, bound: int, column: Column, weights: np.ndarray | None) -> np.ndarray:
    """Counts with a row per code and a column per level, over the rows that have both."""
    return _count(codes, bound, column.values, column.size, weights)[1:, 1:]


@njit(cache=True)
def _count(codes: np.ndarray, bound: int, values: np.ndarray, levels: int, weights: np.ndarray | None) -> np.ndarray:
    size = (bound + 1) * (levels + 1)  # missing values fall in row and column zero, so the loop needs no branch
    # In a small table neighbouring rows hit the same cell and wait for each other, so they take turns among copies.
    copies = 4 if size <= 256 else 1
    counts, cells = np.zeros(size * copies, np.int64), np.empty(BLOCK, np.uint32)
    for start in range(0, len(codes), BLOCK):
        left, right = codes[start : start + BLOCK], values[start : start + BLOCK]
        for row in range(len(left)):
            cells[row] = (left[row] + 1) * (levels + 1) + right[row] + 1 + size * (row & copies - 1)
        for row in range(len(left)):
            counts[cells[row]] += 1 if weights is None else np.int64(weights[start + row])
    for copy in range(1, copies):
        for cell in range(size):
            counts[cell] += counts[copy * size + cell]
    return counts[:size].reshape((bound + 1, levels + 1))
