import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from causallearn.utils.GraphUtils import GraphUtils
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

import adjplug
from adjplug import AdjplugWarning, DataError, simulate
from adjplug.causallearn import audit, fas, ldp, register_tests

DAG = simulate.ten_node_graph()
NAMES = list(DAG)
X, Y, Z1 = map(NAMES.index, ["X", "Y", "Z1"])
NODES = {name: GraphNode(name) for name in NAMES}


@pytest.fixture(scope="module")
def frame():
    return simulate.linear_gaussian(DAG, 10_000, rng=0)


@pytest.fixture(scope="module")
def array(frame):
    return np.ascontiguousarray(frame)


def edges(graph):
    return {str(edge) for edge in graph.get_graph_edges()}


@pytest.mark.parametrize("test", ["auto", "fisherz", "adjplug_linear"])
def test_an_array_gives_the_frame_s_answer_in_numbers(frame, array, test):
    before = array.copy()
    found = ldp(array, X, Y, 0.005, test, show_progress=False)
    assert {NAMES[i] for i in found.adjustment_set} == set(adjplug.ldp(frame, "X", "Y").adjustment_set)
    assert found.partition[Z1].z == "Z1"
    assert found.G.get_node_names() == [f"X{i}" for i in range(1, 11)]
    assert np.array_equal(array, before)


def test_a_frame_or_node_names_name_the_nodes(frame, array):
    named, framed = ldp(array, "X", np.int64(Y), node_names=NAMES), ldp(frame, X, "Y")
    assert named.adjustment_set == framed.adjustment_set
    assert edges(named.G) == edges(framed.G) == {"X --> Y", "Z1 o-> X", "Z1 o-> Y", "Z5 o-> X", "Z4 o-> Y"}
    assert named.summary() == adjplug.ldp(frame, "X", "Y").summary()
    assert {type(column) for column in (named.exposure, *named.adjustment_set, named.evidence.witness)} == {int}
    assert list(frame) == NAMES


def test_the_drawing_tools_accept_the_graph(array):
    graph = ldp(array, X, Y, node_names=NAMES).G
    assert isinstance(graph, GeneralGraph)
    drawing = GraphUtils.to_pydot(graph)
    assert len(drawing.get_edges()) == graph.get_num_edges()
    assert {node.get_label() for node in drawing.get_nodes()} >= set(NAMES)


def test_without_an_answer_the_graph_orients_nothing_between_the_pair(frame):
    found = ldp(frame.drop(columns="Z1"), "X", "Y")
    assert found.adjustment_set is None
    assert "X o-o Y" in edges(found.G)


def test_under_an_oracle_no_mark_contradicts_the_true_graph():
    marks = 0
    for seed in range(60):
        dag = nx.convert_node_labels_to_integers(simulate.random_dag(9, rng=seed))
        graph = ldp(np.empty((2, 9)), 5, 7, indep_test="d_separation", true_dag=dag).G.graph
        for a, b in np.argwhere(np.abs(graph) == 1):  # the mark at a: -1 a tail, 1 an arrowhead
            assert nx.has_path(dag, a, b) == (graph[a, b] == -1)
            marks += 1
    assert marks > 50


def test_a_ready_made_test_is_accepted():
    array = simulate.linear_gaussian(DAG, 10_000, unit_coefficients=False, rng=0).to_numpy()
    assert Z1 in ldp(array, X, Y, indep_test=CIT(array, "fisherz")).adjustment_set


def test_earlier_tiers_and_required_causes_count_as_pretreatment(frame):
    data = frame[["Z1", "Z4", "X", "Y", "Z3"]]
    tiers = BackgroundKnowledge().add_node_to_tier(NODES["Z1"], 0).add_node_to_tier(NODES["X"], 1)
    required = BackgroundKnowledge().add_required_by_node(NODES["Z1"], NODES["X"])
    closed = BackgroundKnowledge().add_forbidden_by_pattern(".*", "Z1")
    expected = ldp(data, "X", "Y", pretreatment="Z1", assume_no_hidden_confounders=True)
    assert 0 in expected.adjustment_set
    for knowledge in (tiers, required, closed):
        found = ldp(data, "X", "Y", background_knowledge=knowledge, assume_no_hidden_confounders=True)
        assert (found.adjustment_set, found.reasons) == (expected.adjustment_set, expected.reasons)


def test_a_forbidden_edge_alone_does_not_make_a_descendant_pretreatment(frame):
    knowledge = BackgroundKnowledge().add_forbidden_by_node(NODES["X"], NODES["Z6"])
    with pytest.warns(AdjplugWarning, match="Z6 through other columns"):
        found = ldp(frame, "X", "Y", background_knowledge=knowledge)
    assert NAMES.index("Z6") not in found.non_descendants


def test_a_required_effect_is_never_adjusted_for(frame):
    knowledge = BackgroundKnowledge().add_required_by_node(NODES["X"], NODES["Z1"])
    assert ldp(frame, "X", "Y", background_knowledge=knowledge).adjustment_set is None
    with pytest.raises(DataError, match="cannot affect Z1"):
        ldp(frame, "X", "Y", background_knowledge=knowledge, pretreatment=[Z1])


def knowing(required=(), forbidden=(), tiers=()):
    knowledge = BackgroundKnowledge()
    for a, b in required:
        knowledge.add_required_by_node(GraphNode(a), GraphNode(b))
    for a, b in forbidden:
        knowledge.add_forbidden_by_node(GraphNode(a), GraphNode(b))
    for place, tier in enumerate(tiers):
        for name in tier:
            knowledge.add_node_to_tier(GraphNode(name), place)
    return knowledge


