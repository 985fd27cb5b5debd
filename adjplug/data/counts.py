"""Contingency tables of categorical columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numba import njit

from adjplug.data.columns import Column


def strata(columns: Sequence[Column], length: int) -> tuple[np.ndarray, int]:
    """A code per row for its combination of levels (-1 where any is missing), and a bound on the codes."""
    codes, bound = np.zeros(length, np.int32), 1
    for column in columns:
        if bound * column.size >= 2**31:
            codes, bound = renumber(codes)
            codes = codes if bound * column.size < 2**31 else codes.astype(np.int64)
        codes, bound = join(codes, column), bound * column.size
    return renumber(codes) if bound > length else (codes, bound)


def join(codes: np.ndarray, column: Column) -> np.ndarray:
    """Codes for the combinations of `codes` and the column's levels. Codes below zero stay so."""
    joined = codes * column.size
    joined += column.values
    if column.missing is not None:
        joined[column.missing] = -1
    return np.maximum(joined, -1, out=joined)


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
    # Missing values fall in row and column zero, so the loop needs no branch.
    counts = np.zeros((bound + 1) * (levels + 1), np.int64)
    for row in range(len(codes)):
        cell = np.uint64((codes[row] + 1) * (levels + 1) + values[row] + 1)
        if weights is None:
            counts[cell] += 1
        else:
            counts[cell] += np.int64(weights[row])
    return counts.reshape((bound + 1, levels + 1))
