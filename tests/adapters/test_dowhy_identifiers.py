import copy

import dowhy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from dowhy.causal_estimator import estimate_effect as stock_estimate_effect
from dowhy.causal_estimators.linear_regression_estimator import LinearRegressionEstimator
from dowhy.causal_refuters import refute_data_subset, refute_placebo_treatment
from dowhy.causal_refuters import refute_estimate as stock_refute_estimate
from scipy.special import ndtr

from adjplug import DataError, Graph, NotIdentifiedError, simulate
from adjplug.dowhy import (
    CausalModel,
    FASIdentifier,
    GraphIdentifier,
    LDPIdentifier,
    estimate_effect,
    refute_audit,
    refute_estimate,
    register,
    unregister,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:dowhy", "ignore::FutureWarning:dowhy")
REGRESSION, WEIGHTING = "backdoor.linear_regression", "backdoor.propensity_score_weighting"
ASSUMED = {"method_name": "ldp", "assume_no_hidden_confounders": True}


@pytest.fixture
def ten_nodes():
    return simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)


def test_ldp_needs_no_graph(ten_nodes):
    model = CausalModel(ten_nodes, "X", "Y")
    estimand = model.identify_effect(method_name="ldp")
    assert estimand.result.verdict == "supported"
    assert "Z1" in estimand.get_backdoor_variables()
    assert "chosen by LDP" in str(estimand)
    assert model.estimate_effect(estimand, REGRESSION).value == pytest.approx(2, abs=0.05)


def test_fas_needs_no_graph(records, trial):
    model = CausalModel(records, "x", "y")
    estimand = model.identify_effect(method_name="fas", trial=trial)
    assert estimand.adjustment_set == ("c",)
    assert model.estimate_effect(estimand, WEIGHTING).value == pytest.approx(0.2, abs=0.04)


def test_no_set_is_an_error_even_when_told_to_proceed(ten_nodes, records, trial):
    model = CausalModel(ten_nodes.drop(columns="Z1"), "X", "Y", proceed_when_unidentifiable=True)
    with pytest.raises(NotIdentifiedError, match="assume_no_hidden_confounders") as refusal:
        model.identify_effect(method_name="ldp", proceed_when_unidentifiable=True)
    assert refusal.value.result.verdict == "undetermined"
    model = CausalModel(records.drop(columns="c"), "x", "y", proceed_when_unidentifiable=True)
    with pytest.raises(NotIdentifiedError) as refusal:
        model.identify_effect(method_name="fas", trial=trial)
    assert refusal.value.result.verdict == "none_exists"


def test_common_causes_count_as_pretreatment_but_assume_nothing(confounded):
    model = CausalModel(confounded[["x", "y", "c", "site"]], "x", "y", common_causes=("c", "site"))
    with pytest.raises(NotIdentifiedError):
        model.identify_effect(method_name="ldp")
    estimand = model.identify_effect(**ASSUMED)
    assert (estimand.result.verdict, estimand.adjustment_set) == ("assumed", ("c", "site"))


def test_dowhy_s_own_methods_are_untouched(confounded):
    values = []
    for kind in (CausalModel, dowhy.CausalModel):
        model = kind(confounded.copy(), "x", "y", common_causes=["c"], instruments=["w"], effect_modifiers=["m"])
        estimand = model.identify_effect(method_name="minimal-adjustment")
        found = [model.estimate_effect(estimand, name) for name in (REGRESSION, "iv.instrumental_variable")]
        refuted = model.refute_estimate(estimand, found[0], "data_subset_refuter", num_simulations=2, random_seed=0)
        values.append([found[0].value, found[1].value, refuted.new_effect, type(found[0].estimator)])
    assert values[0] == values[1]


def test_what_dowhy_wrote_into_the_frame_is_neither_reused_nor_searched(confounded):
    stock = dowhy.CausalModel(confounded, "x", "y", common_causes=["m"])
    assert stock.estimate_effect(stock.identify_effect(), WEIGHTING).value > 2.6
    model = CausalModel(confounded, "x", "y", common_causes=["c", "site"])
    estimand = model.identify_effect(**ASSUMED)
    assert "propensity_score" in confounded
    assert "propensity_score" not in estimand.result.partition
    assert model.estimate_effect(estimand, WEIGHTING).value == pytest.approx(2, abs=0.1)


