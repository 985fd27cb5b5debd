import numpy as np
import pandas as pd
import pytest

from adjplug import Graph, simulate
from adjplug.data import read_table
from adjplug.data.covariances import Covariances
from adjplug.data.encoding import Encoding
from adjplug.structure.learned import plausible_dags
from adjplug.structure.scores import family_cost, linear_score, table_score


def learn(data, make_score):
    table = read_table(data, *data.columns[:2])
    names, columns = list(table.columns), list(range(data.shape[1]))
    best = plausible_dags(make_score(Encoding(table), columns), columns, (0, 1), {})[0]
    return Graph([(names[a], names[b]) for a, _, b in best.edges], nodes=names).cpdag()


def linear(encoding, columns):
    return linear_score(Covariances(encoding), columns)


def test_the_linear_score_recovers_most_equivalence_classes():
    dags = [simulate.random_dag(15, rng=seed) for seed in range(20)]
    found = [learn(simulate.linear_gaussian(dag, 20_000, unit_coefficients=False, rng=0), linear) for dag in dags]
    assert sum(graph == Graph.from_networkx(dag).cpdag() for graph, dag in zip(found, dags, strict=True)) >= 16


def test_the_table_score_sees_through_an_interaction():
    rng = np.random.default_rng(0)
    a, b, flip_c, flip_d = rng.random((4, 20_000)) < [[0.5], [0.5], [0.1], [0.1]]
    data = pd.DataFrame({"a": a, "b": b, "c": (a & b) ^ flip_c, "d": (a & b) ^ flip_d})
    truth = Graph([("a", "c"), ("b", "c"), ("a", "d"), ("b", "d")]).cpdag()
    assert learn(data, table_score) == truth != learn(data, linear)


@pytest.mark.parametrize("make_score", [linear, table_score])
def test_equivalent_dags_cost_the_same(make_score):
    data = pd.DataFrame(np.random.default_rng(0).integers([2, 3, 4], size=(500, 3)))
    score = make_score(Encoding(read_table(data, 0, 1)), [0, 1, 2])
    chain = family_cost(*score, 0, 0) + family_cost(*score, 1, 0b001) + family_cost(*score, 2, 0b010)
    fork = family_cost(*score, 1, 0) + family_cost(*score, 0, 0b010) + family_cost(*score, 2, 0b010)
    assert chain == pytest.approx(fork)
