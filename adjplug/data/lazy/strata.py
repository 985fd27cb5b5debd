"""Each row's rate of sampling, by its arm and outcome, so that the rare ones keep every row."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np

from adjplug.data.frames import check_whole
from adjplug.data.lazy.query import PEOPLE, Query
from adjplug.data.table import check_rows

BUCKETS = 1 << 14  # so many that two of a few values hardly ever share one
MOST_VALUES = 16  # in a column whose values are strata
MOST_TEXTS = 200  # the same for text, whose values can only be arms or events


def with_rates(query: Query, pair: Sequence[str], most: int) -> tuple[Query, float]:
    """With a column "rate", which passes 1 in a stratum that is smaller than its quota. Also the number of people."""
    stratum = nw.lit(0)
    for alias in pair:
        query, key = keyed(query, alias)
        stratum = stratum * BUCKETS + key
    frame, people = query.frame.with_columns(stratum=stratum.cast(nw.Int64)), nw.col(PEOPLE)
    faulty = (people.is_null() | (people < 0) | (people != people.floor())).cast(nw.Int64)
    found = query.small(frame.with_columns(faulty=faulty).group_by("stratum").agg(people.sum(), nw.col("faulty").max()))
    check_whole(sizes := np.where(found["faulty"] > 0, np.nan, found[PEOPLE]))
    check_rows(sizes.sum(), "The data has")
    rates = quota(sizes, most) / np.maximum(sizes, 1)
    rate = looked_up(sorted(zip(found["stratum"].astype(int).tolist(), rates.tolist(), strict=True)))
    return query.on(frame.select(*query.columns, PEOPLE, rate=rate)), float(sizes.sum())


def looked_up(rates: Sequence[tuple[int, float]]) -> Any:
    """By bisection, which engines run several times as fast as a map."""
    if not (half := len(rates) // 2):
        return nw.lit(rates[0][1], nw.Float64)
    return nw.when(nw.col("stratum") < rates[half][0]).then(looked_up(rates[:half])).otherwise(looked_up(rates[half:]))


def keyed(query: Query, alias: str) -> tuple[Query, Any]:
    """A number for each of a column's few values. Of many it tells only zeros, gaps and the others apart."""
    column, dtype = nw.col(alias), query.frame.collect_schema()[alias]
    if dtype == nw.Boolean:
        return query, column.cast(nw.Int64).fill_null(2)
    frame, key = query.with_lot(f"lot_{alias}", [alias]), bucket(f"lot_{alias}")
    most = MOST_TEXTS if dtype == nw.String else MOST_VALUES
    # The first rows usually show that there are many, and spare us a pass.
    if all(len(query.collect(rows.select(key).unique())) <= most for rows in (frame.head(BUCKETS), frame)):
        return query.on(frame), key
    is_zero = column == 0 if dtype.is_numeric() else column.is_null()
    return query, is_zero.cast(nw.Int64).fill_null(2) + column.is_null().cast(nw.Int64)


def bucket(lot: str) -> Any:
    return (nw.col(lot) * BUCKETS).floor().cast(nw.Int64)


def quota(sizes: np.ndarray, most: int) -> float:
    """The rows that each stratum may have, when the smaller ones pass on what they do not use."""
    ascending = np.sort(sizes)
    return float(np.max((most - np.cumsum(ascending) + ascending) / np.arange(len(sizes), 0, -1)))