def test_a_graph_s_effect_modifiers_do_not_bypass_the_set(confounded):
    wrong = nx.DiGraph([("x", "y"), ("collider", "y")])
    model = CausalModel(confounded, "x", "y", graph=wrong)
    estimand = model.identify_effect(**ASSUMED, pretreatment=["c", "site"])
    assert model.estimate_effect(estimand, REGRESSION).value == pytest.approx(2, abs=0.1)
    with pytest.raises(NotIdentifiedError, match="effect modifiers collider"):
        model.estimate_effect(estimand, REGRESSION, effect_modifiers=["collider"])


def test_a_declared_column_may_modify_the_effect(confounded):
    model = CausalModel(confounded.assign(sex=confounded.index % 2), "x", "y", common_causes=["c", "site", "sex"])
    found = model.estimate_effect(model.identify_effect(**ASSUMED), REGRESSION, effect_modifiers=["sex"])
    assert found.conditional_estimates.tolist() == pytest.approx([2, 2], abs=0.15)


def test_a_column_that_the_evidence_shows_to_be_idle_may_modify_the_effect(ten_nodes):
    model = CausalModel(ten_nodes, "X", "Y", common_causes=["Z8"])
    estimand = model.identify_effect(method_name="ldp")
    assert "Z8" not in estimand.adjustment_set
    assert model.estimate_effect(estimand, REGRESSION, effect_modifiers=["Z8"]).value == pytest.approx(2, abs=0.05)


def test_a_pretreatment_collider_may_not():
    dag = simulate.ten_node_graph(m_structure=True)
    model = CausalModel(simulate.linear_gaussian(dag, 10_000, rng=0).drop(columns=["M1", "M2"]), "X", "Y", None, ["M3"])
    estimand = model.identify_effect(method_name="ldp", ci_test=simulate.oracle(dag))
    with pytest.raises(NotIdentifiedError, match="effect modifiers M3"):
        model.estimate_effect(estimand, REGRESSION, effect_modifiers=["M3"])


def test_a_confounder_that_acts_through_its_square_is_adjusted_through_it():
    rng = np.random.default_rng(0)
    c, noise_x, noise_y = rng.standard_normal((3, 4_000))
    data = pd.DataFrame({"c": c, "x": c**2 + noise_x}).assign(y=lambda d: 2 * d["x"] + c**2 + noise_y)
    model = CausalModel(data, "x", "y", common_causes=["c"])
    assert model.estimate_effect(model.identify_effect(**ASSUMED), REGRESSION).value == pytest.approx(2, abs=0.06)


def test_frequency_weights_reach_the_estimate(records, trial):
    grouped = records.value_counts().reset_index(name="n")
    expanded = estimate_effect(records, FASIdentifier(records, trial).identify_effect(None, "x", "y"), WEIGHTING)
    estimand = FASIdentifier(grouped, trial, weights="n").identify_effect(None, "x", "y")
    assert estimate_effect(grouped, estimand, WEIGHTING).value == pytest.approx(expanded.value, abs=1e-4)
    with pytest.raises(DataError, match="freq_weights"):
        estimate_effect(grouped.assign(n=grouped["n"] * 10**6), estimand, WEIGHTING)


def test_integer_names_work(ten_nodes):
    data = ten_nodes.set_axis(range(10), axis=1)
    model = CausalModel(data, *ten_nodes.columns.get_indexer(["X", "Y"]))
    found = model.estimate_effect(model.identify_effect(method_name="ldp"), REGRESSION)
    assert found.value == pytest.approx(2, abs=0.05)


def test_the_functional_api_takes_the_estimand(ten_nodes):
    estimand = LDPIdentifier(ten_nodes).identify_effect(None, ["X"], ["Y"], observed_nodes=["X", "Y"])
    estimator = LinearRegressionEstimator(copy.deepcopy(estimand))
    found = stock_estimate_effect(ten_nodes, "X", "Y", "backdoor", estimator, method_params={})
    assert found.value == pytest.approx(2, abs=0.05)
    assert found.value == pytest.approx(estimate_effect(ten_nodes, estimand, REGRESSION).value)
    subset = refute_data_subset(ten_nodes, found.target_estimand, found, num_simulations=2)
    assert subset.new_effect == pytest.approx(2, abs=0.05)


def test_dowhy_s_refuters_take_our_estimate_with_the_raw_frame(confounded):
    estimand = LDPIdentifier(confounded, pretreatment=["c", "site"], assume_no_hidden_confounders=True).identify_effect(
        None, "x", "y"
    )
    found = estimate_effect(confounded, estimand, WEIGHTING)
    np.random.seed(0)
    placebo = refute_placebo_treatment(confounded, estimand, found, ["x"], num_simulations=5)
    assert placebo.new_effect == pytest.approx(0, abs=0.1)
    assert refute_estimate(found, "data_subset_refuter", num_simulations=3).new_effect == pytest.approx(2, abs=0.1)


