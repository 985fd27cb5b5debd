"""Fewer rows that stand for all: distinct, counted, and in an order that their values alone decide."""

from math import prod

import numpy as np

from adjplug.data.columns import Column
from adjplug.data.counts import cells
from adjplug.data.table import Table
from adjplug.progress import tick

CACHED_ROWS = 1 << 15
ROWS_PER_CELL = 4  # with fewer, tallying saves less than it costs
MIXER = np.uint64(0x9E3779B97F4A7C15)


def compact(table: Table, most: float = np.inf, unpaired: bool = False) -> Table:
    """The distinct rows that have the pair, thinned to about `most`. Rare arms and rare outcomes keep every row.

    Rows merge only within a unit, a stratum and a survey weight. `unpaired` keeps those that lack the pair too.
    """
    hashes = row_hashes(table)
    order = np.argsort(hashes).astype(np.uint32)
    if not unpaired and (paired := table.complete([table.exposure, table.outcome])) is not None:
        order = order[paired[order]]
    hashes = hashes[order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    rows, sampling = order[starts], table.sampling
    counts, weights = (np.add.reduceat(one[order], starts) for one in (sampling.counts, sampling.weights))
    chance = np.ones(len(rows))
    if len(rows) > most:
        pair = [table.columns[name] for name in (table.exposure, table.outcome)]
        chance = chance_of_staying(cells([one for one in pair if one.discrete], table.length)[rows] + 1, counts, most)
    kept = (hashes[starts].astype(np.uint32) / 2**32 < chance) & (counts > 0)
    rows = rows[kept].astype(np.intp)
    sampling = sampling.take(rows).recounted(counts[kept], weights[kept] / chance[kept])
    if 2 * len(rows) > table.length:
        return table.take(rows, sampling)
    ascending, places = np.unique(rows, return_inverse=True)  # long columns are read far quicker in order
    return table.where(ascending).take(places, sampling)


def at_most(table: Table, most: float) -> Table:
    """The rows that have the pair, made compact only if there are too many."""
    table = tallied(table)
    return compact(table, most) if table.length > most else table.where(table.complete([table.exposure, table.outcome]))


def tallied(table: Table) -> Table:
    """A few complete categories as a counted row for each cell of their table. Any other table stays as it is."""
    columns, sampling = list(table.columns.values()), table.sampling
    size = prod(column.size if type(column) is Column and not column.has_gaps else 0 for column in columns)
    if sampling.has_design or not 0 < size <= table.length / ROWS_PER_CELL:
        return table
    codes, examples = cells(columns, table.length).astype(np.intp), np.zeros(size, np.intp)
    examples[codes] = np.arange(table.length)
    counts, weights = (np.bincount(codes, one, size) for one in (sampling.counts, sampling.weights))
    rows = examples[seen := counts > 0]
    return table.take(rows, sampling.take(rows).recounted(counts[seen], weights[seen]))


def chance_of_staying(stratum: np.ndarray, counts: np.ndarray, most: float) -> np.ndarray:
    """Every stratum gets the same quota of rows, and the smaller ones pass on what they do not use."""
    people, distinct = np.bincount(stratum, counts), np.bincount(stratum)
    ascending = np.sort(distinct)
    quota = np.max((most - np.cumsum(ascending) + ascending) / np.arange(len(ascending), 0, -1))
    per_person = np.where(distinct <= quota, 1, quota / np.maximum(people, 1))
    return np.minimum(per_person[stratum] * counts, 1)


def row_hashes(table: Table) -> np.ndarray:
    hashes = np.full(table.length, table.size, np.uint64)  # so that thinning twice draws two lotteries
    for name, column in table.columns.items():
        for start in range(0, table.length, CACHED_ROWS):
            part, values = hashes[start : start + CACHED_ROWS], column.values[start : start + CACHED_ROWS]
            if not column.discrete:
                # Single precision, so that rounding in a standardised outcome cannot change the order.
                values = values / column.unit if name == table.outcome else values
                values = values.astype(np.float32 if name == table.outcome else float) + 0  # adding 0 clears -0
                if column.missing is not None:
                    values[np.isnan(values)] = np.inf
                values = values.view(f"i{values.itemsize}")
            np.add(part, values, out=part, dtype=np.uint64, casting="unsafe")
            for _ in range(1 if column.discrete else 2):  # a round number varies only in its top bits
                part *= MIXER
                part ^= part >> np.uint64(32)
        tick(0)
    sampling = table.sampling
    expansion = None if sampling.expansion is None else sampling.expansion.astype(np.float32).view(np.int32)
    for codes in (sampling.units, sampling.strata, expansion):
        if codes is not None:
            np.add(hashes, codes, out=hashes, dtype=np.uint64, casting="unsafe")
            hashes *= MIXER
            hashes ^= hashes >> np.uint64(32)
    return hashes
