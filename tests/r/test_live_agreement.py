"""Our criterion beside real dagitty and real pcalg, on seeded random graphs."""

import os
from itertools import combinations

import numpy as np
import pytest

import adjplug
from adjplug import DataError, Graph, adjustment_sets, optimal_adjustment_set
from adjplug.graphs import is_separated
from adjplug.simulate import random_dag

pytestmark = pytest.mark.usefixtures("r")
GRAPHS = int(os.environ.get("ADJPLUG_TEST_GRAPHS", "30"))  # of each kind
KINDS = ["dag", "latent", "admg", "cpdag", "knowledge", "mag", "pag"]


def mag_of(dag, hidden):
    observed, edges = [node for node in dag.nodes if node not in hidden], []
    for a, b in combinations(observed, 2):
        if not is_separated(dag, a, b, dag.ancestors([a, b]) - {a, b, *hidden}):
            edges.append((a, "->" if a in dag.ancestors(b) else "<-" if b in dag.ancestors(a) else "<->", b))
    return Graph(edges, nodes=observed, kind="mag")


def pag_of(dag, hidden):
    """causal-learn's FCI with exact answers. Its test reads nodes as column numbers, the observed ones first."""
    from causallearn.search.ConstraintBased.FCI import fci

    observed = [node for node in dag.nodes if node not in hidden]
    column = {node: place for place, node in enumerate([*observed, *hidden])}
    truth = Graph([(column[a], column[b]) for a, _, b in dag.edges], nodes=column.values()).to_networkx()
    found = fci(np.zeros((50, len(observed))), "d_separation", show_progress=False, true_dag=truth)
    try:
        return Graph.from_causallearn(found, names=observed)
    except DataError:  # about once in 200 graphs, FCI wrongly infers selection bias
        return Graph(nodes=observed, kind="pag")


def random_graph(kind, rng):
    dag = Graph.from_networkx(random_dag(9, degree=2.7, rng=rng))
    hidden = rng.choice(dag.nodes[:5], 2, replace=False).tolist()
    return {
        "dag": lambda: dag,
        "latent": lambda: Graph(dag.edges, nodes=dag.nodes, latent=hidden),
        "admg": lambda: dag.with_edges(
            [*dag.edges, *((node, "<->", dag.nodes[rng.integers(5, 9)]) for node in hidden)], "admg"
        ),
        "cpdag": dag.cpdag,
        "knowledge": lambda: dag.cpdag([(a, b) for a, _, b in dag.edges if rng.random() < 0.2]),
        "mag": lambda: mag_of(dag, hidden),
        "pag": lambda: pag_of(dag, hidden),
    }[kind]()


def random_cases(kind):
    """For each graph, a random set; and where one exists, a valid set and the same with one node changed."""
    rng = np.random.default_rng(KINDS.index(kind))
    for _ in range(GRAPHS):
        graph = random_graph(kind, rng)
        observed = [node for node in graph.nodes if node not in graph.latent]
        chosen = sorted(rng.choice(observed, rng.choice([2, 2, 3, 4]), replace=False).tolist(), key=observed.index)
        split = rng.integers(1, len(chosen))
        x, y, others = chosen[:split], chosen[split:], [node for node in observed if node not in chosen]
        sets = [[node for node in others if rng.random() < 0.4]]
        if (valid := optimal_adjustment_set(graph, x, y)) is not None:
            sets += [valid, set(valid) ^ {str(rng.choice(others))}]
        yield graph, x, y, sets


@pytest.mark.parametrize("kind", KINDS)
def test_verdicts_agree_with_dagitty(kind):
    assert_agreement("dagitty", kind)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "admg"])
def test_verdicts_agree_with_pcalg(r, kind):
    if not r('requireNamespace("pcalg", quietly = TRUE)')[0]:
        pytest.skip("pcalg is not installed; its recorded answers stand in")
    assert_agreement("pcalg", kind)


def assert_agreement(package, kind):
    said = []
    for graph, x, y, sets in random_cases(kind):
        for z in sets:
            report = adjplug.r.validate(z, graph, exposure=x, outcome=y)
            said.append(report.verdicts[package])
            assert said[-1] in (report.valid, None), (graph.to_dagitty(), x, y, z)
    print(f"{package}, {kind}: {said.count(True)} valid, {said.count(False)} invalid, {said.count(None)} not checked")
    assert min(said.count(True), said.count(False)) >= 8
    assert said.count(None) < len(said) / 3


@pytest.mark.parametrize("kind", ["dag", "latent", "admg", "cpdag", "mag", "pag"])
def test_minimal_sets_agree_with_dagitty(r, kind):
    theirs = r("function(text, x, y) lapply(unname(dagitty::adjustmentSets(text, x, y)), as.character)")
    for graph, x, y, _ in random_cases(kind):
        listed = theirs(graph.to_dagitty(), x[0], y[0])
        assert sorted(map(sorted, listed)) == sorted(map(sorted, adjustment_sets(graph, x[0], y[0]))), (
            graph.to_dagitty()
        )
