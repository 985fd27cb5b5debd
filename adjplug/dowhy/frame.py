"""A private frame for DoWhy's estimators: the columns in use, typed as adjplug read them when it chose the set."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, Table, listing
from adjplug.data.labels import are_numbers
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import doses, two_arms
from adjplug.errors import AdjplugWarning, DataError

SCRATCH_COLUMNS = frozenset(  # what DoWhy's estimators write into the frame they are given
    ["propensity_score", "strata", "dbar", "d_y", "dbar_y"]
    + [f"{units}ips{kind}_weight" for units in ("", "t", "c") for kind in ("", "_normalized", "_stabilized")]
)
RESERVED_NAMES = SCRATCH_COLUMNS | {"placebo", "w_random", "dummy_outcome", "simulated", "bins"}  # and its refuters
MOST_EXPANDED_ROWS = 20_000_000


@dataclass(frozen=True)
class Prepared:
    frame: pd.DataFrame
    labels: dict[Name, str]  # the caller's column names -> the frame's
    arms: tuple[Any, Any]  # the control and treatment values, as the frame codes them


def prepare(table: Table, covariates: tuple, groups: tuple, arms: tuple[Any, Any]) -> Prepared:
    """Complete rows only, repeated by their counts, with numbers for the pair and labels for categories.

    A category with two levels becomes 0 and 1, unless it is among the `groups` whose labels a result will show.
    """
    exposure, outcome = table.exposure, table.outcome
    treatment, arms = treatment_values(exposure, table.columns[exposure], arms)
    columns = {exposure: treatment, outcome: outcome_values(outcome, table.columns[outcome])}
    for name in covariates:
        if name in table.columns:  # a constant is not
            columns[name] = covariate_values(table.columns[name], keep_labels=name in groups)
    labels = safe_labels(columns)

    counts = table.sampling.within(table.complete(columns)).counts * ~np.isnan(treatment)
    if counts.sum() > max(MOST_EXPANDED_ROWS, table.length):
        raise DataError(
            f"DoWhy needs a row for each unit, and the weights stand for {counts.sum():,.0f}; the limit is "
            f"{MOST_EXPANDED_ROWS:,}. Use result.effect(data), or result.formula() in statsmodels with freq_weights."
        )
    rows = np.repeat(np.arange(table.length), counts.astype(np.int64))
    frame = pd.DataFrame({labels[name]: pd.Series(v[rows], dtype=v.dtype) for name, v in columns.items()})
    if frame[labels[exposure]].nunique() < 2:
        raise DataError(
            f"{exposure!r} does not vary in the rows that have all of {listing(columns)}. Fill in the missing values."
        )
    if frame[labels[exposure]].isin([0, 1]).all():  # as floats, DoWhy's placebo would be all zeros
        frame = frame.astype({labels[exposure]: int})
    return Prepared(frame, labels, arms)


def safe_labels(names: Iterable[Name]) -> dict[Name, str]:
    """Text for each name, with underscores added where DoWhy would take the column for one of its own."""
    labels: dict[Name, str] = {}
    for name in names:
        label = str(name)
        while label in RESERVED_NAMES or label in labels.values():
            label += "_"
        labels[name] = label
    return labels


def treatment_values(name: Name, column: Column, arms: tuple[Any, Any]) -> tuple[np.ndarray, tuple[Any, Any]]:
    """Doses as they are. Two arms as 0 and 1, whatever their labels, and rows of other arms as NaN."""
    levels = column.levels or ()
    named = arms[0] != arms[1] and all(arm in levels for arm in arms)
    by_default = not named and arms == (0, 1)
    if are_numbers(levels) and not ((named and column.unordered) or (len(levels) == 2 and (named or by_default))):
        return doses(column), arms
    reference, arm = (None, None) if by_default else arms
    codes = two_arms(name, levels, arm, reference, "control_value and treatment_value")
    if len(levels) > 2:
        caveat = f"The effect is estimated among the rows where {name!r} is {arms[0]!r} or {arms[1]!r}."
        warnings.warn(caveat, AdjplugWarning, stacklevel=5)
    return column.by_level(codes.index(code) if code in codes else np.nan for code in range(column.size)), (0, 1)


def outcome_values(name: Name, column: Column) -> np.ndarray:
    return (Outcome(name) if are_numbers(column.levels or ()) else Outcome.read(name, column)).values(column)


def covariate_values(column: Column, keep_labels: bool) -> np.ndarray:
    """DoWhy makes indicators from a column of objects. It does from a pandas category too, but then cannot refute."""
    if column.levels is None:
        return column.values.astype(float)
    if len(column.levels) == 2 and not keep_labels:
        return column.values.astype(int)
    labels = column.levels if are_numbers(column.levels) else [str(level) for level in column.levels]
    return np.array(labels, dtype=object)[column.values]
