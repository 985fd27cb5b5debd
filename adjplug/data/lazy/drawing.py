"""A bounded sample of a lazy table, in which every row's chance is known (Horvitz and Thompson 1952).

A row's lot is a hash of its values, so the sample depends on neither their order nor how they are partitioned.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow

from adjplug.data.frames import check_whole
from adjplug.data.lazy.query import PEOPLE, Query
from adjplug.data.lazy.source import CHANGED
from adjplug.data.lazy.strangers import is_stranger
from adjplug.data.lazy.strata import BUCKETS, bucket, with_rates
from adjplug.data.sampling import Sampling
from adjplug.errors import DataError
from adjplug.progress import tick

STRANGERS_SHARE = 0.2  # of the sample's size, at most
MOST_REPEATS = 1.1  # the mean number of times that a row occurs; equal rows share a lot, which costs that much variance
TELLING_COLUMNS = 3
WHOLE_CLUSTER = 100  # rows; a larger cluster is sampled in turn


class Sample(NamedTuple):
    rows: Any  # an Arrow table
    sampling: Sampling
    people: float = 0.0  # in all rows; zero if the table was small enough to collect


def draw(query: Query, pair: Sequence[str], unit: Sequence[str], most: int) -> Sample:
    """About `most` rows. `pair` decides the strata, and rows that share their `unit` are drawn together."""
    if (whole := collected(query, most)) is not None:
        return whole
    rated, people = with_rates(query, pair, most)
    tick(1)
    lottery = partial(by_units, unit=unit) if unit else by_rows
    drawn = lottery(rated)
    if repeats(rated, most_varied(rated, drawn), people) and repeats(rated, rated.columns, people):
        if (whole := collected(query.merged(), most)) is not None:
            return whole._replace(people=people)
        rated = rated.on(rated.frame.group_by(*query.columns, "rate").agg(nw.col(PEOPLE).sum()))
        drawn = lottery(rated)
    if (stranger := is_stranger(rated, drawn)) is not None:
        strangers = rated.frame.filter(stranger)
        rate = STRANGERS_SHARE * most / max(query.small(strangers.select(nw.len()))["len"][0], 1)
        strangers = strangers.with_columns(rate=nw.lit(float(rate), nw.Float64))
        drawn = pyarrow.concat_tables([drawn, by_rows(rated.on(strangers), salt=2)]).sort_by("lot")
    tick(1)
    counts, chances = (drawn[name].to_numpy() for name in (PEOPLE, "chance"))
    weights = counts / chances
    if not unit:  # people who were drawn all at once tell no more than one does
        counts = np.where(chances < 1, np.floor(1 / (1 / weights + 1 - chances) + 1e-6).clip(1, counts), counts)
    return Sample(drawn, Sampling(counts, weights, drawn_from=people), people)


def collected(query: Query, most: int) -> Sample | None:
    """All the rows, if they are few enough."""
    if query.small(query.frame.head(most + 1).select(nw.len()))["len"][0] > most:
        return None
    rows = query.collect(query.with_lot("lot")).sort_by("lot")
    check_whole(counts := rows[PEOPLE].to_numpy())
    return Sample(rows, Sampling.plain(len(rows)) if (counts == 1).all() else Sampling.counted(counts))


def by_rows(rated: Query, salt: int = 0) -> Any:
    due = nw.col("rate") * nw.col(PEOPLE)
    return winners(rated, rated.with_lot("lot", salt=salt).with_columns(chance=due.clip(upper_bound=1.0)), due)


def by_units(rated: Query, unit: Sequence[str]) -> Any:
    """A unit's chance is the mean of its rows' rates, so that one with a rare arm or event is kept."""
    rate, size = nw.col("rate") * nw.col(PEOPLE), nw.col("size")
    rows = rated.with_lot("unit", unit, salt=1).filter(nw.col(PEOPLE) > 0)
    units = (
        rows.select("unit", due=rate)
        .group_by("unit")
        .agg(nw.col("due").sum(), size=nw.len())
        .with_columns(of_unit=(nw.col("due") / size.clip(upper_bound=WHOLE_CLUSTER)).clip(upper_bound=1.0))
        .filter(nw.col("unit") < nw.col("of_unit"))
    )
    within = nw.when(size > WHOLE_CLUSTER).then((rate / nw.col("of_unit")).clip(upper_bound=1.0)).otherwise(1.0)
    joined = rated.on(rows.join(units, on="unit")).with_lot("lot")
    return winners(rated, joined.with_columns(chance=within * nw.col("of_unit")), within)


def winners(query: Query, frame: Any, bar: Any) -> Any:
    """The rows whose lots are under the bar. Equal ones are merged in the engine, since there may be millions."""
    kept = frame.filter(nw.col("lot") < bar).group_by(*query.columns, "lot", "chance").agg(nw.col(PEOPLE).sum())
    rows = query.collect(kept)
    tick(1)
    return rows.select([*query.columns, "lot", "chance", PEOPLE]).sort_by("lot")


def repeats(query: Query, columns: Sequence[str], people: float) -> bool:
    """Whether rows often agree in these columns, so that their lots fall unevenly (Alon, Matias and Szegedy 1996)."""
    buckets = query.with_lot("lot", columns).select(PEOPLE, bucket=bucket("lot")).group_by("bucket")
    found = query.small(buckets.agg(nw.col(PEOPLE).sum(), rows=nw.len()))
    tick(1)
    if not np.isclose(found[PEOPLE].sum(), people, rtol=1e-12):
        raise DataError(CHANGED)
    rows = found["rows"].sum()
    return found["rows"] @ found["rows"] / rows - rows / BUCKETS > MOST_REPEATS


def most_varied(query: Query, sample: Any) -> list[str]:
    """A few columns that are quick to read. If rows do not repeat in those, they do not repeat."""
    first = sample.slice(0, BUCKETS)
    return sorted(query.columns, key=lambda alias: -len(first[alias].unique()))[:TELLING_COLUMNS]