def test_dowhy_s_own_estimators_are_kept_from_what_they_would_misread(confounded):
    identifier = LDPIdentifier(confounded, pretreatment=["c", "site"], assume_no_hidden_confounders=True)
    estimator = LinearRegressionEstimator(identifier.identify_effect(None, "x", "y"))
    with pytest.raises(DataError, match="codes in site"):
        stock_estimate_effect(confounded, "x", "y", "backdoor", estimator, method_params={})


def test_register_adds_the_methods_to_the_stock_class_and_is_undone(ten_nodes):
    before = dict(vars(dowhy.CausalModel))
    model = dowhy.CausalModel(ten_nodes, "X", "Y")
    with register():
        register()
        estimand = model.identify_effect(method_name="ldp")
        assert model.estimate_effect(estimand, REGRESSION).value == pytest.approx(2, abs=0.05)
        assert model.identify_effect().get_backdoor_variables() == []
    assert dict(vars(dowhy.CausalModel)) == before
    unregister()
    with pytest.raises(ValueError, match="ldp"):
        model.identify_effect(method_name="ldp")


@pytest.mark.parametrize(
    ("pair", "options", "error"),
    [
        ((["X", "Z7"], "Y"), {}, "one treatment"),
        (("X", "y"), {}, "Did you mean 'Y'"),
        (("X", "Y"), {"estimand_type": "nonparametric-nde"}, "total effect"),
    ],
)
@pytest.mark.filterwarnings("ignore:1 variables are assumed unobserved")
def test_other_questions_are_refused(ten_nodes, pair, options, error):
    with pytest.raises(ValueError, match=error):
        CausalModel(ten_nodes, *pair).identify_effect(method_name="ldp", **options)


@pytest.fixture
def learnable():
    dag = nx.DiGraph([("w", "x"), ("v", "c"), ("u", "c"), ("c", "x"), ("c", "y"), ("x", "y"), ("m", "y")])
    # With unit noise on x, the tie between c and x would cancel given y.
    noise = np.random.default_rng(0)
    return simulate.sample(dag, lambda node, parents: sum(parents) + noise.normal(0, 0.5 if node == "x" else 1, 5_000))


@pytest.mark.parametrize("search", [pc, fci])
def test_the_output_of_pc_or_fci_gives_an_estimand(learnable, search):
    learned = search(learnable.to_numpy(), alpha=0.01, show_progress=False)
    model = CausalModel(learnable, "x", "y", graph=learned)
    estimand = model.identify_effect()
    assert set(estimand.adjustment_set) == {"c", "m"}
    assert model.estimate_effect(estimand, REGRESSION).value == pytest.approx(1, abs=0.05)
    functional = GraphIdentifier(learnable.columns).identify_effect(learned, ["x"], ["y"])
    assert functional.adjustment_set == estimand.adjustment_set


def test_a_learned_graph_that_cannot_orient_the_pair_gives_no_estimand(learnable):
    data = learnable[["x", "y", "c"]]
    with pytest.raises(NotIdentifiedError, match="CPDAG"):
        CausalModel(data, "x", "y", graph=pc(data.to_numpy(), show_progress=False)).identify_effect()


def test_a_graph_s_nodes_must_be_columns_or_latent(learnable):
    with pytest.raises(DataError, match="nodes q are not in the data"):
        CausalModel(learnable, "x", "y", graph=Graph([("x", "y"), ("q", "x")]))
    hidden = Graph([("x", "y"), ("q", "x"), ("q", "y")], latent="q")
    with pytest.raises(NotIdentifiedError):
        CausalModel(learnable, "x", "y", graph=hidden).identify_effect()


def test_default_names_that_are_also_the_columns_in_another_order_are_refused(learnable):
    data = learnable[["w", "x", "c", "y"]].set_axis(["X2", "X1", "X3", "X4"], axis=1)
    with pytest.raises(DataError, match="ambiguous"):
        CausalModel(data, "X1", "X4", graph=pc(data.to_numpy(), show_progress=False))


def instrumented(hidden=0.0, rows=4_000):
    """The effect is 1. `w` is an instrument, and `sham` shares the confounders without being affected."""
    rng = np.random.default_rng(0)
    w, c, u, noise, other = rng.standard_normal((5, rows))
    x = (w + c + hidden * u + rng.standard_normal(rows) > 0).astype(int)
    return pd.DataFrame({"x": x, "y": x + c + hidden * u + noise, "w": w, "c": c, "sham": c + hidden * u + other})


