"""Folds for cross-fitting, which depend on the rows' values and not on their order."""

import numpy as np

from adjplug.data import Sampling, Table
from adjplug.data.thinning import compact

FOLDS = 5


def deal(table: Table) -> tuple[Table, np.ndarray]:
    """The rows, by fold, and each one's fold. People are dealt like cards, by arm and outcome, so folds are alike.

    People who share a row go to different folds too, and their row is repeated for that.
    """
    rows = compact(table)
    keys = [rows[rows.outcome], rows[rows.exposure]] if rows.columns[rows.exposure].discrete else [rows[rows.outcome]]
    order = np.lexsort(keys)
    counts, weights = rows.sampling.counts[order], rows.sampling.weights[order]
    ends = np.cumsum(counts)
    dealt = np.diff(np.ceil((np.append(0, ends) - np.arange(FOLDS)[:, None]) / FOLDS))  # (fold, row)
    folds, at = np.nonzero(dealt)
    share = dealt[folds, at] / counts[at] * ends[-1] / weights.sum()  # the weights add up to the people seen
    return rows.take(order[at], Sampling(dealt[folds, at], weights[at] * share)), folds
