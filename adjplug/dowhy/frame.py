"""A private frame for DoWhy's estimators: the columns in use, typed as adjplug read them when it chose the set."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, Table, listing, read_table
from adjplug.data.table import as_pandas
from adjplug.errors import AdjplugWarning, DataError
from adjplug.methods.fas.contrasts import BASELINE_WORDS, baseline
from adjplug.methods.fas.labels import loosely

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


def prepare(
    data: Any, exposure: Name, outcome: Name, covariates: tuple, groups: tuple, arms: tuple[Any, Any], weights: Any
) -> Prepared:
    """Complete rows only, repeated by their weights, with numbers for the pair and labels for categories.

    A category with two levels becomes 0 and 1, unless it is among the `groups` whose labels a result will show.
    """
    data = as_pandas(data)
    table = read_columns(data, exposure, outcome, covariates, weights)
    unordered = isinstance(data[exposure].dtype, pd.CategoricalDtype)
    treatment, arms = treatment_values(exposure, table.columns[exposure], arms, unordered)
    columns = {exposure: treatment, outcome: outcome_values(outcome, table.columns[outcome])}
    for name in covariates:
        if name in table.columns:  # a constant is not
            columns[name] = covariate_values(table.columns[name], keep_labels=name in groups)
    labels = safe_labels(columns)

    complete = table.complete(columns)
    counts = ~np.isnan(treatment) if complete is None else ~np.isnan(treatment) & complete
    if table.weights is not None:
        counts = (counts * table.weights).astype(np.int64)
        if counts.sum() > MOST_EXPANDED_ROWS:
            raise DataError(
                f"DoWhy needs a row for each unit, and the weights stand for {counts.sum():,}; the limit is "
                f"{MOST_EXPANDED_ROWS:,}. Fit result.formula() in statsmodels with freq_weights instead."
            )
    rows = np.repeat(np.arange(table.length), counts)
    frame = pd.DataFrame({labels[name]: pd.Series(v[rows], dtype=v.dtype) for name, v in columns.items()})
    if frame[labels[exposure]].nunique() < 2:
        raise DataError(
            f"{exposure!r} does not vary in the rows that have all of {listing(columns)}. Fill in the missing values."
        )
    if frame[labels[exposure]].isin([0, 1]).all():  # as floats, DoWhy's placebo would be all zeros
        frame = frame.astype({labels[exposure]: int})
    return Prepared(frame, labels, arms)


def read_columns(data: pd.DataFrame, exposure: Name, outcome: Name, covariates: tuple, weights: Any) -> Table:
    in_use = [exposure, outcome, *covariates, *([weights] if weights is not None and np.ndim(weights) == 0 else [])]
    if all(name in data for name in in_use):  # otherwise the error should suggest from every name
        data = data.loc[:, data.columns.isin(in_use)]
    return read_table(data, exposure, outcome, declared=covariates, weights=weights, progress=False)


def safe_labels(names: Iterable[Name]) -> dict[Name, str]:
    """Text for each name, with underscores added where DoWhy would take the column for one of its own."""
    labels: dict[Name, str] = {}
    for name in names:
        label = str(name)
        while label in RESERVED_NAMES or label in labels.values():
            label += "_"
        labels[name] = label
    return labels


def treatment_values(
    name: Name, column: Column, arms: tuple[Any, Any], unordered: bool
) -> tuple[np.ndarray, tuple[Any, Any]]:
    """Doses as they are. Two arms as 0 and 1, whatever their labels, and rows of other arms as NaN."""
    if column.levels is None:
        return column.values.astype(float), arms
    levels = column.levels
    named = arms[0] != arms[1] and all(arm in levels for arm in arms)
    if not named and arms == (0, 1) and (pair := baseline_first(levels)):
        arms, named = pair, True
    if are_numbers(levels) and not (named and (len(levels) == 2 or unordered)):
        return by_level(column, levels), arms
    if not named:
        raise DataError(
            f"The treatment {name!r} has the levels {listing(map(repr, levels))}. "
            "Name the two to compare with control_value and treatment_value."
        )
    if len(levels) > 2:
        caveat = f"The effect is estimated among the rows where {name!r} is {arms[0]!r} or {arms[1]!r}."
        warnings.warn(caveat, AdjplugWarning, stacklevel=5)
    return by_level(column, [arms.index(level) if level in arms else np.nan for level in levels]), (0, 1)


def outcome_values(name: Name, column: Column) -> np.ndarray:
    if column.levels is None:
        return column.values.astype(float)
    if are_numbers(column.levels):
        return by_level(column, column.levels)
    if pair := baseline_first(column.levels):
        return by_level(column, map(pair.index, column.levels))
    raise DataError(
        f"DoWhy needs numbers as the outcome, and {name!r} has the levels {listing(map(repr, column.levels))}. "
        f"Recode it, for example as data[{name!r}] == {column.levels[-1]!r}."
    )


def covariate_values(column: Column, keep_labels: bool) -> np.ndarray:
    """DoWhy makes indicators from a column of objects. It does from a pandas category too, but then cannot refute."""
    if column.levels is None:
        return column.values / (1.0 if 1e-50 < column.unit < 1e50 else column.unit)
    if len(column.levels) == 2 and not keep_labels:
        return column.values.astype(int)
    labels = column.levels if are_numbers(column.levels) else [str(level) for level in column.levels]
    return np.array(labels, dtype=object)[column.values]


def baseline_first(levels: tuple) -> tuple | None:
    """Two levels as (untreated, treated) or (no event, event); None unless their labels say which is which."""
    if len(levels) != 2:
        return None
    loose = tuple(map(loosely, levels))
    if are_numbers(loose) or sum(label in BASELINE_WORDS for label in loose) == 1:
        return levels[::-1] if baseline(levels) else levels
    return None


def are_numbers(levels: tuple) -> bool:
    return all(isinstance(level, Real) for level in levels)


def by_level(column: Column, numbers: Iterable[float]) -> np.ndarray:
    """Each row's number, and NaN for a missing value, whose code is -1."""
    return np.array([*numbers, np.nan], dtype=float)[column.values]
