"""The DAGs that fit a few columns best.

With hidden variables they are not causal. But a weak dependence along a chain of strong edges escapes a single test,
and does not escape them, so their separations are far better evidence of independence.
"""

from collections.abc import Collection, Sequence

import numpy as np

from adjplug.data.covariances import Covariances
from adjplug.data.incomplete import joint_covariance
from adjplug.graphs import Graph
from adjplug.progress import track

EDGE_PENALTY = 1.0  # times log(rows), as in the BIC
COEFFICIENT_PENALTY = 3.0  # for each further coefficient of an edge
RESTARTS = 30
KICKS = 3
FOCUS=1
SORT=0
TIERS=1
MARGIN = 6.0  # a DAG whose BIC is this near the best one's is a rival that the data has not ruled out
MOST_RIVALS = 8
MOST_DIRECTIONS = 8


def plausible_dags(covariances: Covariances, columns: Sequence[int], pair: Sequence[int], declared: Collection[int], progress: bool = False) -> list[Graph]:
    """The best DAG found over `columns`, then its close rivals."""
    from adjplug.independence.order_search import improve, pose, start  # numba loads only now

    encoding, rows = covariances.encoding, covariances.size
    masks = [encoding.columns[column].missing for column in columns]
    if any(mask is not None for mask in masks):
        covariance = joint_covariance(encoding, columns, progress)
    else:
        covariance = covariances.among(columns)
    covariance, widths = compress(covariance, [encoding.widths[column] for column in columns], rows)
    penalties = EDGE_PENALTY * np.log(rows) + COEFFICIENT_PENALTY * (np.outer(widths, widths) - 1)
    x, y = map(columns.index, pair)
    allowed = np.array([~(1 << x) if TIERS and column in declared else -1 for column in columns])
    problem = pose(covariance, widths, rows, penalties, allowed)

    # The best-explained columns are likely effects, so they start last.
    unexplained = 1 / np.linalg.inv(covariance + 1e-6 * np.eye(len(covariance))).diagonal()
    state = start(np.argsort(-unexplained[problem.starts[:-1]].round(6), kind="stable").tolist() if SORT else list(range(len(columns))), np.zeros(len(columns), np.int64))
    best = improve(problem, state)
    optima = {round(best, 2): state.parents}
    for draws in track(np.random.default_rng(0).random((RESTARTS, KICKS, 2)).tolist(), "Fitting graphs", show=progress):
        order, parents = state.order.tolist(), state.parents.tolist()
        focus = around(order, parents, x, y) if FOCUS else range(len(order))
        for which, where in draws:
            node = focus[int(which * len(focus))]
            order.remove(node)
            order.insert(int(where * len(columns)), node)
        cost = improve(problem, other := start(order, state.parents))
        optima.setdefault(round(cost, 2), other.parents)  # equivalent DAGs cost the same
        if cost < best + 0.01:
            best, state = cost, other
    return [as_graph(optima[cost], columns) for cost in sorted(optima)[:MOST_RIVALS] if cost < best + MARGIN]


def around(order: list[int], parents: list[int], x: int, y: int) -> list[int]:
    """The nodes whose places bear on the answer: the pair, their children, and all that the pair descends from."""
    pair = upstream = 1 << x | 1 << y
    for node in reversed(order):
        if upstream >> node & 1:
            upstream |= parents[node]
    return [node for node, own in enumerate(parents) if upstream >> node & 1 or own & pair]


def compress(covariance: np.ndarray, widths: list[int], rows: float) -> tuple[np.ndarray, list[int]]:
    """Keep of each column of many levels only the few scorings of them that the other columns predict."""
    if max(widths) <= 3:
        return covariance, widths
    precision = np.linalg.inv(covariance + np.diag(1 + 1e-9 - covariance.diagonal()))
    bases = []
    for stop, width in zip(np.cumsum(widths), widths, strict=True):
        own = slice(stop - width, stop)
        inflation, directions = np.linalg.eigh(precision[own, own])
        by_chance = (np.sqrt(len(covariance) - width) + np.sqrt(width) + 1) ** 2 / rows
        count = np.clip(np.count_nonzero(1 - 1 / inflation > by_chance), 1, MOST_DIRECTIONS) if width > 3 else width
        bases.append(np.zeros((len(covariance), count)))
        bases[-1][own] = directions[:, -count:]
    basis = np.hstack(bases)
    return basis.T @ covariance @ basis, [part.shape[1] for part in bases]


def as_graph(parents: np.ndarray, columns: Sequence[int]) -> Graph:
    children, causes = np.nonzero(parents[:, None] >> np.arange(len(columns)) & 1)
    edges = [(columns[a], columns[b]) for a, b in zip(causes.tolist(), children.tolist(), strict=True)]
    return Graph(edges, nodes=columns, kind="dag")
