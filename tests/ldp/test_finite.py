"""Default settings on simulated and real rows."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import adjplug
from adjplug import Graph, Role, is_adjustment_set, simulate

ASSUME = {"assume_no_hidden_confounders": True}


def tally(dag, tables, **options):
    """How many of the sets are valid, and how many invalid."""
    graph = Graph.from_networkx(dag)
    sets = [adjplug.ldp(data, "X", "Y", **options).adjustment_set for data in tables]
    verdicts = [is_adjustment_set(graph, "X", "Y", z) for z in sets if z is not None]
    return verdicts.count(True), verdicts.count(False)


def noises(names, rows=5_000, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=list(names))


@pytest.mark.parametrize("butterfly", [False, True])
@pytest.mark.parametrize("m_structure", [False, True])
def test_the_slides_graphs(m_structure, butterfly):
    dag = simulate.ten_node_graph(m_structure=m_structure, butterfly=butterfly)
    tables = [simulate.linear_gaussian(dag, 5_000 * (1 + seed % 4), rng=seed) for seed in range(40)]
    valid, invalid = tally(dag, tables)
    assert (valid >= 38, invalid) == (True, 0)
    assert tally(dag, (data.drop(columns="Z1") for data in tables[:10])) == (0, 0)
    truth = simulate.true_roles(dag, "X", "Y", merge_post=True)
    roles = [adjplug.ldp(data, "X", "Y").partition for data in tables[:10]]
    assert np.mean([role.z == truth[name] for found in roles for name, role in found.items()]) >= 0.95


@pytest.mark.parametrize(("hidden", "expected"), [("B1", 8), ("B2", 8), ("M1", 8), ("M2", 8), ("Z5", 8), ("B3", 0)])
def test_hiding_one_variable(hidden, expected):
    """Without B3, B1's paths to the outcome cancel exactly, and only the other instruments give it away."""
    dag = simulate.ten_node_graph(m_structure=True, butterfly=True)
    tables = (simulate.linear_gaussian(dag, 10_000, rng=seed).drop(columns=hidden) for seed in range(8))
    assert tally(dag, tables) == (expected, 0)


def test_categories_whose_effects_do_not_add_up():
    dag = simulate.ten_node_graph(m_structure=True)
    tables = [simulate.linear_bernoulli(dag, 10_000, coefficient=1.5, rng=seed) for seed in range(5)]
    assert tally(dag, tables) == (5, 0)
    assert tally(dag, (data.drop(columns="Z1") for data in tables)) == (0, 0)


@pytest.mark.parametrize("name", ["fisherz", "linear"])
def test_tests_by_name(name):
    dag = simulate.ten_node_graph()
    assert tally(dag, [simulate.linear_gaussian(dag, 5_000, rng=0)], ci_test=name) == (1, 0)


@pytest.mark.parametrize("options", [{}, ASSUME, {"pretreatment": ["W", "Z"], **ASSUME}])
@pytest.mark.parametrize("extra", [0, 150])
def test_a_confounder_that_acts_through_its_square_is_kept(options, extra):
    data = noises(["W", "Z", "X", "Y", *range(extra)])
    data["X"] += data.W + data.Z**2
    data["Y"] += data.X + data.Z**2
    found = adjplug.ldp(data, "X", "Y", **options)
    assert (found.adjustment_set, found.partition["Z"]) == (("Z",), Role.CONFOUNDER)
    assert smf.ols(found.formula(), data.rename(columns=str)).fit().params["X"] == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("leak", ["W ** 2", "U ** 2", "W * X", "abs(W)"])
def test_no_witness_counts_whose_tie_to_the_outcome_is_curved(leak):
    data = noises("WVUXY")
    data["X"] += data.W + data.U
    data["Y"] += data.X + 0.5 * data.eval(leak)
    assert adjplug.ldp(data.drop(columns="U"), "X", "Y", pretreatment=["W", "V"]).adjustment_set is None


def test_an_effect_that_cancels_its_confounding_is_not_called_none():
    data = noises("CXY")
    data["X"] += data.C
    data["Y"] += 0.5 * data.X - data.C
    assert abs(data.X.corr(data.Y)) < 0.03
    assert adjplug.ldp(data, "X", "Y").adjustment_set is None
    assert adjplug.ldp(data, "X", "Y", **ASSUME).adjustment_set is None


