import networkx as nx
import numpy as np
import pandas as pd
import pytest

from adjplug import simulate


def test_each_covariate_of_the_ten_node_graph_has_the_role_it_is_named_after():
    dag = simulate.ten_node_graph(m_structure=True, butterfly=True)
    named = {f"Z{i}": f"Z{i}" for i in range(1, 9)}
    assert simulate.true_roles(dag, "X", "Y") == named | {"M1": "Z5", "M2": "Z4", "M3": "Z2"} | dict.fromkeys(
        ["B1", "B2", "B3"], "Z1"
    )
    merged = simulate.true_roles(dag, "X", "Y", merge_post=True)
    assert {name for name, role in merged.items() if role == "POST"} == {"Z2", "Z3", "Z6", "M3"}


def test_the_oracle_opens_a_collider():
    p = simulate.oracle(simulate.ten_node_graph())
    assert (p("Z4", "X", ()), p("Z4", "X", ("Y",))) == (1, 0)


@pytest.mark.parametrize("make", [simulate.random_dag, simulate.hub_dag])
def test_random_graphs_are_seeded_and_listed_in_causal_order(make):
    dag = make(30, rng=1)
    position = {node: i for i, node in enumerate(dag)}
    assert len(dag) == 30 <= len(dag.edges)
    assert all(position[a] < position[b] for a, b in dag.edges)
    assert nx.utils.graphs_equal(dag, make(30, rng=1))


def test_unit_coefficients_give_a_total_effect_of_two():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 20_000, rng=0)
    assert np.linalg.lstsq(data[["X", "Z1"]], data["Y"])[0][0] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    "sampler",
    [
        simulate.linear_bernoulli,
        simulate.quadratic_hypergeometric,
        lambda dag, rows, rng: simulate.mixed(dag, rows, dict.fromkeys(dag, 3), rng=rng),
    ],
)
def test_discrete_samplers_tie_children_to_parents_and_leave_the_isolated_node_alone(sampler):
    data = sampler(simulate.ten_node_graph(), 20_000, rng=0)
    assert all(isinstance(kind, pd.CategoricalDtype) for kind in data.dtypes)
    with_x = data.astype(float).corr()["X"].abs()
    assert with_x[["Z1", "Z5", "Z3", "Z7"]].min() > 0.2
    assert with_x[["Z4", "Z8"]].max() < 0.03
