import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjplug import DataError, Graph, is_adjustment_set, optimal_adjustment_set
from adjplug.simulate import linear_gaussian

read = Graph.from_dagitty

FROM_THE_WEBSITE = """dag {
bb="-3,-0.5,2,1.2"
"Blood pressure" [outcome,pos="1.400,1.621"]
"Smoking \\"ever\\"" [exposure,pos="-2.200,1.597"]
Age [adjusted,pos="-0.300,-0.082"]
U [latent,pos="1.4,-1.46"]
"Smoking \\"ever\\"" -> "Blood pressure" [pos="-0.4,2.1"]
Age -> "Blood pressure"
Age -> "Smoking \\"ever\\""
U -> Age
}
"""


@pytest.mark.parametrize("text", [FROM_THE_WEBSITE, "\ufeff" + FROM_THE_WEBSITE.replace("\n", "\r\n")])
def test_dagitty_as_the_website_writes_it(text):
    graph = read(text)
    assert graph.nodes == ("Blood pressure", 'Smoking "ever"', "Age", "U")
    assert graph.latent == {"U"}
    assert graph.attributes["Age"] == {"adjusted": "", "pos": "-0.300,-0.082"}
    assert optimal_adjustment_set(graph, 'Smoking "ever"', "Blood pressure") == ("Age",)
    assert read(graph.to_dagitty()).attributes == graph.attributes


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("dag{y<-{x z};x<-{z};x<->w}", [("x", "y"), ("z", "y"), ("z", "x"), ("x", "<->", "w")]),
        ("a -> b <- c", [("a", "b"), ("c", "b")]),
        ("DAG name { {a -> b} -> {c {d}} }", [("a", "b"), ("a", "c"), ("a", "d"), ("b", "c"), ("b", "d")]),
        ('dag { graph [bb="0,0,1,1"] a -> b [beta=-.5] b -> c [beta=1e-3] }', [("a", "b"), ("b", "c")]),
        ("pdag { a -- b }", [("a", "--", "b")]),
        ("cpdag { a -- b }", [("a", "--", "b")]),
        ("pag { a @-@ b <-@ c }", [("a", "@-@", "b"), ("c", "@->", "b")]),
        ("dag -> magma.1 -> âge", [("dag", "magma.1"), ("magma.1", "âge")]),
        ("digraph { a -> b; }", [("a", "b")]),
    ],
)
def test_dagitty_groups_chains_and_types(text, edges):
    assert read(text) == Graph(edges)


def test_a_node_that_dot_calls_unobserved_is_latent():
    text = 'digraph { U [observed="no"]; X [observed="yes"]; U -> X; U -> Y; X -> Y }'
    quoted = nx.DiGraph(read(text).to_networkx().edges)
    quoted.nodes["U"]["observed"] = '"no"'  # as pydot reads it
    for graph in (read(text), Graph.from_networkx(quoted)):
        assert graph.latent == {"U"}
        assert optimal_adjustment_set(graph, "X", "Y") is None


def test_dagitty_attribute_aliases():
    graph = read("a [l] b [u] c [unobserved] d [latent=false] e [e] f [target a] g [latent=true]")
    assert graph.latent == {"a", "b", "c", "g"}
    assert graph.attributes == {"e": {"exposure": ""}, "f": {"outcome": "", "adjusted": ""}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dag {\n a -> b\n b -> \n}", "line 4, column 1: Expected a name or a group"),
        ("dag {\n a-b -> c }", "line 2, column 3.*double quotes"),
        ("dag { a -> b", "line 1, column 13.*the end of the text"),
        ("dag { a -> b } c", "column 16"),
        ("dag { 'a' -> b }", "column 7"),
        ("dag { a -> b # why\n}", "column 14"),
        ('dag { "a -> b }', "column 7"),
        ("dag { a [pos=] }", "column 14: Expected a value"),
        ("dag { a -> b -> a }", "cycle"),
        ("dag { a -- b }", "dag cannot hold"),
        ("graph { a -- b }", "no causal graph"),
        ("pga { a -> b }", "no causal graph"),
        ("", "no nodes"),
        ("X E\nY O\nC 1\n\nC X Y\nX Y", "older model code"),
        ("\nC 1 @0.5,-1\r\nX E @1,2\r\n\r\nC X", "older model code"),
        ("digraph { node [observed=no] U -> X }", "defaults"),
        ("dag { s [selected] }", "selection bias"),
        pytest.param("{" * 2000 + "}" * 2000, "too deeply", id="deep"),
        pytest.param(" " * 5_000_001, "up to 5,000,000 characters", id="long"),
        pytest.param("{%s} -> {%s}" % ((" ".join(map(str, range(1001))),) * 2), "groups expand", id="wide"),
    ],
)
def test_bad_dagitty_text_is_refused_with_its_place(text, words):
    with pytest.raises(DataError, match=words):
        read(text)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text() | st.text('"\\{}->; ') | st.sampled_from(["graph", "dag"]), min_size=2, max_size=2, unique=True)
)
def test_a_name_survives_dagitty_text_or_is_refused(names):
    graph = Graph([names], latent=names[:1])
    if any(name.endswith("\\") or any(c < " " or c == "\x7f" for c in name) for name in names):
        with pytest.raises(DataError, match="cannot spell"):
            graph.to_dagitty()
    else:
        assert read(graph.to_dagitty()) == graph


