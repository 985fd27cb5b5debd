"""Which columns are tied to the exposure and the outcome, and so deserve a closer look."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from adjplug.data import Column, Encoding, Name, Table
from adjplug.data.columns import MOST_LEVELS
from adjplug.data.identifiers import CodeTest
from adjplug.independence.auto import AutoTest
from adjplug.independence.base import Test
from adjplug.independence.boundary import boundary

IDLE_ALPHA = 0.01
FEWEST_TELLING_ROWS = 200  # with fewer, a tie that matters can go unseen
UNREAD = object()  # a name that no column has


def screen(test: Test, x: int, y: int, pool: Sequence[int], alpha: float, alone: float) -> tuple[list[int], list[int]]:
    """The columns tied to the exposure or the outcome, and then the others, each list with the strongest first.

    Those in either's Markov boundary, at level `alpha`, come before those that are only tied by themselves, at `alone`.
    """
    nearest = {*boundary(test, x, [y, *pool], (), alpha), *boundary(test, y, [x, *pool], (), alpha)}
    with_x, with_y = test(pool, x), test(pool, y)
    strength = dict(zip(pool, np.maximum(with_x.strength, with_y.strength), strict=True))
    tied = nearest.union(v for v, p in zip(pool, np.fmin(with_x.p, with_y.p), strict=True) if p < alone)
    ranked = sorted(pool, key=lambda column: (column not in nearest, -strength[column]))
    return [v for v in ranked if v in tied], [v for v in ranked if v not in tied]


def that_fit(columns: Sequence[int], widths: Sequence[int], room: float) -> list[int]:
    """The first columns, as many as have room for their features."""
    return list(compress(columns, np.cumsum([widths[column] for column in columns]) <= room))


def tied_to_both(test: Test, x: int, y: int, many: Sequence[int], given: Sequence[int], alpha: float) -> list[int]:
    """The columns that depend on the exposure, and on the outcome other than through it."""
    tied = [v for v, p in zip(many, test(many, x, given).p, strict=True) if p < alpha]
    return [v for v, p in zip(tied, test(tied, y, [x, *given]).p, strict=True) if p < alpha]


def change_nothing(table: Table, chosen: Sequence[Name], added: Sequence[Name]) -> bool:
    """Whether adjusting for more columns leaves the effect as it is: none is tied to both, given those before it."""
    test, held, more = AutoTest(Encoding(table)), table.numbers(chosen), table.numbers(added)
    return not any(tied_to_both(test, *table.pair, [v], [*held, *more[:at]], IDLE_ALPHA) for at, v in enumerate(more))


def may_confound(table: Table, column: Column | None) -> bool:
    """For a column that no search could use, as far as it was read: unless it is shown to be unrelated to the pair."""
    if column is None:
        return True
    if column.size > MOST_LEVELS:
        pair = [table.columns[table.exposure], table.columns[table.outcome]]
        return CodeTest(pair, table.sampling).tied_to_both(column.values)
    trio = replace(table.only(()), columns={**table.only(()).columns, UNREAD: column})
    if trio.count(trio.names) < FEWEST_TELLING_ROWS:
        return True
    test, (x, y) = AutoTest(Encoding(trio)), trio.pair
    return not (test([2], x).p.item() > IDLE_ALPHA or test([2], y, [x]).p.item() > IDLE_ALPHA)


def unread_suspects(table: Table) -> list[Name]:
    return [name for name, readable in table.unread.items() if may_confound(table, readable)]
