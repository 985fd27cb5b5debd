"""Partly directed graphs, against the list of all their DAGs."""

from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjplug import DataError, Graph, adjustment_sets, is_adjustment_set, optimal_adjustment_set
from adjplug.graphs import is_separated
from adjplug.graphs.separation import connected

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@st.composite
def dags_with_knowledge(draw):
    order = draw(st.permutations(range(6)))
    edges = draw(st.lists(st.sampled_from(list(combinations(order, 2))), min_size=3, max_size=10, unique=True))
    return Graph(edges, nodes=range(6)), draw(st.lists(st.sampled_from(edges), max_size=3))


def colliders(dag):
    return {
        (pair, node)
        for node in dag.nodes
        for pair in combinations(dag.parents(node), 2)
        if pair[0] not in dag.linked(pair[1])
    }


def members(dag, keep):
    for edges in product(*([(a, b)] if (a, b) in keep else [(a, b), (b, a)] for a, _, b in dag.edges)):
        try:
            other = Graph(edges, nodes=dag.nodes)
        except DataError:
            continue
        if colliders(other) == colliders(dag):
            yield other


def subsets(nodes):
    return [z for size in range(len(nodes) + 1) for z in combinations(nodes, size)]


@seeded
@given(dags_with_knowledge())
def test_a_class_says_what_all_its_members_say(case):
    dag, keep = case
    graph, listed = dag.cpdag(keep), list(members(dag, keep))
    shared = set.intersection(*(set(member.edges) for member in listed))
    assert {edge for edge in graph.edges if edge[1] == "->"} == shared
    assert graph.member in listed
    for node in dag.nodes:
        assert graph.possible_descendants(node) == set.union(*(member.descendants(node) for member in listed))
    for x, y in [([0], [1]), ([2, 3], [4]), ([5], [0, 1])]:
        candidates = subsets([node for node in dag.nodes if node not in x + y])
        valid = [z for z in candidates if all(is_adjustment_set(member, x, y, z) for member in listed)]
        assert [z for z in candidates if is_adjustment_set(graph, x, y, z)] == valid
        minimal = [z for z in valid if not any(set(other) < set(z) for other in valid)]
        assert sorted(adjustment_sets(graph, x, y)) == sorted(minimal)
        assert optimal_adjustment_set(graph, x, y) in (valid or [None])


@seeded
@given(dags_with_knowledge())
def test_separation_agrees_with_networkx(case):
    dag, keep = case
    graph, theirs = dag.cpdag(keep), dag.to_networkx()
    for z in subsets([2, 3, 4, 5]):
        assert is_separated(dag, 0, 1, z) == is_separated(graph, 0, 1, z) == nx.is_d_separator(theirs, 0, 1, set(z))
        reached = {w for w in range(1, 6) if not is_separated(dag, 0, w, set(z) - {w})}
        assert connected(dag, 0, {*z, "no such node"}) == reached


@pytest.mark.parametrize(
    "text",
    ["c -> a -- b", "a -> c -> b -- a", "a -- {b c d} {c d} -> b", "a -- {b c d} d -> c -> b"],
    ids=["rule 1", "rule 2", "rule 3", "rule 4"],
)
def test_each_of_meeks_rules(text):
    assert "b" in Graph.from_dagitty(f"pdag {{ {text} }}").closed.children("a")


def test_a_pattern_with_no_dag_errs_safely():
    square = Graph.from_dagitty("pdag { a -- b -- c -- d -- a  {a i} -> x  {c x} -> y  i -> j }")
    assert not is_adjustment_set(square, "x", "y", [])
    assert is_adjustment_set(square, "x", "y", ["a"])


def test_only_a_dag_has_a_cpdag():
    with pytest.raises(DataError, match="this graph is a cpdag"):
        Graph([("a", "--", "b")]).cpdag()


def test_separation_refuses_overlapping_sets():
    with pytest.raises(DataError, match="overlap"):
        is_separated(Graph([("a", "b")]), "a", "b", "a")
