"""The one door for a user's frame: everything is checked here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data.columns import Column, ConstantColumnError, UnusableColumnError, as_categories, read_column
from adjplug.data.identifiers import acts_as_categories, identifies_rows
from adjplug.data.names import Name, as_names, check_names, in_order, suggestion
from adjplug.errors import DataError
from adjplug.progress import track

FEWEST_ROWS = 20
MOST_COLUMNS = 50_000


@dataclass(frozen=True, eq=False)
class Table:
    """The usable columns, in an order that does not depend on the frame's, and why the others are not here."""

    columns: dict[Name, Column]
    exposure: Name
    outcome: Name
    weights: np.ndarray | None = None  # how many rows each row stands for
    set_aside: dict[Name, str] = field(default_factory=dict)

    @property
    def length(self) -> int:
        """The number of stored rows."""
        return len(self.columns[self.exposure].values)

    @property
    def size(self) -> int:
        """The number of rows that the stored ones stand for."""
        return self.count(())

    @property
    def effective_size(self) -> int:
        """The rows that have the pair, but at most twice those outside the exposure's commonest level."""
        exposure, pair = self.columns[self.exposure], [self.exposure, self.outcome]
        if not exposure.discrete:
            return self.count(pair)
        rows = slice(None) if (complete := self.complete(pair)) is None else complete
        counts = np.bincount(exposure.values[rows], None if self.weights is None else self.weights[rows])
        return int(min(counts.sum(), 2 * (counts.sum() - counts.max())))

    @property
    def pair(self) -> tuple[int, int]:
        """The positions of the exposure and the outcome among the columns."""
        names = list(self.columns)
        return names.index(self.exposure), names.index(self.outcome)

    @property
    def covariates(self) -> tuple[Name, ...]:
        return tuple(name for name in self.columns if name not in (self.exposure, self.outcome))

    @property
    def categorical(self) -> tuple[Name, ...]:
        return tuple(name for name, column in self.columns.items() if column.discrete)

    def complete(self, names: Iterable[Name]) -> np.ndarray | None:
        """A mask of the rows that have a value in each named column; None when all rows do."""
        gaps = [mask for name in names if (mask := self.columns[name].missing) is not None]
        return ~np.logical_or.reduce(gaps) if gaps else None

    def is_sparse(self, name: Name) -> bool:
        """Whether using the column would cost most of the rows that have the exposure and the outcome."""
        pair = [self.exposure, self.outcome]
        return self.columns[name].missing is not None and 2 * self.count([name, *pair]) < self.count(pair)

    def count(self, names: Iterable[Name]) -> int:
        """The number of rows that have a value in each named column."""
        rows = self.complete(names)
        if self.weights is None:
            return self.length if rows is None else int(np.count_nonzero(rows))
        return int(self.weights.sum() if rows is None else self.weights @ rows)


def read_table(
    data: Any, exposure: Name, outcome: Name, *, declared: Any = (), weights: Any = None, progress: bool = True
) -> Table:
    """Check and type a pandas, Polars or Arrow frame.

    `declared` columns are those that the user named: one that varies is used or is an error, never set aside.
    `weights` is the name of a column of frequency counts, or the counts themselves.
    """
    declared = as_names(declared)
    frame, counts = split_weights(as_pandas(data), weights)
    order = read_names(frame, exposure, outcome, declared)
    check_rows(len(frame) if counts is None else counts.sum(), "The data has")
    series = dict(frame.items())
    columns, set_aside = {}, {}
    for what, name in [("exposure", exposure), ("outcome", outcome)]:
        try:
            columns[name] = read_column(name, series[name], counts)
        except UnusableColumnError as reason:
            remedy = "Choose a column of numbers or categories that varies."
            raise DataError(f"The {what} {name!r} {reason}. {remedy}") from None
    pair = list(columns.values())
    for name in track([name for name in order if name not in columns], "Reading columns", show=progress):
        try:
            columns[name] = read_covariate(name, series[name], pair, counts, name in declared)
        except UnusableColumnError as reason:
            if name in declared and not isinstance(reason, ConstantColumnError):
                remedy = "Recode it as numbers or as fewer categories, or do not declare it."
                raise DataError(f"The declared column {name!r} cannot be used: it {reason}. {remedy}") from None
            set_aside[name] = f"It {reason}."
    table = Table({name: columns[name] for name in order if name in columns}, exposure, outcome, counts, set_aside)
    check_pair(table)
    return table


def read_names(data: Any, exposure: Name, outcome: Name, declared: Any = ()) -> tuple[Name, ...]:
    """The checked column names alone, in the table's order."""
    names = as_pandas(data).columns.tolist()
    if len(names) > MOST_COLUMNS:
        raise DataError(f"The data has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. Pass fewer.")
    check_names(names, exposure, outcome, as_names(declared))
    return in_order(names)


def as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    import narwhals

    frame = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        raise DataError(
            f"The data must be a pandas, Polars or Arrow table, not a {type(data).__name__}. "
            "Wrap an array or a dict in pandas.DataFrame, and collect a lazy query first."
        )
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    categorical = [name for name, dtype in frame.schema.items() if dtype in (narwhals.Categorical, narwhals.Enum)]
    return pd.DataFrame(columns | {name: pd.Categorical(columns[name]) for name in categorical}, copy=False)


def split_weights(frame: pd.DataFrame, weights: Any) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The frame without its column of counts and without rows counted zero times, and the counts."""
    if weights is None:
        return frame, None
    label = "The weights"
    if np.ndim(weights) == 0:
        if weights not in frame.columns:
            raise DataError(f"The weights column {weights!r} is not in the data. {suggestion(weights, frame.columns)}")
        label = f"The weights in column {weights!r}"
        frame, weights = frame.drop(columns=weights), frame[weights]
    if np.shape(weights) != (len(frame),):
        raise DataError(f"{label} have shape {np.shape(weights)} for {len(frame):,} rows. Give one count per row.")
    counts = pd.to_numeric(pd.Series(np.asarray(weights)), errors="coerce").to_numpy(float, na_value=np.nan)
    if not (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all():
        raise DataError(
            f"{label} must be frequency counts: whole numbers, zero or more, none missing. "
            "Survey and inverse-probability weights are not supported."
        )
    return (frame, counts) if counts.all() else (frame[counts > 0], counts[counts > 0])


def read_covariate(
    name: Name, series: pd.Series, pair: list[Column], weights: np.ndarray | None, declared: bool
) -> Column:
    column = read_column(name, series, weights)
    if column.whole and acts_as_categories(column, pair, weights):
        return as_categories(column.values, whole=True)
    if column.whole and not declared and identifies_rows(column, weights):
        raise UnusableColumnError("is a row identifier: no whole number in it repeats")
    return column


def check_pair(table: Table) -> None:
    pair = (table.exposure, table.outcome)
    check_rows(table.count(pair), f"Together, {pair[0]!r} and {pair[1]!r} have values in")
    if (rows := table.complete(pair)) is not None:
        for name in pair:
            if np.ptp(table.columns[name].values[rows]) == 0:
                raise DataError(
                    f"{name!r} is constant in the rows that have both {pair[0]!r} and {pair[1]!r}. "
                    "Fill in the missing values, or choose another pair."
                )


def check_rows(count: float, subject: str) -> None:
    if count < FEWEST_ROWS:
        raise DataError(f"Too few rows. {subject} {count:.0f} rows; pass at least {FEWEST_ROWS}.")
