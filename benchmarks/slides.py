"""The experiments in the LDP authors' slides (POMS 2024), on adjplug: python benchmarks/slides.py [EXPERIMENT ...].

Every call is at default settings. Sets are counted as valid / invalid / none.
"""

import argparse
import contextlib
import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import worlds
from report import Row, print_tables

import adjplug
from adjplug import simulate

Rng = np.random.Generator
GRAPHS = {
    "ten nodes": simulate.ten_node_graph(),
    "with M": simulate.ten_node_graph(m_structure=True),
    "with butterfly": simulate.ten_node_graph(butterfly=True),
    "with both": simulate.ten_node_graph(m_structure=True, butterfly=True),
}
DATA = [  # the coefficients are those of the authors' data generator
    *(("linear-Gaussian", graph, simulate.linear_gaussian) for graph in GRAPHS),
    *(
        ("linear-Bernoulli", graph, partial(simulate.linear_bernoulli, coefficient=coefficient))
        for graph, coefficient in zip(GRAPHS, (0.3, 1.5, 1.9, 1.9), strict=True)
    ),
    ("quadratic hypergeometric", "ten nodes", simulate.quadratic_hypergeometric),
]


def share_right(dag: nx.DiGraph, x: str, y: str, results: list[adjplug.LDPResult]) -> str:
    truth = simulate.true_roles(dag, x, y, merge_post=True)
    return f"{np.mean([role.z == truth[name] for found in results for name, role in found.partition.items()]):.1%}"


def tally(dag: nx.DiGraph, x: str, y: str, sets: Iterable[tuple | None]) -> str:
    """How many of the sets are valid, invalid and missing."""
    counts = Counter(None if z is None else worlds.is_valid(dag, x, y, z) for z in sets)
    return f"{counts[True]} / {counts[False]} / {counts[None]}"


