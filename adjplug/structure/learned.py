"""The DAGs that fit a few columns best.

With hidden variables they are not causal. But a weak dependence along a chain of strong edges escapes a single test
and does not escape them, so their separations are far better evidence of independence.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from adjplug.graphs import Graph
from adjplug.progress import track
from adjplug.structure.order_search import search_from

RESTARTS = 24
KICKS = 5
MARGIN = 6.0  # a DAG whose cost is this near the best one's is a rival that the data has not ruled out
MOST_RIVALS = 8


def plausible_dags(
    score: tuple,
    columns: Sequence[int],
    pair: Sequence[int],
    barred: Mapping[int, Collection[int]],
    progress: bool = False,
) -> list[Graph]:
    """The best DAG found over `columns`, then its close rivals. No column has a parent that is `barred`
    for it, and the outcome is no parent of the exposure.

    Each restart turns a few edges of the best DAG round, every other time one at the exposure, and searches from there.
    """
    node, outcome = map(columns.index, pair)
    for at, column in enumerate(columns):
        score[0]["allowed"][at] = ~sum(1 << i for i, other in enumerate(columns) if other in barred.get(column, ()))
    score[0]["allowed"][node] &= ~(1 << outcome)
    best, order, parents = search_from(score, list(range(len(columns))), [0] * len(columns))
    optima, edges = {round(best, 2): parents}, edges_of(parents)
    kicks = np.random.default_rng(0).random((RESTARTS, KICKS)).tolist()
    for restart, draws in enumerate(track(kicks, "Fitting graphs", show=progress)):
        kicked, last = order, edges if restart % 2 else [edge for edge in edges if node in edge]
        for draw, choices in zip(draws, [*[edges] * (KICKS - 1), last], strict=True):
            if choices:
                kicked = tuck(kicked, parents, *choices[int(draw * len(choices))])
        cost, new_order, new_parents = search_from(score, kicked, parents)
        optima.setdefault(round(cost, 2), new_parents)  # equivalent DAGs cost the same
        if cost < best + 0.01:
            best, order, parents, edges = cost, new_order, new_parents, edges_of(new_parents)
    return [
        Graph([(columns[a], columns[b]) for a, b in edges_of(optima[cost])], nodes=columns, kind="dag")
        for cost in sorted(optima)[:MOST_RIVALS]
        if cost < best + MARGIN
    ]


def tuck(order: list[int], parents: list[int], parent: int, child: int) -> list[int]:
    """Turn an edge round: the child moves before its parent, with those of its ancestors that stand between them."""
    first, moved = order.index(parent), 1 << child
    for node in reversed(order[first + 1 :]):
        if moved >> node & 1:
            moved |= parents[node]
    return order[:first] + sorted(order[first:], key=lambda node: node == parent or not moved >> node & 1)


def edges_of(parents: list[int]) -> list[tuple[int, int]]:
    children, causes = np.nonzero(np.array(parents)[:, None] >> np.arange(len(parents)) & 1)
    return list(zip(causes.tolist(), children.tolist(), strict=True))
