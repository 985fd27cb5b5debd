"""The likelihood-ratio (G) test for categories, calibrated for sparse strata.

In a sparse table G is far from its chi-square limit. So its mean under independence is worked out from each
stratum's own margins, where every cell is hypergeometric, and G is held against a chi-square with that mean.
"""

from collections.abc import Sequence
from math import log

import numpy as np

from adjplug.compiling import compiled
from adjplug.data import Column, Sampling
from adjplug.data.counts import crosstab, join, strata, within_strata
from adjplug.data.design_effects import DesignEffects
from adjplug.independence.base import Findings, Test

FEW_CELLS = 2**14
MOST_CELLS = 2**24
DENSE = 5.0  # an expected count from which a cell follows the chi-square limit
FEWEST_INFORMATIVE_ROWS = 20
K_LOG_K = np.array([k * log(max(k, 1)) for k in range(64)])  # a cell that expects under DENSE never gets further


class GTest(Test):
    def __init__(self, columns: Sequence[Column], sampling: Sampling, design: DesignEffects | None = None) -> None:
        self.columns, self.sampling, self.design = columns, sampling, design

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        target = self.columns[one]
        codes, bound = strata([self.columns[i] for i in given], len(target.values))
        room = max(len(codes), FEW_CELLS)
        if bound * target.size > room:
            target = within_strata(target, codes)
        results = np.zeros((len(many), 2))
        if (height := bound * target.size) <= MOST_CELLS:
            rows = join(codes, target)
            for at, index in enumerate(many):
                if height * (column := self.columns[index]).size > 4 * room:
                    column = within_strata(column, codes)
                if height * column.size <= MOST_CELLS:
                    results[at] = _calibrated_g(crosstab(rows, height, column, self.sampling), target.size)
        if self.design:  # Rao and Scott 1981
            results[:, 0] *= self.design.shares(many, one, given)
        return Findings.from_chi_square(*results.T)


@compiled
def _calibrated_g(counts: np.ndarray, height: int) -> tuple[float, float]:
    """G and its degrees of freedom, for strata of `height` rows stacked on each other. Zero freedom: no power."""
    width = counts.shape[1]
    margins = np.zeros(height + width, np.int64)
    g = mean = freedom = informative = 0.0
    for top in range(0, len(counts), height):
        total = filled_rows = filled_columns = 0
        for k in range(height + width):
            margins[k] = 0
        for i in range(height):
            for j in range(width):
                count = counts[top + i, j]
                filled_rows += count > 0 and margins[i] == 0
                filled_columns += count > 0 and margins[height + j] == 0
                margins[i] += count
                margins[height + j] += count
                total += count
        if filled_rows < 2 or filled_columns < 2:
            continue
        freedom += (filled_rows - 1) * (filled_columns - 1)
        informative += total if total > 2 else 0  # two rows give the same G however they pair up
        for i in range(height):
            for j in range(width):
                count, row, column = counts[top + i, j], margins[i], margins[height + j]
                if count > 0:
                    g += 2 * count * log(count / row * total / column)
                if row > 0 and column > 0:
                    mean += _null_mean(row, column, total)
    if informative < FEWEST_INFORMATIVE_ROWS:
        return 0.0, 0.0
    # A mean above the freedom comes with a wider spread; below it, the spread is at most that of its own chi-square.
    return (g * freedom / mean, freedom) if mean > freedom else (g if g > 0 else 0.0, mean)


@compiled
def _null_mean(row: int, column: int, total: int) -> float:
    """The mean of a cell's term 2 k log(k / expected) when k is hypergeometric."""
    expected, rest = row / total * column, total - row - column
    if expected >= DENSE:
        return (1 - row / total) * (1 - column / total) * total / (total - 1) * (1 + 1 / (6 * expected))
    k = 0 if rest >= 0 else -rest
    odds, total_odds, mean = 1.0, 0.0, 0.0  # each k's chance, up to a common factor
    while k <= expected + 1 or odds > 1e-4 * expected * total_odds:
        total_odds += odds
        mean += odds * K_LOG_K[k]
        odds *= (row - k) * float(column - k) / ((k + 1.0) * (rest + k + 1))
        k += 1
    return 2 * (mean / total_odds - expected * log(expected))
