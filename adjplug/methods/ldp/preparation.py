"""From a table to the facts around its exposure and outcome."""

from collections.abc import Collection, Sequence

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.encoding import Encoding
from adjplug.data.relations import without_relations
from adjplug.independence import AutoTest, named_test
from adjplug.independence.boundary import boundary
from adjplug.independence.curves import CurveFinder
from adjplug.methods.ldp.fitted import FittedFacts

MOST_NEAR = 30
MOST_NEAR_FEATURES = 1_500
NEAR_ALPHA = 0.01


def fit_facts(table: Table, declared: Collection[Name], ci_test: str, alpha: float, progress: bool) -> FittedFacts:
    """Set exact relations aside, find curved effects, and fit DAGs to the columns near the pair."""
    auto = AutoTest(Encoding.of(table), progress)
    if (reduced := without_relations(table, declared, auto.linear.all_rows)) is not table:
        table, auto = reduced, AutoTest(Encoding.of(reduced), progress)
    names = list(table.columns)
    pool = [i for i, name in enumerate(names) if i not in table.pair and not table.is_sparse(name)]

    # A column that acts through its square looks unrelated, so curves come before the choice of what is near.
    finder = CurveFinder(auto.encoding, progress)
    if curved := finder.curved(range(len(names)), table.pair):
        auto = AutoTest(auto.encoding.with_curves(curved), progress)
    near = near_columns(auto, *table.pair, pool, alpha)
    if curved := finder.curved(near, near) - curved:
        auto = AutoTest(auto.encoding.with_curves(curved), progress)
    earlier = {column for column in near if names[column] in declared}
    return FittedFacts(table, named_test(ci_test, table, progress, auto), auto, near, earlier, alpha)


def near_columns(auto: AutoTest, x: int, y: int, pool: Sequence[int], alpha: float) -> list[int]:
    """The pair, its Markov boundaries, and then the columns most strongly tied to it."""
    test, widths = auto.linear, auto.encoding.widths
    nearest = {*boundary(test, x, [y, *pool], (), alpha), *boundary(test, y, [x, *pool], (), alpha)}
    with_x, with_y = test(pool, x), test(pool, y)
    ties = dict(zip(pool, np.maximum(with_x.strength, with_y.strength), strict=True))
    tied = [v for v, p in zip(pool, np.fmin(with_x.p, with_y.p), strict=True) if p < NEAR_ALPHA or v in nearest]
    tied = sorted(tied, key=lambda column: (column not in nearest, -ties[column]))[: MOST_NEAR - 2]
    fitting = np.count_nonzero(np.cumsum([widths[column] for column in tied]) <= MOST_NEAR_FEATURES)
    return sorted([x, y, *tied[:fitting]])
