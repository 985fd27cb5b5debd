"""Trials, clusters, surveys and times to an event through both layers, against the plain Python calls."""

import pickle

import dowhy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from causallearn.graph.GraphNode import GraphNode
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from scipy.special import expit

import adjplug
from adjplug import DataError, Survival, Trial, causallearn
from adjplug.dowhy import CausalModel, refute_estimate, register

ASSUMED = {"assume_no_hidden_confounders": True}
OURS, REGRESSION = "backdoor.adjplug", "backdoor.linear_regression"
ARMS = {"arm": 1, "reference": 0}
TRIALS = {
    "small": lambda c: Trial({0: {0: 33, 1: 17}, 1: {0: 18, 1: 32}}),
    "effect": lambda c: Trial.from_effect("RR", 1.5, (1.35, 1.67), **ARMS, marginals={c: {0: 0.45, 1: 0.55}}),
    "risks": lambda c: Trial.from_risks({0: (0.4, (0.37, 0.43)), 1: (0.6, (0.57, 0.63))}),
    "adherence": lambda c: Trial({0: {0: 600, 1: 400}, 1: {0: 450, 1: 550}}, adherence={1: 0.75}),
    "subgroups": lambda c: Trial.from_effect(
        "RD", 0.2, (0.15, 0.25), **ARMS, subgroups={c: {0: (0.2, (0.13, 0.27)), 1: (0.2, (0.13, 0.27))}}
    ),
}


def numbers(found):
    if hasattr(found, "value"):
        return [found.value, *np.ravel(found.get_confidence_intervals())]
    return [found.estimate, found.lower, found.upper]


def width(found):
    return np.ptp(numbers(found)[1:])


def identified(data, outcome="y", baseline=("c",), **design):
    model = CausalModel(data, "x", outcome, common_causes=baseline, **design)
    return model, model.identify_effect(method_name="ldp", **ASSUMED)


@pytest.fixture
def schools():
    """x raises y by 1, and goes to whole schools."""
    rng, school = np.random.default_rng(0), np.repeat(np.arange(60), 25)
    level, luck = rng.standard_normal((2, 60))
    x, c = (rng.random(60) < expit(0.5 * level))[school].astype(int), level[school] + rng.standard_normal(1_500)
    return pd.DataFrame({"school": school, "x": x, "y": x + c + luck[school] + rng.standard_normal(1_500), "c": c})


@pytest.fixture
def survey():
    """x raises y by 1 in the population, and by about 1.5 in the sample."""
    rng = np.random.default_rng(0)
    c, old = rng.standard_normal(2_400), rng.random(2_400) < 0.75
    x = (rng.random(len(c)) < expit(c)).astype(int)
    design = {
        "weight": np.where(old, 100.0, 300.0),
        "strata": np.arange(len(c)) % 20,
        "block": np.arange(len(c)) // 1200,
    }
    return pd.DataFrame(design | {"x": x, "y": 2 * x * old + c + rng.standard_normal(len(c)), "c": c})


@pytest.fixture
def cohort():
    """x lowers the hazard. `frail` confounds nothing, but explains censoring."""
    rng = np.random.default_rng(0)
    c, frail = rng.standard_normal((2, 1_500))
    x = (rng.random(len(c)) < expit(c)).astype(int)
    dies, leaves = rng.exponential([8 * np.exp(0.6 * x - 0.7 * c - 0.4 * frail), 14 * np.exp(-0.4 * frail)])
    return pd.DataFrame({"years": np.fmin(dies, leaves), "died": dies < leaves, "x": x, "c": c, "frail": frail})


@pytest.mark.parametrize("form", TRIALS)
def test_every_form_of_trial_gives_the_plain_call_s_numbers(records, form):
    plain = adjplug.fas(records, "x", "y", TRIALS[form]("c"))
    model = CausalModel(records, "x", "y")
    estimand = model.identify_effect(method_name="fas", trial=TRIALS[form]("c"))
    by_number = causallearn.fas(records.to_numpy(), 0, 1, TRIALS[form](2))
    assert (estimand.adjustment_set, by_number.adjustment_set, by_number.verdict) == (("c",), (2,), plain.verdict)
    for units, target in {"ate": "all", "att": "treated", "trial": "trial"}.items():
        expected = numbers(plain.effect(records, target=target))
        assert numbers(model.estimate_effect(estimand, OURS, target_units=units)) == expected
        assert numbers(by_number.effect(records.to_numpy(), target=target)) == pytest.approx(expected, abs=0.005)


