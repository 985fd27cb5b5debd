"""Time one check of an adjustment set beside networkx and, where R is installed, dagitty.

python benchmarks/criterion.py
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from time import process_time

import networkx as nx
import numpy as np

from adjplug import Graph, adjustment_sets, is_adjustment_set, optimal_adjustment_set
from adjplug.r import session
from adjplug.r.validation import question
from adjplug.simulate import random_dag


def by_networkx(dag: nx.DiGraph, x: str, y: str, z: set[str]) -> bool:
    """The same criterion as d-separation in the proper back-door graph, cut in place to spare a copy."""
    causal = nx.descendants(dag, x) & (nx.ancestors(dag, y) | {y})
    if causal and any(z.intersection(layer) for layer in nx.bfs_layers(dag, list(causal))):
        return False
    first_edges = [(x, child) for child in dag[x] if child in causal]
    dag.remove_edges_from(first_edges)
    separated = nx.is_d_separator(dag, x, y, z)
    dag.add_edges_from(first_edges)
    return separated


def timed(call: Callable[[], object], repeats: int) -> tuple[object, float]:
    """The answer, and the median milliseconds of CPU."""
    times = []
    for _ in range(repeats):
        started = process_time()
        answer = call()
        times.append(1000 * (process_time() - started))
    return answer, median(times)


def cases(graph: Graph, rng: np.random.Generator) -> list[tuple[str, str, set[str]]]:
    """Ten exposures, each with its last descendant and three sets: its parents, the canonical set and none."""
    found = []
    while len(found) < 30:
        x = str(rng.choice(graph.nodes))
        below = graph.descendants(x)
        if graph.parents(x) and len(below) > 1:
            y = graph.select(below)[-1]
            found += [(x, y, set(z)) for z in (graph.parents(x), graph.ancestors(y) - below, ())]
    return found


def main() -> None:
    try:
        ask = session.function("ask_package")
    except ImportError:
        ask = None
    print("Mean milliseconds of CPU, and in brackets the multiple of our check.")
    print("nodes degree     check                      networkx            dagitty  first minimal  optimal  build")
    for size, degree in [(20, 3), (1_000, 3), (1_000, 6), (1_000, 20), (10_000, 6)]:
        rng = np.random.default_rng(size + degree)
        dag = random_dag(size, degree=degree, rng=rng)
        graph, build = timed(partial(Graph.from_networkx, dag), 3)
        rows = []
        for x, y, z in cases(graph, rng):
            ours, check = timed(partial(is_adjustment_set, graph, x, y, z), 9)
            theirs, networkx = timed(partial(by_networkx, dag, x, y, z), 9)
            second, dagitty = ours, np.nan
            if ask and size <= 1_000 and degree <= 6:
                second, dagitty = timed(partial(ask, question("dagitty", graph, [x], [y], z)), 1)
            assert ours == theirs == second
            minimal = timed(lambda graph=graph, x=x, y=y: next(adjustment_sets(graph, x, y)), 3)[1]
            rows.append((check, networkx, dagitty, minimal, timed(partial(optimal_adjustment_set, graph, x, y), 3)[1]))
        check, networkx, dagitty, minimal, optimal = np.mean(rows, axis=0)
        worst = min(row[1] / row[0] for row in rows)
        print(
            f"{size:5} {degree:6} {check:9.3f} {networkx:8.2f} ({networkx / check:4.1f}x, worst {worst:4.1f}x) "
            f"{dagitty:8.0f} ({dagitty / check:6.0f}x) {minimal:14.2f} {optimal:8.2f} {build:6.1f}"
        )


if __name__ == "__main__":
    main()
