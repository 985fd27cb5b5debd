"""The DAGs that fit a few columns best.

With hidden variables they are not causal. But a weak dependence along a chain of strong edges escapes a single test
and does not escape them, so their separations are far better evidence of independence.
"""

from collections.abc import Collection, Sequence

import numpy as np

from adjplug.graphs import Graph
from adjplug.independence.order_search import improve, start
from adjplug.independence.scores import Score
from adjplug.progress import track

RESTARTS = 24
KICKS = 5
MARGIN = 6.0  # a DAG whose cost is this near the best one's is a rival that the data has not ruled out
MOST_RIVALS = 8


def plausible_dags(
    score: Score, columns: Sequence[int], exposure: int, earlier: Collection[int], progress: bool = False
) -> list[Graph]:
    """The best DAG found over `columns`, then its close rivals. None has an edge from `exposure` to `earlier`.

    Each restart turns a few edges of the best DAG round, every other time one at the exposure, and searches from there.
    """
    node = columns.index(exposure)
    score.allowed[[column in earlier for column in columns]] = ~(1 << node)
    state = start(list(range(len(columns))), np.zeros(len(columns), np.int64))
    best = improve(score, state)
    optima, edges = {round(best, 2): state.parents}, edges_of(state.parents)
    kicks = np.random.default_rng(0).random((RESTARTS, KICKS)).tolist()
    for restart, draws in enumerate(track(kicks, "Fitting graphs", show=progress)):
        order, parents = state.order.tolist(), state.parents.tolist()
        last = edges if restart % 2 else [edge for edge in edges if node in edge]
        for draw, choices in zip(draws, [*[edges] * (KICKS - 1), last], strict=True):
            if choices:
                order = tuck(order, parents, *choices[int(draw * len(choices))])
        cost = improve(score, other := start(order, state.parents))
        optima.setdefault(round(cost, 2), other.parents)  # equivalent DAGs cost the same
        if cost < best + 0.01:
            best, state, edges = cost, other, edges_of(other.parents)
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


def edges_of(parents: np.ndarray) -> list[tuple[int, int]]:
    children, causes = np.nonzero(parents[:, None] >> np.arange(len(parents)) & 1)
    return list(zip(causes.tolist(), children.tolist(), strict=True))