def test_a_trial_moves_the_estimate_and_its_refits_but_no_placebo(records):
    model = CausalModel(records, "x", "y")
    trial = Trial({0: {0: 640, 1: 360}, 1: {0: 410, 1: 590}}, marginals={"c": {0: 0.55, 1: 0.45}})
    estimand = model.identify_effect(method_name="fas", trial=trial)
    regression = model.estimate_effect(estimand, REGRESSION)
    assert estimand.result.verdict == "compatible"
    assert width(regression) > 1.2 * 2 * 1.96 * regression.get_standard_error()[0]
    for units in ("ate", "trial"):
        estimate = model.estimate_effect(estimand, OURS, target_units=units)
        assert estimate.value > regression.value + 0.004
        same = refute_estimate(estimate, "random_common_cause", num_simulations=3)
        assert (same.estimated_effect, same.new_effect) == pytest.approx((estimate.value,) * 2, abs=0.002)
        assert abs(refute_estimate(estimate, "placebo_treatment_refuter", num_simulations=20).new_effect) < 0.005
    with pytest.raises(DataError, match=r"backdoor\.adjplug"):
        model.estimate_effect(estimand, REGRESSION, target_units="trial")


def test_a_benchmark_carries_over_by_column_number(records, trial):
    records["other"] = records.y + np.random.default_rng(1).standard_normal(len(records))
    plain = adjplug.fas(records, "x", "y", trial, forbid="other").carry_over(records, "other")
    found = causallearn.fas(records.to_numpy(), 0, 1, trial, forbid=4).carry_over(records.to_numpy(), 4)
    assert numbers(found) == pytest.approx(numbers(plain), abs=0.005)


@pytest.mark.parametrize("design", [{"cluster": "school"}, {}], ids=["declared", "found"])
def test_no_estimator_counts_a_cluster_s_rows_as_independent(schools, design):
    model, estimand = identified(schools, **design)
    assert estimand.design == {"cluster": "school"}
    ours = model.estimate_effect(estimand, OURS)
    assert numbers(ours) == numbers(
        adjplug.ldp(schools, "x", "y", pretreatment="c", **ASSUMED, **design).effect(schools)
    )
    for method in (REGRESSION, "backdoor.propensity_score_weighting"):
        found = model.estimate_effect(estimand, method, method_params={"num_simulations": 30})
        assert width(found) == pytest.approx(width(ours), rel=0.3)
    assert width(model.estimate_effect(estimand, OURS, target_units=lambda rows: rows.c > -9)) > 0.8 * width(ours)
    with pytest.raises(DataError, match="cluster='school'"):
        model.estimate_effect(estimand, "backdoor.econml.dml.LinearDML")
    with pytest.raises(DataError, match="cluster='school'"):
        dowhy.CausalModel(schools, "x", "y").estimate_effect(estimand, REGRESSION)


def test_a_regression_s_error_is_the_usual_one_for_clusters(schools):
    model = CausalModel(schools, "x", "y", common_causes=["c"], cluster="school")
    found = model.estimate_effect(model.identify_effect(), REGRESSION)
    fit = smf.ols("y ~ x + c", schools).fit(cov_type="cluster", cov_kwds={"groups": schools.school})
    assert [found.value, *found.get_standard_error()] == pytest.approx([fit.params.x, fit.bse.x], rel=0.002)
    with pytest.raises(DataError, match="without the model's cluster"):
        model.estimate_effect(dowhy.CausalModel(schools, "x", "y", common_causes=["c"]).identify_effect(), REGRESSION)


def test_a_graph_and_a_registered_model_take_the_design_too(schools):
    expected = width(identified(schools)[1].result.effect(schools))
    graph = adjplug.Graph.from_networkx(nx.DiGraph([("c", "x"), ("c", "y"), ("x", "y")]))
    with register():
        for model in (
            CausalModel(schools, "x", "y", graph=graph, cluster="school"),
            dowhy.CausalModel(schools, "x", "y", common_causes=["c"], cluster="school"),
        ):
            assert width(model.estimate_effect(model.identify_effect(), OURS)) == pytest.approx(expected, rel=0.05)