def test_a_feeble_witness_asks_for_more_rows_and_more_rows_settle_it():
    data = noises("WXY", rows=200_000)
    data["X"] += 0.15 * data.W
    data["Y"] += data.X
    few, many = (adjplug.ldp(data.head(rows), "X", "Y", pretreatment="W") for rows in (2_000, 200_000))
    assert (few.adjustment_set, "Add rows" in few.advice) == (None, True)
    assert (many.adjustment_set, many.evidence.witness) == ((), "W")


def test_the_bias_bound_covers_a_faint_hidden_confounder():
    covered = []
    for seed in range(60):
        data = noises("WUXY", seed=seed)
        data["X"] += data.W + 0.25 * data.U
        data["Y"] += data.X + 0.25 * data.U
        bias = 0.25**2 / data.X.var() * data.X.std() / data.Y.std()
        if evidence := adjplug.ldp(data.drop(columns="U"), "X", "Y", pretreatment="W").evidence:
            covered.append(evidence.bias_bound >= bias)
    assert len(covered) > 20
    assert np.mean(covered) >= 0.9


def test_under_the_assumption_a_forgotten_confounder_stays_and_instruments_and_mediators_go():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    found = adjplug.ldp(data, "X", "Y", pretreatment=["Z4", "Z5", "Z8"], **ASSUME)
    assert found.adjustment_set == ("Z1", "Z4")
    assert found.taken_as_later == ("Z2", "Z3", "Z6")
    assert "Z2, Z3, Z6" in found.summary()


def test_the_assumption_gives_the_optimal_set_or_the_candidates():
    data = simulate.linear_gaussian(simulate.ten_node_graph(butterfly=True), 5_000, rng=0)
    assert adjplug.ldp(data, "X", "Y", **ASSUME).adjustment_set == ("B2", "B3", "Z1", "Z4")
    triangle = simulate.linear_gaussian(nx.DiGraph(["CX", "CY", "XY"]), 5_000, unit_coefficients=False, rng=0)
    found = adjplug.ldp(triangle, "X", "Y", **ASSUME)
    assert (found.adjustment_set, found.candidate_sets) == (None, ((), ("C",)))
    assert adjplug.ldp(triangle, "X", "Y", pretreatment="C", **ASSUME).verdict == "assumed"


def test_a_confounder_that_fixes_the_exposure_gives_no_set():
    data = noises("Y").assign(site=np.arange(5_000) % 4)
    data["X"] = data.site > 1
    data["Y"] += data.site
    found = adjplug.ldp(data, "X", "Y", pretreatment="site", **ASSUME)
    assert (found.adjustment_set, "exact function of site" in found.advice) == (None, True)


def test_resampling_tells_firm_members_from_bystanders():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    found = adjplug.ldp(data, "X", "Y", resamples=10)
    assert found.answered_share == 1
    assert found.to_frame().in_set[["Z1", "Z3"]].tolist() == [1, 0]
    assert found.stability.same_role["Z1"] == 1
    assert adjplug.ldp(data.head(250), "X", "Y", resamples=10).answered_share < 1


def test_a_near_copy_of_the_exposure_does_not_explain_the_effect_away():
    data = noises("CXY")
    data["X"] = data.C + 0.01 * data.X
    data["Y"] += data.X
    assert adjplug.ldp(data, "X", "Y", pretreatment="C").adjustment_set is None


def test_many_faint_confounders_are_kept_together():
    kept = []
    for seed in range(10):
        data = noises([*range(40), "X", "Y"], rows=1_500, seed=seed)
        faint = 0.06 * data[list(range(40))].sum(axis=1)
        data["X"] += faint
        data["Y"] += data.X + faint
        kept.append(len(adjplug.ldp(data, "X", "Y", pretreatment=range(40), **ASSUME).adjustment_set))
    assert np.mean(kept) > 35


def test_an_undeclared_column_cannot_explain_the_effect_away():
    """M is a mediator, but its two paths from A cancel, so the data makes it look like a confounder."""
    data = noises("AXMY")
    data["X"] += data.A
    data["M"] += data.X - data.A
    data["Y"] += data.M
    assert adjplug.ldp(data, "X", "Y", pretreatment="A").adjustment_set != ("M",)
