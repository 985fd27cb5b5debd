"""Equation 6 against a plain listing of every graph."""

from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, compress, product

import networkx as nx
import numpy as np
import pytest

from adjplug import DataError, Graph, fas, is_adjustment_set
from adjplug.graphs import is_separated
from adjplug.methods.fas.graphical import claims, count_graphs
from tests.fas.worlds import ADJUSTED, UNADJUSTED, confounded, trial_of

pytest.importorskip("clingo")


@cache
def equivalence_classes(size):
    """Every semi-Markov model in which 0 causes 1, grouped by its separations."""
    pairs, classes = list(combinations(range(size), 2)), defaultdict(list)
    for directions in product([0, 1, -1], repeat=len(pairs)):
        dag = nx.DiGraph(pair[::way] for pair, way in zip(pairs, directions, strict=True) if way)
        dag.add_nodes_from(range(size))
        if nx.is_directed_acyclic_graph(dag) and nx.has_path(dag, 0, 1):
            for hidden in product([False, True], repeat=len(pairs)):
                edges = [*dag.edges, *((a, "<->", b) for a, b in compress(pairs, hidden))]
                graph = Graph(edges, nodes=range(size), kind="admg")
                classes[tuple(is_separated(graph, *claim) for claim in claims(size))].append((graph, dag))
    return classes


@pytest.mark.parametrize(("covariates", "baseline", "step"), [(1, [], 1), (1, [2], 1), (2, [], 6), (2, [3], 11)])
def test_counts_agree_with_brute_force(covariates, baseline, step):
    size = covariates + 2
    subsets = [list(compress(range(2, size), inside)) for inside in product([False, True], repeat=covariates)]
    for separations, graphs in list(equivalence_classes(size).items())[::-step]:
        expected = Counter(
            tuple(is_adjustment_set(graph, 0, 1, members) for members in subsets)
            for graph, dag in graphs
            if not nx.descendants(dag, 0) & set(baseline)
        )
        evidence = {claim: -1 if apart else 1 for claim, apart in zip(claims(size), separations, strict=True)}
        if expected:
            assert count_graphs(covariates, evidence, baseline, np.random.default_rng(0), False) == expected


def test_contradictory_tests_give_the_class_that_fits_best():
    truthful = dict.fromkeys(claims(3), 5) | {(0, 2, ()): -5, (1, 2, ()): -5, (1, 2, (0,)): -5, (0, 2, (1,)): -5}
    counts = [
        count_graphs(1, one, [], np.random.default_rng(0), False) for one in (truthful, truthful | {(1, 2, (0,)): 1})
    ]
    assert counts[0] == counts[1]


def test_figure_1_under_the_graphical_prior():
    trials = [trial_of(risks) for risks in (ADJUSTED, UNADJUSTED, [0.45, 0.35])]
    assert [fas(confounded(), "x", "y", one, prior="graphical").adjustment_set for one in trials] == [("c",), (), None]


def test_too_many_covariates_are_refused():
    noise = np.random.default_rng(0).integers(0, 2, (3, 10_000))
    with pytest.raises(DataError, match="up to 3 covariates, and the data has 4"):
        fas(confounded().assign(a=noise[0], b=noise[1], d=noise[2]), "x", "y", trial_of(ADJUSTED), prior="graphical")
