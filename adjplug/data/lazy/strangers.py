"""Rows unlike any in a sample: those with a level, a gap or a far value that it missed."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import narwhals as nw
import pyarrow.compute as pc

from adjplug.data.columns import MOST_CODES, MOST_LEVELS
from adjplug.data.lazy.query import Query

FENCE_ROOM = (
    0.25  # of the sample's range, beyond each of its ends. A light tail never gets there, and a wild value does
)


class Sign(NamedTuple):
    """Engines find a column's ends faster than they compare each row, so a summary first tells if any row has it."""

    in_row: Any
    summary: Any
    occurs: Callable[[Any], bool] = bool  # by that summary


def is_stranger(query: Query, sample: Any) -> Any:
    """An expression that is false in every row of the sample. None if it is in all the others too."""
    schema = query.frame.collect_schema()
    signs = [sign for alias in query.columns for sign in signs_in(nw.col(alias), schema[alias], sample[alias])]
    if not signs:
        return None
    found = query.collect(query.frame.select(**{f"sign{at}": sign.summary for at, sign in enumerate(signs)}))
    summaries = (one[0].as_py() for one in found.columns)
    met = [sign.in_row for sign, one in zip(signs, summaries, strict=True) if one is not None and sign.occurs(one)]
    return any_of(met).fill_null(False) if met else None


def signs_in(column: Any, dtype: Any, seen: Any) -> Iterator[Sign]:
    if not seen.null_count:
        yield Sign(column.is_null(), nw.len() - column.count())
    if not len(values := pc.unique(seen).drop_null()):
        yield Sign(~column.is_null(), column.count())
    elif dtype in (nw.Date, nw.Datetime):
        yield from beyond(column, *fences(pc.year(values)), lambda dates: dates.dt.year())
    elif dtype == nw.Boolean:
        yield from [by_row(column != values[0].as_py())] if len(values) == 1 else []
    elif dtype == nw.String or dtype.is_numeric():
        if len(values) > (MOST_CODES if dtype.is_float() else MOST_LEVELS):
            yield from beyond(column, *fences(values)) if dtype.is_numeric() else []
        elif dtype.is_integer() and (low := pc.min(values).as_py()) + len(values) - 1 == pc.max(values).as_py():
            yield from beyond(column, low, low + len(values) - 1)  # no whole number in between is new
        else:
            yield by_row(~(column.cast(nw.Float64) if dtype.is_float() else column).is_in(values.to_pylist()))


def by_row(condition: Any) -> Sign:
    return Sign(condition, condition.cast(nw.Int32).max())


def fences(values: Any) -> tuple[float, float]:
    """An amount that is never negative often has a negative code for "unknown", so zero is then a fence."""
    low, high = float(pc.min(values).as_py()), float(pc.max(values).as_py())
    reach = FENCE_ROOM * (high - low)
    return low - reach if low < 0 else max(low - reach, 0.0), high + reach


def beyond(column: Any, low: float, high: float, number: Callable = lambda amounts: amounts) -> Iterator[Sign]:
    amounts = number(column).cast(nw.Float64)
    yield Sign(amounts < float(low), number(column.min()), lambda least: least < low)
    yield Sign(amounts > float(high), number(column.max()), lambda most: most > high)


def any_of(conditions: Sequence[Any]) -> Any:
    """As a balanced tree, since a chain over many columns is deeper than engines allow."""
    half = len(conditions) // 2
    return any_of(conditions[:half]) | any_of(conditions[half:]) if half else conditions[0]