def test_refuters_draw_whole_clusters(schools, monkeypatch):
    model, estimand = identified(schools, cluster="school")
    estimate, frames = model.estimate_effect(estimand, REGRESSION), []
    fit = type(estimate.estimator).fit
    monkeypatch.setattr(
        type(estimate.estimator), "fit", lambda self, rows, **kw: frames.append(rows) or fit(self, rows, **kw)
    )
    for refuter, expected in {
        "data_subset": estimate.value,
        "bootstrap": estimate.value,
        "placebo_treatment": 0,
    }.items():
        found = model.refute_estimate(estimand, estimate, f"{refuter}_refuter", num_simulations=20)
        assert found.new_effect == pytest.approx(expected, abs=0.2)
        assert (frames[-1].adjplug_unit.value_counts() % 25 == 0).all()
    assert (frames[-1].groupby("adjplug_unit").placebo.nunique() == 1).all()
    with pytest.raises(DataError, match="clusters or weights"):
        refute_estimate(estimate, "add_unobserved_common_cause", simulation_method="e-value")
    with pytest.raises(DataError, match=r"adjplug\.dowhy\.refute_estimate"):
        dowhy.CausalModel(schools, "x", "y").refute_estimate(estimand, estimate, "data_subset_refuter")
    assert refute_estimate(estimate, "audit").result.design == {"cluster": "school"}


def test_a_survey_s_estimates_are_for_its_population(survey):
    design = {"survey_weights": "weight", "strata": "strata", "sampling_units": "block"}
    model, estimand = identified(survey, **design)
    ours = model.estimate_effect(estimand, OURS)
    assert numbers(ours) == numbers(adjplug.ldp(survey, "x", "y", pretreatment="c", **ASSUMED, **design).effect(survey))
    for method in (
        "linear_regression",
        "propensity_score_weighting",
        "doubly_robust",
        "propensity_score_stratification",
    ):
        assert model.estimate_effect(estimand, f"backdoor.{method}").value == pytest.approx(1, abs=0.2)
    regression = model.estimate_effect(estimand, REGRESSION)
    with pytest.raises(DataError, match="survey weights"):
        model.estimate_effect(estimand, "backdoor.distance_matching")
    by_bootstrap = regression.get_standard_error("bootstrap", num_simulations=60)
    assert by_bootstrap == pytest.approx(regression.get_standard_error()[0], rel=0.2)  # two units a stratum
    assert refute_estimate(ours, "data_subset_refuter", num_simulations=3).new_effect == pytest.approx(1, abs=0.2)
    array, by_number = survey.to_numpy(), {"survey_weights": 0, "strata": 1, "sampling_units": "X3"}
    found = causallearn.ldp(array, 3, 4, pretreatment=5, **ASSUMED, **by_number)
    assert found.design == by_number | {"sampling_units": 2}
    assert numbers(found.effect(array)) == pytest.approx(numbers(ours), abs=0.01)


def test_column_0_is_a_cluster_and_false_is_none(schools):
    array = schools.to_numpy()
    counted, ignored = (causallearn.audit(array, 1, 2, [3], cluster=one, **ASSUMED) for one in (0, False))
    assert (counted.design, ignored.design) == ({"cluster": 0}, {})
    assert width(counted.effect(array)) > 2 * width(ignored.effect(array))
    assert "60 clusters of X1" in counted.summary()


@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio", "restricted_mean", "hazard_ratio"])
def test_each_measure_of_a_time_to_an_event_is_the_plain_call_s(cohort, measure):
    outcome, array = Survival("years", "died", horizon=5), cohort.to_numpy(float)
    plain = adjplug.ldp(cohort, "x", outcome, pretreatment=["c", "frail"], **ASSUMED).effect(cohort, measure=measure)
    model, estimand = identified(cohort, outcome, ["c", "frail"])
    estimate = model.estimate_effect(estimand, OURS, method_params={"measure": measure})
    assert numbers(estimate) == numbers(plain)
    assert estimate.effect.curves.equals(plain.curves)
    found = causallearn.ldp(array, 2, Survival(0, 1, horizon=5), pretreatment=[3, 4], **ASSUMED)
    frame = pd.DataFrame(array)  # the folds depend on the order of the columns' names
    plain = adjplug.ldp(frame, 2, Survival(0, 1, horizon=5), pretreatment=[3, 4], **ASSUMED)
    assert numbers(found.effect(array, measure=measure)) == numbers(plain.effect(frame, measure=measure))


def test_a_time_to_an_event_is_refuted_on_its_own_scale_or_refused(cohort):
    model = CausalModel(cohort, "x", Survival("years", "died"), common_causes=["c", "frail"])
    estimand = model.identify_effect()
    estimate = model.estimate_effect(estimand, OURS, method_params={"measure": "hazard_ratio"})
    assert "hazard of died" in str(estimate)
    placebo = refute_estimate(estimate, "placebo_treatment_refuter", num_simulations=4)
    assert placebo.new_effect == pytest.approx(1, abs=0.1)
    assert not placebo.refutation_result["is_statistically_significant"]
    for refuter in ("data_subset_refuter", "bootstrap_refuter", "random_common_cause"):
        assert refute_estimate(estimate, refuter, num_simulations=3).new_effect == pytest.approx(
            estimate.value, abs=0.08
        )
    assert refute_estimate(estimate, "audit").result.outcome.time == "years"
    for refuter in ("dummy_outcome_refuter", "add_unobserved_common_cause"):
        with pytest.raises(DataError, match="not censored"):
            refute_estimate(estimate, refuter)
    for holder in (model, dowhy.CausalModel(cohort, "x", "years"), dowhy.CausalModel(cohort, "x", "died")):
        with pytest.raises(DataError, match="censoring"):
            holder.estimate_effect(estimand, REGRESSION)


