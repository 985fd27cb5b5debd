"""The strata of a set in which an arm has no rows."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.counts import cells, tabulate
from adjplug.effects.measures import in_figures
from adjplug.effects.overlap import EmptyStratum, beyond

MOST_STRATA = 1_000


def empty_strata(
    rows: Table, names: Sequence[Name], arms: Collection[int], jointly: bool
) -> tuple[list[EmptyStratum], np.ndarray]:
    """The strata that lack one of these arms, largest first, and the rows that lie in any.

    A regression reads each column by itself, so there (`jointly=False`) the strata are those of one column.
    """
    discrete = [name for name in names if rows.columns[name].discrete]
    groups = [discrete] if jointly else [[name] for name in discrete]
    found = [gap for group in groups for gap in empty_cells(rows, group, arms)]
    found += [gap for name in names if name not in discrete for gap in empty_ranges(rows, name, arms)]
    affected = np.zeros(rows.length, bool)
    for _, mask in found:
        affected |= mask
    strata = sorted((stratum for some, _ in found for stratum in some), key=lambda stratum: -stratum.share)
    return strata[:MOST_STRATA], affected


def empty_cells(rows: Table, names: Sequence[Name], arms: Collection[int]) -> Iterator[tuple[list, np.ndarray]]:
    columns, exposure = [rows.columns[name] for name in names], rows.columns[rows.exposure]
    shares = tabulate([*columns, exposure], rows.sampling) / rows.sampling.weights.sum()
    totals = shares.sum(axis=-1)
    for arm in arms:
        empty = (shares[..., arm] == 0) & (totals > 0)
        strata = [
            EmptyStratum(
                {name: (one.levels or ())[code] for name, one, code in zip(names, columns, cell, strict=True)},
                (exposure.levels or ())[arm],
                float(totals[tuple(cell)]),
            )
            for cell in np.argwhere(empty).tolist()
        ]
        yield strata, empty.ravel()[cells(columns, rows.length)]


def empty_ranges(rows: Table, name: Name, arms: Collection[int]) -> Iterator[tuple[list, np.ndarray]]:
    values, labels = rows[name].astype(float), rows.columns[rows.exposure].levels or ()
    for arm in arms:
        for sign, scores in [("<", -values), (">", values)]:
            outside, share, _ = beyond(scores, rows[rows.exposure] == arm, np.ones(rows.length), rows.sampling)
            if share > 0.01:
                edge = values[~outside].min() if sign == "<" else values[~outside].max()
                yield [EmptyStratum({name: f"{sign} {in_figures(edge)}"}, labels[arm], share)], outside
