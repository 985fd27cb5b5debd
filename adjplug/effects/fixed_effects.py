"""Whether the clusters themselves confound: the effect between them then differs from that within (Mundlak 1978)."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.special import fdtrc

from adjplug.data import Basis, Name, Table, Terms
from adjplug.data.basis import product
from adjplug.data.regression import Design
from adjplug.data.undeclared import ASSIGNED
from adjplug.effects.gaps import complete_rows
from adjplug.errors import DataError
from adjplug.independence.robust import left_by, standardised

MOST_WEIGHED_ROWS = 100_000
MOST_LEVELS_WEIGHED = 3
ADJUSTING_ALPHA = 0.1  # needless fixed effects cost only precision
REFUSING_ALPHA = 0.01


def confounding_cluster(
    table: Table, members: Sequence[Name], terms: Terms, forbidden: Sequence[Name], alpha: float
) -> Name | None:
    """The identifier of the clusters, if it is no candidate yet and the set needs it."""
    name = table.design.cluster
    if table.design.identifiers != [name] or name in table.columns or name in forbidden:
        return None
    with suppress(DataError):  # a set that was not given may leave too few rows
        return name if chance_of_no_confounding(table, members, terms) < alpha else None
    return None


def chance_of_no_confounding(table: Table, members: Sequence[Name], terms: Terms) -> float:
    """The p-value for a cluster's mean exposure telling nothing of the outcome, given a row's own and the set."""
    rows = whole_clusters(complete_rows(table, members))
    sampling, units = rows.sampling, rows.sampling.units
    assert units is not None
    pair = (rows.exposure, rows.outcome)
    x, y = (Basis.of(rows.columns[name], sampling)(rows[name])[:MOST_LEVELS_WEIGHED].astype(float) for name in pair)
    design = Design.of(rows, terms.over({name: rows.columns[name] for name in members}, sampling))
    sizes, x = np.maximum(np.bincount(units, sampling.weights), 1e-300), standardised(x, sampling)
    means = np.array([(np.bincount(units, one * sampling.weights) / sizes)[units] for one in x]).reshape(x.shape)
    if not len(x) or sampling.mean(means**2).min() > ASSIGNED:
        return 1.0
    given = design.plus(x)
    ties = product(*(standardised(left_by(given, features, sampling), sampling) for features in (means, y)))
    if not len(ties):
        return 1.0
    statistics = sampling.mean(ties) ** 2 / np.maximum(sampling.covariance(ties).diagonal(), 1e-300)
    return float(fdtrc(len(ties), sampling.freedom, statistics.mean()))


def whole_clusters(table: Table) -> Table:
    """Evenly spaced ones, where there are rows and clusters to spare."""
    step = min(table.length // MOST_WEIGHED_ROWS, table.sampling.unit_count() // 1_000)
    return table if step < 2 or table.sampling.units is None else table.where(table.sampling.units % step == 0)