@pytest.mark.filterwarnings("ignore::adjplug.errors.AdjplugWarning")
def test_a_time_to_an_event_takes_a_graph_a_trial_and_background_knowledge(cohort):
    outcome, edges = Survival("years", "died", horizon=5), [("c", "x"), ("c", "died"), ("x", "died")]
    for graph in (nx.DiGraph(edges), adjplug.Graph.from_networkx(nx.DiGraph(edges))):
        model = CausalModel(cohort, "x", outcome, graph=graph)
        assert model.estimate_effect(model.identify_effect(), OURS).value == pytest.approx(-0.16, abs=0.07)
    trial = Trial.from_effect("HR", 0.6, (0.48, 0.75), **ARMS)
    model = CausalModel(cohort, "x", outcome, common_causes=["c", "frail"])
    estimand = model.identify_effect(method_name="fas", trial=trial)
    estimate = model.estimate_effect(estimand, OURS, target_units="trial", method_params={"measure": "hazard_ratio"})
    assert numbers(estimate) == numbers(estimand.result.effect(cohort, measure="hazard_ratio", target="trial"))
    assert refute_estimate(estimate, "placebo_treatment_refuter", num_simulations=3).new_effect == pytest.approx(
        1, abs=0.15
    )

    knowledge = BackgroundKnowledge()
    for name, tier in zip(cohort, [2, 3, 1, 0, 0], strict=True):
        knowledge.add_node_to_tier(GraphNode(name), tier)
    found = pickle.loads(
        pickle.dumps(causallearn.fas(cohort, 2, Survival(0, "died", horizon=5), trial, background_knowledge=knowledge))
    )
    assert (found.outcome.columns, found.declared) == ((0, 1), (3, 4))
    assert "died o-o x" in str(found.G) or "x o-o died" in str(found.G)


def visits(people):
    """x raises y by 1, and each person's own level confounds."""
    rng, person = np.random.default_rng(0), np.repeat(np.arange(people), 6)
    level, c = rng.standard_normal(people)[person], rng.standard_normal(len(person))
    x = (rng.logistic(0.5 * level + 0.5 * c) > 0).astype(int)
    return pd.DataFrame({"person": person, "x": x, "y": x + level + c + rng.standard_normal(len(c)), "c": c})


@pytest.mark.parametrize("others", [["c"], []])
def test_absorbing_the_clusters_is_the_same_as_an_indicator_for_each(others):
    data = visits(60)
    model = CausalModel(data, "x", "y", common_causes=["person", *others], cluster="person")
    found = model.estimate_effect(model.identify_effect(), REGRESSION, target_units="att")
    fit = smf.ols(" + ".join(["y ~ x", "C(person)", *others]), data).fit(
        cov_type="cluster", cov_kwds={"groups": data.person, "use_correction": False}
    )
    assert [found.value, *found.get_standard_error()] == pytest.approx([fit.params.x, fit.bse.x * (60 / 59) ** 0.5])
    assert found.estimator.do(1, found.prepared_data) == pytest.approx(fit.predict(data[data.x == 1]).mean())
    assert refute_estimate(found, "bootstrap_refuter", num_simulations=5).new_effect == pytest.approx(
        found.value, abs=0.2
    )


def test_thousands_of_clusters_in_the_set_are_absorbed_or_refused():
    model = CausalModel(visits(6_000), "x", "y", common_causes=["person", "c"], cluster="person")
    estimand = model.identify_effect()
    assert model.estimate_effect(estimand, REGRESSION).value == pytest.approx(1, abs=0.05)
    with pytest.raises(DataError, match="6,000 clusters"):
        model.estimate_effect(estimand, "backdoor.propensity_score_weighting")


@pytest.mark.parametrize("option", ["measures", "target"])
def test_an_option_that_would_go_unread_is_refused(schools, option):
    model, estimand = identified(schools)
    with pytest.raises(DataError, match=f"does not take {option}"):
        model.estimate_effect(estimand, OURS, method_params={option: "ratio"})