def test_names_that_collide_as_text_are_refused():
    with pytest.raises(DataError, match="same name as text"):
        Graph([(1, "1")]).to_dagitty()


def test_networkx():
    theirs = nx.DiGraph([("u", "x"), ("x", "y")])
    theirs.nodes["u"]["observed"] = "no"
    assert Graph.from_networkx(theirs) == read("u [latent] u -> x -> y")
    both_ways = nx.DiGraph([("a", "b"), ("b", "a")])
    assert Graph.from_networkx(both_ways, kind="cpdag") == read("pdag { a -- b }")
    assert not nx.is_directed_acyclic_graph(read("a <-> b").to_networkx())
    with pytest.raises(DataError, match="cycle"):
        Graph.from_networkx(both_ways)
    with pytest.raises(DataError, match="undirected"):
        Graph.from_networkx(nx.Graph(theirs))


@pytest.mark.parametrize(
    ("kind", "cells", "text"),
    [
        ("dag", (0, 1), "a -> b"),
        ("cpdag", (1, 1), "pdag { a -- b }"),
        ("pdag", (0, 1), "pdag { a -> b }"),
        ("mag", (2, 3), "mag { a -> b }"),
        ("mag", (2, 2), "mag { a <-> b }"),
        ("pag", (2, 1), "pag { a @-> b }"),
        ("pag", (1, 1), "pag { a @-@ b }"),
    ],
)
def test_pcalgs_two_codings(kind, cells, text):
    matrix = [[0, cells[0]], [cells[1], 0]]
    assert Graph.from_pcalg(matrix, kind=kind, names=["a", "b"]) == read(text)
    assert read(text).to_pcalg().to_numpy().tolist() == matrix
    assert Graph.from_pcalg(read(text).to_pcalg().iloc[::-1], kind=kind) == read(text)


@pytest.mark.parametrize(
    ("matrix", "kind", "words"),
    [
        ([[0, 0], [1, 0]], "pag", "no edge in this coding"),
        ([[0, 2], [3, 0]], "dag", "no edge in this coding"),
        ([[0, np.nan], [1, 0]], "dag", "no edge in this coding"),
        ([[0, 1, 0], [0, 0, 0]], "dag", "must be square"),
        ([[0]], "admg", "no matrix coding"),
    ],
)
def test_a_matrix_in_the_wrong_coding_is_refused(matrix, kind, words):
    with pytest.raises(DataError, match=words):
        Graph.from_pcalg(pd.DataFrame(matrix), kind=kind)


def test_the_results_of_pc_and_fci():
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.ConstraintBased.PC import pc

    truth = read("{i c} -> x -> y <- {c p}")
    data = linear_gaussian(truth.to_networkx(), 5000, unit_coefficients=False, rng=0)
    cpdag = Graph.from_causallearn(pc(data.to_numpy(), 0.001, show_progress=False), names=data.columns)
    pag = Graph.from_causallearn(fci(data.to_numpy(), alpha=0.001, show_progress=False), names=data.columns)
    assert (cpdag.kind, pag.kind) == ("cpdag", "pag")
    assert set(cpdag.edges) == set(truth.edges)
    for graph in (cpdag, pag):
        assert optimal_adjustment_set(graph, "x", "y") == ("c", "p")
        assert not is_adjustment_set(graph, "x", "y", ["i"])


@pytest.mark.parametrize("tiers", [["a", "x", "y"], ["ab", "x", "y"], ["abx", "y"]])
def test_tails_that_fci_took_from_tiers_give_no_set(tiers):
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

    knowledge, names = BackgroundKnowledge(), list("".join(tiers))
    for place, tier in enumerate(tiers):
        for name in tier:
            knowledge.add_node_to_tier(GraphNode(name), place)
    data = linear_gaussian(read("b -> a -> x <- hidden -> y").to_networkx(), 5000, rng=0)[names]
    learned = fci(data.to_numpy(), alpha=0.001, background_knowledge=knowledge, node_names=names, show_progress=False)
    for found in (learned, learned[0]):
        with pytest.raises(DataError, match="without background_knowledge"):
            Graph.from_causallearn(found)


def test_causallearn_can_query_what_we_write():
    theirs = read("a -> b -> c  a <-> b  d").to_causallearn()
    a, _, c, d = theirs.get_nodes()
    assert sorted(map(str, theirs.get_graph_edges())) == ["a --> b", "a <-> b", "b --> c"]
    assert [theirs.is_ancestor_of(*pair) for pair in [(a, c), (c, a), (a, d)]] == [True, False, False]
    with pytest.raises(DataError, match="Pass kind="):
        Graph.from_causallearn(theirs)
