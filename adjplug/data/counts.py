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
        levels = len(column.levels or ())
        codes, bound = (
            np.multiply(codes, levels, dtype=np.int32 if bound * levels < 2**31 else np.int64),
            bound * levels,
        )
        codes += column.values
        if bound > length:  # most combinations cannot occur, so number those that do
            codes, seen = pd.factorize(codes)
            codes, bound = codes.astype(np.int32), len(seen)
    for column in columns:
        if column.missing is not None:
            codes[column.missing] = -1
    return codes, bound


def crosstab(codes: np.ndarray, bound: int, column: Column, weights: np.ndarray | None) -> np.ndarray:
    """Counts with a row per code and a column per level, over the rows that have both."""
    return _count(codes, bound, column.values, len(column.levels or ()), weights)[1:, 1:]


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
