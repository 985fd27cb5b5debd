"""The one door for a user's frame: everything is checked here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from adjplug.data.columns import Column, ConstantColumnError, UnusableColumnError, as_categories, read_column
from adjplug.data.identifiers import CodeTest, identifies_rows
from adjplug.data.labels import level_numbers
from adjplug.data.names import Name, as_names, check_names, in_order, suggestion
from adjplug.data.sampling import Sampling
from adjplug.errors import DataError
from adjplug.progress import track

FEWEST_ROWS = 20
MOST_COLUMNS = 50_000

Kind = Literal["categories", "numbers"]


@dataclass(frozen=True, eq=False)
class Table:
    """The usable columns, in an order that does not depend on the frame's, and why the others are not here."""

    columns: dict[Name, Column]
    exposure: Name
    outcome: Name
    sampling: Sampling
    set_aside: dict[Name, str] = field(default_factory=dict)

    def __getitem__(self, name: Name) -> np.ndarray:
        return self.columns[name].values

    @property
    def values(self) -> dict[Name, np.ndarray]:
        return {name: column.values for name, column in self.columns.items()}

    @property
    def length(self) -> int:
        """The number of stored rows."""
        return len(self.sampling.counts)

    @property
    def size(self) -> int:
        """The number of people seen in them."""
        return self.sampling.size()

    @property
    def effective_size(self) -> int:
        """The rows that have the pair, but at most twice those outside the exposure's commonest level."""
        pair = [self.exposure, self.outcome]
        if not self.columns[self.exposure].discrete:
            return self.count(pair)
        counts = np.bincount(self[self.exposure] + 1, self.sampling.within(self.complete(pair)).counts)
        return int(min(counts.sum(), 2 * (counts.sum() - counts.max())))

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(self.columns)

    def numbers(self, names: Iterable[Name]) -> list[int]:
        """The positions of the named columns. A column that was set aside has none."""
        return [self._positions[name] for name in names if name in self.columns]

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.columns)}

    @property
    def pair(self) -> tuple[int, int]:
        return self._positions[self.exposure], self._positions[self.outcome]

    @property
    def covariates(self) -> tuple[Name, ...]:
        return tuple(name for name in self.columns if name not in (self.exposure, self.outcome))

    @property
    def categorical(self) -> tuple[Name, ...]:
        return tuple(name for name, column in self.columns.items() if column.discrete)

    def only(self, covariates: Iterable[Name]) -> Self:
        """The pair and these covariates."""
        wanted = {self.exposure, self.outcome, *covariates}
        return replace(self, columns={name: column for name, column in self.columns.items() if name in wanted})

    def take(self, rows: np.ndarray, sampling: Sampling) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, sampling=sampling)

    def where(self, rows: np.ndarray | None) -> Self:
        """The rows of a mask or an index; all of them for None."""
        return self if rows is None else self.take(rows, self.sampling.take(rows))

    def as_seen(self) -> Self:
        """Without the weights that undo thinning. Rare arms and outcomes then keep their power to show a tie."""
        return replace(self, sampling=Sampling.counted(self.sampling.counts))

    def complete(self, names: Iterable[Name]) -> np.ndarray | None:
        """A mask of the rows that have a value in each named column; None when all rows do."""
        gaps = [mask for name in names if (mask := self.columns[name].missing) is not None]
        return ~np.logical_or.reduce(gaps) if gaps else None

    def is_sparse(self, name: Name) -> bool:
        """Whether using the column would cost most of the rows that have the exposure and the outcome."""
        pair = [self.exposure, self.outcome]
        return self.columns[name].has_gaps and 2 * self.count([name, *pair]) < self.count(pair)

    def count(self, names: Iterable[Name]) -> int:
        """The number of people who have a value in each named column."""
        return self.sampling.size(self.complete(names))