def test_dowhy_s_instruments_can_refute_the_assumption():
    data = instrumented(hidden=1.5).drop(columns="sham")
    assert CausalModel(data, "x", "y", common_causes=["c"]).identify_effect(**ASSUMED).result.verdict == "assumed"
    with register():
        for kind in (CausalModel, dowhy.CausalModel):
            with pytest.raises(NotIdentifiedError, match="Refuted"):
                kind(data, "x", "y", None, ["c"], ["w"]).identify_effect(**ASSUMED)


def test_what_the_analyst_knows_reaches_the_method(records, trial):
    model = CausalModel(instrumented(), "x", "y")
    estimand = model.identify_effect(**ASSUMED, tiers=[["c", "w"], ["x"], ["sham"]], require="w", tolerance=0.3)
    assert (estimand.adjustment_set, estimand.result.tolerance) == (("c", "w"), pytest.approx(0.3))
    with pytest.raises(NotIdentifiedError, match="sham"):
        CausalModel(instrumented(1.5), "x", "y", None, ["c"]).identify_effect(**ASSUMED, negative_controls="sham")
    with pytest.raises(NotIdentifiedError):
        CausalModel(records, "x", "y").identify_effect(method_name="fas", trial=trial, forbid="c")


@pytest.mark.parametrize("arms", [(0, 1), (1, 0)])
def test_intervals_and_tests_allow_for_the_doubt_about_the_set(arms):
    data = instrumented().drop(columns="sham").assign(y=lambda rows: rows.y - 0.8 * rows.x)
    model = CausalModel(data, "x", "y", common_causes=["c"], instruments=["w"])
    estimand, options = model.identify_effect(method_name="ldp"), {"control_value": arms[0], "treatment_value": arms[1]}
    effect = estimand.result.effect(data, reference=arms[0], arm=arms[1])
    ours = model.estimate_effect(estimand, "backdoor.adjplug", **options)
    assert (ours.value, *ours.get_confidence_intervals()) == pytest.approx(
        (effect.estimate, effect.lower, effect.upper)
    )
    assert ours.test_stat_significance()["p_value"] == pytest.approx(effect.p_value)
    for method in (REGRESSION, WEIGHTING):
        found = model.estimate_effect(estimand, method, method_params={"num_simulations": 30}, **options)
        interval, error = np.ravel(found.get_confidence_intervals()), found.get_standard_error()
        assert np.ptp(interval) > 1.2 * 3.92 * error
        assert interval == pytest.approx((effect.lower, effect.upper), abs=0.08)
        assert found.test_stat_significance()["p_value"] > 100 * 2 * ndtr(-abs(found.value) / error)


@pytest.mark.parametrize(("members", "refuted"), [(["Z1"], False), (["Z4"], True)])
def test_the_audit_refutes_dowhy_s_own_estimands(ten_nodes, members, refuted):
    model = CausalModel(ten_nodes, "X", "Y", common_causes=members)
    estimand = model.identify_effect()
    found = model.estimate_effect(estimand, REGRESSION)
    (functional,) = stock_refute_estimate(ten_nodes, estimand, found, refuters=[refute_audit])
    for refutation in (model.refute_estimate(estimand, found, method_name="audit"), functional):
        assert refutation.refutation_result["is_statistically_significant"] == refuted
        assert (refutation.refutation_result["p_value"] < 0.01) == refuted
        assert ("Refuted" if refuted else "Supported") in str(refutation)


def test_the_audit_of_our_estimand_takes_new_knowledge_and_not_the_assumption():
    model = CausalModel(instrumented(1.5), "x", "y", common_causes=["c"])
    estimand = model.identify_effect(**ASSUMED)
    found = model.estimate_effect(estimand, REGRESSION)
    assert model.refute_estimate(estimand, found, "audit").result.verdict != "assumed"
    assert refute_estimate(found, "audit", instruments="w").result.verdict == "refuted"


def test_the_audit_reads_dowhy_s_instruments_and_needs_a_set():
    model = CausalModel(instrumented(1.5).drop(columns="sham"), "x", "y", common_causes=["c"], instruments=["w"])
    estimand = model.identify_effect()
    assert model.refute_estimate(estimand, None, "audit").result.verdict == "refuted"
    found = model.estimate_effect(estimand, "iv.instrumental_variable")
    with pytest.raises(ValueError, match="adjustment set"):
        model.refute_estimate(estimand, found, "audit")
