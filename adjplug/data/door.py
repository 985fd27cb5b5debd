"""The one door for a user's frame: everything is checked here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from adjplug.data.columns import (
    MOST_CODES,
    Column,
    ConstantColumnError,
    IdleColumnError,
    UnreadableColumnError,
    UnusableColumnError,
    as_categories,
    as_days,
    read_days,
    read_numbers,
)
from adjplug.data.covariances import LONG_TABLE
from adjplug.data.design import StudyDesign
from adjplug.data.identifiers import CodeTest, identifies_rows
from adjplug.data.labels import are_numbers, level_numbers
from adjplug.data.lazy.clusters import diluted_cluster
from adjplug.data.lazy.tables import LazyTable, as_table, header, only_columns, without_weights
from adjplug.data.names import Name, as_names, check_names, in_order, listing, show
from adjplug.data.sampling import Sampling
from adjplug.data.survival import Survival, arms_of, columns_of, follow, timed, unfolded, with_suspects
from adjplug.data.table import Table, check_rows
from adjplug.data.text import FEW_LABELS, FIGURE, read_labels, read_objects
from adjplug.data.undeclared import Likeness, check_counts, find_identifiers, may_group, may_identify
from adjplug.data.wild import stray_codes, wild_values
from adjplug.errors import DataError
from adjplug.progress import track

MOST_COLUMNS = 50_000
FAR_TIME = 5.0  # times the next longest
MOST_STRAYS = 3  # labels that are no numbers, in a factor whose others all are
NO_DESIGN = StudyDesign()

Kind = Literal["categories", "numbers"]


def read_table(
    data: Any,
    exposure: Name,
    outcome: Name,
    *,
    declared: Any = (),
    forbidden: Collection[Name] = (),
    kinds: Mapping[Name, Kind] | None = None,
    weights: Any = None,
    design: StudyDesign = NO_DESIGN,
    optional: Collection[Name] = (),
    progress: bool = True,
) -> Table:
    """Check and type a pandas, Polars or Arrow frame, or a sample of a lazy table.

    `declared` columns are those that the user named: one that varies is used or is an error, never set aside.
    `forbidden` ones are not read. `kinds` overrules how columns would be read. `weights` is the name of a column of
    frequency counts, or the counts themselves. The `design`'s columns are no covariates unless they are declared, and
    those that are `optional` too only if they can be adjusted for.
    """
    declared, kinds = dict.fromkeys(as_names(declared)), kinds or {}
    frame, sampling = without_weights(data := as_table(data, progress), weights)
    read_names(frame, exposure, outcome, [*declared, *(name for name in forbidden if name not in timed(outcome))])
    design.check(frame, exposure, outcome)
    if drawn := isinstance(data, LazyTable) and data.draw(exposure, outcome, weights, design):
        frame, sampling = drawn.frame, drawn.sample.sampling
    series, sampling = without_blank_rows(frame, exposure, columns_of(outcome)[0], sampling)
    if (sampling := design.sampling(series, sampling)).expansion is not None:
        series, sampling = in_rows(pd.DataFrame(series, copy=False), series, sampling, sampling.counts > 0)
    kinds = {**kinds, **dict.fromkeys(design.identifiers, "categories")}
    check_rows(sampling.size(), "The data has")
    columns = {exposure: read_end("exposure", exposure, series[exposure], sampling, kinds.get(exposure))}
    if isinstance(outcome, Survival):
        times = read_times(outcome.time, series[outcome.time], sampling, kinds.get(outcome.time))
        events = read_events(outcome.event, series[outcome.event], sampling)
        # The usual horizon goes by shares of the people, which a sample's counts do not show.
        people = Sampling.counted(sampling.weights) if sampling.drawn_from and outcome.horizon is None else sampling
        outcome, followed = follow(outcome, times, events, arms_of(exposure, columns[exposure]), people)
        columns[outcome] = followed
    else:
        columns[outcome] = read_end("outcome", outcome, series[outcome], sampling, kinds.get(outcome))
    order = read_names(frame, exposure, outcome)
    acts_as_codes, set_aside, unread = CodeTest(list(columns.values()), sampling), {}, {}
    of_design = design_columns(design, declared, optional, acts_as_codes, series)
    for name in track([name for name in order if name not in columns], "Reading columns", show=progress):
        if name in of_design:
            set_aside[name] = of_design[name]
            continue
        try:
            if name in forbidden:
                raise IdleColumnError("is forbidden")
            columns[name] = read_covariate(name, series[name], acts_as_codes, kinds.get(name), name in declared)
        except UnusableColumnError as reason:
            if name in declared and not isinstance(reason, ConstantColumnError):
                remedy = ". Recode it, or do not declare it" if isinstance(reason, IdleColumnError) else ""
                raise DataError(f"The declared column {name!r} cannot be used: it {reason}{remedy}.") from None
            set_aside[name] = f"It {reason}."
            if isinstance(reason, UnreadableColumnError):
                unread[name] = reason.readable
    columns = {name: columns[name] for name in order if name in columns}
    table = Table(columns, exposure, outcome, sampling, set_aside, unread, judgements(columns, kinds), design)
    if drawn:
        table = replace(table, source=drawn.source(series[exposure].index, columns))
    check_pair(table)
    if design.survey_weights is None and table.source is None:
        check_counts(table)
    if design.cluster is not None or design.identifiers:
        return table
    found, alike = undeclared_cluster(table, series, acts_as_codes, declared)
    if found is None and sampling.drawn_from:
        found = diluted_cluster(table, series, acts_as_codes, [*declared, *forbidden])
    if found is not None:
        # With nothing declared every column is a candidate, and this one may be an ordinary category after all.
        stays = [found] if not declared and found in table.columns and found not in table.vast else []
        with suppress(DataError):  # as when it crosses the strata
            table = read_table(  # again, since a cluster's measurements repeat like codes
                *(data, exposure, outcome),
                declared=[*declared, *stays],
                forbidden=forbidden,
                kinds=kinds,
                weights=weights,
                design=replace(design, cluster=found),
                optional=[*optional, *stays],
                progress=progress,
            )
    counted = table.design.cluster is not None
    return replace(
        table, alike=tuple(name for name in alike if not counted or (name != found and name in table.categorical))
    )


def design_columns(
    design: StudyDesign, declared: Collection[Name], optional: Collection[Name], test: CodeTest, series: Mapping
) -> dict[Name, str]:
    """Why each of the design's columns is no covariate."""
    reasons = {}
    for option, name in design.named.items():
        if name not in declared or (name in optional and option == "survey_weights"):
            reasons[name] = f"It is part of the design, as {option}=."
        elif (
            name in optional
            and name in design.identifiers
            and Likeness.of(pd.factorize(series[name])[0], test).assigns_exposure
        ):
            reasons[name] = "It identifies the clusters, within which the exposure hardly varies."
    return reasons


