"""Strata of a set in which an arm has no rows, so that the estimate there rests on the model alone."""

from collections.abc import Hashable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from adjplug.data import Name
from adjplug.methods.fas.rows import Rows

MOST_LISTED = 1_000


class EmptyStratum(NamedTuple):
    stratum: dict[Name, Hashable]  # column -> level, or a range written as "< 3.5"
    arm: Hashable
    share: float  # of the observational population


def empty_strata(
    rows: Rows, names: Sequence[Name], arms: np.ndarray, jointly: bool
) -> tuple[list[EmptyStratum], float]:
    """The strata, largest first, and the share of the population that lies in any of them.

    A regression reads each column by itself, so there (`jointly=False`) the strata are those of one column.
    """
    columns, exposure = rows.table.columns, rows.table.exposure
    labels, arm_of = columns[exposure].levels or (), rows[exposure]
    shares = rows.weights / rows.weights.sum()
    found, affected = [], np.zeros(len(shares), bool)
    discrete = [name for name in names if rows.levels(name)]
    for group in [discrete] if jointly else [[name] for name in discrete]:
        cell, shape = rows.cells(group)
        table = np.bincount(cell * len(labels) + arm_of, shares, prod(shape) * len(labels)).reshape(-1, len(labels))
        totals = table.sum(1)
        empty = (table[:, arms] == 0) & (totals[:, None] > 0)
        affected |= empty.any(1)[cell]
        cells, lacking = np.nonzero(empty)
        codes = np.transpose(np.unravel_index(cells, shape)).tolist() if group else [[]] * len(cells)
        for at, arm, share in zip(codes, arms[lacking].tolist(), totals[cells].tolist(), strict=True):
            stratum = {name: (columns[name].levels or ())[code] for name, code in zip(group, at, strict=True)}
            found.append(EmptyStratum(stratum, labels[arm], share))
    for name in (name for name in names if name not in discrete):
        values = rows[name]
        for arm in arms:
            seen = values[arm_of == arm]
            for sign, edge, beyond in [("<", seen.min(), values < seen.min()), (">", seen.max(), values > seen.max())]:
                if shares @ beyond > max(0.01, 5 / rows.counts[arm_of == arm].sum()):  # more than chance leaves
                    found.append(EmptyStratum({name: f"{sign} {edge:.4g}"}, labels[arm], float(shares @ beyond)))
                    affected |= beyond
    return sorted(found, key=lambda stratum: -stratum.share)[:MOST_LISTED], float(shares @ affected)
