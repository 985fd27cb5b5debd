"""With exact independence answers, a set is never invalid."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adjplug
from adjplug import Graph, is_adjustment_set, simulate
from adjplug.graphs import is_separated


def exact(dag, x="X", y="Y", hidden=(), method=adjplug.ldp, **options):
    graph, frame = Graph.from_networkx(dag), pd.DataFrame(columns=[node for node in dag if node not in hidden])
    return method(frame, x, y, ci_test=lambda a, b, given: float(is_separated(graph, a, b, given)), **options)


def random_case(seed, hidden_share=0.2):
    """Any pair: the outcome may precede the exposure, or be unrelated to it."""
    rng = np.random.default_rng(seed)
    dag = simulate.random_dag(int(rng.integers(4, 11)), degree=rng.uniform(1.5, 3), rng=rng)
    x, y, *others = rng.permutation(list(dag)).tolist()
    hidden = [node for node in others if rng.random() < hidden_share]
    earlier = [node for node in others if node not in hidden and not nx.has_path(dag, x, node)]
    return dag, x, y, hidden, [node for node in earlier if rng.random() < 0.5] if seed % 2 else []


def edges(text):
    return nx.DiGraph(tuple(edge) for edge in text.split())


def test_thousands_of_graphs_with_hidden_variables_give_no_invalid_set():
    answers = 0
    for seed in range(3_000):
        dag, x, y, hidden, declared = random_case(seed)
        found = exact(dag, x, y, hidden, pretreatment=declared)
        assert nx.descendants(dag, x).isdisjoint(found.non_descendants), seed
        if found.adjustment_set is not None:
            answers += 1
            assert found.verdict == "supported"
            assert is_adjustment_set(Graph.from_networkx(dag), x, y, found.adjustment_set), seed
    assert answers > 900


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_with_nothing_hidden_the_answer_is_the_equivalence_classs_optimal_set(seed):
    dag, x, y, _, _ = random_case(seed, hidden_share=0)
    graph = Graph.from_networkx(dag)
    found, optimal = (
        exact(dag, x, y, assume_no_hidden_confounders=True),
        adjplug.optimal_adjustment_set(graph.cpdag(), x, y),
    )
    assert (found.adjustment_set is None) == (optimal is None)
    if optimal is not None:
        assert is_adjustment_set(graph, x, y, found.adjustment_set)
        assert set(found.adjustment_set) == set(optimal) or not nx.has_path(dag, x, y)
    elif nx.has_path(dag, x, y):
        assert any(is_adjustment_set(graph, x, y, candidate) for candidate in found.candidate_sets)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_declaring_every_non_descendant_always_gives_a_valid_set(seed):
    dag, x, y, _, _ = random_case(seed, hidden_share=0)
    x, y = (y, x) if nx.has_path(dag, y, x) else (x, y)
    if earlier := set(dag) - nx.descendants(dag, x) - {x, y}:
        found = exact(dag, x, y, pretreatment=earlier, assume_no_hidden_confounders=True)
        assert is_adjustment_set(Graph.from_networkx(dag), x, y, found.adjustment_set)


@pytest.mark.parametrize(
    ("graph", "answer"),
    [
        ("AX AB BY CX CY XY", ("B", "C")),  # the slides' check approves {C}
        ("AC BC BY CD DX DY EX EY XY", None),  # the later check approves {B, C, E}
        ("UX UY XY XW", None),  # a child of the exposure passes for an instrument
        ("WX XY", None),  # W might as well be a child
        ("WX AX XY", ()),
        ("WX ZX ZY", ("Z",)),  # no effect
        ("WX UX UM VM VY XY", ()),  # a collider between hidden causes must stay out
    ],
)
def test_known_graphs(graph, answer):
    assert exact(edges(graph), hidden="UV").adjustment_set == answer


@pytest.mark.parametrize("butterfly", [False, True])
@pytest.mark.parametrize("m_structure", [False, True])
def test_partition_labels_the_slides_graphs(m_structure, butterfly):
    dag = simulate.ten_node_graph(m_structure=m_structure, butterfly=butterfly)
    roles = exact(dag, method=adjplug.partition)
    assert {name: role.z for name, role in roles.items()} == simulate.true_roles(dag, "X", "Y", merge_post=True)
    assert roles.z5_criterion


@pytest.mark.parametrize("size", [10, 40, 80])
def test_partition_asks_at_most_a_quadratic_number_of_tests(size):
    dag = simulate.random_dag(size, degree=4, rng=size)
    assert exact(dag, *list(dag)[size // 2 :: size // 4][:2], method=adjplug.partition).n_tests <= size**2


def test_a_test_that_never_knows_gives_no_set():
    found = adjplug.ldp(pd.DataFrame(columns=list("XYAB")), "X", "Y", ci_test=lambda a, b, given: None)
    assert (found.adjustment_set, set(found.partition.values())) == (None, {adjplug.Role.UNRESOLVED})
