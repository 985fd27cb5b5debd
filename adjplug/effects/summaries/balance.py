"""How far the exposure goes with each column, before and after adjusting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from adjplug.data import Column, Name, Table
from adjplug.effects.summaries.privacy import is_small, nameable
from adjplug.effects.summaries.weighing import Dosed, Loads, TwoArms

BLOCK_CELLS = 1 << 17
BLOCK_COLUMNS = 32
MISSING, OTHER_LEVELS = "(missing)", "(worst unnamed level)"


class Parts(TypedDict):
    """An entry for each number, each level that may be named, the worst of the other levels, and each column's gaps."""

    names: tuple[Name, ...]
    labels: tuple[str, ...]  # empty for a number
    is_gap: np.ndarray
    differences: np.ndarray  # (part, before or after)
    means: np.ndarray  # (part, before or after, reference or arm); NaN for a dose, or where too few stand behind one


class Imbalance(NamedTuple):
    name: Name
    label: str
    differences: np.ndarray
    means: np.ndarray
    is_gap: bool = False


def balance_of(weighing: TwoArms | Dosed, sources: Sequence[tuple[Table, Sequence[Name], Loads]]) -> Parts:
    """Each source is a table, some of its columns, and its rows' loads."""
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [part for source in sources for part in parts_of(weighing, *source)]
    return Parts(
        names=tuple(part.name for part in parts),
        labels=tuple(part.label for part in parts),
        is_gap=np.array([part.is_gap for part in parts], bool),
        differences=np.array([part.differences for part in parts], float).reshape(-1, 2),
        means=np.array([part.means for part in parts], float).reshape(-1, 2, 2),
    )


def parts_of(weighing: TwoArms | Dosed, table: Table, names: Sequence[Name], loads: Loads) -> Iterator[Imbalance]:
    everyone = loads.of_groups.sum(axis=1, keepdims=True)
    narrow = [name for name in names if table.columns[name].size <= 2]
    columns = [table.columns[name] for name in narrow]
    centres, (known, sums, squares) = sums_of(columns, loads)
    known = np.where([column.has_gaps for column in columns], known, everyone)
    binary, units = np.array([one.discrete for one in columns], bool), np.array([one.unit for one in columns])
    differences = weighing.differences(known, sums, squares, binary).T
    people = np.where(binary, np.minimum(sums, known - sums), known)
    means = (shown_means(weighing, people, sums / known) + centres[:, None, None]) * units[:, None, None]
    for at, (name, column) in enumerate(zip(narrow, columns, strict=True)):
        label = ""
        if column.levels:
            in_levels = people_in(weighing, np.column_stack([known[:, at] - sums[:, at], sums[:, at]]))
            label = str(column.levels[1]) if nameable(table, name, in_levels)[1] else OTHER_LEVELS
        yield Imbalance(name, label, differences[at], means[at] * np.nan if column.dated else means[at])
        if column.has_gaps:
            yield from gaps_of(weighing, name, known[:, [at]], everyone)
    for name in names:
        if (column := table.columns[name]).size > 2:
            by_level = loads.by_level(column.values, column.size)
            yield from levels_of(weighing, table, name, by_level)
            if column.has_gaps:
                yield from gaps_of(weighing, name, by_level.sum(axis=1, keepdims=True), everyone)


def sums_of(columns: Sequence[Column], loads: Loads) -> tuple[np.ndarray, np.ndarray]:
    """A value near each column's middle, and each load times 1, the value less that, and its square, added up."""
    centres = np.array([0 if one.discrete else first_value(one) for one in columns], float)
    totals = np.zeros((3, len(loads.of_groups), len(columns)))
    for first in range(0, len(columns), BLOCK_COLUMNS):
        some = columns[span := slice(first, first + BLOCK_COLUMNS)]
        units, step = np.array([[one.unit] for one in some]), BLOCK_CELLS // len(some)
        for start in range(0, len(some[0].values), step):
            rows = slice(start, start + step)
            values, borne = np.array([one.values[rows] for one in some], float), loads.of(rows)
            values /= units
            values -= centres[span, None]
            for at, one in enumerate(some):
                if one.missing is not None:
                    values[at, one.missing[rows]] = 0
                    totals[0, :, first + at] += borne @ ~one.missing[rows]
            totals[1, :, span] += borne @ values.T
            totals[2, :, span] += borne @ np.square(values, out=values).T
    return centres, totals


def first_value(column: Column) -> float:
    return float(column.values[0 if column.missing is None else column.missing.argmin()] / column.unit)


def levels_of(weighing: TwoArms | Dosed, table: Table, name: Name, sums: np.ndarray) -> Iterator[Imbalance]:
    differences, means = shares_of(weighing, sums, sums.sum(axis=1, keepdims=True))
    named = nameable(table, name, people := people_in(weighing, sums))
    for at in np.flatnonzero(named):
        yield Imbalance(name, str((table.columns[name].levels or ())[at]), differences[at], means[at])
    if (others := ~named & (people > 0)).any():
        yield Imbalance(name, OTHER_LEVELS, largest(differences[others]), means[0] * np.nan)


def gaps_of(weighing: TwoArms | Dosed, name: Name, known: np.ndarray, everyone: np.ndarray) -> Iterator[Imbalance]:
    if people_in(weighing, everyone - known)[0] > 0.5:
        differences, means = shares_of(weighing, everyone - known, everyone)
        yield Imbalance(name, MISSING, differences[0], means[0], is_gap=True)


def shares_of(weighing: TwoArms | Dosed, sums: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The differences and the means of indicators."""
    differences = weighing.differences(among, sums, sums, np.array(True))
    return differences.T, shown_means(weighing, np.minimum(sums, among - sums), sums / among)


def people_in(weighing: TwoArms | Dosed, sums: np.ndarray) -> np.ndarray:
    return (sums[0] + sums[1] if isinstance(weighing, TwoArms) else sums[0]).round(6)


def shown_means(weighing: TwoArms | Dosed, people: np.ndarray, means: np.ndarray) -> np.ndarray:
    if isinstance(weighing, Dosed):
        return np.full((means.shape[1], 2, 2), np.nan)
    return np.where(is_small(people[:2]), np.nan, means[2:].reshape(2, 2, -1)).transpose(2, 0, 1)


def largest(differences: np.ndarray) -> np.ndarray:
    """In each column, the one furthest from zero, with its sign."""
    return np.take_along_axis(differences, np.nan_to_num(np.abs(differences)).argmax(axis=0)[None], 0)[0]
