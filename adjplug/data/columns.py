"""One column of a frame, read as numbers or as categories."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from adjplug.data.names import Name
from adjplug.errors import DataError

MOST_CODES = 10  # whole numbers with no more values than this may be codes, so they are read as categories
MOST_LEVELS = 1_000  # that a test can take; a category with more can still be adjusted for
GLANCE = 64  # rows that usually settle a column's type without a pass over the rest
R_MISSING_INTEGER = -(2**31)
EPOCH, DAY = pd.Timestamp("1970", tz="UTC").as_unit("us"), pd.Timedelta(days=1).as_unit("us")


class UnusableColumnError(Exception):
    """The column cannot be used. The message completes "it ..."."""


class IdleColumnError(UnusableColumnError):
    """The column says nothing about the rows' causes, so leaving it out is harmless."""


class ConstantColumnError(IdleColumnError):
    """The column does not vary."""


class UnreadableColumnError(UnusableColumnError):
    """The column may matter, and the message says how to mend it. `readable` is the part that could be read."""

    def __init__(self, message: str, readable: "Column | None" = None) -> None:
        super().__init__(message)
        self.readable = readable


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers (NaN where missing), or codes into `levels` (-1 where missing). Never write to `values`."""

    values: np.ndarray
    levels: tuple | None = None
    missing: np.ndarray | None = None
    unit: float = 1.0  # to divide by, where the numbers' squares would overflow or vanish
    whole: bool = False  # whole numbers, which might yet be identifiers
    converted: bool = False  # numbers that the frame holds as dates, text or objects
    dated: bool = False  # days
    from_text: bool = False
    merged: bool = False  # some labels differed only in case or spaces
    unordered: bool = False  # the frame calls them categories, even if their labels are numbers

    @property
    def discrete(self) -> bool:
        return self.levels is not None

    @cached_property
    def size(self) -> int:
        """The number of levels; zero for numbers."""
        return len(self.levels or ())

    @property
    def has_gaps(self) -> bool:
        return self.missing is not None

    @property
    def known(self) -> np.ndarray | slice:
        """An index of the rows that have a value."""
        return slice(None) if self.missing is None else ~self.missing

    def take(self, rows: np.ndarray | slice) -> Self:
        missing = None if self.missing is None else mask_or_none(self.missing[rows])
        return replace(self, values=self.values[rows], missing=missing)

    def by_level(self, numbers: Iterable[float]) -> np.ndarray:
        """Each row's number, and NaN for a missing value, whose code is -1."""
        return np.array([*numbers, np.nan], float)[self.values]

    def responses(self) -> np.ndarray:
        """A row of indicators per level, or the numbers as one row."""
        return np.eye(self.size).take(self.values, axis=1) if self.discrete else self.values[None]


def as_numbers(column: Any) -> pd.Series:
    """A column's numbers as adjplug reads them. Formulas call this on dates, and on numbers that are held as text.

    Parameters
    ----------
    column
        Numbers, dates or durations, in any type that pandas has or as text. Dates as text are in ISO 8601.

    Returns
    -------
    pandas.Series
        Floats, with NaN for missing values. A date counts the days since 1970, and a duration its days.

    Examples
    --------
    >>> as_numbers(["1970-01-11", "1970-01-21 12:00", None]).tolist()
    [10.0, 20.5, nan]
    """
    series = pd.Series(column)
    if series.dtype.kind not in "mM":
        series = series.astype(object).mask(series.astype(str).str.strip() == "")
        with suppress(ValueError, TypeError):
            return series.where(series.notna(), np.nan).astype(float)
    return as_days(series)


def as_days(series: pd.Series) -> pd.Series:
    if series.dtype.kind == "m":
        return series.astype("timedelta64[us]") / DAY
    return (pd.to_datetime(series, format="ISO8601", utc=True).astype("datetime64[us, UTC]") - EPOCH) / DAY


def read_days(days: np.ndarray) -> Column:
    if pd.Series(days).nunique() <= 2:
        return as_categories(days, whole=False)
    return Column(days, None, mask_or_none(np.isnan(days)), converted=True, dated=True)


def read_numbers(name: Name, values: np.ndarray) -> Column:
    glance = set(values[:GLANCE].tolist())
    if values.dtype.kind != "f":
        return read_integers(name, values, glance)
    values = values.astype(float, copy=False)
    missing, unit = None, 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        ordinary = 1e-100 < values @ values < 1e100
    if not ordinary:
        if np.isinf(values).any():
            raise DataError(f"Column {name!r} holds infinite values. Replace them with NaN or a finite number.")
        missing = mask_or_none(np.isnan(values))
        unit = float(np.fmax.reduce(np.abs(values), initial=0)) or 1.0
        glance = {value for value in glance if value == value}
    whole = all(map(float.is_integer, glance))
    if len(glance) <= (MOST_CODES if whole else 2) and (codes := codes_among(values, glance, missing)) is not None:
        return used_levels(codes, sorted(map(int, glance) if whole else glance))
    whole = whole and not (np.floor(values) < values).any()
    most = MOST_CODES if whole else 2
    if len(glance) <= most and len(pd.unique(values)) <= most + (missing is not None):
        return as_categories(values, whole)
    return Column(values, None, missing, unit, whole)


def codes_among(values: np.ndarray, labels: set[float], missing: np.ndarray | None) -> np.ndarray | None:
    """Each value's place among the sorted labels, unless there are other values. Comparing is quicker than hashing."""
    codes = np.full(len(values), -1, np.int8)
    for place, label in enumerate(sorted(labels), 1):
        codes += (values == label).view(np.int8) * place
    return codes if np.count_nonzero(codes < 0) == (0 if missing is None else np.count_nonzero(missing)) else None


def read_integers(name: Name, values: np.ndarray, glance: set[int]) -> Column:
    low, high = int(values.min()), int(values.max())
    if low == R_MISSING_INTEGER and values.dtype == np.int32:
        raise DataError(
            f"Column {name!r} holds {low}, which is how R's NA arrives through reticulate. "
            "Use the adjplug R package, or convert the column with as.numeric()."
        )
    if high - low < MOST_CODES:
        codes = np.subtract(values, low, dtype=np.int8, casting="unsafe") if low in (0, 1) else values - low
        return used_levels(codes, range(low, high + 1))
    if len(glance) <= MOST_CODES and len(pd.unique(values)) <= MOST_CODES:
        return as_categories(values, whole=True)
    return Column(values, whole=True)


def as_categories(values: np.ndarray, whole: bool) -> Column:
    codes, labels = pd.factorize(values, sort=True)
    return used_levels(codes, [int(label) for label in labels] if whole else labels.tolist())


def used_levels(codes: np.ndarray, labels: list | range) -> Column:
    """The categories that occur, coded from 0 in the smallest type that holds them."""
    if len(set(codes[:GLANCE].tolist()) - {-1}) < len(labels):
        used = np.bincount(codes.astype(np.intp) + 1, minlength=len(labels) + 1)[1:] > 0
        if not used.all():
            codes = np.append(np.cumsum(used) - 1, -1)[codes]
            labels = [label for label, occurs in zip(labels, used, strict=True) if occurs]
    if len(labels) < 2:
        raise ConstantColumnError("is constant" if labels else "is empty")
    codes = np.ascontiguousarray(codes, np.min_scalar_type(-len(labels) - 1))
    return Column(codes, tuple(labels), codes < 0 if codes.min() < 0 else None)


def mask_or_none(mask: np.ndarray) -> np.ndarray | None:
    return mask if mask.any() else None
