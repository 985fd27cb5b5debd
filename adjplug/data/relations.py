"""Exact relations: a copy in other units, a full set of dummies, a change beside its two ends.

A column that others determine makes them look independent of everything, so one member of each relation must go.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from adjplug.data.covariances import FEW_FEATURES, Covariances
from adjplug.data.encoding import Encoding
from adjplug.data.names import Name, listing
from adjplug.data.table import Table
from adjplug.errors import DataError

EXACT = 1e-5  # the share of a column's variance that rounding may leave unexplained
RELATION_RIDGE = 1e-10
MOST_EXAMINED = 300
SPARE_ROWS = 20
REUSED_SHARE = 0.75  # of all features; the covariances of so many spare the search passes of its own
GLIMPSED_ROWS = 2_000
NEARLY_EXACT = 1e-2  # as EXACT, with room for a glimpse to miss the outliers that hold most of a variance


def without_relations(
    table: Table, declared: Collection[Name] = (), covariances: Covariances | None = None, pair_may_match: bool = False
) -> Table:
    """The table, with a column of each exact linear relation set aside. Undeclared columns go first.

    `covariances`, if given, are those of all the table's columns over all its rows.
    """
    covariances = covariances or Covariances(Encoding(table))
    encoding, names = covariances.encoding, list(table.columns)
    x, y = table.pair
    covariances.prepare(range(len(names)), [x, y])
    columns, rows = suspects(table, covariances, [x, y])
    is_dear = FEW_FEATURES < encoding.width(columns) < REUSED_SHARE * len(encoding.owners)
    if is_dear and rows is None and plainly_unrelated(table, columns):
        return table
    joint = covariances if rows is None else Covariances(encoding, rows)
    kept = {x, y, *(column for column in columns if names[column] in declared)}
    reasons: dict[Name, str] = {}
    while relation := next_relation(joint, columns, kept, x, y):
        column, others = relation
        own_rows = Covariances(encoding, table.complete(names[i] for i in [column, *others]))
        exact = determined(own_rows, [column, *others])  # the shared rows alone might agree by coincidence
        undeclared = [other for other in others if other not in kept]
        if column not in exact or (pair_may_match and {column, *others} == {x, y}):
            pass
        elif column in kept and undeclared:
            reasons[names[undeclared[0]]] = f"It determines {names[column]} exactly, alone or with other columns."
            column = undeclared[0]
        elif column in (x, y) and len(others) == 1 and others[0] in exact:
            raise DataError(
                f"{names[others[0]]!r} is a copy of {names[column]!r}, so there is no effect to estimate. "
                "Do not use a copy of the exposure or the outcome as the other of the two or as a declared column."
            )
        elif column not in kept or {x, y}.isdisjoint([column, *others]):
            reasons[names[column]] = f"It is an exact function of {listing(names[i] for i in sorted(others))}."
        columns.remove(column)
    if not reasons:
        return table
    usable = {name: column for name, column in table.columns.items() if name not in reasons}
    return replace(table, columns=usable, set_aside=table.set_aside | reasons)


def suspects(table: Table, covariances: Covariances, pair: list[int]) -> tuple[list[int], np.ndarray | None]:
    """The columns to examine together, and their shared rows. In a wide table, those most tied to the pair."""
    encoding, names = covariances.encoding, list(table.columns)
    columns = [column for column in range(len(names)) if column not in pair]
    room = min(MOST_EXAMINED, table.count([table.exposure, table.outcome]) // 2)
    if len(encoding.owners) > room:
        ties = np.square(covariances.between(range(len(names)), pair)).sum(axis=1)
        ties = np.bincount(encoding.owners, ties)
        columns.sort(key=lambda column: -ties[column])
    chosen, rows, width = list(pair), table.complete(names[i] for i in pair), encoding.width(pair)
    fitting = []
    for column in columns:
        if width + encoding.widths[column] <= room:
            fitting.append(column)
            width += encoding.widths[column]
    for column in sorted(fitting, key=lambda i: 0 if encoding.columns[i].missing is None else -table.count([names[i]])):
        if (missing := encoding.columns[column].missing) is not None:
            shared = ~missing if rows is None else rows & ~missing
            if table.sampling.size(shared) < width + SPARE_ROWS:
                continue
            rows = shared
        chosen.append(column)
    return sorted(chosen), rows


def plainly_unrelated(table: Table, columns: list[int]) -> bool:
    """A relation holds in every row, so a few of a long table's rows can rule it out."""
    if (step := table.length // GLIMPSED_ROWS) < 3 or not table.sampling.is_plain:
        return False
    glimpse = table.only(table.names[column] for column in columns).where(np.arange(0, table.length, step))
    block = Covariances(Encoding(glimpse)).among(range(len(columns)))
    return bool(np.linalg.inv(block + RELATION_RIDGE * np.eye(len(block))).diagonal().max() * NEARLY_EXACT < 1)


def next_relation(
    covariances: Covariances, columns: list[int], kept: set[int], x: int, y: int
) -> tuple[int, list[int]] | None:
    """A determined column and what determines it. Of a sum and its parts, the sum, which is the likelier effect."""
    found = determined(covariances, columns)
    if not found:
        return None
    column = min(found, key=lambda c: (c in kept and c not in (x, y), c in (x, y), float(f"{found[c]:.2e}"), -c))
    others = [other for other in columns if other != column]
    block = covariances.among(others)
    slopes = np.linalg.solve(block + EXACT / 100 * np.eye(len(block)), covariances.between(others, [column]))
    owners = covariances.encoding.owners[covariances.encoding.features(others)]
    weight = np.bincount(owners, np.square(slopes).sum(axis=1))
    return column, sorted(np.flatnonzero(weight > EXACT).tolist(), key=lambda other: -round(weight.item(other), 3))


def determined(covariances: Covariances, columns: Sequence[int]) -> dict[int, float]:
    """The varying columns that the others determine, with the share of variance that the ridge leaves them."""
    block = covariances.among(columns)
    precision = np.linalg.inv(block + RELATION_RIDGE * np.eye(len(block)))
    found = {}
    for column, own in zip(columns, covariances.encoding.spans(columns), strict=True):
        if precision.item(own.start, own.start) * EXACT > 1 and block[own, own].any():
            left = np.linalg.inv(precision[own, own]).trace()
            if left < EXACT:
                found[column] = left
    return found