def accuracy(rng: Rng, runs: int) -> Iterator[Row]:
    """The share of covariates with the right role, and what `ldp` returns."""
    for kind, graph, sampler in DATA:
        dag, row = GRAPHS[graph], {"data": kind, "graph": graph}
        slow = kind == "linear-Bernoulli" and "B3" in dag  # columns with hundreds of levels: a tenth as many runs
        for rows in (5_000, 20_000):
            found = [adjplug.ldp(sampler(dag, rows, rng=rng), "X", "Y") for _ in range(runs // 10 if slow else runs)]
            row[f"roles right, {rows:,} rows"] = share_right(dag, "X", "Y", found)
            row[f"sets, {rows:,} rows"] = tally(dag, "X", "Y", (f.adjustment_set for f in found))
        yield row


def hidden(rng: Rng, runs: int) -> Iterator[Row]:
    """Both structures, a second instrument and a second cause of the outcome, with one variable hidden at a time."""
    dag = nx.relabel_nodes(GRAPHS["with both"], {"Z4": "Z4a", "Z5": "Z5a"})
    dag.add_edges_from([("Z4b", "Y"), ("Z5b", "X")])
    slides = {"B1": 100, "B2": 99, "Z4a": 99, "M2": 100, "Z5a": 99, "M1": 100, "Z1": 0, "B3": 0}
    for latent, theirs in slides.items():
        row = {"hidden": latent, "slides, % valid": str(theirs)}
        for rows in (5_000, 20_000):
            tables = (simulate.linear_gaussian(dag, rows, rng=rng).drop(columns=latent) for _ in range(runs))
            sets = (adjplug.ldp(data, "X", "Y").adjustment_set for data in tables)
            row[f"sets, {rows:,} rows"] = tally(dag, "X", "Y", sets)
        yield row


def mildew(rng: Rng, runs: int) -> Iterator[Row]:
    """31 covariates, as in the slides, in a tenth as many runs as the other experiments."""
    dag, (x, y) = worlds.network("mildew"), worlds.MILDEW_PAIR
    confounders = {name for name, role in simulate.true_roles(dag, x, y).items() if role == "Z1"}
    for rows in (10_000, 25_000, 50_000, 75_000, 100_000):
        tables = (worlds.sample_network(dag, rows, rng).drop(columns=["dm_1", "foto_1"]) for _ in range(runs // 10))
        found = [adjplug.ldp(data, x, y) for data in tables]
        z1 = [{name for name, role in f.partition.items() if role.z == "Z1"} for f in found]
        hits, labelled = sum(len(z & confounders) for z in z1), sum(map(len, z1))
        yield {
            "rows": f"{rows:,}",
            "roles right": share_right(dag, x, y, found),
            "Z1 precision": f"{hits / labelled:.2f}" if labelled else "no Z1",
            "Z1 recall": f"{hits / (len(confounders) * len(found)):.2f}",
            "sets": tally(dag, x, y, (f.adjustment_set for f in found)),
        }


def by_search(search: str, data: pd.DataFrame) -> tuple[tuple | None, int]:
    """The optimal set in the graph that PC or FCI learns, and how many distinct tests that took."""
    from causallearn.search.ConstraintBased import FCI, PC
    from causallearn.utils.cit import FisherZ, register_ci_test

    asked = set()

    class Counted(FisherZ):
        def __call__(self, a: int, b: int, given: tuple | None = None) -> float:
            asked.add((frozenset([a, b]), frozenset(given or ())))
            return super().__call__(a, b, given)

    register_ci_test("counted", Counted)
    with contextlib.redirect_stdout(io.StringIO()):  # fci prints its edges
        if search == "PC":
            learned = PC.pc(data.to_numpy(), 0.005, "counted", show_progress=False)
        else:
            learned = FCI.fci(data.to_numpy(), "counted", 0.005, show_progress=False)
    try:
        graph = adjplug.Graph.from_causallearn(learned, names=data.columns)
        return adjplug.optimal_adjustment_set(graph, "X", "Y"), len(asked)
    except adjplug.DataError:  # errors in the tests can leave a graph that stands for no DAG
        return None, len(asked)


def choose(method: str, data: pd.DataFrame) -> tuple[tuple | None, float]:
    if method in ("PC", "FCI"):
        return by_search(method, data)
    if method == "ldp":
        found = adjplug.ldp(data, "X", "Y")
        return found.adjustment_set, found.n_tests
    if method == "partition's Z1":
        roles = adjplug.partition(data, "X", "Y")
        return tuple(name for name, role in roles.items() if role.z == "Z1"), roles.n_tests
    return (("Z1",) if method == "true Z1" else tuple(data.columns.drop(["X", "Y"]))), 0


def effect(data: pd.DataFrame, z: tuple) -> float:
    return float(np.linalg.lstsq(data[["X", *z]].assign(intercept=1), data["Y"])[0][0])


def baselines(rng: Rng, runs: int) -> Iterator[Row]:
    """Tests, bias and variance on the linear-Gaussian ten-node graph. Runs without a set give no estimate.

    The authors' unit coefficients cancel on some paths, which misleads PC and FCI, so random ones are tried too.
    """
    dag = GRAPHS["ten nodes"]
    for coefficients, rows in product(["unit", "random"], [500, 5_000]):
        tables, truths = [], []
        for _ in range(runs):
            population = simulate.linear_gaussian(dag, 200_000, unit_coefficients=coefficients == "unit", rng=rng)
            tables.append(population.head(rows).copy())
            truths.append(effect(population, ("Z1", "Z4")))
        for method in ("ldp", "partition's Z1", "PC", "FCI", "true Z1", "every column"):
            sets, tests = zip(*(choose(method, data) for data in tables), strict=True)
            errors = [effect(d, z) - truth for d, z, truth in zip(tables, sets, truths, strict=True) if z is not None]
            yield {
                "coefficients": coefficients,
                "rows": f"{rows:,}",
                "set from": method,
                "tests": f"{np.mean(tests):,.0f}",
                "sets": tally(dag, "X", "Y", sets),
                "bias": f"{np.mean(errors):+.3f}" if errors else "",
                "variance": f"{np.var(errors):.5f}" if len(errors) > 1 else "",
            }


EXPERIMENTS = {experiment.__name__: experiment for experiment in (accuracy, hidden, mildew, baselines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS), help=", ".join(EXPERIMENTS))
    parser.add_argument("--runs", type=int, default=100, help="at least 10")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.experiments:
        print_tables(EXPERIMENTS[name](np.random.default_rng(arguments.seed), arguments.runs))


if __name__ == "__main__":
    main()
