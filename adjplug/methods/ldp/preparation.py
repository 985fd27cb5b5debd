"""From a table to the facts around its exposure and outcome."""

from collections.abc import Collection, Sequence

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.encoding import Encoding
from adjplug.data.relations import without_relations
from adjplug.graphs import Graph
from adjplug.independence import AutoTest, named_test
from adjplug.independence.boundary import boundary
from adjplug.independence.curves import CurveFinder
from adjplug.methods.ldp.fitted import FittedFacts, TabledFacts

MOST_NEAR = 30
MOST_NEAR_FEATURES = 1_500


def fit_facts(table: Table, declared: Collection[Name], ci_test: str, alpha: float, progress: bool) -> FittedFacts:
    """Set exact relations aside, find curved effects, and fit DAGs to the columns near the pair."""
    auto = AutoTest(Encoding.of(table), progress)
    if (reduced := without_relations(table, declared, auto.linear.covariances(()))) is not table:
        table, auto = reduced, AutoTest(Encoding.of(reduced), progress)
    names = list(table.columns)
    x, y = table.pair
    pool = [i for i, name in enumerate(names) if i not in (x, y) and not table.is_sparse(name)]

    # A column that acts through its square looks unrelated, so curves come before the choice of what is near.
    finder = CurveFinder(auto.encoding, progress)
    if curved := finder.curved(range(len(names)), [x, y]):
        auto = AutoTest(auto.encoding.with_curves(curved), progress)
    near = near_columns(auto, x, y, pool, alpha)
    if more := finder.curved(near, near) - curved:
        auto = AutoTest(auto.encoding.with_curves(more), progress)
    from adjplug.independence.scores import linear_score  # numba loads only now

    dags = fit_dags(linear_score(auto.linear.all_rows, near, progress), table, near, declared, progress)
    return FittedFacts(table, named_test(ci_test, table, progress, auto), auto, dags, alpha)


def refit_with_tables(
    facts: FittedFacts, columns: Sequence[int], declared: Collection[Name], progress: bool
) -> FittedFacts:
    from adjplug.independence.scores import table_score

    dags = fit_dags(table_score(facts.auto.encoding, columns), facts.table, columns, declared, progress)
    return TabledFacts(facts.table, facts.test, facts.auto, dags, facts.alpha)


def fit_dags(
    score: "Score", table: Table, columns: Sequence[int], declared: Collection[Name], progress: bool
) -> list[Graph]:
    from adjplug.independence.learned import plausible_dags

    names, x = list(table.columns), table.pair[0]
    score.allowed[[names[column] in declared for column in columns]] = ~(1 << columns.index(x))
    return plausible_dags(score, columns, x, progress)


def near_columns(auto: AutoTest, x: int, y: int, pool: Sequence[int], alpha: float) -> list[int]:
    """The pair, its Markov boundaries, and then the columns most strongly tied to it."""
    test, widths = auto.linear, auto.encoding.widths
    if len(pool) + 2 > MOST_NEAR or auto.encoding.width(pool) > MOST_NEAR_FEATURES:
        nearest = {*boundary(test, x, [y, *pool], (), alpha), *boundary(test, y, [x, *pool], (), alpha)}
        ties = dict(zip(pool, np.maximum(test(pool, x).strength, test(pool, y).strength), strict=True))
        pool = sorted(pool, key=lambda column: (column not in nearest, -ties[column]))[: MOST_NEAR - 2]
    fits = np.cumsum([widths[column] for column in pool]) <= MOST_NEAR_FEATURES
    return sorted([x, y, *pool[: np.count_nonzero(fits)]])