def undeclared_cluster(table: Table, series: Mapping, test: CodeTest, declared: Collection[Name]) -> tuple[Name, list]:
    """An identifier whose rows are plainly not independent, or None; and all the columns whose rows are alike."""
    candidates = {name: table[name] for name in table.covariates if may_group(table, name)}
    for name in table.set_aside:
        if name not in table.design.named.values() and (codes := as_codes(name, series[name], test)) is not None:
            candidates[name] = codes
    identifiers, alike = find_identifiers(candidates, test, declared)
    if not (identifiers := [name for name in identifiers if may_identify(series[name], name in declared, test)]):
        return None, alike
    # The worst counts, unless it is only a measurement of the finest one's clusters.
    finest = max(identifiers, key=lambda name: (candidates[name].max(), name not in declared))
    by_cluster = CodeTest(test.pair, replace(table.sampling, units=candidates[finest].astype(np.intp) + 1))
    worse = identifiers[: identifiers.index(finest)]
    coarser = (name for name in worse if candidates[name].max() < candidates[finest].max())
    return next((name for name in coarser if as_codes(name, series[name], by_cluster) is not None), finest), alike


def as_codes(name: Name, series: pd.Series, test: CodeTest) -> np.ndarray | None:
    """A column that was set aside, if its values are labels."""
    with suppress(DataError, TypeError, NotImplementedError):
        try:
            column = read_column(name, series, test.sampling)
        except UnusableColumnError:
            return pd.factorize(series)[0] if series.dtype.kind == "O" else None
        if column.size > MOST_CODES or (column.whole and not column.discrete and test(column)):
            return pd.factorize(series)[0]
    return None


def read_again(
    data: Any,
    exposure: Name,
    outcome: Name,
    members: Sequence[Name],
    kinds: Mapping[Name, Kind],
    weights: Any,
    design: StudyDesign = NO_DESIGN,
    unaffected: Sequence[Name] = (),
) -> Table:
    """The pair and a set. If they have gaps, the other columns in `kinds` come too, since they may explain those.

    With a time to an event come the columns that are `unaffected` by the exposure, since they may explain censoring.
    """
    if weights is True:
        raise DataError("The search was given its frequency counts as an array. Pass them again as weights=.")
    data, weights = as_table(data), None if weights is False else weights
    frame = header(data)
    read_names(frame, exposure, outcome, members)
    own: dict[Name, Any] = dict.fromkeys(timed(outcome), "numbers")
    kinds = own | dict(kinds)
    design.check(frame, exposure, outcome)

    def read(names: Iterable[Name]) -> Table:
        part = only_columns(data, [exposure, *columns_of(outcome), *names, *design.named.values()], weights)
        return read_table(
            part, exposure, outcome, declared=members, weights=weights, kinds=kinds, design=design, progress=False
        )

    table = read([*members, *unaffected] if timed(outcome) else members)
    if unfolded(table).complete(table.names) is not None:
        table = read([*members, *kinds])
    return with_suspects(table, unaffected)