def test_background_knowledge_gives_the_answer_of_the_options_that_it_stands_for(confounded):
    tiers = [["c", "site", "w", "m"], ["x"], ["y", "collider"]]
    knowledge = knowing([("w", "x"), ("c", "x"), ("c", "y")], [("w", "y"), ("w", "collider")], tiers)
    found = ldp(confounded, "x", "y", background_knowledge=knowledge)
    assert found.evidence.declared
    by_name = adjplug.ldp(confounded, "x", "y", tiers=tiers, require="c", instruments="w")
    assert {found.node_names[number]: reason for number, reason in found.reasons.items()} == by_name.reasons
    assert found.reasons == ldp(confounded, 0, 1, tiers=tiers, require=2, instruments="w").reasons


def test_a_cause_that_may_reach_the_outcome_another_way_is_no_instrument(confounded):
    knowledge = knowing([("w", "x")], [("w", "y"), ("y", "w")])
    evidence = ldp(confounded, "x", "y", background_knowledge=knowledge, pretreatment=["c", "site"]).evidence
    assert not evidence.declared


def test_audit_judges_the_set_as_given(confounded):
    knowledge = knowing([("c", "x"), ("c", "y")])
    found = audit(confounded, 0, 1, [3], instruments=4, background_knowledge=knowledge, categorical="site")
    assert (found.verdict, found.best_set) == ("refuted", (3,))
    assert 2 in found.omitted
    assert "x o-o y" in edges(found.G)
    assert audit(confounded, 0, 1, [2, "site"], instruments=4, tolerance=1).adjustment_set == (2, 3)


def test_effects_and_alternatives_come_from_the_array(confounded):
    array, names = confounded.assign(n=2).to_numpy(), [*confounded, "n"]
    found = ldp(array, 0, 1, node_names=names, pretreatment=[2, 3], assume_no_hidden_confounders=True, weights="n")
    effect = found.effect(array)
    assert (effect.estimate, effect.rows_used) == (pytest.approx(2, abs=0.1), 2 * len(array))
    assert effect.summary().startswith("x = 1, against 0, changes the mean of y")
    assert found.alternatives(array).loc[found.verdict, "estimate"] == effect.estimate
    with pytest.raises(DataError, match="in the order"):
        found.effect(confounded.assign(n=2)[names[::-1]])


def test_a_supported_set_with_no_effect_draws_no_tail(confounded):
    found = audit(confounded.assign(y=confounded.y - 2 * confounded.x), 0, 1, [2, 3], instruments=4, tolerance=1)
    assert found.verdict == "supported"
    assert "x o-o y" in edges(found.G)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"outcome": 10}, "from 0 to 9"),
        ({"outcome": -1}, "from 0 to 9"),
        ({"outcome": "x1"}, "Did you mean 'X1'"),
        ({"outcome": X}, "same column"),
        ({"node_names": ["a"] * 10}, "1 distinct names"),
        ({"data": np.zeros(30)}, "a row per sample"),
        ({"alhpa": 0.1}, "takes alhpa"),
        ({"indep_test": "fischerz"}, "cannot be used"),
    ],
)
def test_bad_arguments_are_refused(array, arguments, error):
    with pytest.raises((DataError, TypeError), match=error):
        ldp(**{"data": array, "exposure": X, "outcome": Y} | arguments)


def test_an_array_of_objects_with_text_and_gaps_works(frame):
    messy = frame.assign(Z8=np.where(frame["Z8"] > 0, "a", "b"), Z1=frame["Z1"].mask(frame.index % 50 == 0))
    assert ldp(messy.to_numpy(), X, Y).adjustment_set == ldp(frame, X, Y).adjustment_set


def test_fas_answers_in_numbers(records, trial):
    found = fas(records.to_numpy(), 0, 1, trial, node_names=list(records), show_progress=False)
    assert (found.verdict, found.adjustment_set) == ("compatible", (2,))
    assert edges(found.G) == {"x o-o y", "x o-o c", "y o-o c"}
    pd.testing.assert_frame_equal(
        found.estimate, adjplug.fas(records, "x", "y", trial).estimate, atol=0.01, check_names=False
    )


@pytest.mark.parametrize("search", [lambda *a: pc(a[0], 0.01, a[1]).G, lambda *a: fci(*a, alpha=0.01)[0]])
def test_pc_and_fci_can_use_our_tests_on_columns_that_break_their_own(search):
    rng = np.random.default_rng(0)
    site, noise = rng.integers(3, size=3_000), rng.standard_normal((2, 3_000))
    a, b = (site == 1) + noise  # no straight line through the codes sees this
    a[::20] = np.nan
    register_tests()
    graph = search(np.column_stack([np.ones(3_000), site, a, b]), "adjplug_auto")
    assert np.argwhere(np.triu(graph.graph)).tolist() == [[1, 2], [1, 3]]


def test_our_test_sees_a_dependence_that_sparse_strata_hide_from_chi_square():
    register_tests()
    data = np.random.default_rng(0).integers(2, size=(200, 32))
    data[:, 1] = data[:, 0]
    assert CIT(data, "chisq")(0, 1, range(2, 32)) == 1
    assert CIT(data, "adjplug_auto")(0, 1, range(2, 32)) < 0.05
