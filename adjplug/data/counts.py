"""Contingency tables of categorical columns."""

from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np
import pandas as pd

from adjplug.compiling import compiled
from adjplug.data.columns import Column
from adjplug.data.sampling import Sampling

BLOCK = 512  # rows whose cells are worked out together, in vector registers


def cells(columns: Sequence[Column], length: int) -> np.ndarray:
    """Each row's cell in the whole table of these columns, laid out as numpy would; -1 where any is missing."""
    return reduce(join, columns, np.zeros(length, np.int32))


def tabulate(columns: Sequence[Column], sampling: Sampling) -> np.ndarray:
    """That table, with an axis per column, for columns without gaps."""
    shape = [column.size for column in columns]
    return np.bincount(cells(columns, len(sampling.weights)), sampling.weights, prod(shape)).reshape(shape)


def strata(columns: Sequence[Column], length: int) -> tuple[np.ndarray, int]:
    """A code per row for its combination of levels (-1 where any is missing), and a bound on the codes."""
    if (bound := prod(column.size for column in columns)) <= length:
        return cells(columns, length), bound
    codes, bound = np.zeros(length, np.int64), 1
    for column in columns:
        if bound * column.size >= 2**63:
            codes, bound = renumber(codes)
        codes, bound = join(codes.astype(np.int64, copy=False), column), bound * column.size
    return renumber(codes)


def join(codes: np.ndarray, column: Column) -> np.ndarray:
    """Codes for the combinations of `codes` and the column's levels; -1 where either is missing."""
    return _join(codes, column.values, column.size)


@compiled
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
    seen, positions = np.unique(join(codes.astype(np.int64), column), return_inverse=True)
    stratum = seen // column.size
    ranks = np.where(seen < 0, -1, np.arange(len(seen)) - np.searchsorted(stratum, stratum))
    return Column(ranks.astype(column.values.dtype)[positions], tuple(range(max(ranks.max(), 0) + 1)), column.missing)


def crosstab(codes: np.ndarray, bound: int, column: Column, sampling: Sampling) -> np.ndarray:
    """Counts with a row per code and a column per level, over the rows that have both."""
    if sampling.expansion is not None:  # the population's shares, in whole people
        places = (codes.astype(np.intp) + 1) * (column.size + 1) + column.values + 1
        weighted = np.bincount(places, sampling.counts * sampling.expansion, (bound + 1) * (column.size + 1))
        return np.rint(weighted).astype(np.int64).reshape(bound + 1, -1)[1:, 1:]
    return _count(codes, bound, column.values, column.size, None if sampling.is_plain else sampling.counts)[1:, 1:]


@compiled
def _count(codes: np.ndarray, bound: int, values: np.ndarray, levels: int, weights: np.ndarray | None) -> np.ndarray:
    size = (bound + 1) * (levels + 1)  # missing values fall in row and column zero, so the loop needs no branch
    # In a small table neighbouring rows hit the same cell and wait for each other, so they take turns among copies.
    copies = 4 if size <= 256 else 1
    counts, places = np.zeros(size * copies, np.int64), np.empty(BLOCK, np.uint32)
    for start in range(0, len(codes), BLOCK):
        left, right = codes[start : start + BLOCK], values[start : start + BLOCK]
        for row in range(len(left)):
            places[row] = (left[row] + 1) * (levels + 1) + right[row] + 1 + size * (row & copies - 1)
        for row in range(len(left)):
            counts[places[row]] += 1 if weights is None else np.int64(weights[start + row])
    for copy in range(1, copies):
        for cell in range(size):
            counts[cell] += counts[copy * size + cell]
    return counts[:size].reshape((bound + 1, levels + 1))