def read_names(data: Any, exposure: Name, outcome: Name, declared: Any = ()) -> tuple[Name, ...]:
    """The checked column names alone, in the table's order."""
    names = header(data).columns.tolist()
    if len(names) > MOST_COLUMNS:
        raise DataError(f"The data has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. Pass fewer.")
    for name in columns_of(outcome):
        check_names(names, exposure, name, as_names(declared))
    return in_order([outcome, *(name for name in names if name not in columns_of(outcome))])


def without_blank_rows(frame: pd.DataFrame, x: Name, y: Name, sampling: Sampling) -> tuple[dict, Sampling]:
    """The columns, in the rows that count and have the exposure or the outcome."""
    series = dict(frame.items())
    blank = [one.isna() | one.eq("") if one.dtype.kind == "O" else pd.isna(one.array) for one in (series[x], series[y])]
    neither = np.asarray(blank[0] & blank[1], bool)
    # Dropping rows copies the table. In a long one, gaps that merely coincide are left to count as gaps.
    by_chance = len(frame) > LONG_TABLE and 0 < neither.mean() < 2 * blank[0].mean() * blank[1].mean()
    if by_chance and frame[neither].notna().any(axis=1).all():
        neither = np.zeros_like(neither)
    return in_rows(frame, series, sampling, ~neither & (sampling.counts > 0))


def in_rows(frame: pd.DataFrame, series: dict, sampling: Sampling, kept: np.ndarray) -> tuple[dict, Sampling]:
    """The frame's columns, which `series` holds, in the kept rows."""
    return (series, sampling) if kept.all() else (dict(frame[kept].items()), sampling.take(kept))


def read_column(name: Name, series: pd.Series, sampling: Sampling, kind: Kind | None = None) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        column = read_numbers(name, series.to_numpy())
    elif isinstance(dtype, pd.CategoricalDtype):
        column = read_factor(name, series, sampling, kind)
    elif dtype.kind in "fiu":
        column = replace(read_numbers(name, series.to_numpy(float, na_value=np.nan)), converted=True)
    elif dtype.kind in "mM":
        column = read_days(as_days(series).to_numpy())
    elif dtype.kind == "c":
        raise IdleColumnError("holds complex numbers")
    else:
        column = read_objects(name, series, sampling, kind == "categories")
    if kind == "numbers" and column.levels is not None:
        numbers = level_numbers(column.levels, name, "Recode it as numbers.")
        return Column(column.by_level(numbers), None, column.missing, converted=dtype.kind not in "fiu")
    return as_categories(column.values, column.whole) if kind == "categories" and not column.discrete else column


def read_factor(name: Name, series: pd.Series, sampling: Sampling, kind: Kind | None) -> Column:
    """The frame calls it categories. But so does R call a column of numbers that one stray cell has spoilt."""
    labels = series.dtype.categories.tolist()
    many = len(labels) > FEW_LABELS
    spoilt = many and 0 < pd.to_numeric(pd.Series(labels, dtype=str), errors="coerce").isna().sum() <= MOST_STRAYS
    if kind != "categories" and (spoilt or (len(labels) > sampling.size() / 5 and not are_numbers(labels))):
        return read_objects(name, series.astype(object), sampling, as_labels=False)
    return replace(read_labels(series.array.codes, labels, sampling, kind == "categories"), unordered=True)


def read_end(what: str, name: Name, series: pd.Series, sampling: Sampling, kind: Kind | None) -> Column:
    """The exposure or the outcome."""
    try:
        column = read_column(name, series, sampling, kind)
        if kind is None:
            check_tame(series, column, sampling, in_pair=True)
            texts = [level for level in column.levels or () if isinstance(level, str) and FIGURE.match(level)]
            if len(texts) > 10 and not column.unordered:
                raise UnreadableColumnError(f"holds numbers or dates as text, such as {texts[0]!r}. Convert it")
    except IdleColumnError as reason:
        raise DataError(
            f"The {what} {name!r} {reason}. Choose a column of numbers or categories that varies."
        ) from None
    except UnreadableColumnError as reason:
        raise DataError(f"The {what} {name!r} {reason}.") from None
    return column


