from itertools import combinations, islice, pairwise

import networkx as nx
import numpy as np
import pytest

from adjplug import DataError, Graph, NotIdentifiedError, adjustment_sets, is_adjustment_set, optimal_adjustment_set
from adjplug.graphs import adjustment_flaw
from adjplug.simulate import random_dag

read = Graph.from_dagitty
TRIANGLE = read("{x y} <- c  x -> y")


@pytest.mark.parametrize(
    ("text", "z", "kind", "nodes", "words"),
    [
        ("x -> m -> y", ["m"], "forbidden", ("m",), "lies on a causal path"),
        ("x -> m -> {y d}", ["d"], "forbidden", ("d",), "descends from 'm'"),
        ("x -> y", ["x"], "forbidden", ("x",), "is an exposure"),
        ("x y", ["y"], "forbidden", ("y",), "is an outcome"),
        ("u [latent] u -> {x y}", ["u"], "latent", ("u",), "is latent"),
        ("x <- a -> m <-> y  m -> d", ["d"], "open_path", ("x", "a", "m", "y"), "'x' <- 'a' -> 'm' <-> 'y'"),
        ("pag { {a i} @-> x -> y  a -> y }", [], "open_path", ("x", "a", "y"), "'x' <-@ 'a' -> 'y'"),
        ("pdag { x -- m -> y }", [], "not_amenable", ("x", "m"), "'x' -- 'm', which is not known to be causal"),
        ("mag { x -> y }", [], "not_amenable", ("x", "y"), "may hide a common cause"),
        ("pag { {x w} @-> y }", [], "not_amenable", ("x", "y"), "'x' @-> 'y'"),
    ],
)
def test_a_failed_check_says_why(text, z, kind, nodes, words):
    flaw = adjustment_flaw(read(text), "x", "y", z)
    assert (flaw.kind, flaw.nodes) == (kind, nodes)
    assert words in str(flaw)


def test_a_reported_path_is_a_non_causal_path_of_the_graph():
    rng, paths = np.random.default_rng(0), 0
    for _ in range(300):
        dag = random_dag(10, degree=3.5, rng=rng)
        x, y, *z = map(str, rng.choice(list(dag), 5, replace=False))
        flaw = adjustment_flaw(Graph.from_networkx(dag), x, y, z)
        if flaw and flaw.kind == "open_path":
            paths += 1
            assert nx.is_simple_path(dag.to_undirected(), flaw.nodes)
            assert not nx.is_path(dag, flaw.nodes)
    assert paths > 50


def test_the_three_answers_differ():
    for text, minimal, optimal in [("{x y} <- c", [("c",)], ("c",)), ("x -> y", [()], ()), ("x -> y <-> x", [], None)]:
        assert list(adjustment_sets(read(text), "x", "y")) == minimal
        assert optimal_adjustment_set(read(text), "x", "y") == optimal
    with pytest.raises(NotIdentifiedError, match="None means no answer"):
        is_adjustment_set(TRIANGLE, "x", "y", None)


def test_minimal_sets_come_lazily():
    edges = [edge for i in range(60) for edge in [((i, 0), "x"), ((i, 0), (i, 1)), ((i, 1), "y")]]
    first = list(islice(adjustment_sets(Graph(edges), "x", "y"), 50))  # of 2**60
    assert len(set(first)) == 50
    assert {len(z) for z in first} == {60}


def test_a_long_chain_needs_no_recursion():
    chain = Graph([*pairwise(range(5000)), (0, "y"), (4999, "y")])
    assert len(next(adjustment_sets(chain, 4999, "y"))) == 1
    assert len(adjustment_flaw(chain, 4999, "y", ()).nodes) == 5001
    assert not is_adjustment_set(chain.cpdag(), 0, "y", ())


def test_a_name_may_be_any_hashable():
    graph = Graph([(("c", 1), 0), (("c", 1), "out come"), (0, "out come")])
    assert is_adjustment_set(graph, 0, "out come", ("c", 1))
    assert is_adjustment_set(graph, np.array([0]), {"out come"}, iter([("c", 1)]))


def variance(covariance, x, y, z):
    """The asymptotic variance of least squares, up to the number of rows."""

    def residual(target, given):
        return 1 / np.linalg.inv(covariance[np.ix_([target, *given], [target, *given])])[0, 0]

    return residual(y, [x, *z]) / residual(x, z)


@pytest.mark.parametrize("hidden", [0, 2, 3])
def test_where_one_set_is_always_least_noisy_it_is_the_optimal_set(hidden):
    rng, compared = np.random.default_rng(hidden), 0
    for _ in range(200):
        joined = np.triu(rng.random((9, 9)) < 0.35, 1)
        x, y, *others = rng.permutation(9).tolist()
        graph = Graph(np.argwhere(joined).tolist(), nodes=range(9), latent=others[:hidden])
        every = (z for size in range(8) for z in combinations(sorted(others[hidden:]), size))
        valid = [z for z in every if is_adjustment_set(graph, x, y, z)]
        if y not in graph.descendants(x) or not valid:
            continue
        always_best = np.ones(len(valid), bool)
        for _ in range(25):
            effects = np.linalg.inv(np.eye(9) - joined * rng.normal(size=(9, 9)))
            noise = np.array([variance(effects.T @ effects, x, y, z) for z in valid])
            always_best &= noise < noise.min() * (1 + 1e-6)
        if always_best.any():
            compared += 1
            assert always_best[valid.index(optimal_adjustment_set(graph, x, y))], (graph.to_dagitty(), x, y)
    assert compared > 25


@pytest.mark.parametrize(
    ("x", "y", "z", "words"),
    [
        ("x", "y", ["cc"], "no node 'cc'. Did you mean 'c'"),
        ("x", "x", [], "both an exposure and an outcome"),
        ([], "y", [], "at least one exposure"),
    ],
)
def test_a_bad_question_is_refused(x, y, z, words):
    with pytest.raises(DataError, match=words):
        is_adjustment_set(TRIANGLE, x, y, z)


def test_errors_do_not_wait_for_the_first_set():
    with pytest.raises(TypeError, match=r"Graph\.from_dagitty"):
        adjustment_sets("x -> y", "x", "y")


@pytest.mark.parametrize(
    ("edges", "kind", "words"),
    [
        (["ab"], None, "An edge is"),
        ([("a", "=>", "b")], None, "unknown mark"),
        ([("a", "--@", "b")], None, "selection bias"),
        ([("a", "--", "b")], "pag", "selection bias"),
        ([("a", "a")], None, "cycle: 'a' -> 'a'"),
        ([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], None, "cycle: 'b' -> 'c' -> 'a' -> 'b'"),
        ([("a", "--", "b")], "dag", "dag cannot hold the edge 'a' -- 'b'"),
        ([("a", "--", "b"), ("b", "a")], None, "cannot hold both"),
        ([("a", "b"), ("b", "c"), ("a", "<->", "c")], "mag", "'a' is an ancestor of 'c'"),
        ([], "DAG", "Unknown kind"),
        (pairwise(range(100_001)), None, "up to 100,000 nodes"),
    ],
)
def test_a_bad_graph_is_refused(edges, kind, words):
    with pytest.raises(DataError, match=words):
        Graph(edges, kind=kind)