def read_table(
    data: Any,
    exposure: Name,
    outcome: Name,
    *,
    declared: Any = (),
    weights: Any = None,
    kinds: Mapping[Name, Kind] | None = None,
    progress: bool = True,
) -> Table:
    """Check and type a pandas, Polars or Arrow frame.

    `declared` columns are those that the user named: one that varies is used or is an error, never set aside.
    `weights` is the name of a column of frequency counts, or the counts themselves. `kinds` overrules how columns
    would be read.
    """
    declared, kinds = set(as_names(declared)), kinds or {}
    frame, sampling = split_weights(as_pandas(data), weights)
    order = read_names(frame, exposure, outcome, in_order(declared))
    check_rows(sampling.size(), "The data has")
    series = dict(frame.items())
    columns, set_aside = {}, {}
    for what, name in [("exposure", exposure), ("outcome", outcome)]:
        try:
            columns[name] = as_kind(name, read_column(name, series[name], sampling), kinds.get(name))
        except UnusableColumnError as reason:
            remedy = "Choose a column of numbers or categories that varies."
            raise DataError(f"The {what} {name!r} {reason}. {remedy}") from None
    acts_as_codes = CodeTest(list(columns.values()), sampling)
    for name in track([name for name in order if name not in columns], "Reading columns", show=progress):
        try:
            column = read_column(name, series[name], sampling)
            columns[name] = as_kind(name, column, kinds.get(name) or judge(column, acts_as_codes, name in declared))
        except UnusableColumnError as reason:
            if name in declared and not isinstance(reason, ConstantColumnError):
                remedy = "Recode it as numbers or as fewer categories, or do not declare it."
                raise DataError(f"The declared column {name!r} cannot be used: it {reason}. {remedy}") from None
            set_aside[name] = f"It {reason}."
    table = Table({name: columns[name] for name in order if name in columns}, exposure, outcome, sampling, set_aside)
    check_pair(table)
    return table


def read_again(
    data: Any, exposure: Name, outcome: Name, members: Sequence[Name], kinds: Mapping[Name, Kind], weights: Any
) -> Table:
    """The pair and a set. If they have gaps, the other columns in `kinds` come too, since they may explain those."""
    if weights is True:
        raise DataError("The search was given its frequency counts as an array. Pass them again as weights=.")
    frame, weights = as_pandas(data), None if weights is False else weights
    check_names(frame.columns.tolist(), exposure, outcome, members)

    def read(names: Iterable[Name]) -> Table:
        wanted = {exposure, outcome, *names, weights if np.ndim(weights) == 0 else None}
        part = frame.loc[:, [name in wanted for name in frame.columns]]
        return read_table(part, exposure, outcome, declared=members, weights=weights, kinds=kinds, progress=False)

    table = read(members)
    return table if table.complete(table.names) is None else read([*members, *kinds])


def weighting(weights: Any) -> Name | bool:
    """What a result keeps of the `weights` option: their column's name, or else whether there were any."""
    return weights if weights is not None and np.ndim(weights) == 0 else weights is not None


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


def split_weights(frame: pd.DataFrame, weights: Any) -> tuple[pd.DataFrame, Sampling]:
    """The frame without its column of counts and without rows counted zero times, and the counts."""
    if weights is None:
        return frame, Sampling.plain(len(frame))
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
    return frame if counts.all() else frame[counts > 0], Sampling.counted(counts[counts > 0])


def judge(column: Column, acts_as_codes: CodeTest, declared: bool) -> Kind | None:
    """Whole numbers may be labels."""
    if column.whole and acts_as_codes(column):
        return "categories"
    if column.whole and not declared and identifies_rows(column, acts_as_codes.sampling):
        raise UnusableColumnError("is a row identifier: no whole number in it repeats")
    return None


def as_kind(name: Name, column: Column, kind: Kind | None) -> Column:
    if kind == "categories" and not column.discrete:
        return as_categories(column.values, column.whole)
    if kind == "numbers" and column.levels is not None:
        numbers = level_numbers(column.levels, name, "Recode it as numbers.")
        return Column(column.by_level(numbers), None, column.missing, converted=True)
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