def read_times(name: Name, series: pd.Series, sampling: Sampling, kind: Kind | None) -> np.ndarray:
    column = read_end("time", name, series, sampling, "numbers")
    if column.dated and series.dtype.kind != "m":
        raise DataError(f"The time {name!r} holds dates. Subtract from each the date on which its follow-up began.")
    times = as_days(series).to_numpy() if series.dtype.kind == "m" else column.values
    if (negative := times < 0).any():
        raise DataError(
            f"The time {name!r} is negative in {negative.sum():,} rows, such as row {series.index[negative][0]}. If "
            "that means unknown, replace it with NaN. If the event came before follow-up began, leave those rows out."
        )
    # Many rows share the end of a study, so only a time far beyond all others may be a code for unknown.
    if kind is None and np.nanmax(times) > FAR_TIME * np.max(times[times < np.nanmax(times)]):
        read_end("time", name, series, sampling, None)
    return times.astype(float, copy=False)


def read_events(name: Name, series: pd.Series, sampling: Sampling) -> Column:
    try:
        return read_column(name, series, sampling, "categories")
    except ConstantColumnError:  # nobody is censored, or nobody has the event
        blank = (series.isna() | series.astype(str).str.strip().eq("")).to_numpy(bool)
        return Column(-blank.astype(np.int8), tuple(series[~blank].head(1).tolist()), blank if blank.any() else None)
    except UnusableColumnError as reason:
        raise DataError(f"The event column {name!r} {reason}.") from None


def read_covariate(name: Name, series: pd.Series, acts_as_codes: CodeTest, kind: Kind | None, declared: bool) -> Column:
    column = read_column(name, series, sampling := acts_as_codes.sampling, kind)
    if not (kind or column.discrete or column.dated) and acts_as_codes(column):
        column = as_categories(column.values, column.whole)
    if acts_as_codes.too_thin(column):
        raise UnreadableColumnError(
            f"has {column.size:,} levels, such as {show((column.levels or ())[:3])}, and too many rows are alone in "
            "theirs to adjust for it. Merge the rare ones into larger groups, or if it is an amount, convert it and "
            "name it in numeric=. If it identifies people, name it in cluster= alone"
        )
    if kind or column.size > MOST_CODES:
        return column
    if column.whole and not declared and identifies_rows(column, sampling):
        raise IdleColumnError("is a row identifier: no whole number in it repeats")
    check_tame(series, column, sampling, in_pair=False)
    return column


def check_tame(series: pd.Series, column: Column, sampling: Sampling, in_pair: bool) -> None:
    if not (wild := (stray_codes if column.discrete else wild_values)(column, sampling, in_pair)):
        return
    values = column.values if column.levels is None else column.by_level(column.levels)
    rows = np.isclose(values[:, None], wild, rtol=1e-12, atol=0)
    where = f"row {series.index[rows.any(axis=1)][0]}" if rows.sum() == 1 else f"{rows.sum():,} rows"
    tame = np.where(rows.any(axis=1), np.nan, values)
    raise UnreadableColumnError(
        f"holds {listing(series.iloc[rows.argmax(axis=0)])} in {where}, apart from all its other values. If that means "
        "unknown, or is a slip or a total, replace it with NaN. If it is real, name the column in "
        + ("categorical= or numeric=" if column.discrete else "numeric="),
        as_categories(tame, whole=False) if column.discrete else Column(tame, None, np.isnan(tame)),
    )


def judgements(columns: Mapping[Name, Column], kinds: Mapping[Name, Kind]) -> dict[Name, str]:
    """How each column was read, where it could have been read otherwise."""
    readings = {}
    for name, column in columns.items():
        if column.merged:
            readings[name] = "one level whatever the case or spaces"
        elif name in kinds or column.unordered:
            continue
        elif column.size > 2 and sum(bool(FIGURE.match(str(one))) for one in column.levels or ()) > column.size / 2:
            readings[name] = "categories"
        elif column.whole or column.from_text:
            readings[name] = "dates" if column.dated else "amounts"
    return readings


def check_pair(table: Table) -> None:
    pair = (table.exposure, table.outcome)
    check_rows(table.count(pair), f"Together, {pair[0]!r} and {pair[1]!r} have values in")
    if (rows := table.complete(pair)) is not None:
        for name in pair:
            if np.ptp(table[name][rows]) == 0:
                raise DataError(
                    f"{name!r} is constant in the rows that have both {pair[0]!r} and {pair[1]!r}. "
                    "Fill in the missing values, or choose another pair."
                )
