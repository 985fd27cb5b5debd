"""Folds for cross-fitting, which depend on the rows' values and not on their order."""

import numpy as np

from adjplug.data import Sampling, Table
from adjplug.data.design import is_nested
from adjplug.data.thinning import compact
from adjplug.errors import DataError

FOLDS = 5


def deal(table: Table) -> tuple[Table, np.ndarray]:
    """The rows, by fold, and each one's fold. People are dealt like cards, by arm and outcome, so folds are alike.

    People who share a row go to different folds too, and their row is repeated for that. A cluster stays in one fold,
    unless it is adjusted for: its own level must then be learned from its other rows.
    """
    rows = compact(table)
    sampling = rows.sampling
    keys = [rows[rows.outcome], rows[rows.exposure]] if rows.columns[rows.exposure].discrete else [rows[rows.outcome]]
    if (units := sampling.units) is not None and not has_fixed_effects(rows):
        folds = deal_units(sampling, units, keys)[units]
        taken = np.argsort(folds, kind="stable")
        sampling = sampling.take(taken)
        weights = sampling.weights * (sampling.counts.sum() / sampling.weights.sum())
        return rows.take(taken, sampling.recounted(sampling.counts, weights)), folds[taken]
    order = np.lexsort(keys if units is None else [units])  # sorted within clusters, a fold would get all their lowest
    counts, weights = sampling.counts[order], sampling.weights[order]
    ends = np.cumsum(counts)
    dealt = np.diff(np.ceil((np.append(0, ends) - np.arange(FOLDS)[:, None]) / FOLDS))  # (fold, row)
    folds, at = np.nonzero(dealt)
    share = dealt[folds, at] / counts[at] * ends[-1] / weights.sum()  # the weights add up to the people seen
    return rows.take(order[at], sampling.take(order[at]).recounted(dealt[folds, at], weights[at] * share)), folds


def has_fixed_effects(rows: Table) -> bool:
    """Whether a member's levels each lie within one unit."""
    categories = (rows[name] for name in rows.covariates if rows.columns[name].size >= FOLDS)
    return any(is_nested(codes.astype(np.intp), rows.sampling.units) for codes in categories)


def deal_units(sampling: Sampling, units: np.ndarray, keys: list[np.ndarray]) -> np.ndarray:
    """Each unit's fold, by its stratum and its means of the keys."""
    sizes = np.bincount(units, sampling.counts)
    present = np.flatnonzero(sizes)
    if len(present) < FOLDS:
        raise DataError(f"The complete rows lie in {len(present)} clusters, and an effect takes {FOLDS}. Add clusters.")
    keys = keys if sampling.strata is None else [*keys, sampling.strata]
    means = [np.bincount(units, key * sampling.counts)[present] / sizes[present] for key in keys]
    folds = np.zeros(len(sizes), np.intp)
    folds[present[np.lexsort(means)]] = np.arange(len(present)) % FOLDS
    return folds
